//! Who is truly on the ring.

use std::collections::BTreeMap;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life};

use crate::overlay::facts::{Founded, Joined, Suspected};
use crate::overlay::{Endpoint, Key, Node, Ownership};

/// The peers that have joined the ring and are up, for a checker of your own to build on. Pass it
/// everything that the checker's `on_fact` and `on_life` get.
#[derive(Clone, Debug, Default)]
pub struct Members {
    ownership: Ownership,
    by_id: BTreeMap<Key, PeerId>,
    by_peer: BTreeMap<PeerId, Node>,
    last_join: Option<Instant>,
    last_misled: Option<Instant>,
    wrong_suspicions: u64,
}

impl Members {
    /// For a DHT with another rule than Pastry's.
    pub fn ruled_by(ownership: Ownership) -> Self {
        Self { ownership, ..Self::default() }
    }

    /// Call from the monitor's `on_fact`.
    pub fn on_fact(&mut self, check: &Check, peer: PeerId, fact: &Fact) {
        // In a live run, a peer's last words may be heard after its death.
        if !check.is_up(peer) {
            return;
        }
        if let Some(&Joined { node }) = fact.get() {
            self.by_id.insert(node.id, peer);
            self.by_peer.insert(peer, node);
            self.last_join = Some(check.now());
        } else if let Some(&Suspected { endpoint }) = fact.get() {
            let wrong = self.is_running(check, endpoint);
            self.wrong_suspicions += u64::from(wrong);
            // No detector can be perfect on a network that loses messages. On any other, it must.
            if wrong && check.has_lost_messages() {
                self.last_misled = Some(check.now());
            }
        } else if fact.get::<Founded>().is_some() && !self.by_id.is_empty() {
            self.last_misled = Some(check.now());
        }
    }

    /// Call from the monitor's `on_life`. Gives the node that has gone, if one has.
    pub fn on_life(&mut self, peer: PeerId, change: Life) -> Option<Node> {
        let node = change.is_departure().then(|| self.by_peer.remove(&peer))??;
        self.by_id.remove(&node.id);
        Some(node)
    }

    pub(crate) fn ownership(&self) -> Ownership {
        self.ownership
    }

    /// A member's node.
    pub fn node(&self, peer: PeerId) -> Option<Node> {
        self.by_peer.get(&peer).copied()
    }

    /// How many members there are.
    pub fn count(&self) -> usize {
        self.by_id.len()
    }

    /// Whether this life of a peer is on the ring, and not paused.
    pub fn is_running(&self, check: &Check, endpoint: Endpoint) -> bool {
        let peer = PeerId::at(endpoint.address);
        check.is_running(peer) && self.node(peer).is_some_and(|node| node.endpoint == endpoint)
    }

    /// The members in clockwise order from a key, the one at it first.
    pub fn clockwise_from(&self, key: Key) -> impl DoubleEndedIterator<Item = (Key, PeerId)> {
        self.by_id.range(key..).chain(self.by_id.range(..key)).map(|(&id, &peer)| (id, peer))
    }

    /// The closest to a key, by the DHT's own rule, of the members that are not paused.
    pub fn closest(&self, check: &Check, key: Key) -> Option<PeerId> {
        let running = self.clockwise_from(key).filter(|&(_, peer)| check.is_running(peer));
        self.ownership.owner(key, running)
    }

    /// Up to `count` members, paused or not, in the order in which they would own a key.
    pub fn closest_few(&self, key: Key, count: usize) -> Vec<PeerId> {
        self.ownership.first_in_line(key, count, self.clockwise_from(key))
    }

    /// When peers last had cause to be wrong about who is alive: a deceiving fault that hit, a
    /// suspicion that loss led to, or a second ring founded by a peer that nobody answered.
    pub fn last_misled(&self, check: &Check) -> Option<Instant> {
        self.last_misled.max(check.last_deception())
    }

    /// When the ring last had any cause to change: a fault, a join, or being misled.
    pub fn last_disturbed(&self, check: &Check) -> Option<Instant> {
        self.last_misled(check).max(check.last_fault()).max(self.last_join)
    }

    /// How many times a running member has been taken for dead.
    pub fn wrong_suspicions(&self) -> u64 {
        self.wrong_suspicions
    }
}
