//! The run-twice check: one case must give one run.

use super::subject::{Subject, Trial};
use crate::actor::{Instant, mix};
use crate::input::InputError;
use crate::sim::{Case, Happening, Outcome, Tap, Violation};
use crate::trace::describe;

pub(super) const INVARIANT: &str = "deterministic";

/// Two runs that differ may agree the next time, so the search for the place has several tries.
const TRIES: usize = 16;
const MOST_EVENTS_COMPARED: usize = 2_000_000;

/// Runs a trial's case again, and turns the trial into a failure if the run differs.
pub(super) fn run_again(
    subject: &dyn Subject,
    case: &Case,
    trial: &mut Trial,
) -> Result<(), InputError> {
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
         randomness or state that outlives a run"
    );
    trial.report.outcome = Outcome::Violation;
    trial.report.violations = vec![Violation::new(INVARIANT, at, message)];
    Ok(())
}

/// Every event of a run: its time, its line, and a hash of what the line may have cut short.
#[derive(Default)]
struct EventLog(Vec<(Instant, String, u64)>);

impl Tap for EventLog {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let content = match happening {
            Happening::Send { envelope, leaves } => {
                mix(envelope.digest().hash(), leaves.as_nanos())
            }
            Happening::Observe { fact, .. } => fact.hash(),
            _ => 0,
        };
        if self.0.len() < MOST_EVENTS_COMPARED {
            self.0.push((at, describe(at, happening), content));
        }
    }
}

impl EventLog {
    fn first_difference(&self, other: &Self) -> Option<(Instant, String)> {
        let place = (0..self.0.len().max(other.0.len()))
            .find(|&place| self.0.get(place) != other.0.get(place))?;
        let [one, another] = [self, other]
            .map(|log| log.0.get(place).map_or("  the run has ended", |event| &event.1));
        let (at, ..) = self.0.get(place).or(other.0.get(place))?;
        Some((
            *at,
            format!("they part at event {}\n  one run  {one}\n  another  {another}", place + 1),
        ))
    }
}
