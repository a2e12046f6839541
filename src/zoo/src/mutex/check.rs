//! Mutual exclusion's test.

use std::time::Duration;

use sandtable_sim::actor::Fact;
use sandtable_sim::check::{Check, Life, Monitor};
use sandtable_sim::{PeerId, Sim};

use super::{Contender, Note, Section};
use crate::workload::{Due, Workload};
use crate::{DEADLINE, WINDOW, add_trouble};

const EXCLUSION: &str = "one-is-inside";

/// Three or four peers.
pub fn setup(sim: &mut Sim<Note>) {
    let peers = sim.size("peers", 3..=4);
    install(sim, peers, WINDOW);
    add_trouble(sim);
}

/// The peers and their checks alone, with work for so long.
pub fn install(sim: &mut Sim<Note>, peers: u32, length: Duration) {
    let work = Workload::Until(length);
    sim.spawn_many(peers, move |birth| Contender { work, ..Contender::new(birth) });
    add_checks(sim.inspect::<Contender>(), Due(length));
}

/// From two peers up, for an exhaustive search.
pub fn small(sim: &mut Sim<Note>) {
    let peers = sim.size("peers", 2..=4);
    sim.spawn_many(peers, |birth| Contender {
        work: Workload::small(birth),
        ..Contender::new(birth)
    });
    add_trouble(sim.inspect::<Contender>());
    add_checks(sim.merge::<Contender>(), Due::AT_ONCE);
}

fn add_checks(sim: &mut Sim<Note>, due: Due) {
    sim.monitor(Inside(None)).eventually("all-get-their-turn", DEADLINE, move |view| {
        due.has_come(view) && view.actors::<Contender>().all(|it| it.request.is_none())
    });
}

struct Inside(Option<PeerId>);

impl Monitor for Inside {
    fn invariants(&self) -> Vec<&str> {
        vec![EXCLUSION]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(&section) = fact.get::<Section>() else { return };
        check.judged(EXCLUSION, 1);
        let before = std::mem::replace(&mut self.0, (section == Section::Entered).then_some(peer));
        if let Some(other) = before.filter(|&other| other != peer) {
            check.violation(EXCLUSION, format!("{peer} entered while {other} was inside"));
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        self.0.take_if(|inside| *inside == peer && change.is_departure());
    }
}
