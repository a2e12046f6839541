//! Reliable links, Pastry, Scribe, gossip, a store and leases, and the adapters that put an
//! application on them.

pub mod check;
mod dht;
pub mod facts;
pub mod gossip;
mod graph;
mod key;
pub mod lease;
mod link;
mod on_ring;
mod ownership;
pub mod pastry;
mod recent;
mod ring;
mod routing;
pub mod safeguards;
pub mod scribe;
pub mod store;

pub use dht::Dht;
pub use graph::{Graph, Topology};
pub use key::{Endpoint, Key, Node};
pub use lease::{Lease, LeaseEvent, LeaseMessage, LeaseTimer};
pub use link::{Frame, Link, LinkEvent, LinkTimer};
pub use on_ring::{Layer, OnRing, RingApp};
pub use ownership::Ownership;
pub use pastry::{Pastry, PastryConfig};
pub use ring::Ring;
pub use routing::{KeyRouting, Order, RingEvent, RingView};
pub use scribe::{GroupEvent, Groups, OnScribe, Scribe, ScribeApp};
pub use store::{Store, StoreEvent, StoreMessage, StoreTimer};

#[cfg(doctest)]
#[doc = include_str!("../../docs/overlay.md")]
struct DocExamples;
