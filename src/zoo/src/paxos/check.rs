//! Paxos's test.

use sandtable_sim::Sim;

use super::{Acceptor, Chosen, Note, Phase, Proposer};
use crate::agreement::agree;
use crate::workload::{Due, Workload};
use crate::{DEADLINE, WINDOW, add_trouble};

/// Three acceptors, and two or three proposers.
pub fn setup(sim: &mut Sim<Note>) {
    let acceptors = sim.spawn_many(3, |_| Acceptor);
    let proposers = sim.size("proposers", 2..=3);
    sim.spawn_many(proposers, move |birth| Proposer::new(birth, acceptors));
    add_trouble(sim.inspect::<Acceptor>().inspect::<Proposer>());
    add_checks(sim, Due(WINDOW));
}

/// The same, for an exhaustive search.
pub fn small(sim: &mut Sim<Note>) {
    let acceptors = sim.spawn_many(3, |_| Acceptor);
    let proposers = sim.size("proposers", 2..=3);
    sim.spawn_many(proposers, move |birth| Proposer {
        work: Workload::small(birth),
        ..Proposer::new(birth, acceptors)
    });
    add_trouble(sim.inspect::<Acceptor>().inspect::<Proposer>());
    add_checks(sim.merge::<Acceptor>().merge::<Proposer>(), Due::AT_ONCE);
}

fn add_checks(sim: &mut Sim<Note>, due: Due) {
    agree(sim, "one-value-is-chosen", |_, it: &Chosen| (it.decree, it.value));
    sim.eventually("proposers-finish", DEADLINE, move |view| {
        due.has_come(view) && view.actors::<Proposer>().all(|it| it.phase == Phase::Resting)
    });
}
