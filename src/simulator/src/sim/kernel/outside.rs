//! Keeps an outside clock in step, and acts on what happens there.

use super::lives::{Absence, Cause};
use super::{Event, Kernel};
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
            let reached = self.clock.as_mut()?.advance(bound, &mut events);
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
            OutsideEvent::Woken(peer) => {
                Event::Timer { peer, life: self.peers[peer.index()].starts, token: Token::OUTSIDE }
            }
            other => Event::Outside(Box::new(other)),
        };
        self.schedule(at, event);
    }

    pub(super) fn on_outside_event(&mut self, event: OutsideEvent) {
        match event {
            OutsideEvent::Observed(peer, fact) => {
                self.turn.facts.push((0, fact));
                self.spread(peer);
            }
            OutsideEvent::Died(peer) if self.view().is_up(peer) => {
                self.take_down(peer, Absence { cause: Cause::Unplanned, will_end: false }, false);
            }
            OutsideEvent::Died(_) | OutsideEvent::Woken(_) => {}
        }
    }

    /// Ask only once a run is over, since it may wind the outside clock far ahead.
    pub fn has_more_to_do(&mut self) -> bool {
        let events = |clock: &mut Box<dyn OutsideClock>| {
            clock.advance(Instant::NEVER, &mut Vec::new()) != Instant::NEVER
        };
        self.is_live || !self.has_only_stale_events() || self.clock.iter_mut().any(events)
    }

    /// A real process can be started and stopped, but its network and its clock are the machine's.
    pub fn validate_live(&self) -> Result<(), InputError> {
        use FaultKind::{Crash, Join, Leave, Restart};
        for (index, planned) in self.plan.faults.iter().enumerate() {
            let kind = planned.fault.strike.kind;
            if !matches!(kind, Crash | Leave | Restart | Join) {
                let cause = format!(
                    "a live run has no {}: it can only crash, leave, restart and join",
                    kind.verb()
                );
                return Err(InputError::at_key(format!("fault[{index}].do"), cause));
            }
            if planned.fault.is_on_message() {
                let cause = "a live run hears observations, but sees no messages";
                return Err(InputError::at_key(format!("fault[{index}].on"), cause));
            }
        }
        Ok(())
    }
}
