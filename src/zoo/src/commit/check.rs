//! Two-phase commit's test.

use sandtable_sim::Sim;

use super::{Coordinator, Decided, Note, Participant};
use crate::agreement::agree;
use crate::workload::{AFTER_THE_WINDOW, AT_ONCE, Due, Workload};
use crate::{DEADLINE, add_trouble};

/// A coordinator, and two to four participants.
pub fn setup(sim: &mut Sim<Note>) {
    let participants = sim.size("participants", 2..=4);
    sim.spawn(Coordinator::new);
    sim.spawn_many(participants, Participant::new);
    add_trouble(sim.inspect::<Coordinator>().inspect::<Participant>());
    add_checks(sim, AFTER_THE_WINDOW);
}

/// The same, for an exhaustive search.
pub fn small(sim: &mut Sim<Note>) {
    let participants = sim.size("participants", 2..=4);
    sim.spawn(|birth| Coordinator { work: Workload::small(birth), ..Coordinator::new(birth) });
    sim.spawn_many(participants, Participant::new);
    add_trouble(sim.inspect::<Coordinator>().inspect::<Participant>());
    add_checks(sim.merge::<Coordinator>().merge::<Participant>(), AT_ONCE);
}

fn add_checks(sim: &mut Sim<Note>, is_due: Due) {
    agree(sim, "all-decide-alike", |_, it: &Decided| (it.transaction, it.commits));
    sim.eventually("nobody-is-in-doubt", DEADLINE, move |view| {
        is_due(view) && view.actors::<Participant>().all(|it| it.in_doubt.is_empty())
    });
}
