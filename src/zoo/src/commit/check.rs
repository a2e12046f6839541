//! Two-phase commit's test.

use std::time::Duration;

use sandtable_sim::Sim;

use super::{Coordinator, Decided, Note, Participant};
use crate::agreement::agree;
use crate::workload::{Due, Workload};
use crate::{DEADLINE, WINDOW, add_trouble};

/// A coordinator, and two to four participants.
pub fn setup(sim: &mut Sim<Note>) {
    let participants = sim.size("participants", 2..=4);
    install(sim, participants, WINDOW);
    add_trouble(sim);
}

/// The peers and their checks alone, with work for so long.
pub fn install(sim: &mut Sim<Note>, participants: u32, length: Duration) {
    sim.spawn(move |birth| Coordinator {
        work: Workload::Until(length),
        ..Coordinator::new(birth)
    });
    sim.spawn_many(participants, Participant::new);
    add_checks(sim.inspect::<Coordinator>().inspect::<Participant>(), Due(length));
}

/// The same, for an exhaustive search.
pub fn small(sim: &mut Sim<Note>) {
    let participants = sim.size("participants", 2..=4);
    sim.spawn(|birth| Coordinator { work: Workload::small(birth), ..Coordinator::new(birth) });
    sim.spawn_many(participants, Participant::new);
    add_trouble(sim.inspect::<Coordinator>().inspect::<Participant>());
    add_checks(sim.merge::<Coordinator>().merge::<Participant>(), Due::AT_ONCE);
}

fn add_checks(sim: &mut Sim<Note>, due: Due) {
    agree(sim, "all-decide-alike", |_, it: &Decided| (it.transaction, it.commits));
    sim.eventually("nobody-is-in-doubt", DEADLINE, move |view| {
        due.has_come(view) && view.actors::<Participant>().all(|it| it.in_doubt.is_empty())
    });
}
