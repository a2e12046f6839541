//! A search's bounds, and its means.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Bounds;
use crate::check::pool;
use crate::input::{IntoDuration, Span};
use crate::sim::order::{Licence, Troubles};
use crate::sim::{Case, Order};

/// Steps are counted in 16 bits.
const MOST_STEPS: u32 = 60_000;

/// An exhaustive search, with bounds. [`explore`](super::explore) is one with the defaults.
///
/// A *departure* is anything that the normal run would not do: an event that comes before its
/// turn, a loss, a duplicate, a crash, a lost write, a rare branch, or another value of a small
/// random draw. The search goes from the fewest upwards.
///
/// ```
/// # use sandtable::check::Search;
#[doc = crate::actor::countdown!()]
/// let setup = |sim: &mut Sim<u32>| {
///     let peers = sim.size("peers", 2..=9);
///     sim.spawn_many(peers, Countdown::new);
///     sim.always("no repeats", |view| {
///         view.actors::<Countdown>().all(|peer| peer.heard.is_sorted_by(|a, b| a > b))
///     });
///     sim.inject(0, 4);
/// };
/// let search = Search::new().size("peers", 3).seed(7).jobs(2).memory(1 << 28).lasting("1m");
/// let search = search.timeouts(5).steps(100).rare_branches(0);
/// let stormy = search.clone().losses(2).crashes(1).down_for("5s").wiping(true).for_good(true);
/// assert!(stormy.check(setup).is_complete());
///
/// let found = search.duplicates(3).departures(2).run(setup)?;
/// assert_eq!(found.failure.unwrap().case.departures(), 1);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Search {
    seed: u64,
    sizes: BTreeMap<String, u32>,
    losses: Option<u8>,
    duplicates: Option<u8>,
    crashes: Option<u8>,
    wipes: Option<bool>,
    for_good: Option<bool>,
    rare_branches: u8,
    spares_dice: bool,
    keeps_order: bool,
    downtime: Duration,
    pub(super) timeouts: Option<u32>,
    pub(super) steps: u32,
    pub(super) departures: Option<u32>,
    pub(super) time: Option<Duration>,
    pub(super) memory: usize,
    pub(super) jobs: usize,
    pub(super) merges: bool,
    pub(super) trusts_checks: bool,
}

impl Default for Search {
    fn default() -> Self {
        Self::new()
    }
}

impl Search {
    /// The default bounds, on all cores, in 1,000 MB.
    pub fn new() -> Self {
        Self {
            seed: 0,
            sizes: BTreeMap::new(),
            losses: None,
            duplicates: None,
            crashes: None,
            wipes: None,
            for_good: None,
            rare_branches: 1,
            spares_dice: false,
            keeps_order: false,
            downtime: Duration::from_secs(1),
            timeouts: None,
            steps: 1000,
            departures: None,
            time: None,
            memory: 1_000_000_000,
            jobs: pool::all_cores(),
            merges: true,
            trusts_checks: false,
        }
    }

    /// The seed of whatever the search does not choose; by default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The value of one of the set-up's [sizes](crate::Sim::size); by default its least.
    pub fn size(mut self, name: &str, value: u32) -> Self {
        self.sizes.insert(name.to_owned(), value);
        self
    }

    /// The most messages that a run loses. By default 1 if the network or the chaos can lose any.
    pub fn losses(self, most: u8) -> Self {
        Self { losses: Some(most), ..self }
    }

    /// The most messages that arrive twice. By default 1 if the network or the chaos can repeat any.
    pub fn duplicates(self, most: u8) -> Self {
        Self { duplicates: Some(most), ..self }
    }

    /// The most crashes, between handlers or within one, each with any of its unsynced writes lost.
    /// By default 1 if the chaos has crashes. They keep to the [budget](crate::Sim::budget).
    pub fn crashes(self, most: u8) -> Self {
        Self { crashes: Some(most), ..self }
    }

    /// For how long a crashed peer is down in the normal order; by default a second.
    #[track_caller]
    pub fn down_for(self, time: impl IntoDuration) -> Self {
        Self { downtime: time.into_duration(), ..self }
    }

    /// Whether a crash may also erase the disk. By default, as the chaos says.
    pub fn wiping(self, wipes: bool) -> Self {
        Self { wipes: Some(wipes), ..self }
    }

    /// Whether a crash may also be for good. By default, as the chaos says.
    pub fn for_good(self, for_good: bool) -> Self {
        Self { for_good: Some(for_good), ..self }
    }

    /// The most [rare branches](crate::actor::Turn::rarely) that a run takes; by default 1.
    pub fn rare_branches(self, most: u8) -> Self {
        Self { rare_branches: most, ..self }
    }

    /// The most timers that fire, on all peers together. By default there is no bound, and a
    /// protocol that never falls silent needs one.
    pub fn timeouts(self, most: u32) -> Self {
        Self { timeouts: Some(most), ..self }
    }

    /// Nothing departs after so many events; by default 1,000, and at most 60,000. A search in
    /// which a run is longer is not complete.
    pub fn steps(self, most: u32) -> Self {
        Self { steps: most.min(MOST_STEPS), ..self }
    }

    /// The most departures of all kinds together. By default there is no bound.
    pub fn departures(self, most: u32) -> Self {
        Self { departures: Some(most), ..self }
    }

    /// Stops after about this much wall time, and says what it has covered.
    #[track_caller]
    pub fn lasting(self, time: impl IntoDuration) -> Self {
        Self { time: Some(time.into_duration()), ..self }
    }

    /// Stops before what it remembers takes more than about so many bytes.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// How many threads it uses. The result is the same with any number.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Runs every order from the start, even those that cannot differ, and counts them.
    ///
    /// ```
    /// # use sandtable::check::Search;
    #[doc = crate::actor::countdown!()]
    /// let found = Search::new().without_merging().check(|sim| {
    ///     sim.spawn_many(3, Countdown::new);
    ///     (0..3).for_each(|peer| sim.inject(peer, 0));
    /// });
    /// assert_eq!(found.orders, 6);
    /// ```
    pub fn without_merging(self) -> Self {
        Self { merges: false, ..self }
    }

    /// Promises that no check remembers what it has read of the peers. A closure that captures a
    /// variable might, so otherwise no orders are merged for it.
    ///
    /// ```
    /// # use sandtable::check::Search;
    #[doc = crate::actor::countdown!()]
    /// let setup = |sim: &mut Sim<u32>| {
    ///     let most = sim.spawn_many(3, Countdown::new).len() as usize;
    ///     sim.always("few", move |view| view.actors::<Countdown>().all(|it| it.heard.len() < most));
    ///     sim.inject(0, 4);
    /// };
    /// assert!(Search::new().check(setup).unmerged_because.is_some());
    /// assert!(Search::new().forgetful_checks().check(setup).unmerged_because.is_none());
    /// ```
    pub fn forgetful_checks(self) -> Self {
        Self { trusts_checks: true, ..self }
    }

    /// Leaves draws, crash points and lost writes as they normally fall, as the lab does.
    pub(crate) fn like_the_lab(self, may_reorder: bool) -> Self {
        Self { spares_dice: true, keeps_order: !may_reorder, rare_branches: 0, ..self }
    }

    /// That of the normal order.
    pub(super) fn case(&self) -> Case {
        let Self { steps, timeouts, downtime, .. } = *self;
        let order = Order { steps, timeouts, downtime: Span(downtime), ..Order::default() };
        Case { sizes: self.sizes.clone(), order: Some(order), ..Case::of_seed(self.seed) }
    }

    pub(super) fn licence(&self, Licence { most, wipes, for_good, .. }: Licence) -> Licence {
        let most = Troubles {
            losses: self.losses.unwrap_or(most.losses),
            duplicates: self.duplicates.unwrap_or(most.duplicates),
            crashes: self.crashes.unwrap_or(most.crashes),
            rare_branches: self.rare_branches,
        };
        Licence {
            most,
            wipes: self.wipes.unwrap_or(wipes),
            for_good: self.for_good.unwrap_or(for_good),
            spares_dice: self.spares_dice,
            keeps_order: self.keeps_order,
        }
    }

    pub(super) fn bounds(
        &self,
        case: &Case,
        Licence { most, wipes, for_good, .. }: Licence,
    ) -> Bounds {
        let Troubles { losses, duplicates, crashes, rare_branches } = most;
        Bounds {
            seed: case.seed,
            sizes: case.sizes.clone(),
            losses,
            duplicates,
            crashes,
            wiping: wipes,
            for_good,
            rare_branches,
            timeouts: self.timeouts,
            steps: self.steps,
        }
    }
}
