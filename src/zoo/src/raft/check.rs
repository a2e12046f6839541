//! Raft's test.

use std::time::Duration;

use sandtable_sim::actor::{Evidence, Fact, PeerId};
use sandtable_sim::check::{Check, Linearizable, Model, Monitor};
use sandtable_sim::{Roster, Sim};

use super::register::{Client, Operator};
use super::{Access, Committed, Elected, Note, Server};
use crate::agreement::agree;
use crate::workload::{Due, Workload};
use crate::{DEADLINE, WINDOW, add_trouble};

const COMPLETE: &str = "leaders-have-all-commits";

/// Three to five servers and two clients. In half of the seeds the members keep changing.
pub fn setup(sim: &mut Sim<Note>) {
    let count = sim.size("servers", 3..=5);
    let servers = install(sim, count, 2, WINDOW);
    let operators = sim.size("operators", 0..=1);
    sim.spawn_many(operators, move |_| Operator(servers));
    add_trouble(sim);
}

/// The peers and their checks alone, with work for so long. Gives the servers.
pub fn install(sim: &mut Sim<Note>, servers: u32, clients: u32, length: Duration) -> Roster {
    let servers = sim.spawn_many(servers, move |birth| Server::new(birth, servers as usize));
    sim.spawn_many(clients, move |birth| Client::new(birth, servers, Workload::Until(length)));
    add_checks(sim.inspect::<Server>().inspect::<Client>(), Due(length));
    sim.monitor(LeaderCompleteness::default());
    servers
}

/// Three servers and one client, for an exhaustive search. It leaves out the check of leaders'
/// logs, which remembers what it has read of the peers.
pub fn small(sim: &mut Sim<Note>) {
    let servers = sim.spawn_many(3, |birth| Server::new(birth, 3));
    sim.spawn(move |birth| Client::new(birth, servers, Workload::small(birth)));
    add_trouble(sim.inspect::<Server>().inspect::<Client>());
    add_checks(sim.merge::<Server>().merge::<Client>(), Due::AT_ONCE);
}

fn add_checks(sim: &mut Sim<Note>, due: Due) {
    agree(sim, "one-leader-a-term", |peer, it: &Elected| (it.term, peer));
    agree(sim, "commits-agree", |_, it: &Committed| (it.place as u64, it.term));
    sim.monitor(Linearizable::new(Register(0)));
    sim.eventually("clients-are-answered", DEADLINE, move |view| {
        due.has_come(view) && view.actors::<Client>().all(|client| client.open.is_none())
    });
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Register(u32);

impl Model for Register {
    type Call = Access;
    type Result = u32;

    fn apply(&mut self, access: &Access) -> u32 {
        if let Access::Write(value) = *access {
            self.0 = value;
        }
        self.0
    }
}

/// For each committed entry: its term, the term in which it was committed, and that observation.
#[derive(Default)]
struct LeaderCompleteness(Vec<(u64, u64, Evidence)>);

impl Monitor for LeaderCompleteness {
    fn invariants(&self) -> Vec<&str> {
        vec![COMPLETE]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(Server { raft, .. }) = check.actor(peer) else { return };
        if let Some(&Committed { place, term }) = fact.get() {
            self.0.extend((place == self.0.len()).then_some((term, raft.term, fact.evidence())));
        } else if let Some(&Elected { term }) = fact.get() {
            check.judged(COMPLETE, 1);
            let lacks = |(place, &(made, committed, _)): (usize, &(u64, u64, _))| {
                committed < term && raft.log.get(place).is_none_or(|entry| entry.term != made)
            };
            if let Some(place) = self.0.iter().enumerate().position(lacks) {
                let words = format!("{peer} leads term {term} without the committed entry {place}");
                check.cite(self.0[place].2).violation(COMPLETE, words);
            }
        }
    }
}
