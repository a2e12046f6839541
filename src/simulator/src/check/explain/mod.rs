//! Runs a failing case again, as it is and with small changes, to learn why it fails.

mod breaking;
mod evidence;
mod misstep;
mod twins;

use std::cell::Cell;

pub use misstep::Misstep;

use super::subject::{Subject, Trial};
use crate::sim::panics::unseen;
use crate::sim::{Case, Report};
use crate::trace::{Log, Story};

/// As the shrinker's, this effort is counted, not timed. Each kind of experiment has so much.
const MOST_RUNS: u64 = 80;
const MOST_EVENTS: u64 = 300_000;

/// Runs changed cases for as long as the effort lasts.
struct Experiments<'a> {
    subject: &'a dyn Subject,
    trial: &'a Trial,
    runs_left: Cell<u64>,
}

impl<'a> Experiments<'a> {
    fn on(subject: &'a dyn Subject, trial: &'a Trial) -> Self {
        let runs = MOST_RUNS.min(MOST_EVENTS / trial.report.events.max(1));
        Self { subject, trial, runs_left: Cell::new(runs) }
    }

    /// The case to run next, unless the effort is spent.
    fn case(&self, change: impl FnOnce(&mut Case)) -> Option<Case> {
        self.runs_left.set(self.runs_left.get().checked_sub(1)?);
        let mut case = self.trial.case.clone();
        change(&mut case);
        Some(case)
    }
}

/// The story of a failing trial, whose violation gains any evidence that its checker did not cite.
/// One of the runs is seen: it is logged, and a panic is printed with its place in the source.
pub(super) fn tell(subject: &dyn Subject, trial: &mut Trial) -> (Story, Option<Misstep>) {
    let found = unseen(|| evidence::find(&Experiments::on(subject, trial)));
    let violation = trial.report.violations.first_mut();
    violation.zip(found).into_iter().for_each(|(it, evidence)| it.evidence = evidence);
    trial.report.culprit = unseen(|| breaking::find(&Experiments::on(subject, trial)));
    let Ok((_, log)) = subject.run_tapped(&trial.case, log_of(&trial.report)) else {
        return Default::default();
    };
    let twins = unseen(|| twins::run(&Experiments::on(subject, trial)));
    let story = Story::tell(&log, &trial.report, &twins);
    let is_planted = !log.disabled.is_empty();
    (
        story,
        is_planted.then(|| unseen(|| misstep::find(&Experiments::on(subject, trial)))).flatten(),
    )
}

fn log_of(report: &Report) -> Log {
    Log::of_failure(report, Default::default())
}
