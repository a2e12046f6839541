//! The run-twice check: one case must give one run.

use super::event_log::EventLog;
use super::subject::{Subject, Trial};
use crate::actor::Instant;
use crate::input::InputError;
use crate::sim::panics::unseen;
use crate::sim::{Case, Outcome, Violation};

pub(super) const INVARIANT: &str = "deterministic";

/// Two runs that differ may agree the next time, so the search for the place has several tries.
const TRIES: usize = 16;

/// Runs a trial's case again, and turns the trial into a failure if the run differs.
pub(super) fn run_again(
    subject: &dyn Subject,
    case: &Case,
    trial: &mut Trial,
) -> Result<(), InputError> {
    unseen(|| compare(subject, case, trial))
}

fn compare(subject: &dyn Subject, case: &Case, trial: &mut Trial) -> Result<(), InputError> {
    if subject.run(case, Vec::new())?.report.fingerprint == trial.report.fingerprint {
        return Ok(());
    }
    let (_, first) = subject.run_tapped(case, EventLog::default())?;
    let mut difference = None;
    for _ in 0..TRIES {
        difference = first.first_difference(&subject.run_tapped(case, EventLog::default())?.1);
        if difference.is_some() {
            break;
        }
    }
    let (at, place) =
        difference.unwrap_or((Instant::ZERO, "they differed once, and then no more".to_owned()));
    let message = format!(
        "two runs of one seed differ: {place}\nlook for a HashMap's order, a real clock, OS \
         randomness, a `select!` that is not biased or state that outlives a run; \
         `sandtable_seal::seal` mends all but the last"
    );
    trial.report.outcome = Outcome::Violation;
    trial.report.violations = vec![Violation::new(INVARIANT, at, message)];
    Ok(())
}
