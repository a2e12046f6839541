//! Reliable links, Pastry, Scribe, gossip, a store and leases, and the adapters that put an
//! application on them.
//!
//! | To have | Start with |
//! |---|---|
//! | Messages routed to a key's owner | [`RingApp`], run by [`OnRing`] on [`Pastry`] |
//! | Multicast groups | [`scribe`] |
//! | Entries kept on four peers | [`store`] |
//! | Code that runs on one peer at a time | [`lease`] |
//! | Rumours over a graph | [`gossip`] |
//! | Reliable messages and word of dead peers | [`Link`] |
//! | A DHT of your own | [`KeyRouting`] and [`Dht`] |
//! | Proof that they work | [`check`] |
//!
//! ```
//! use std::time::Duration;
//!
//! use sandtable::Sim;
//! use sandtable::overlay::{Key, OnRing, Pastry, Ring, RingApp, RingEvent};
//!
//! /// Each peer casts a vote, and the owner of the key counts them.
//! #[derive(Default)]
//! struct Poll {
//!     votes: u32,
//! }
//!
//! impl RingApp for Poll {
//!     type Payload = u32;
//!     type Timer = ();
//!
//!     fn on_start(&mut self, ring: &mut Ring<u32, ()>) {
//!         ring.set_timer((), Duration::from_secs(5));
//!     }
//!
//!     fn on_timer(&mut self, ring: &mut Ring<u32, ()>, _: ()) {
//!         ring.route(Key::of("ballot box"), 1);
//!     }
//!
//!     fn on_event(&mut self, _: &mut Ring<u32, ()>, event: RingEvent<u32>) {
//!         if let RingEvent::Routed { payload, .. } = event {
//!             self.votes += payload;
//!         }
//!     }
//! }
//!
//! let mut sim = Sim::new(1);
//! sim.spawn_many(4, |birth| OnRing::new(Pastry::new(birth), Poll::default()));
//! sim.run_for("6s");
//! assert!(sim.view().actors::<Poll>().any(|poll| poll.votes == 4));
//! ```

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
#[doc(hidden)]
pub mod recent;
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
pub use scribe::{GroupEvent, Groups, OnScribe, Scribe, ScribeApp, ScribeMessage, ScribeTimer};
pub use store::{Store, StoreEvent, StoreMessage, StoreTimer};
