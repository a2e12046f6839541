//! No step begins before its tick.

use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Monitor};

use crate::world::facts::Began;

const INVARIANT: &str = "steps-keep-pace";
/// Live peers are heard a little after they act, the first as well as the rest.
const LIVE_SLACK: Duration = Duration::from_millis(250);

/// Checks `steps-keep-pace`: the nth step after the first begins no sooner than n ticks after it,
/// unless a fault has set some clock wrong.
pub struct KeepsPace {
    tick: Duration,
    first: Option<Instant>,
}

impl KeepsPace {
    /// A checker for a world with this tick.
    pub fn new(tick: Duration) -> Self {
        Self { tick, first: None }
    }
}

impl Monitor for KeepsPace {
    fn invariants(&self) -> Vec<&str> {
        vec![INVARIANT]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Began"]
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(self.needs_facts())
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(&Began { region, step }) = fact.get() else { return };
        let (now, first) = (check.now(), *self.first.get_or_insert(check.now()));
        let due = first + self.tick.saturating_mul(step.saturating_sub(1));
        if due - now <= if check.is_live() { LIVE_SLACK } else { Duration::ZERO } {
            return check.judged(INVARIANT, 1);
        }
        // One fast clock hurries every peer that hears from it.
        let is_excused = check.peers().any(|it| !check.clock_error(it, Instant::ZERO).is_zero());
        if check.unless_excused(INVARIANT, is_excused) {
            check.violation(
                INVARIANT,
                format!("{peer} began step {step} of {region}, which is not due until {due}"),
            );
        }
    }
}
