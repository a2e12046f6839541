//! Paxos's test.

use sandtable_sim::Sim;

use super::{Acceptor, Chosen, Note, Phase, Proposer};
use crate::agreement::agree;
use crate::{DEADLINE, add_trouble, is_working};

/// Three acceptors, and two or three proposers.
pub fn setup(sim: &mut Sim<Note>) {
    let acceptors = sim.spawn_many(3, |_| Acceptor);
    let proposers = sim.size("proposers", 2..=3);
    sim.spawn_many(proposers, move |birth| Proposer::new(birth, acceptors));
    add_trouble(sim.inspect::<Acceptor>().inspect::<Proposer>());

    agree(sim, "one-value-is-chosen", |_, it: &Chosen| (it.decree, it.value));
    sim.eventually("proposers-finish", DEADLINE, |view| {
        !is_working(view.now()) && view.actors::<Proposer>().all(|it| it.phase == Phase::Resting)
    });
}
