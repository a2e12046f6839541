//! Finds the observations that a violation rests on, where its checker has cited none.
//!
//! No peer hears an observation, so one can be kept from the checkers and leave the run as it was.
//! If the same violation is still found, that observation was not needed.

use std::ops::Range;

use super::Experiments;
use crate::actor::Evidence;
use crate::sim::{Outcome, Probe};

/// More than these would explain nothing.
const MOST_FOUND: usize = 6;

/// `None` if that takes too many runs.
pub(super) fn find(experiments: &Experiments) -> Option<Vec<Evidence>> {
    let report = &experiments.trial.report;
    let violation = report.violations.first()?;
    if report.outcome != Outcome::Violation || violation.is_overdue || violation.is_cited {
        return None;
    }
    let still_fails = |withheld: &[Range<Evidence>]| {
        let probe = Probe {
            withheld: withheld.to_vec(),
            only: Some((violation.invariant.clone(), report.simulated)),
            most_events: Some(report.events + 1),
            ..Probe::default()
        };
        let trial =
            experiments.subject.run(&experiments.case(|case| case.probe = probe)?, Vec::new());
        let found = trial.as_ref().ok().and_then(|trial| trial.report.violations.first());
        Some(found.is_some_and(|it| (it.at, &it.message) == (violation.at, &violation.message)))
    };
    let end = violation.evidence.first().copied().unwrap_or(Evidence(report.observations));
    // The oldest go first, so that of several which would do, the latest is left.
    let (mut doubtful, mut withheld, mut needed) = (vec![Evidence(0)..end], Vec::new(), Vec::new());
    while let Some(Range { start, end }) = doubtful.pop().filter(|range| !range.is_empty()) {
        withheld.push(start..end);
        if still_fails(&withheld)? {
            continue;
        }
        withheld.pop();
        let middle = Evidence(start.0.midpoint(end.0));
        match middle == start {
            true if needed.len() == MOST_FOUND => return None,
            true => needed.push(start),
            false => doubtful.extend([middle..end, start..middle]),
        }
    }
    Some([needed, violation.evidence.clone()].concat())
}
