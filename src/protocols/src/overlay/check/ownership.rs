//! Every routed message ends at the closest peer.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Life, Monitor};

use super::{Members, Misled, REPAIR_LIMIT};
use crate::overlay::Ownership;
use crate::overlay::facts::{Adjacent, Arrived};

const INVARIANT: &str = "closest-peer-owns";

/// Checks `closest-peer-owns`: a message is delivered by the closest member to its key.
///
/// It holds through joins, crashes and leaves. A delivery is excused only if the peer that made it
/// is wrong about who lies next to it, and it or the key's true owner was [misled](super) within the
/// repair limit.
pub struct ClosestOwns {
    ring: Misled,
    beliefs: BTreeMap<PeerId, Adjacent>,
}

impl Default for ClosestOwns {
    fn default() -> Self {
        Self::within(REPAIR_LIMIT)
    }
}

impl ClosestOwns {
    /// With another limit than [`REPAIR_LIMIT`].
    pub fn within(limit: Duration) -> Self {
        Self { ring: Misled::new(limit, Ownership::default()), beliefs: BTreeMap::new() }
    }

    /// For a DHT with another rule than Pastry's.
    #[must_use]
    pub fn ruled_by(self, ownership: Ownership) -> Self {
        Self { ring: self.ring.ruled_by(ownership), ..self }
    }

    /// Who is on the ring, and how often a running peer has been taken for dead.
    pub fn members(&self) -> &Members {
        &self.ring.members
    }

    /// Whether a running member may lie between a peer and those that it takes for its neighbours.
    fn may_overlook_a_neighbour(&self, check: &Check, peer: PeerId) -> bool {
        let (Some(me), Some(belief)) = (self.members().node(peer), self.beliefs.get(&peer)) else {
            return true;
        };
        let others = self.members().clockwise_from(me.id);
        let mut others = others.filter(|&(_, other)| other != peer && check.is_running(other));
        let Some((next, _)) = others.next() else { return false };
        let previous = others.next_back().map_or(next, |(id, _)| id);
        belief.clockwise == me.id
            || me.id.clockwise_to(next) < me.id.clockwise_to(belief.clockwise)
            || previous.clockwise_to(me.id) < belief.anticlockwise.clockwise_to(me.id)
    }
}

impl Monitor for ClosestOwns {
    fn invariants(&self) -> Vec<&str> {
        vec![INVARIANT]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        [&Misled::FACTS[..], &["Arrived"]].concat()
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some([&["Arrived", "Adjacent"][..], &Misled::READS].concat())
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        self.beliefs.extend(fact.get().map(|&belief| (peer, belief)));
        let Some(&Arrived { key }) = fact.get() else {
            return self.ring.on_fact(check, peer, fact);
        };
        // A live peer's last words may be heard after its death.
        let Some(closest) = self.members().closest(check, key).filter(|_| check.is_up(peer)) else {
            return;
        };
        let is_excused =
            [peer, closest].into_iter().any(|it| self.ring.excuses(check, it, check.now()))
                && self.may_overlook_a_neighbour(check, peer);
        if check.unless_excused(INVARIANT, is_excused) && closest != peer {
            let message = format!("{peer} took a message for key {key}, but {closest} is closer");
            check.violation(INVARIANT, message);
        }
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        self.ring.on_life(check, peer, change);
    }
}
