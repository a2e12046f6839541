//! Asks the monitors after every event, to learn which one made a condition false for good.

use super::Engine;
use crate::actor::Instant;

/// A handler, by its time and its place among those of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Culprit {
    pub at: Instant,
    pub events: u64,
}

pub(super) struct Vigil {
    /// It takes the place of the regular round of checks at this time.
    pub round: Instant,
    events_seen: u64,
    is_failing: bool,
    /// `None` if no handler began the failure, as when a crash did.
    pub culprit: Option<Culprit>,
}

impl Vigil {
    pub fn instead_of(round: Instant) -> Self {
        Self { round, events_seen: 0, is_failing: false, culprit: None }
    }
}

impl Engine {
    /// The run goes on whatever the monitors say, since a condition may hold again before the round.
    #[cold]
    pub(super) fn keep_vigil(&mut self) {
        self.monitors.check(&mut self.kernel);
        self.monitors.verdicts.violations.clear();
        let is_failing = self.monitors.verdicts.outcome.take().is_some();
        let (at, events, vigil) = (self.now(), self.kernel.totals.events, &mut self.pace.vigil);
        if is_failing != vigil.is_failing {
            let is_handlers_doing = is_failing && events > vigil.events_seen;
            vigil.culprit = is_handlers_doing.then_some(Culprit { at, events });
        }
        (vigil.events_seen, vigil.is_failing) = (events, is_failing);
    }
}
