//! Keeps an outside clock in step, and acts on what stirs there.

use super::lives::{Absence, Cause};
use super::{Event, Kernel};
use crate::actor::Instant;
use crate::input::InputError;
use crate::sim::fault::Action;
use crate::sim::process::Token;
use crate::sim::{OutsideClock, Stir};

impl Kernel {
    /// The next event up to `limit`, be it the wheel's or the outside clock's, which has then
    /// reached its time. That clock cannot go back, so it is never taken past a waiting event.
    #[inline(never)]
    pub(super) fn pop_in_step(&mut self, limit: Instant) -> Option<(u64, Event)> {
        let mut stirs = Vec::new();
        loop {
            let bound = Instant(self.wheel.nothing_before()).min(limit);
            let reached = self.clock.as_mut()?.advance(bound, &mut stirs);
            self.may_stir = reached != Instant::NEVER;
            if !stirs.is_empty() {
                stirs.drain(..).for_each(|stir| self.schedule_stir(reached, stir));
            }
            let until = reached.max(self.ledger.now).min(bound);
            match self.wheel.pop(until.0) {
                None if until < limit => {}
                next => return next,
            }
        }
    }

    fn schedule_stir(&mut self, at: Instant, stir: Stir) {
        let event = match stir {
            Stir::Woken(peer) => {
                Event::Timer { peer, life: self.peers[peer.index()].starts, token: Token::OUTSIDE }
            }
            other => Event::Outside(Box::new(other)),
        };
        self.schedule(at, event);
    }

    pub(super) fn on_stir(&mut self, stir: Stir) {
        match stir {
            Stir::Observed(peer, fact) => {
                self.turn.facts.push((0, fact));
                self.spread(peer);
            }
            Stir::Died(peer) if self.view().is_up(peer) => {
                self.take_down(peer, Absence { cause: Cause::Unplanned, will_end: false }, false);
            }
            Stir::Died(_) | Stir::Woken(_) => {}
        }
    }

    /// Ask only once a run is over, since it may wind the outside clock far ahead.
    pub fn has_more_to_do(&mut self) -> bool {
        let stirs = |clock: &mut Box<dyn OutsideClock>| {
            clock.advance(Instant::NEVER, &mut Vec::new()) != Instant::NEVER
        };
        self.is_live || !self.has_only_stale_events() || self.clock.iter_mut().any(stirs)
    }

    /// A real process can be started and stopped, but its network and its clock are the machine's.
    pub fn validate_live(&self) -> Result<(), InputError> {
        use Action::{Crash, Join, Leave, Restart};
        for (index, planned) in self.plan.faults.iter().enumerate() {
            let (action, trigger) = (&planned.fault.action, &planned.fault.trigger);
            if !matches!(action, Crash { .. } | Leave { .. } | Restart { .. } | Join { .. }) {
                let cause = format!(
                    "a live run has no {}: it can only crash, leave, restart and join",
                    action.verb()
                );
                return Err(InputError::at_key(format!("fault[{index}].do"), cause));
            }
            if trigger.as_ref().is_some_and(|trigger| trigger.is_on_message()) {
                let cause = "a live run hears observations, but sees no messages";
                return Err(InputError::at_key(format!("fault[{index}].on"), cause));
            }
        }
        Ok(())
    }
}
