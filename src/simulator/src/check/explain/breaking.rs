//! Finds the handler that made a condition on whole actors false.
//!
//! Such a condition is asked only now and then, and has no observation to show for a failure. So
//! the run is repeated, and since the last round of checks that passed it is asked after every event.

use super::Experiments;
use crate::sim::vigil::Culprit;
use crate::sim::{Outcome, Probe};

/// `None` for any other sort of failure.
pub(super) fn find(experiments: &Experiments) -> Option<Culprit> {
    let report = &experiments.trial.report;
    let violation = report.violations.first()?;
    let has_handler = !violation.evidence.is_empty() || violation.invariant == "no-panic";
    let is_timed = violation.is_overdue || violation.has_read_time;
    if report.outcome != Outcome::Violation || is_timed || has_handler {
        return None;
    }
    let probe = Probe {
        watched_check: Some(violation.at),
        only: Some((violation.invariant.clone(), report.simulated)),
        most_events: Some(report.events + 1),
        ..Probe::default()
    };
    let trial = experiments.subject.run(&experiments.case(|case| case.probe = probe)?, Vec::new());
    trial.ok().filter(|it| it.report.events == report.events)?.report.culprit
}
