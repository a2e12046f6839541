//! What a checker asks before it excuses a miss: which faults have hit, whom, and how hard.

use std::time::Duration;

use super::{FaultKind, Looks, View};
use crate::actor::{Instant, PeerId};

/// What has lately come between two peers, from [`View::interference`].
///
/// ```
/// # use sandtable::{Fault, Instant, PeerId};
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.never::<String>("no text");
/// sim.fault(Fault::partition(2)).inject(0, 5);
/// sim.run_for("1s");
///
/// let lost = |one, other| sim.view().interference(PeerId(one), PeerId(other), Instant::ZERO).lost;
/// assert_eq!([lost(0, 1), lost(1, 2)], [0, 1]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interference {
    /// How many of their messages to each other were dropped or held, counting up to 8. The
    /// network's own loss counts, and a receiver that was down does not.
    pub lost: u32,
    /// The most that faults can have added to a round trip between them, as either measures it.
    pub delay: Duration,
}

impl View<'_> {
    /// When a fault that hit last began or ended, or a peer came or went; `None` if none has.
    pub fn last_fault(&self) -> Option<Instant> {
        self.look(Looks::TIME);
        self.last_fault_beyond(None)
    }

    /// Since when no fault that hit has begun or ended; `None` while one has the network in its
    /// grip. Loss or delay that never ends counts as the network's own.
    pub fn calm_since(&self) -> Option<Instant> {
        self.look(Looks::TIME);
        self.calm_beyond(None)
    }

    /// As [`calm_since`](Self::calm_since), but passing over the faults that cannot have held
    /// anything up, or put a clock out, by more than `harmless`.
    pub fn calm_since_ignoring(&self, harmless: Duration) -> Option<Instant> {
        self.look(Looks::TIME);
        self.calm_beyond(Some(harmless))
    }

    /// When a fault that hit last could make a live peer look dead: a cut, a hold, added loss or
    /// delay, a pause, slowness or a wrong clock. `None` if none has.
    pub fn last_deception(&self) -> Option<Instant> {
        self.look(Looks::TIME);
        self.0.spells(Instant::ZERO).next_back().map(|spell| spell.until.unwrap_or(self.now()))
    }

    /// The end of the unbroken series of such faults from a time on, where a calm of `gap` breaks
    /// it. Until then, peers may have been kept from repairing what was wrong at that time.
    pub fn hindered_until(&self, from: Instant, gap: Duration) -> Instant {
        self.look(Looks::TIME);
        self.0.spells(from).fold(from, |end, spell| {
            // Running peers get on without a paused one, and with a clock that stays wrong.
            let hinders = spell.until.is_some() || spell.grips();
            if hinders && spell.since <= end + gap {
                spell.until.unwrap_or(self.now())
            } else {
                end
            }
        })
    }

    /// What has come between two peers since a time, within the last hour. It is recorded only in
    /// a run that has a monitor.
    pub fn interference(&self, one: PeerId, other: PeerId, since: Instant) -> Interference {
        self.look(Looks::TIME);
        let (lost, each_way) = self.0.history.since(one, other, since);
        let at_peer = |peer| self.0.longest_backlog(peer, since) + self.clock_error(peer, since);
        Interference { lost, delay: 2 * each_way + at_peer(one) + at_peer(other) }
    }

    /// The most by which a peer's clock can have mismeasured any span since a time.
    pub fn clock_error(&self, peer: PeerId, since: Instant) -> Duration {
        self.look(Looks::TIME);
        let clocks = self.0.spells(Instant::ZERO).filter(|it| it.strike.kind == FaultKind::Clock);
        let errors = clocks.filter(|spell| spell.peers.contains(&peer)).map(|spell| {
            let (offset, drift) = spell.strike.skew();
            let jump = Duration::from_nanos(offset.unsigned_abs());
            let undoing = if spell.strike.reset { spell.harm(self.now()) } else { jump };
            // A clock that is set back stands still for as long as the jump.
            let at_start = (spell.since + jump >= since).then_some(jump);
            let at_end = spell.until.filter(|&until| until + undoing >= since).map(|_| undoing);
            let drifting = spell.until.unwrap_or(self.now()) - spell.since.max(since);
            drifting.mul_f64(drift.abs())
                + at_start.unwrap_or_default()
                + at_end.unwrap_or_default()
        });
        errors.sum()
    }

    fn calm_beyond(&self, harmless: Option<Duration>) -> Option<Instant> {
        let mut gripping = self.0.spells(self.now()).filter(|spell| spell.grips());
        let is_calm = gripping.all(|spell| Some(spell.harm(self.now())) <= harmless);
        is_calm.then(|| self.last_fault_beyond(harmless).unwrap_or(Instant::ZERO))
    }

    fn last_fault_beyond(&self, harmless: Option<Duration>) -> Option<Instant> {
        let mut last = self.0.totals.last_life_change;
        let spells = self.0.spells(last.unwrap_or_default()).rev();
        for spell in spells.filter(|spell| Some(spell.harm(self.now())) > harmless) {
            last = last.max(Some(spell.until.unwrap_or(spell.since)));
            if spell.until.is_some() {
                break;
            }
        }
        last
    }
}
