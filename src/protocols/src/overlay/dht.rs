//! A whole DHT, as whoever sets up a simulation sees it.

use std::time::Duration;

use sandtable_sim::actor::{Birth, Message, PeerId};

use super::{Key, KeyRouting, Ownership};

/// The settings that all peers of a DHT share, from which each peer's router is built.
/// [`PastryConfig`](super::PastryConfig) is one, and `examples/chord` has another.
///
/// ```
/// use sandtable::PeerId;
/// use sandtable::overlay::{Dht, Key, PastryConfig};
///
/// /// Who will own a key once the ring has settled, on any DHT.
/// fn owner(dht: &impl Dht, seed: u64, peers: u32, key: Key) -> Option<PeerId> {
///     (0..peers).map(PeerId).min_by_key(|&peer| dht.ownership().rank(key, dht.id_of(seed, peer)))
/// }
///
/// let pastry = PastryConfig::default().ids(|peer| Key(100 * u128::from(peer.0)));
/// assert_eq!(owner(&pastry, 1, 5, Key(220)), Some(PeerId(2)));
/// ```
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

    /// The most peers that a [replica set](super::RingView::replica_set) can have: a peer, and all
    /// the neighbours that it keeps.
    fn most_replicas(&self) -> u32 {
        u32::MAX
    }

    /// When the last of so many founding peers begins to join.
    fn last_join(&self, _peers: u32) -> Duration {
        Duration::ZERO
    }
}
