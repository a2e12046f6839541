//! A whole DHT, as whoever sets up a simulation sees it.

use std::time::Duration;

use super::{Key, KeyRouting, Ownership};
use crate::actor::{Birth, Message, PeerId};

/// The settings that all peers of a DHT share, from which each peer's router is built.
/// [`PastryConfig`](super::PastryConfig) is one, and `examples/chord` has another.
pub trait Dht: 'static {
    /// One peer's part, carrying payloads `P`.
    type Router<P: Message>: KeyRouting<Payload = P>;

    /// Builds the router of a peer that is starting.
    fn router<P: Message>(&self, birth: &Birth) -> Self::Router<P>;

    /// Who owns a key once the routers have settled.
    fn ownership(&self) -> Ownership;

    /// The id that a peer's router has in the run with this seed.
    fn id_of(&self, seed: u64, peer: PeerId) -> Key {
        Key::of_peer(seed, peer)
    }

    /// Whether a peer is among those that start with the run.
    fn is_founder(&self, _peer: PeerId) -> bool {
        true
    }

    /// When the last of so many founding peers begins to join.
    fn last_join(&self, _peers: u32) -> Duration {
        Duration::ZERO
    }
}
