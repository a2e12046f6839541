//! How far each gossiped message has spread, and how far a flood must.

use sandtable_sim::actor::{Instant, PeerId, scramble};
use sandtable_sim::sim::{Check, Population};

use super::peer_set::PeerSet;
use crate::overlay::Graph;
use crate::overlay::gossip::RumourId;

/// A message of which copies may still be under way.
pub(super) struct Spread {
    pub id: RumourId,
    /// How many messages had been created, and how many had stopped, before its creation.
    pub number: u64,
    pub stopped_before: u64,
    pub created: Instant,
    pub population: Population,
    /// The creator too.
    pub reached: PeerSet,
    /// Of the peers that existed at its creation, and of those that have been up since.
    pub reached_of_all: u32,
    pub reached_of_live: u32,
    pub most_hops: u32,
    /// The sum of `mark` over the first copies, which stands for the list of them.
    pub marks: u64,
    /// Whether a peer has taken it since the last sweep.
    pub is_moving: bool,
}

pub(super) fn mark(peer: u32, hops: u32) -> u64 {
    scramble(u64::from(peer) << 32 | u64::from(hops))
}

pub(super) fn describe(id: RumourId) -> String {
    format!("message {} of {}", id.serial, PeerId::at(id.origin))
}

/// What flooding must do on a graph while nothing fails.
pub(super) struct Flood {
    pub graph: Graph,
    pub ttl: u32,
    pub in_step: bool,
}

impl Flood {
    pub fn judge(&self, check: &mut Check, spread: &Spread) {
        let Population { total, live, .. } = check.population();
        let is_whole = [total, live] == [self.graph.nodes(); 2];
        let has_failed = check.last_fault().is_some() || check.has_lost_messages();
        // Out of step, a copy that came the long way may have used up the TTL.
        if !is_whole || has_failed || !self.in_step && spread.most_hops >= self.ttl {
            return;
        }
        let found = self.graph.search(PeerId::at(spread.id.origin).0, self.ttl);
        let marks = found.iter().skip(1).map(|&(peer, hops)| mark(peer, hops));
        let missed = found.iter().find(|&&(peer, _)| !spread.reached.contains(PeerId(peer)));
        let message = describe(spread.id);
        if let Some((peer, hops)) = missed {
            let text = format!("peer {peer} never got {message}, at a distance of {hops}");
            check.violation("flood-reaches-all", text + ", though nothing failed");
        } else if self.in_step && marks.fold(0, u64::wrapping_add) != spread.marks {
            let text = format!("the first copies of {message} did not all take shortest paths");
            check.violation("flood-matches-search", text);
        }
    }
}
