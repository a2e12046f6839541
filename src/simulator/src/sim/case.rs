//! The data that picks one run out of all that a test's set-up allows.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::order::Licence;
use super::{Engine, Fault, Nemesis, Order, Sim, Strike};
use crate::actor::{Evidence, Instant, Message, Rng};
use crate::input::Span;

/// A seed, and whatever the shrinker has put in place of what the seed would draw.
///
/// ```
/// # use sandtable::{Outcome, check::Sweep};
#[doc = crate::actor::countdown!()]
/// let setup = |sim: &mut Sim<u32>| {
///     let peers = sim.size("peers", 1..=50);
///     sim.spawn_many(peers, Countdown::new);
///     sim.always("under 5 peers", |view| view.peers().len() < 5);
/// };
/// let case = Sweep::new(0..20).run(setup)?.failure.unwrap().case;
/// assert_eq!(case.size("peers"), Some(5));
/// assert!(case.strikes().is_empty() && case.drops().is_empty());
///
/// let mut sim = Sim::of_case(case.clone());
/// setup(&mut sim);
/// assert_eq!((sim.seed(), sim.run().outcome), (case.seed(), Outcome::Violation));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[doc(hidden)]
    pub seed: u64,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[doc(hidden)]
    pub sizes: BTreeMap<String, u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub chaos: Option<Storm>,
    /// The test's own faults that are left out, by the order in which it plans them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[doc(hidden)]
    pub skipped: BTreeSet<usize>,
    /// In place of random loss: each a sender, a receiver, and the message's number on that link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub drops: Option<Vec<[u32; 3]>>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[doc(hidden)]
    pub without: BTreeSet<Disturbance>,
    /// In place of the order that the events' times would give.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub order: Option<Order>,
    #[serde(skip)]
    #[doc(hidden)]
    pub probe: Probe,
}

/// What the shrinker or the explainer asks of one run of a case. It is never saved.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct Probe {
    /// Another seed, and a time. Chaos is to behave throughout as it did there and then.
    pub(crate) stormy_like: Option<(u64, Duration)>,
    /// After so many events the run is of no more use.
    pub(crate) most_events: Option<u64>,
    /// The observations that no monitor hears.
    pub(crate) withheld: Vec<Range<Evidence>>,
    /// The one invariant that monitors may fail, and when the run is to stop.
    pub(crate) only: Option<(String, Instant)>,
    /// In place of the regular round of checks at this time, there is one after every event.
    pub(crate) watched_check: Option<Instant>,
    /// Whether every safeguard is on, whatever the set-up says.
    pub(crate) is_sound: bool,
    /// What a search may do next, for the run to list its choices.
    pub(crate) licence: Option<Licence>,
    /// For the lab: the step before which the run is to list what is waiting, and stop.
    pub(crate) glimpse_at: Option<u32>,
}

/// What chaos drew for one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[doc(hidden)]
pub struct Storm {
    pub faults: Vec<Strike>,
    pub loss: f64,
    pub duplicate: f64,
    /// Until then, goals wait as if a fault were still to come.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calm_from: Option<Span>,
    /// The values drawn for a scenario's dotted keys.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, serde_json::Value>,
}

/// A source of trouble that the shrinker can only turn off whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[doc(hidden)]
pub enum Disturbance {
    Churn,
    /// Churn takes nobody down, but those that start down still come.
    Departures,
    Duplicates,
    Reordering,
    RareBranches,
}

impl Case {
    /// The run that a seed gives by itself.
    #[doc(hidden)]
    pub fn of_seed(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// One of the two runs that a sweep may give a seed.
    #[doc(hidden)]
    pub fn of_sweep(seed: u64, without_storm: bool) -> Self {
        Self { chaos: without_storm.then(Storm::default), ..Self::of_seed(seed) }
    }

    /// Its seed. A shrunk case may have another than the failure that it came from.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The value of a [size](Sim::size), if it has one.
    pub fn size(&self, name: &str) -> Option<u32> {
        self.sizes.get(name).copied()
    }

    /// The faults that chaos drew, and any that the shrinker has put in place of churn or chance.
    pub fn strikes(&self) -> &[Strike] {
        self.chaos.as_ref().map_or(&[], |storm| &storm.faults)
    }

    /// How often its [order](crate::check::Search) departs from the normal one; 0 if it has none.
    pub fn departures(&self) -> u32 {
        self.order.as_ref().map_or(0, |order| order.departures.len() as u32)
    }

    /// The keys of a scenario that chaos has drawn, with their values.
    pub fn settings(&self) -> impl Iterator<Item = (&String, &serde_json::Value)> {
        self.chaos.iter().flat_map(|storm| &storm.settings)
    }

    /// The messages that are lost in place of random loss, as sender, receiver and number.
    pub fn drops(&self) -> &[[u32; 3]] {
        self.drops.as_deref().unwrap_or_default()
    }
}

/// Draws a storm for so many peers, or reads it from a fuzzer's bytes.
type DrawStorm = Box<dyn FnOnce(u32, Option<&[u8]>) -> (Storm, Option<Box<dyn Nemesis>>)>;

/// The case of a simulation, filled in as its set-up draws things.
#[doc(hidden)]
pub struct Setup {
    pub case: Case,
    /// The least value of each size.
    pub least: BTreeMap<String, u32>,
    /// How many faults the test has planned, the skipped ones too.
    pub planned: usize,
    pub(crate) draw_storm: Option<DrawStorm>,
    /// What that storm could do.
    pub(crate) allowed: Licence,
    /// Whether it could also do what a search cannot.
    pub(crate) has_other_faults: bool,
    pub fuzzed: Option<Vec<u8>>,
    pub finished: bool,
}

impl Setup {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            case: Case::of_seed(seed),
            least: BTreeMap::new(),
            planned: 0,
            draw_storm: None,
            allowed: Licence::default(),
            has_other_faults: false,
            fuzzed: None,
            finished: false,
        }
    }

    pub(super) fn admits_next_fault(&mut self) -> bool {
        self.planned += usize::from(!self.finished);
        self.finished || !self.case.skipped.contains(&(self.planned - 1))
    }
}

impl<M: Message> Sim<M> {
    /// An empty simulation in which a set-up will give this case.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::Sim;
    /// let case = serde_json::from_str(r#"{"seed": 7, "sizes": {"peers": 3}}"#)?;
    /// let mut sim = Sim::<u32>::of_case(case);
    /// assert_eq!((sim.seed(), sim.size("peers", 1..=100)), (7, 3));
    /// # Ok::<(), serde_json::Error>(())
    /// ```
    pub fn of_case(case: Case) -> Self {
        let mut sim = Self::new(case.seed);
        sim.engine.setup.case = case;
        sim
    }

    /// For a set-up that applies the rest of its case by itself.
    #[doc(hidden)]
    pub fn probe(&mut self, probe: Probe) {
        self.engine.setup.case.probe = probe;
    }

    /// Likewise.
    #[doc(hidden)]
    pub fn follow(&mut self, order: Option<Order>) {
        self.engine.setup.case.order = order;
    }

    /// A number that each seed draws from a range, and that the shrinker lowers.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// let mut sim = sandtable::Sim::<u32>::new(7);
    /// let peers = sim.size("peers", 3..=20);
    /// assert!((3..=20).contains(&peers));
    /// assert_eq!(sim.size("peers", 3..=20), peers);
    /// ```
    ///
    /// # Panics
    /// If the range is empty.
    #[track_caller]
    pub fn size(&mut self, name: &str, range: RangeInclusive<u32>) -> u32 {
        self.engine.setup.size(name, range)
    }
}

impl Setup {
    #[track_caller]
    fn size(&mut self, name: &str, range: RangeInclusive<u32>) -> u32 {
        let (least, most) = range.into_inner();
        assert!(least <= most, "the range of the size `{name}` is empty");
        let drawn =
            least + Rng::keyed(self.case.seed, name, []).below(u64::from(most - least) + 1) as u32;
        let drawn =
            if self.case.order.as_ref().is_some_and(|it| !it.seeded) { least } else { drawn };
        self.least.insert(name.to_owned(), least);
        let size = self.case.sizes.entry(name.to_owned()).or_insert(drawn);
        *size = (*size).clamp(least, most);
        *size
    }
}

impl Engine {
    /// Applies the case, once the test has said all that it has to say.
    pub(crate) fn finish_setup(&mut self) {
        if std::mem::replace(&mut self.setup.finished, true) {
            return;
        }
        self.begin_steering();
        let (case, kernel) = (&mut self.setup.case, &mut self.kernel);
        let peers = kernel.totals.population.total;
        // A smaller size may plan fewer faults than the run in which these were skipped.
        case.skipped.retain(|&index| index < self.setup.planned);
        if let Some(draw) = self.setup.draw_storm.take().filter(|_| case.chaos.is_none()) {
            let (storm, nemesis) = draw(peers, self.setup.fuzzed.as_deref());
            case.chaos = Some(storm);
            nemesis.into_iter().for_each(|nemesis| kernel.unleash(nemesis));
        }
        if let Some(events) = case.probe.most_events {
            let budget = &mut self.pace.limits.event_budget;
            *budget = Some(budget.map_or(events, |own| own.min(events)));
        }
        self.monitors.withheld.clone_from(&case.probe.withheld);
        if let Some((invariant, stop)) = &case.probe.only {
            self.monitors.verdicts.only = Some(invariant.clone());
            self.pace.stop = self.pace.stop.min(*stop);
        }
        self.pace.vigil.round = case.probe.watched_check.unwrap_or(Instant::NEVER);
        kernel.turn.disabled.retain(|_| !case.probe.is_sound);
        if let Some(storm) = &mut case.chaos {
            kernel.turn.is_under_chaos = true;
            kernel.wire.settings.worsen(storm.loss, storm.duplicate);
            Strike::fit_all(&mut storm.faults, kernel.peers_with_joiners());
            storm.faults.iter().for_each(|strike| kernel.plan_fault(Fault::from(strike)));
            storm.calm_from.into_iter().for_each(|Span(at)| kernel.await_calm(Instant::ZERO + at));
        }
        let network = &mut kernel.wire.settings;
        if let Some(drops) = &case.drops {
            network.stop_losing();
            drops.iter().for_each(|&[from, to, nth]| _ = network.lose(from, to, nth));
        }
        for disturbance in &case.without {
            match disturbance {
                Disturbance::Churn => kernel.churn.model = None,
                Disturbance::Departures => {
                    kernel.churn.model =
                        kernel.churn.model.take().map(|it| it.until(Duration::ZERO))
                }
                Disturbance::Duplicates => _ = network.duplicate(0.0),
                Disturbance::Reordering => _ = network.reorder(0.0, Duration::ZERO),
                Disturbance::RareBranches => kernel.turn.rare_seed = None,
            }
        }
    }
}
