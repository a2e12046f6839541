//! On random small protocols, merging changes no outcome and no smallest failure.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use sandtable_sim::View;
use sandtable_sim::actor::Rng;

use super::*;

/// A state machine whose table is drawn from a seed. Each input has fuel, so that it ends.
#[derive(Clone, Hash)]
struct Automaton {
    seed: u64,
    peers: u64,
    state: u64,
}

impl Automaton {
    fn react(&mut self, ctx: &mut Ctx<Self>, input: u32) {
        let (fuel, me) = (input / 4, u64::from(PeerId::at(ctx.me()).0));
        let table = &mut Rng::keyed(self.seed, "table", [me, self.state, input.into()]);
        if table.chance(0.3) {
            return;
        }
        self.state = table.below(3);
        for _ in 0..table.below(3) {
            let output = (fuel.max(1) - 1) * 4 + table.below(2) as u32;
            match table.below(12) {
                0..=3 if fuel > 0 => ctx.send(peer(table.below(self.peers) as u32), output),
                4 if fuel > 0 => ctx.set_timer(output, millis(1 + table.below(3) * 20)),
                5 if fuel > 0 => ctx.set_timer_between(output, millis(10)..millis(50)),
                6 => ctx.cancel_timer(output),
                7 => ctx.disk().write("state", self.state),
                8 => ctx.disk().sync(),
                9 => self.state += u64::from(ctx.rng().chance(0.3) || ctx.rarely("odd")),
                _ => ctx.observe(self.state),
            }
        }
    }
}

impl Actor for Automaton {
    type Message = u32;
    type Timer = u32;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.state = ctx.disk().read("state").unwrap_or(0);
        self.react(ctx, 4);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, input: u32) {
        self.react(ctx, input);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, input: u32) {
        self.react(ctx, input);
    }
}

/// The peers' last states, and the observations in their order.
type Ending = (Vec<Option<u64>>, Vec<u64>);

fn states(view: &View) -> Vec<Option<u64>> {
    view.peers().map(|peer| view.actor(peer).map(|it: &Automaton| it.state)).collect()
}

fn fill(sim: &mut Sim<u32>, seed: u64, mut judge: impl FnMut(Ending) -> bool + 'static) {
    let rng = &mut Rng::keyed(seed, "set-up", []);
    let peers = 2 + rng.below(2);
    sim.spawn_many(peers as u32, move |_| Automaton { seed, peers, state: 0 });
    sim.network()
        .latency(["0ms", "20ms", "5ms..40ms"][rng.below(3) as usize])
        .fifo(rng.chance(0.3));
    sim.inject(0, 8);
    if rng.chance(0.3) {
        sim.at("15ms", |sim| sim.inject(1, 4));
    }
    let observed = Rc::new(RefCell::new(Vec::new()));
    if rng.chance(0.5) {
        let observed = Rc::clone(&observed);
        sim.invariant("heard", move |_, &state: &u64| {
            observed.borrow_mut().push(state);
            Ok(())
        });
    }
    sim.eventually("ending", "0s", move |view| judge((states(view), observed.borrow().clone())));
}

fn bounds(seed: u64) -> Search {
    let rng = &mut Rng::keyed(seed, "bounds", []);
    let search = Search::new().jobs(1 + rng.below(2) as usize).down_for("30ms");
    let search = match rng.below(5) {
        0 => search.losses(1),
        1 => search.duplicates(1),
        2 => search.crashes(1).for_good(rng.chance(0.5)).wiping(rng.chance(0.3)),
        3 => search.timeouts(1),
        _ => search,
    };
    if rng.chance(0.3) { search.departures(1 + rng.below(2) as u32) } else { search }
}

fn search_three_ways<R>(mut search: impl FnMut(&dyn Fn(Search) -> Search, bool) -> R) -> [R; 3] {
    [search(&Search::without_merging, false), search(&|it| it, false), search(&|it| it, true)]
}

/// Those whose orders can all be run in a moment.
fn small_protocols() -> impl Iterator<Item = u64> {
    let count = std::env::var("SANDTABLE_PROTOCOLS").map_or(600, |it| it.parse().unwrap());
    (0..count).filter(|&seed| {
        let runs = AtomicU32::new(0);
        // Too large a search is ended by a failure.
        let found = bounds(seed).without_merging().jobs(1).run(|sim| {
            let is_small = runs.fetch_add(1, Ordering::Relaxed) < 400;
            fill(sim, seed, move |_| is_small);
        });
        found.unwrap().failure.is_none()
    })
}

#[test]
#[ignore = "many runs"]
fn slow_the_reduced_searches_find_the_same_endings_as_the_plain_one_and_as_soon() {
    let mut varied = 0;
    for seed in small_protocols() {
        let [plain, by_inputs, by_hashes] = search_three_ways(|way, is_hashed| {
            let endings = Arc::new(Mutex::new(BTreeSet::new()));
            let found = way(bounds(seed)).run(|sim| {
                let endings = Arc::clone(&endings);
                fill(sim, seed, move |ending| endings.lock().unwrap().insert(ending) | true);
                is_hashed.then(|| sim.merge::<Automaton>());
            });
            let found = found.unwrap();
            assert!(found.failure.is_none() && found.unmerged_because.is_none(), "{found}");
            endings.lock().unwrap().clone()
        });
        assert_eq!(plain, by_inputs, "seed {seed}");
        assert_eq!(plain, by_hashes, "seed {seed}");
        varied += u32::from(plain.len() > 2);

        let forbidden = plain.iter().nth(seed as usize % plain.len()).unwrap();
        let departures = search_three_ways(|way, is_hashed| {
            let found = way(bounds(seed)).run(|sim| {
                let forbidden = forbidden.clone();
                fill(sim, seed, move |ending| ending != forbidden);
                is_hashed.then(|| sim.merge::<Automaton>());
            });
            found.unwrap().failure.unwrap().case.departures()
        });
        assert_eq!(departures, [departures[0]; 3], "seed {seed}");
    }
    assert!(varied >= 40, "only {varied} protocols had several endings");
}

#[test]
#[ignore = "many runs"]
fn slow_a_state_that_is_only_passed_through_is_found_alike() {
    let mut failing = 0;
    for seed in small_protocols() {
        let departures = search_three_ways(|way, is_hashed| {
            let found = way(bounds(seed)).run(|sim| {
                fill(sim, seed, |_| true);
                sim.always("unlike", |view| states(view)[..2] != [Some(2), Some(1)]);
                is_hashed.then(|| sim.merge::<Automaton>());
            });
            found.unwrap().failure.map(|failure| failure.case.departures())
        });
        assert_eq!(departures, [departures[0]; 3], "seed {seed}");
        failing += u32::from(departures[0] > Some(0));
    }
    assert!(failing >= 8, "only {failing} protocols needed a departure");
}
