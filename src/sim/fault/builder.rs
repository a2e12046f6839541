//! One planned fault: what, to whom, when and for how long.

use std::any::TypeId;
use std::time::Duration;

use super::{Action, Aim, Target, Trigger};
use crate::actor::{Instant, PeerId, nanos};
use crate::input::{InputError, IntoDuration};
use crate::net::{SpellEffect, check_share, no_such_peer};

/// A fault to plan with [`Sim::fault`](crate::Sim::fault).
///
/// It fires at the start and lasts for good, unless told otherwise.
///
/// ```
/// use sandtable::{Fault, Target, Trigger};
///
/// let outage = Fault::crash(3).at("5s").lasting("30s");
/// let flapping = Fault::partition([0, 1]).at("1s").lasting("2s").every("5s").times(10);
/// let untimely = Fault::crash(Target::sender()).on(Trigger::message_named("Commit").nth(2));
/// ```
#[derive(Clone, Debug)]
#[must_use = "a fault does nothing until it is given to `Sim::fault`"]
pub struct Fault {
    pub(in crate::sim) action: Action,
    pub(in crate::sim) target: Target,
    pub(in crate::sim) trigger: Option<Trigger>,
    pub(in crate::sim) lasts: Option<Duration>,
    pub(in crate::sim) every: Option<Duration>,
    pub(in crate::sim) times: u32,
    pub(in crate::sim) others: Option<Vec<PeerId>>,
    pub(in crate::sim) one_way: bool,
    pub(in crate::sim) inbound: bool,
    pub(in crate::sim) budgeted: bool,
    pub(in crate::sim) until: Option<Instant>,
    at: Duration,
    /// An option that was set on a verb that has no use for it.
    misfit: Option<&'static str>,
}

impl Fault {
    fn new(action: Action, target: impl Into<Target>) -> Self {
        Self {
            action,
            target: target.into(),
            trigger: None,
            lasts: None,
            every: None,
            times: 1,
            others: None,
            one_way: false,
            inbound: false,
            budgeted: false,
            until: None,
            at: Duration::ZERO,
            misfit: None,
        }
    }

    /// Peers lose their memory, timers, unsent messages and some unsynced writes. Then restart.
    pub fn crash(peers: impl Into<Target>) -> Self {
        Self::new(Action::Crash { wipe: false }, peers)
    }

    /// Peers run `on_leave`, sync their disks and stop. Then restart.
    pub fn leave(peers: impl Into<Target>) -> Self {
        Self::new(Action::Leave { wipe: false }, peers)
    }

    /// Peers that are down start again, whatever took them down.
    pub fn restart(peers: impl Into<Target>) -> Self {
        Self::new(Action::Restart { wipe: false }, peers)
    }

    /// New peers start, with the next numbers, built as the last ones spawned.
    pub fn join(count: u32) -> Self {
        Self::new(Action::Join { count }, Target::everyone())
    }

    /// Peers freeze, while their clocks run on and their messages and timers queue. Then resume.
    pub fn pause(peers: impl Into<Target>) -> Self {
        Self::new(Action::Pause, peers)
    }

    /// Paused peers run again.
    pub fn resume(peers: impl Into<Target>) -> Self {
        Self::new(Action::Resume, peers)
    }

    /// Peers' compute takes `factor` times as long, from 0.001 to 1,000,000.
    pub fn slow(peers: impl Into<Target>, factor: f64) -> Self {
        Self::new(Action::Slow { factor, lag: 0 }, peers)
    }

    /// Peers' clocks jump by `offset_nanos` and then gain `drift` seconds a second, from -0.9 to 9.
    /// A clock that is set back stands still until it has caught up.
    pub fn clock(peers: impl Into<Target>, offset_nanos: i64, drift: f64) -> Self {
        Self::new(Action::Clock { offset: offset_nanos.max(-i64::MAX), drift }, peers)
    }

    /// Messages between the peers and the rest are dropped, those in flight too. Then repair.
    pub fn partition(peers: impl Into<Target>) -> Self {
        Self::new(Action::Spell(SpellEffect::Cut), peers)
    }

    /// Ends every partition that was aimed at any of the peers.
    pub fn repair(peers: impl Into<Target>) -> Self {
        Self::new(Action::Mend(SpellEffect::Cut), peers)
    }

    /// Messages between the peers and the rest wait. Then release, in the order sent.
    pub fn hold(peers: impl Into<Target>) -> Self {
        Self::new(Action::Spell(SpellEffect::Hold), peers)
    }

    /// Ends every hold that was aimed at any of the peers.
    pub fn release(peers: impl Into<Target>) -> Self {
        Self::new(Action::Mend(SpellEffect::Hold), peers)
    }

    /// Messages to and from the peers are lost with this probability, besides the network's loss.
    pub fn loss(peers: impl Into<Target>, probability: f64) -> Self {
        Self::new(Action::Spell(SpellEffect::Loss(probability)), peers)
    }

    /// Messages to and from the peers take from `least` to `most` longer.
    #[track_caller]
    pub fn delay(
        peers: impl Into<Target>,
        least: impl IntoDuration,
        most: impl IntoDuration,
    ) -> Self {
        let (least, most) = (nanos(least.into_duration()), nanos(most.into_duration()));
        let effect = SpellEffect::Delay { least: least.min(most), width: least.abs_diff(most) };
        Self::new(Action::Spell(effect), peers)
    }

    /// Drops the very message that sets off the trigger.
    pub fn drop_message(trigger: Trigger) -> Self {
        Self::new(Action::Drop, Target::sender()).on(trigger)
    }

    /// When it fires, from the start of the run; with a trigger, from when that counts.
    #[track_caller]
    pub fn at(self, at: impl IntoDuration) -> Self {
        Self { at: at.into_duration(), ..self }
    }

    /// Fires on a message or an observation.
    pub fn on(self, trigger: Trigger) -> Self {
        Self { trigger: Some(trigger), ..self }
    }

    /// With a trigger: when that stops counting. Until then, goals wait for the fault to fire.
    #[track_caller]
    pub fn until(self, at: impl IntoDuration) -> Self {
        Self { until: Some(Instant::ZERO + at.into_duration()), ..self }
    }

    /// Passes over the peers that the run's [`Budget`](super::Budget) cannot spare when it fires.
    pub fn within_budget(self) -> Self {
        Self { budgeted: true, ..self }
    }

    /// Undoes it after this long.
    #[track_caller]
    pub fn lasting(self, time: impl IntoDuration) -> Self {
        Self { lasts: Some(time.into_duration()), ..self }
    }

    /// Repeats it with this period, for as many [`times`](Self::times) as given.
    #[track_caller]
    pub fn every(self, period: impl IntoDuration) -> Self {
        Self { every: Some(period.into_duration()), ..self }
    }

    /// Fires this many times: once a period, or on successive matches of its trigger.
    pub fn times(self, times: u32) -> Self {
        Self { times, ..self }
    }

    /// For a crash, a leave or a restart: the peers come back with empty disks.
    pub fn wiping(mut self) -> Self {
        match &mut self.action {
            Action::Crash { wipe } | Action::Leave { wipe } | Action::Restart { wipe } => {
                *wipe = true
            }
            _ => self.misfit = Some("wipe"),
        }
        self
    }

    /// For slowness: every event also holds the peers up this long.
    #[track_caller]
    pub fn lagging(mut self, per_event: impl IntoDuration) -> Self {
        match &mut self.action {
            Action::Slow { lag, .. } => *lag = nanos(per_event.into_duration()),
            _ => self.misfit = Some("lag"),
        }
        self
    }

    /// For a fault of the network: only the links between its peers and these.
    pub fn towards<P: Into<PeerId>>(self, others: impl IntoIterator<Item = P>) -> Self {
        Self { others: Some(others.into_iter().map(Into::into).collect()), ..self }
    }

    /// For a fault of the network: only messages from its peers.
    pub fn outbound(self) -> Self {
        Self { one_way: true, inbound: false, ..self }
    }

    /// For a fault of the network: only messages to its peers.
    pub fn inbound(self) -> Self {
        Self { one_way: true, inbound: true, ..self }
    }

    pub(in crate::sim) fn start(&self) -> Instant {
        Instant::ZERO + self.at
    }

    /// How many peers it has yet to add.
    pub(in crate::sim) fn joiners(&self, firings: u32) -> u64 {
        match self.action {
            Action::Join { count } => {
                u64::from(count) * u64::from(self.times.saturating_sub(firings))
            }
            _ => 0,
        }
    }

    pub(in crate::sim) fn validate(
        &self,
        peers: u32,
        message_type: TypeId,
    ) -> Result<(), InputError> {
        if let Some((key, cause)) = self.flaw() {
            return Err(InputError::at_key(key, cause));
        }
        if let Some(key) = self.misfit() {
            return Err(InputError::at_key(
                key,
                format!("has no meaning for a {}", self.action.verb()),
            ));
        }
        if let Action::Spell(SpellEffect::Loss(probability)) = self.action {
            check_share("loss", probability)?;
        }
        for (key, named) in [("peers", self.target.named()), ("towards", self.others.as_deref())] {
            if named.is_some_and(<[_]>::is_empty) {
                return Err(InputError::at_key(key, "names no peer"));
            }
            if let Some(&peer) = named.into_iter().flatten().find(|peer| peer.0 >= peers) {
                return Err(InputError::at_key(key, no_such_peer(peer, peers)));
            }
        }
        let checked =
            self.trigger.iter().try_for_each(|trigger| trigger.validate(peers, message_type));
        checked.map_err(|error| error.under("on"))
    }

    fn misfit(&self) -> Option<&'static str> {
        let off_network = !self.action.is_on_network();
        self.misfit
            .or((self.lasts.is_some() && self.action.undoing().is_none()).then_some("for"))
            .or((self.others.is_some() && off_network).then_some("towards"))
            .or((self.one_way && off_network).then_some("direction"))
    }

    fn flaw(&self) -> Option<(&'static str, &'static str)> {
        let on_message = self.trigger.as_ref().is_some_and(Trigger::is_on_message);
        let delayed = self.trigger.as_ref().is_some_and(|trigger| !trigger.timing().1.is_zero());
        Some(match (&self.action, self.target.aim()) {
            (Action::Drop, _) if !on_message || delayed => {
                ("on", "a drop needs a message, and no delay")
            }
            (Action::Join { count: 0 }, _) => ("count", "must be at least 1"),
            (Action::Slow { factor, .. }, _) if !(1e-3..=1e6).contains(factor) => {
                ("factor", "must be from 0.001 to 1000000")
            }
            (Action::Clock { drift, .. }, _) if !(-0.9..=9.0).contains(drift) => {
                ("drift", "must be from -0.9 to 9")
            }
            (_, Aim::Random(0)) => ("random", "must be at least 1"),
            (_, Aim::Sender) if self.trigger.is_none() => ("role", "the sender needs a trigger"),
            (_, Aim::Receiver) if !on_message => {
                ("role", "the receiver needs a trigger on a message")
            }
            _ if self.until.is_some() && self.trigger.is_none() => ("until", "needs a trigger"),
            _ if self.times == 0 => ("times", "must be at least 1"),
            _ if self.every.is_some_and(|period| period.is_zero()) => {
                ("every", "must be above zero")
            }
            _ if self.every.is_some() && self.trigger.is_some() => {
                ("every", "a triggered fault repeats on further matches, not with a period")
            }
            _ if self.every.is_some() && self.times == 1 => ("every", "needs `times` of 2 or more"),
            _ if self.every.is_some() && self.times > 100_000 => {
                ("times", "a fault with a period fires at most 100000 times")
            }
            _ if self.times > 1 && self.every.is_none() && self.trigger.is_none() => {
                ("times", "needs a period in `every`, or a trigger")
            }
            _ => return None,
        })
    }
}
