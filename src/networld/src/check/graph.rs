//! Compares the index with the graph that the running peers should have.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable_protocols::overlay::Dht;
use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::Convergence;
use sandtable_sim::sim::{Check, Monitor, Status};

use crate::Substrate;
use crate::config::Family;
use crate::facts::Wired;
use crate::index::Server;

type Arcs = BTreeSet<(PeerId, PeerId)>;

/// `index-matches-graph`: once faults stop, every running server lists the running peers and
/// their links, and no others. The true graph comes from the ids or the wiring, not from peers'
/// beliefs.
pub(crate) struct IndexMatchesGraph {
    substrate: Substrate,
    seed: u64,
    wiring: Arcs,
    convergence: Convergence,
}

impl IndexMatchesGraph {
    /// For the run with this seed. It demands a match within `limit` of the last fault.
    pub fn new(substrate: &Substrate, seed: u64, limit: Duration) -> Self {
        let convergence = Convergence::new("index-matches-graph", limit);
        Self { substrate: substrate.clone(), seed, wiring: Arcs::new(), convergence }
    }

    /// The longest that the index has taken to match, after the start or a fault.
    pub fn longest_repair(&self) -> Duration {
        self.convergence.longest_repair()
    }
}

/// Each running peer also has an arc to itself, which stands for its report.
fn true_arcs(check: &Check, substrate: &Substrate, seed: u64, wiring: &Arcs) -> Arcs {
    let mut peers = Vec::from_iter(check.peers().filter(|&peer| check.is_running(peer)));
    let mut edges = Vec::from_iter(peers.iter().map(|&peer| (peer, peer)));
    match &substrate.0 {
        Family::Graph { .. } => {
            edges.extend(
                wiring.iter().filter(|&&(from, to)| check.is_running(from) && check.is_running(to)),
            );
        }
        Family::Ring { pastry, each_side } => {
            peers.sort_by_cached_key(|&peer| pastry.id_of(seed, peer));
            for apart in 1..=*each_side {
                edges.extend(peers.iter().copied().zip(peers.iter().copied().cycle().skip(apart)));
            }
        }
    }
    edges.into_iter().flat_map(|(one, other)| [(one, other), (other, one)]).collect()
}

fn listed_arcs(server: &Server) -> Arcs {
    let arcs = server.reports().flat_map(|report| {
        let ends = report.links.iter().map(|link| link.to).chain([report.peer.address]);
        ends.map(|to| (PeerId::at(report.peer.address), PeerId::at(to)))
    });
    arcs.collect()
}

impl Monitor for IndexMatchesGraph {
    fn invariants(&self) -> Vec<&str> {
        vec![self.convergence.invariant()]
    }

    fn on_fact(&mut self, _check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(Wired { neighbours }) = fact.get() {
            self.wiring.extend(neighbours.iter().map(|&other| (peer, PeerId::at(other))));
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.convergence.judge(check, |check| {
            let truth = true_arcs(check, &self.substrate, self.seed, &self.wiring);
            check.peers().filter(|&peer| check.is_running(peer)).find_map(|server| {
                let listed = listed_arcs(check.actor(server)?);
                let arc @ (from, to) = listed.symmetric_difference(&truth).next()?;
                let wrong = if truth.contains(arc) { "lacks" } else { "still lists" };
                let what = if from == to { String::new() } else { format!("'s link to {to}") };
                Some(format!("the index at {server} {wrong} {from}{what}"))
            })
        })
    }
}
