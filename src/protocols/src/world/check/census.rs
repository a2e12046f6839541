//! Every entity exists exactly once at every step from its birth to its death.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Monitor};
use sandtable_sim::sim::Fingerprint;

use super::world_hash;
use crate::world::facts::{Began, Computed, Lives};
use crate::world::{Plan, Region, World};

const INVARIANT: &str = "entity-exists-once";

/// A name, and what must hold of all the entities after each step.
pub(crate) type Invariant<E> = (String, Box<dyn FnMut(u32, &[&E]) -> Result<(), String>>);

/// Checks `entity-exists-once` as soon as all regions have computed a step, and keeps the world's
/// figures. It needs no reference run.
pub struct Census<W: World> {
    plan: Rc<Plan<W>>,
    ids: Vec<u64>,
    ids_are_consecutive: bool,
    /// Steps that some regions have yet to compute.
    open: BTreeMap<u32, OpenStep<W::Entity>>,
    last_whole: Vec<Computed<W::Entity>>,
    /// For each region, the longest chain of dependent steps that ends in its last whole step.
    chains: Vec<Duration>,
    first_began: Option<Instant>,
    tally: WorldTally,
    /// How many entities there are, but for passing ones.
    population: u64,
    invariants: Vec<Invariant<W::Entity>>,
}

struct OpenStep<E> {
    regions_done: usize,
    states: Vec<Option<Computed<E>>>,
    lives: BTreeMap<Region, Lives>,
}

/// A world's figures, from what its peers computed. A step computed twice counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorldTally {
    /// The steps that every region has computed.
    pub steps: u32,
    /// How many times an entity has crossed into another region.
    pub handovers: u64,
    /// How many entities have been born, but for passing ones.
    pub births: u64,
    /// How many of those, and of the first ones, have died.
    pub deaths: u64,
    /// The time from the beginning of the first step to the end of the last.
    pub completion: Duration,
    /// The cost of all steps.
    pub compute: Duration,
    /// The cost of the longest chain of steps that each wait for the one before.
    pub longest_chain: Duration,
}

impl<W: World> Census<W> {
    /// A checker for the world that starts with these entities.
    pub fn new(plan: Rc<Plan<W>>, entities: &[W::Entity]) -> Self {
        let mut ids = Vec::from_iter(entities.iter().map(W::id));
        ids.sort_unstable();
        let ids_are_consecutive = ids.windows(2).all(|pair| pair[1] - pair[0] == 1);
        let chains = vec![Duration::ZERO; plan.grid.count()];
        Self {
            plan,
            ids,
            ids_are_consecutive,
            open: BTreeMap::new(),
            last_whole: Vec::new(),
            chains,
            first_began: None,
            tally: WorldTally::default(),
            population: entities.iter().filter(|it| !W::is_passing(it)).count() as u64,
            invariants: Vec::new(),
        }
    }

    pub(crate) fn upholding(self, invariants: Vec<Invariant<W::Entity>>) -> Self {
        Self { invariants, ..self }
    }

    /// The figures so far.
    pub fn tally(&self) -> WorldTally {
        self.tally
    }

    /// The entities after the last step that every region has computed, region by region.
    pub fn entities(&self) -> impl Iterator<Item = &W::Entity> {
        self.last_whole.iter().flat_map(|computed| computed.entities.iter())
    }

    /// The [`world_hash`] of those entities; `None` before the first whole step.
    pub fn world_hash(&self) -> Option<Fingerprint> {
        (self.tally.steps > 0).then(|| world_hash(self.entities()))
    }

    fn on_computed(&mut self, check: &mut Check, computed: &Computed<W::Entity>) {
        let grid = self.plan.grid;
        let Some(OpenStep { regions_done, states, .. }) = self.open(computed.region, computed.step)
        else {
            return;
        };
        *regions_done +=
            usize::from(states[grid.index(computed.region)].replace(computed.clone()).is_none());
        while let Some(next) = self.open.first_entry()
            && *next.key() == self.tally.steps + 1
            && next.get().regions_done == grid.count()
        {
            let OpenStep { states, lives, .. } = next.remove();
            self.last_whole = states.into_iter().flatten().collect();
            self.add_up(check.now());
            let flaw = (!lives.is_empty()).then(|| self.register(&lives)).flatten();
            check.judged(INVARIANT, 1);
            if let Some(message) = flaw.or_else(|| self.miscount()) {
                check.violation(INVARIANT, message);
            }
            self.judge_invariants(check);
        }
    }

    fn open(&mut self, region: Region, step: u32) -> Option<&mut OpenStep<W::Entity>> {
        let grid = self.plan.grid;
        let empty = || OpenStep {
            regions_done: 0,
            states: vec![None; grid.count()],
            lives: BTreeMap::new(),
        };
        (step > self.tally.steps && grid.contains(region))
            .then(|| self.open.entry(step).or_insert_with(empty))
    }

    /// Strikes the dead off the roll and enters the newborns. Says what cannot be, if anything.
    fn register(&mut self, lives: &BTreeMap<Region, Lives>) -> Option<String> {
        let sorted = |ids: fn(&Lives) -> &[u64]| {
            let mut all = Vec::from_iter(lives.values().flat_map(ids).copied());
            all.sort_unstable();
            all
        };
        let (born, died, step) = (sorted(|it| &it.born), sorted(|it| &it.died), self.tally.steps);
        let twice =
            |ids: &[u64]| ids.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
        if let Some(id) =
            twice(&died).or(died.iter().copied().find(|id| self.ids.binary_search(id).is_err()))
        {
            return Some(format!(
                "at step {step}, entity {id} dies, and has died before or never lived"
            ));
        }
        self.ids.retain(|id| died.binary_search(id).is_err());
        self.ids.extend(&born);
        self.ids.sort();
        self.ids_are_consecutive = false;
        let lasting = Vec::from_iter(self.entities().filter(|it| !W::is_passing(it)).map(W::id));
        let births = lasting.iter().filter(|id| born.binary_search(id).is_ok()).count() as u64;
        self.tally.births += births;
        self.tally.deaths += (self.population + births).saturating_sub(lasting.len() as u64);
        self.population = lasting.len() as u64;
        twice(&self.ids)
            .map(|id| format!("at step {step}, entity {id} is born, and exists already"))
    }

    fn judge_invariants(&mut self, check: &mut Check) {
        if self.invariants.is_empty() {
            return;
        }
        let mut all = Vec::from_iter(self.last_whole.iter().flat_map(|it| it.entities.iter()));
        all.sort_by_key(|entity| W::id(entity));
        for (name, holds) in &mut self.invariants {
            check.judged(name, 1);
            if let Err(why) = holds(self.tally.steps, &all) {
                check.violation(name, format!("after step {}, {why}", self.tally.steps));
            }
        }
    }

    fn add_up(&mut self, now: Instant) {
        let (grid, tally) = (self.plan.grid, &mut self.tally);
        let chain = |computed: &Computed<_>| {
            let before = grid.around(computed.region).map(|region| self.chains[grid.index(region)]);
            before.max().unwrap_or_default() + computed.cost
        };
        self.chains = self.last_whole.iter().map(chain).collect();
        for Computed { region, cost, entities, .. } in &self.last_whole {
            let area = grid.area(*region);
            let has_left = |it: &&W::Entity| !area.holds(W::position(it)) && !W::is_passing(it);
            tally.handovers += entities.iter().filter(has_left).count() as u64;
            tally.compute += *cost;
        }
        tally.steps += 1;
        tally.longest_chain = self.chains.iter().copied().max().unwrap_or_default();
        tally.completion = now - *self.first_began.get_or_insert(now);
    }

    /// Whether the entities are just those of the start, found with no sorting.
    fn has_every_entity_once(&self) -> bool {
        let (first, count) = (self.ids.first().copied().unwrap_or(0), self.ids.len());
        let place = |id: u64| match id.checked_sub(first) {
            Some(place) if self.ids_are_consecutive => usize::try_from(place).ok(),
            _ => self.ids.binary_search(&id).ok(),
        };
        let mut present = vec![false; count];
        let mut answers = 0;
        for Computed { entities, .. } in &self.last_whole {
            answers += entities.len();
            for place in entities.iter().filter_map(|entity| place(W::id(entity))) {
                present.get_mut(place).into_iter().for_each(|present| *present = true);
            }
        }
        answers == count && !present.contains(&false)
    }

    fn miscount(&self) -> Option<String> {
        if self.has_every_entity_once() {
            return None;
        }
        let mut found = Vec::new();
        for Computed { region, entities, .. } in &self.last_whole {
            found.extend(entities.iter().map(|entity| (W::id(entity), *region)));
        }
        explain_miscount(&self.ids, &found, self.tally.steps)
    }
}

/// Names the lowest id that `found` does not have exactly as often as `expected`, which is sorted.
fn explain_miscount(expected: &[u64], found: &[(u64, Region)], step: u32) -> Option<String> {
    let mut ids = Vec::from_iter(found.iter().map(|&(id, _)| id));
    ids.sort_unstable();
    let place = (0..ids.len().max(expected.len())).find(|&it| ids.get(it) != expected.get(it))?;
    let id = *ids.get(place).into_iter().chain(expected.get(place)).min()?;
    let copies = found.iter().filter(|&&(other, _)| other == id);
    let regions = Vec::from_iter(copies.map(|(_, region)| region.to_string()));
    Some(match regions.len() {
        0 => format!("at step {step}, entity {id} is in no region"),
        1 => format!("at step {step}, entity {id} has appeared from nowhere in {}", regions[0]),
        count => format!(
            "at step {step}, entity {id} exists {count} times: in {}",
            regions.join(" and ")
        ),
    })
}

impl<W: World> Monitor for Census<W> {
    fn invariants(&self) -> Vec<&str> {
        [INVARIANT].into_iter().chain(self.invariants.iter().map(|(name, _)| &**name)).collect()
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Computed"]
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(vec!["Computed", "Lives", "Began"])
    }

    fn on_fact(&mut self, check: &mut Check, _peer: PeerId, fact: &Fact) {
        if let Some(computed) = fact.get() {
            self.on_computed(check, computed);
        } else if let Some(lives @ &Lives { region, step, .. }) = fact.get() {
            self.open(region, step)
                .into_iter()
                .for_each(|open| _ = open.lives.insert(region, lives.clone()));
        } else if fact.get::<Began>().is_some() {
            self.first_began.get_or_insert(check.now());
        }
    }
}
