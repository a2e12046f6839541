//! Viewstamped Replication's test.

use sandtable_sim::Sim;

use super::{Executed, Note, Replica};
use crate::agreement::agree;
use crate::{DEADLINE, add_trouble, is_working};

/// Three replicas, of which one at a time may be without its log.
pub fn setup(sim: &mut Sim<Note>) {
    sim.spawn_many(3, Replica::new);
    add_trouble(sim.inspect::<Replica>());
    sim.budget().crashes_allowed(|view| {
        let sound = view.actors::<Replica>().filter(|it| !it.is_recovering());
        u32::from(sound.count() == view.peers().len())
    });

    agree(sim, "executions-agree", |_, it: &Executed| (it.place as u64, it.operation));
    sim.eventually("all-catch-up", DEADLINE, |view| {
        let longest = view.actors::<Replica>().map(|it| it.log.len()).max();
        !is_working(view.now())
            && view.actors::<Replica>().all(|it| it.is_normal() && Some(it.committed) == longest)
    });
}
