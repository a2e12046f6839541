//! The ring becomes whole again.

use std::time::Duration;

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Convergence, Monitor, Status, View};

use super::REPAIR_LIMIT;
use crate::overlay::Node;
use crate::overlay::facts::Joined;
use crate::overlay::pastry::Routes;

/// Checks `ring-converges`: once faults stop, every running Pastry peer joins, and its leaf set
/// becomes exactly its true neighbours.
///
/// A peer may start its Pastry late, as after a login, and nothing is asked of it until then. If
/// peers join a ring that is not Pastry's, the checker panics, since it could never fail.
pub struct RingConverges {
    convergence: Convergence,
    optional: Vec<PeerId>,
    has_met_pastry: bool,
    has_anyone_joined: bool,
}

impl Default for RingConverges {
    fn default() -> Self {
        Self::within(REPAIR_LIMIT)
    }
}

impl RingConverges {
    /// With another limit than [`REPAIR_LIMIT`].
    pub fn within(limit: Duration) -> Self {
        let convergence = Convergence::new("ring-converges", limit);
        Self { convergence, optional: Vec::new(), has_met_pastry: false, has_anyone_joined: false }
    }

    /// Each of the others may have these peers as neighbours or not, as when they may have been expelled.
    #[must_use]
    pub fn without(self, peers: &[PeerId]) -> Self {
        Self { optional: peers.to_vec(), ..self }
    }

    /// The longest time that the ring has taken to become right.
    pub fn longest_repair(&self) -> Duration {
        self.convergence.longest_repair()
    }

    /// What is wrong with the ring just now, if anything.
    ///
    /// # Panics
    /// If no peer has ever run Pastry.
    pub fn flaw(view: &View) -> Option<String> {
        Self::flaw_among(view, &mut view.actors_by_peer(), &[])
    }

    fn flaw_among(
        view: &View,
        peers: &mut dyn Iterator<Item = (PeerId, &Routes)>,
        optional: &[PeerId],
    ) -> Option<String> {
        let mut ring = Vec::new();
        for (peer, routes) in peers.filter(|&(peer, _)| view.is_running(peer)) {
            if !routes.has_joined() && !optional.contains(&peer) {
                return Some(format!("{} has not joined the ring", view.blame(peer)));
            }
            ring.push((routes.node(), routes));
        }
        ring.sort_unstable_by_key(|&(node, _)| node);
        let is_required = |node: Node| !optional.contains(&name(node));
        let mut required = ring.iter().enumerate().filter(|(_, (node, _))| is_required(*node));
        required.find_map(|(place, &(node, routes))| {
            let (leaves, per_side) = (routes.leaves(), routes.leaves_per_side());
            let others = ring[place + 1..].iter().chain(&ring[..place]).map(|&(other, _)| other);
            let mut others = others.filter(|&other| is_required(other) || leaves.contains(&other));
            let clockwise = Vec::from_iter(others.by_ref().take(per_side));
            let anticlockwise = Vec::from_iter(others.rev().take(per_side));
            let truth = || clockwise.iter().chain(anticlockwise.iter().rev()).copied();
            if truth().eq(leaves.iter().copied()) {
                return None;
            }
            let missing = truth().find(|neighbour| !leaves.contains(neighbour));
            let stale = leaves.iter().find(|&&leaf| truth().all(|neighbour| neighbour != leaf));
            view.blame(name(node));
            Some(match (stale, missing) {
                (Some(&stale), None) => {
                    format!("{} still has {} in its leaf set", name(node), name(stale))
                }
                (_, missing) => format!("{}'s leaf set lacks {}", name(node), name(missing?)),
            })
        })
    }
}

fn pastries<'a>(view: &View<'a>) -> impl Iterator<Item = (PeerId, &'a Routes)> {
    view.peers().filter_map(|peer| Some((peer, view.actor(peer)?)))
}

fn name(node: Node) -> PeerId {
    PeerId::at(node.endpoint.address)
}

impl Monitor for RingConverges {
    fn invariants(&self) -> Vec<&str> {
        vec![self.convergence.invariant()]
    }

    fn needs_simulation(&self) -> bool {
        true
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(vec!["Joined"])
    }

    fn on_fact(&mut self, _check: &mut Check, _peer: PeerId, fact: &Fact) {
        self.has_anyone_joined = self.has_anyone_joined || fact.get::<Joined>().is_some();
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.has_met_pastry = match (self.has_met_pastry, self.has_anyone_joined) {
            (true, _) => true,
            (false, true) => check.actors::<Routes>().next().is_some(),
            (false, false) => pastries(check).next().is_some(),
        };
        if !self.has_met_pastry {
            return Status::Done;
        }
        self.convergence
            .judge(check, |check| Self::flaw_among(check, &mut pastries(check), &self.optional))
    }
}
