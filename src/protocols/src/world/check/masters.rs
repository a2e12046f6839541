//! Each region ends up with one master, and keeps it while nothing fails.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Convergence, Life, Monitor, Status};

use super::mastership::Mastership;
use super::name_peers;
use crate::overlay::check::{Members, Misled};
use crate::overlay::facts::{Joined, Promised};
use crate::overlay::{Key, Ownership};
use crate::world::facts::Mastery;
use crate::world::{Grid, Plan, Region, World};

const KEEPS: &str = "master-keeps-region";

/// Checks `one-master`: once faults stop, each region's only master is the closest peer to its
/// key. And `master-keeps-region`: a peer takes a region or gives it up only within the repair
/// limit of itself, or one that is closer to the key, coming, going or being misled.
pub struct OneMaster {
    grid: Grid,
    ring: Misled,
    /// The peers that have promised, each with when it last started, joined or went down.
    moves: BTreeMap<PeerId, Move>,
    masters: Mastership,
    ever_mastered: Vec<bool>,
    changes: u64,
    convergence: Convergence,
}

struct Move {
    id: Key,
    at: Instant,
}

impl OneMaster {
    /// A checker for this world, with a limit such as
    /// [`REPAIR_LIMIT`](crate::overlay::check::REPAIR_LIMIT).
    pub fn new<W: World>(plan: &Plan<W>, limit: Duration) -> Self {
        Self {
            grid: plan.grid,
            ring: Misled::new(limit, Ownership::default()),
            moves: BTreeMap::new(),
            masters: Mastership::new(plan.grid),
            ever_mastered: vec![false; plan.grid.count()],
            changes: 0,
            convergence: Convergence::new("one-master", limit),
        }
    }

    /// For a DHT with another rule than Pastry's.
    #[must_use]
    pub fn ruled_by(self, ownership: Ownership) -> Self {
        Self { ring: self.ring.ruled_by(ownership), ..self }
    }

    /// How many times a peer has taken a region that had a master before.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Whether anything has lately happened that could change a peer's claim to a key.
    fn has_cause(&self, check: &Check, peer: PeerId, key: Key) -> bool {
        let (ring, now) = (&self.ring, check.now());
        let Some(own) = self.moves.get(&peer) else {
            return ring
                .members
                .last_disturbed(check)
                .is_some_and(|at| ring.lingers(check, at, now));
        };
        let rank = |it: &Move| ring.members.ownership().rank(key, it.id);
        self.moves.iter().filter(|(_, rival)| rank(rival) <= rank(own)).any(|(&rival, last)| {
            let is_joining = check.is_up(rival) && ring.members.node(rival).is_none();
            is_joining || ring.lingers(check, last.at, now) || ring.excuses(check, rival, now)
        })
    }

    fn note_move(&mut self, peer: PeerId, now: Instant) {
        self.moves.entry(peer).and_modify(|last| last.at = now);
    }

    fn on_mastery(&mut self, check: &mut Check, peer: PeerId, region: Region, taken: bool) {
        let index = self.grid.index(region);
        let is_first = !std::mem::replace(&mut self.ever_mastered[index], true);
        self.changes += u64::from(taken && !is_first);
        self.masters.note(peer, region, taken);
        if !is_first && !self.has_cause(check, peer, region.key()) {
            let verb = if taken { "took over" } else { "gave up" };
            check.violation(
                KEEPS,
                format!("{peer} {verb} {region}, though no closer peer had come or gone"),
            );
        }
    }
}

fn flaw(check: &Check, grid: Grid, masters: &Mastership, members: &Members) -> Option<String> {
    grid.regions().find_map(|region| {
        let closest = members.closest(check, region.key());
        let running = || masters.of(region).filter(|&peer| check.is_running(peer));
        (!running().eq(closest)).then(|| {
            running().chain(closest).take(1).for_each(|peer| _ = check.blame(peer));
            format!(
                "{region} is mastered by {}, but the closest is {}",
                name_peers(running()),
                name_peers(closest)
            )
        })
    })
}

impl Monitor for OneMaster {
    fn invariants(&self) -> Vec<&str> {
        vec![self.convergence.invariant(), KEEPS]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        [&["Mastery"][..], &Misled::FACTS].concat()
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some([&["Mastery"][..], &Misled::READS].concat())
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Mastery { region, taken }) = fact.get() {
            // A live peer's last words may be heard after its death.
            if check.is_up(peer) {
                check.judged(KEEPS, 1);
                self.on_mastery(check, peer, region, taken);
            }
        } else if let Some(Promised { node, .. }) = fact.get() {
            self.moves.insert(peer, Move { id: node.id, at: check.now() });
        } else if fact.get::<Joined>().is_some() {
            self.note_move(peer, check.now());
        }
        self.ring.on_fact(check, peer, fact);
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        self.ring.on_life(check, peer, change);
        if change.is_departure() {
            self.note_move(peer, check.now());
            self.masters.forget(peer);
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.convergence
            .judge(check, |check| flaw(check, self.grid, &self.masters, &self.ring.members))
    }
}
