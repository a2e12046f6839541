//! Keeps an outside clock in step, and acts on what happens there.

use super::lives::{Absence, Cause};
use super::{Clocks, Event, Kernel};
use crate::actor::Instant;
use crate::input::InputError;
use crate::sim::process::Token;
use crate::sim::{FaultKind, OutsideClock, OutsideEvent};

impl Kernel {
    /// The next event up to `limit`, be it the wheel's or the outside clock's, which has then
    /// reached its time. That clock cannot go back, so it is never taken past a waiting event.
    #[inline(never)]
    pub(super) fn pop_in_step(&mut self, limit: Instant) -> Option<(u64, Event)> {
        let mut events = Vec::new();
        loop {
            let bound = Instant(self.wheel.nothing_before()).min(limit);
            let clocks = Clocks { peers: &self.peers, now: self.totals.now };
            let reached = self.clock.as_mut()?.advance(bound, clocks, &mut events);
            self.clock_has_events = reached != Instant::NEVER;
            if !events.is_empty() {
                events.drain(..).for_each(|event| self.schedule_outside_event(reached, event));
            }
            let until = reached.max(self.totals.now).min(bound);
            match self.wheel.pop(until.0) {
                None if until < limit => {}
                next => return next,
            }
        }
    }

    fn schedule_outside_event(&mut self, at: Instant, event: OutsideEvent) {
        let event = match event {
            OutsideEvent::Woken(peer, waited) => {
                self.plan.nemesis.iter_mut().for_each(|nemesis| nemesis.on_timer_set(waited));
                Event::Timer { peer, life: self.peers[peer.index()].starts, token: Token::OUTSIDE }
            }
            other => Event::Outside(Box::new(other)),
        };
        self.schedule(at, event);
    }

    pub(super) fn on_outside_event(&mut self, event: OutsideEvent) {
        match event {
            OutsideEvent::Observed(peer, fact) => _ = self.observe(peer, fact),
            OutsideEvent::Hit(firing) => _ = self.wire.hits.insert(firing),
            OutsideEvent::Died(peer) if self.view().is_up(peer) => {
                self.take_down(peer, Absence { cause: Cause::Unplanned, will_end: false }, false);
            }
            OutsideEvent::Finished(peer) => self.finish_leaving(peer),
            OutsideEvent::Died(_) | OutsideEvent::Woken(..) => {}
        }
    }

    /// Ask only once a run is over, since it may wind the outside clock far ahead.
    pub fn has_more_to_do(&mut self) -> bool {
        if self.is_live || !self.has_only_stale_events() {
            return true;
        }
        let clocks = Clocks { peers: &self.peers, now: self.totals.now };
        let events = |clock: &mut Box<dyn OutsideClock>| {
            clock.advance(Instant::NEVER, clocks, &mut Vec::new()) != Instant::NEVER
        };
        self.clock.iter_mut().any(events)
    }

    /// A real process can be started, stopped and cut off, but its speed and its clock are the
    /// machine's. `is_carried` says whether a type of observation reaches the monitors.
    pub fn validate_live(&self, is_carried: &dyn Fn(&str) -> bool) -> Result<(), InputError> {
        use FaultKind::{Clock, Pause, Resume, Slow};
        if !self.upgrades.is_empty() {
            return Err(InputError::new("a live run has no upgrades"));
        }
        for (index, planned) in self.plan.faults.iter().enumerate() {
            let (fault, kind) = (&planned.fault, planned.fault.strike.kind);
            let (key, cause) = match fault.observation() {
                _ if matches!(kind, Pause | Resume | Slow | Clock) || kind.is_on_one_message() => {
                    let can = "it can stop and start peers, and disturb their links";
                    ("do", format!("a live run has no {}: {can}", kind.verb()))
                }
                _ if fault.is_on_message() || fault.is_on_effect() => (
                    "on",
                    "a live run hears observations, but sees no messages or disks".to_owned(),
                ),
                Some(name) if !is_carried(name) => (
                    "on",
                    format!("this live run does not carry `{name}`; name it to `Portable::fact`"),
                ),
                _ => continue,
            };
            return Err(InputError::at_key(format!("fault[{index}].{key}"), cause));
        }
        Ok(())
    }

    /// Tells the outside clock, whose peers may send for themselves, which link faults are in force.
    pub(super) fn share_link_faults(&mut self) {
        self.clock.iter_mut().for_each(|clock| clock.set_link_faults(&self.wire.link_faults));
    }
}
