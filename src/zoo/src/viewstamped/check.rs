//! Viewstamped Replication's test.

use sandtable_sim::Sim;

use super::{Executed, Note, Replica};
use crate::agreement::agree;
use crate::workload::{Due, Workload};
use crate::{DEADLINE, WINDOW, add_trouble};

/// Three replicas, of which one at a time may be without its log.
pub fn setup(sim: &mut Sim<Note>) {
    sim.spawn_many(3, Replica::new);
    add_trouble(sim.inspect::<Replica>());
    sim.budget().crashes_allowed(|view| {
        let sound = view.actors::<Replica>().filter(|it| !it.is_recovering());
        u32::from(sound.count() == view.peers().len())
    });
    add_checks(sim, Due(WINDOW));
}

/// The same, for an exhaustive search with at most one crash.
pub fn small(sim: &mut Sim<Note>) {
    sim.spawn_many(3, |birth| Replica { work: Workload::small(birth), ..Replica::new(birth) });
    add_trouble(sim.inspect::<Replica>());
    add_checks(sim.merge::<Replica>(), Due::AT_ONCE);
}

fn add_checks(sim: &mut Sim<Note>, due: Due) {
    agree(sim, "executions-agree", |_, it: &Executed| (it.place as u64, it.operation));
    sim.eventually("all-catch-up", DEADLINE, move |view| {
        let longest = view.actors::<Replica>().map(|it| it.log.len()).max();
        due.has_come(view)
            && view.actors::<Replica>().all(|it| it.is_normal() && Some(it.committed) == longest)
    });
}
