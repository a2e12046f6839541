//! The bully election's test.

use std::time::Duration;

use sandtable_sim::{PeerId, Sim};

use super::{Bully, Note, State};
use crate::workload::Due;
use crate::{DEADLINE, WINDOW, add_trouble};

/// Three to five peers.
pub fn setup(sim: &mut Sim<Note>) {
    let peers = sim.size("peers", 3..=5);
    install(sim, peers, WINDOW);
    add_trouble(sim);
}

/// The peers and their checks alone, for a run of at least this length.
pub fn install(sim: &mut Sim<Note>, peers: u32, length: Duration) {
    sim.inspect::<Bully>().spawn_many(peers, Bully::new);
    add_checks(sim, Due(length));
}

/// From two peers up, for an exhaustive search.
pub fn small(sim: &mut Sim<Note>) {
    let peers = sim.size("peers", 2..=5);
    sim.spawn_many(peers, Bully::new);
    add_trouble(sim.inspect::<Bully>());
    add_checks(sim.merge::<Bully>(), Due::AT_ONCE);
}

fn add_checks(sim: &mut Sim<Note>, due: Due) {
    sim.eventually("all-follow-the-highest", DEADLINE, move |view| {
        let highest = view.actors_by_peer::<Bully>().map(|(peer, _)| peer).max();
        let is_astray = |&(peer, it): &(PeerId, &Bully)| match it.state {
            State::Following { leader, .. } => Some(PeerId::at(leader)) != highest,
            state => state != State::Leading || Some(peer) != highest,
        };
        match view.actors_by_peer().find(is_astray) {
            Some((peer, it)) => Err(format!("{} is {:?}", view.blame(peer), it.state)),
            None if !due.has_come(view) => Err("it is too early to tell".to_owned()),
            None => Ok(()),
        }
    });
}
