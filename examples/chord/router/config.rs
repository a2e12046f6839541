//! What all peers of one Chord share.

use std::time::Duration;

use sandtable::actor::Message;
use sandtable::overlay::{Dht, Ownership};
use sandtable::{Birth, PeerId};

use super::Chord;

#[derive(Clone)]
pub struct ChordConfig {
    /// How often a peer stabilises and renews a finger.
    pub period: Duration,
    /// The least silence after which a probed peer counts as dead.
    pub patience: Duration,
    /// The time between one founding peer's join and the next one's.
    pub join_gap: Duration,
    /// The peers that start with the run, in order, if not all do. The first founds the ring.
    pub founders: Option<Vec<PeerId>>,
}

impl Default for ChordConfig {
    /// The times are Pastry's, so that the two can be compared.
    fn default() -> Self {
        Self {
            period: Duration::from_secs(20),
            patience: Duration::from_secs(4),
            join_gap: Duration::from_millis(20),
            founders: None,
        }
    }
}

impl ChordConfig {
    /// A peer's place among the founders.
    pub(super) fn place_of(&self, peer: PeerId) -> Option<u32> {
        match &self.founders {
            Some(founders) => founders.binary_search(&peer).ok().map(|place| place as u32),
            None => Some(peer.0),
        }
    }

    pub(super) fn first_founder(&self) -> PeerId {
        self.founders.iter().flatten().copied().next().unwrap_or(PeerId(0))
    }
}

impl Dht for ChordConfig {
    type Router<P: Message> = Chord<P>;

    fn router<P: Message>(&self, birth: &Birth) -> Chord<P> {
        Chord::new(birth, self)
    }

    fn ownership(&self) -> Ownership {
        Ownership::SUCCESSOR
    }

    fn is_founder(&self, peer: PeerId) -> bool {
        self.place_of(peer).is_some()
    }

    fn last_join(&self, peers: u32) -> Duration {
        self.join_gap.saturating_mul(peers)
    }
}
