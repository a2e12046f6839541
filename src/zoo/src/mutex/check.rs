//! Mutual exclusion's test.

use sandtable_sim::actor::Fact;
use sandtable_sim::check::{Check, Life, Monitor};
use sandtable_sim::{PeerId, Sim};

use super::{Contender, Note, Section};
use crate::workload::{AFTER_THE_WINDOW, AT_ONCE, Due, Workload};
use crate::{DEADLINE, add_trouble};

const EXCLUSION: &str = "one-is-inside";

/// Three or four peers.
pub fn setup(sim: &mut Sim<Note>) {
    let peers = sim.size("peers", 3..=4);
    sim.spawn_many(peers, Contender::new);
    add_trouble(sim.inspect::<Contender>());
    add_checks(sim, AFTER_THE_WINDOW);
}

/// From two peers up, for an exhaustive search.
pub fn small(sim: &mut Sim<Note>) {
    let peers = sim.size("peers", 2..=4);
    sim.spawn_many(peers, |birth| Contender {
        work: Workload::small(birth),
        ..Contender::new(birth)
    });
    add_trouble(sim.inspect::<Contender>());
    add_checks(sim.merge::<Contender>(), AT_ONCE);
}

fn add_checks(sim: &mut Sim<Note>, is_due: Due) {
    sim.monitor(Inside(None)).eventually("all-get-their-turn", DEADLINE, move |view| {
        is_due(view) && view.actors::<Contender>().all(|it| it.request.is_none())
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
