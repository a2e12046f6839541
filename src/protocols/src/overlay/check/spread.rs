//! How far each gossiped message has spread.

use sandtable_sim::actor::{Instant, PeerId, scramble};
use sandtable_sim::sim::Population;

use super::peer_set::PeerSet;
use crate::overlay::gossip::RumourId;

/// A message of which copies may still be under way.
pub(super) struct Spread {
    pub id: RumourId,
    /// How many messages had been created, and how many had stopped, before its creation.
    pub number: u64,
    pub stopped_before: u64,
    pub created: Instant,
    pub population: Population,
    /// How many messages the network had dropped once the creator had sent its copies.
    pub dropped_before: u64,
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
