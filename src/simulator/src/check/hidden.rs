//! Looks for a bug that a storm has hidden.
//!
//! Checkers excuse what faults may have caused, and a test's own faults may need a system that no
//! storm has upset. So where either may have happened, a seed must also pass without its storm.

use super::subject::{Subject, Trial};
use crate::input::InputError;
use crate::sim::{Case, Outcome, Storm};

/// The trial of the same seed without its storm, if only that one fails. Otherwise the one given.
pub(super) fn uncover(subject: &dyn Subject, trial: Trial) -> Result<Trial, InputError> {
    let Trial { report, case, planned, .. } = &trial;
    let had_storm = case.chaos.as_ref().is_some_and(|storm| *storm != Storm::default());
    let may_hide = *planned > 0 || report.checks.values().any(|checked| checked.excused() > 0);
    if report.outcome != Outcome::Pass || !had_storm || !may_hide {
        return Ok(trial);
    }
    let calm = subject.run(&Case::of_sweep(case.seed, true), Vec::new())?;
    Ok(match calm.report.outcome {
        Outcome::Pass => trial,
        _ => Trial { without_storm: true, ..calm },
    })
}
