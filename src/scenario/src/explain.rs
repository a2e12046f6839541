//! The story of a scenario's failure.

use sandtable_kind::runner::Runner;
use sandtable_sim::check::Failure;
use sandtable_sim::check::subject::Subject;
use sandtable_sim::input::InputError;
use sandtable_sim::sim::panics::unseen;
use sandtable_sim::sim::{Case, Outcome};

use super::cases::Cases;
use super::{Outputs, Scenario, ScenarioReport};

/// Nobody would wait for a longer run to be repeated many times. Its page tells what one run shows.
const MOST_EVENTS_REPEATED: u64 = 1_000_000;

impl Scenario {
    /// Runs it and, if it fails, finds the story of the failure.
    ///
    /// ```
    /// # use sandtable::scenario::Scenario;
    /// let scenario = Scenario::from_toml("kind = 'lookup'\npeers = 3\nlookup.count = 2")?;
    /// assert!(scenario.explain()?.is_none());
    /// let failure = scenario.with(&["event_budget=3"])?.explain()?.unwrap();
    /// assert_eq!(failure.report.outcome, sandtable::Outcome::Stalled);
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn explain(&self) -> Result<Option<Failure>, InputError> {
        let cases = Cases { scenario: self, chaos: None };
        let trial = unseen(|| cases.run(&Case::of_seed(self.common.seed), Vec::new()))?;
        Ok((trial.report.outcome != Outcome::Pass).then(|| Failure::explain(&cases, trial)))
    }

    /// As [`run_with`](Self::run_with). A failure is explained too, and any page tells its story.
    #[doc(hidden)]
    pub fn run_and_explain(
        &self,
        outputs: Outputs,
    ) -> Result<(ScenarioReport, Option<Failure>), InputError> {
        let page = outputs.page(self.name.as_ref().unwrap_or(&self.common.kind));
        let result = self.run_at(Runner::Simulation(self.host), outputs.rerun_on_failure())?;
        if result.report.outcome == Outcome::Pass {
            return Ok((result, None));
        }
        let cases = Cases { scenario: self, chaos: None };
        let case = cases.complete(&Case::of_seed(self.common.seed));
        if result.report.events > MOST_EVENTS_REPEATED {
            if let Some((page, path)) = page {
                let (_, page) = unseen(|| (&cases as &dyn Subject).run_tapped(&case, page))?;
                page.save(path, &result.report)?;
            }
            return Ok((result, None));
        }
        let trial = cases.trial(case, result.report.clone());
        let failure = unseen(|| Failure::explain(&cases, trial));
        page.into_iter().try_for_each(|(page, path)| failure.save_page(&cases, page, &path))?;
        Ok((result, Some(failure)))
    }
}
