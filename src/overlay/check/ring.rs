//! The ring becomes whole again.

use std::time::Duration;

use super::REPAIR_LIMIT;
use crate::actor::PeerId;
use crate::check::{Check, Convergence, Monitor, Status, View};
use crate::overlay::Node;
use crate::overlay::pastry::{LEAVES_PER_SIDE, Routes};

/// Checks `ring-converges`: once faults stop, every running Pastry peer joins, and its leaf set
/// becomes exactly its true neighbours.
pub struct RingConverges(Convergence, Vec<PeerId>);

impl Default for RingConverges {
    fn default() -> Self {
        Self::within(REPAIR_LIMIT)
    }
}

impl RingConverges {
    /// With another limit than [`REPAIR_LIMIT`].
    pub fn within(limit: Duration) -> Self {
        Self(Convergence::new("ring-converges", limit), Vec::new())
    }

    /// These peers may be on the ring or off it, as when the others may have expelled them.
    #[must_use]
    pub fn without(self, peers: &[PeerId]) -> Self {
        Self(self.0, peers.to_vec())
    }

    /// The longest time that the ring has taken to become right.
    pub fn longest_repair(&self) -> Duration {
        self.0.longest_repair()
    }

    /// What is wrong with the ring just now, if anything.
    pub fn flaw(view: &View) -> Option<String> {
        Self::flaw_without(view, &[])
    }

    fn flaw_without(view: &View, optional: &[PeerId]) -> Option<String> {
        let running = view.actors_by_peer::<Routes>().filter(|&(peer, _)| view.is_running(peer));
        let mut running = Vec::from_iter(running);
        let required = running.iter().filter(|(peer, _)| !optional.contains(peer));
        let leaves = required.flat_map(|(_, routes)| routes.leaves()).map(|&leaf| name(leaf));
        let taken_in = Vec::from_iter(leaves.filter(|leaf| optional.contains(leaf)));
        running.retain(|(peer, _)| !optional.contains(peer) || taken_in.contains(peer));
        let mut ring = Vec::new();
        for (peer, routes) in running {
            if !routes.has_joined() {
                return Some(format!("{peer} has not joined the ring"));
            }
            ring.push((routes.node(), routes.leaves()));
        }
        ring.sort_unstable_by_key(|&(node, _)| node);
        let count = ring.len();
        let near = count.min(LEAVES_PER_SIDE + 1);
        let steps = (1..near).chain(near.max(count.saturating_sub(LEAVES_PER_SIDE))..count);
        ring.iter().enumerate().find_map(|(place, &(node, leaves))| {
            let truth = || steps.clone().map(|step| ring[(place + step) % count].0);
            if truth().eq(leaves.iter().copied()) {
                return None;
            }
            let missing = truth().find(|neighbour| !leaves.contains(neighbour));
            let stale = leaves.iter().find(|&&leaf| truth().all(|neighbour| neighbour != leaf));
            Some(match (stale, missing) {
                (Some(&stale), None) => {
                    format!("{} still has {} in its leaf set", name(node), name(stale))
                }
                (_, missing) => format!("{}'s leaf set lacks {}", name(node), name(missing?)),
            })
        })
    }
}

fn name(node: Node) -> PeerId {
    PeerId::at(node.endpoint.address)
}

impl Monitor for RingConverges {
    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.0.judge(check, |check| Self::flaw_without(check, &self.1))
    }
}
