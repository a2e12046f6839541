//! Two-phase commit's test.

use sandtable_sim::Sim;

use super::{Coordinator, Decided, Note, Participant};
use crate::agreement::agree;
use crate::{DEADLINE, add_trouble, is_working};

/// A coordinator, and two to four participants.
pub fn setup(sim: &mut Sim<Note>) {
    let participants = sim.size("participants", 2..=4);
    sim.spawn(Coordinator::new);
    sim.spawn_many(participants, Participant::new);
    add_trouble(sim.inspect::<Coordinator>().inspect::<Participant>());

    agree(sim, "all-decide-alike", |_, it: &Decided| (it.transaction, it.commits));
    sim.eventually("nobody-is-in-doubt", DEADLINE, |view| {
        !is_working(view.now()) && view.actors::<Participant>().all(|it| it.in_doubt.is_empty())
    });
}
