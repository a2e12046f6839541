//! Exercise 3: routers pass each lookup on to the id closest to its key.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Address, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// Ids and keys go from 0 to 999, and after 999 comes 0.
pub const RING: u32 = 1000;
/// No lookup may be passed on more often.
pub const MOST_HOPS: usize = 8;

/// What a router is told at its start.
pub struct Brief {
    /// Its own id.
    pub id: u32,
    /// Its neighbour on either side, and a few routers further off, each with its id.
    pub contacts: Vec<(u32, Address)>,
}

/// The only message: a search for the owner of this key. No two ids are equally close to it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Lookup(pub u32);

/// Observe this to end the lookup of a key at this router.
#[derive(Debug, Serialize)]
pub struct Owned(pub u32);

type Note = Lookup;

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Lookup>, answer: &Answer<Brief, Lookup>) {
    let (routers, lookups) = (sim.size("routers", 1..=60), sim.size("lookups", 1..=10));
    let mut rng = Rng::keyed(sim.seed(), "ring", []);
    // An odd key is never halfway between two multiples of four.
    let mut ids = Vec::from_iter((0..RING).step_by(4));
    let mut keys = Vec::from_iter((1..RING).step_by(2));
    rng.shuffle(&mut ids);
    rng.shuffle(&mut keys);
    ids.truncate(routers as usize);
    ids.sort_unstable();

    let ring = ids.clone();
    answer.spawn(sim, routers, move |birth| brief(&ring, birth.peer().index()));
    for &key in &keys[..lookups as usize] {
        let first = rng.below(routers.into()) as u32;
        sim.at(Duration::ZERO, move |sim| sim.inject(first, Lookup(key)));
    }
    sim.network().latency("10ms..50ms");
    let judge = ClosestOwns { ids, paths: BTreeMap::new(), ended: BTreeSet::new() };
    judge.preside(sim, Duration::from_secs(10));
}

/// Contacts are 1, 2, 4 and so on places away, so that each hop can halve the way that is left.
fn brief(ids: &[u32], place: usize) -> Brief {
    let count = ids.len();
    let strides = (0..6).map(|power| 1 << power).filter(|&stride| stride < count);
    let places = strides.flat_map(|it| [(place + it) % count, (place + count - it) % count]);
    let contact = |place: usize| (ids[place], PeerId(place as u32).address());
    Brief {
        id: ids[place],
        contacts: BTreeSet::from_iter(places).into_iter().map(contact).collect(),
    }
}

struct ClosestOwns {
    /// By peer, in rising order.
    ids: Vec<u32>,
    /// The ids that each key's lookup has visited.
    paths: BTreeMap<u32, Vec<u32>>,
    ended: BTreeSet<u32>,
}

impl ClosestOwns {
    /// Walks out from the key, both ways at once.
    fn owner(&self, key: u32) -> Option<u32> {
        let mut outwards = (0..RING).flat_map(|far| [key + far, key + RING - far]);
        outwards.find_map(|place| Some(place % RING).filter(|it| self.ids.contains(it)))
    }
}

impl Judge for ClosestOwns {
    fn on_fact(&mut self, _now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        let id = self.ids[peer.index()];
        if let Some(&Got { message: Lookup(key), .. }) = fact.get() {
            let path = self.paths.entry(key).or_default();
            let is_new = !path.contains(&id);
            path.push(id);
            require!(
                is_new,
                "never-loops",
                "the lookup of key {key} came to id {id} twice: {path:?}. Pass it on only to a \
                 contact that is closer to the key than you are."
            );
            require!(
                path.len() <= MOST_HOPS + 1,
                "few-hops",
                "the lookup of key {key} took over {MOST_HOPS} hops: {path:?}. Pass it to one \
                 contact only, the closest to the key."
            );
        }
        if let Some(&Owned(key)) = fact.get() {
            let is_here = self.paths.get(&key).is_some_and(|path| path.contains(&id));
            require!(
                is_here && self.ended.insert(key),
                "ends-once",
                "id {id} took key {key}, but holds no lookup of it. End each lookup once."
            );
            let owner = self.owner(key).unwrap_or(id);
            let wraps = owner.abs_diff(key) > RING / 2;
            let hint = if wraps { "The way from 999 to 0 is one step." } else { "Pass it on." };
            require!(
                owner == id,
                "closest-owns",
                "id {id} took key {key}, but id {owner} is closer. {hint}"
            );
        }
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        for (key, path) in &self.paths {
            require!(
                self.ended.contains(key),
                "lookups-end",
                "the lookup of key {key} vanished after {path:?}. A router with no closer contact \
                 must observe `Owned`."
            );
        }
        Ok(())
    }
}
