//! Every order of a small scenario.

use sandtable_sim::check::{Challenge, Exploration, Search};
use sandtable_sim::input::InputError;

use super::cases::Cases;
use super::{Replay, Scenario};

impl Scenario {
    /// Runs it in every order within a search's bounds, with its own seed. A failure comes with its
    /// replay file. A scenario's orders are never merged, so bound the departures or the time.
    ///
    /// ```
    /// # use sandtable::{check::Search, scenario::Scenario};
    /// let scenario = Scenario::from_toml("kind = 'lookup'\npeers = 2\nlookup = { count = 1, over = '1s' }")?;
    /// let (found, replay) = scenario.explore(Search::new().departures(1).steps(20))?;
    /// assert!(found.departures == Some(1) && replay.is_none());
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn explore(&self, search: Search) -> Result<(Exploration, Option<Replay>), InputError> {
        self.explore_with(search, &|| false, &mut |_| {})
    }

    /// Its `[challenge]`.
    #[doc(hidden)]
    pub fn challenge(&self) -> Option<&Challenge> {
        self.common.challenge.as_ref()
    }

    /// Likewise, until it is `stopped`. `progress` is called after each order.
    #[doc(hidden)]
    pub fn explore_with(
        &self,
        search: Search,
        stopped: &(dyn Fn() -> bool + Sync),
        progress: &mut dyn FnMut(&Exploration),
    ) -> Result<(Exploration, Option<Replay>), InputError> {
        self.validate()?;
        let cases = Cases { scenario: self, chaos: None };
        let found = search.seed(self.common.seed).run_subject(&cases, stopped, progress)?;
        let failed = found.failure.as_ref().map(|failure| {
            cases.scenario_of(&failure.case).map(|scenario| Replay::new(scenario, &failure.report))
        });
        let replay = failed.transpose()?;
        Ok((found, replay))
    }
}
