//! What happens to a message: latency, loss, duplication, bandwidth, NATs and cuts.
//!
//! Start with [`Network`], which [`Sim::network`](crate::Sim::network) gives. Partitions and other
//! troubles that come and go are [faults](crate::Fault).
//!
//! ```
#![doc = crate::actor::countdown!()]
//! let mut sim = Sim::new(1);
//! sim.spawn_many(2, Countdown::new);
//! sim.network().latency("20ms").link(1, 0).latency("300ms");
//! sim.inject(0, 2);
//! assert_eq!(sim.run().simulated.to_string(), "0.32s");
//! ```

mod latency;
mod link_fault;
mod mappings;
mod matrix;
mod nat;
mod network;
mod wire;

pub use latency::Latency;
pub(crate) use link_fault::{Firing, LinkEffect, LinkFault, Links, PeerSet};
pub(crate) use mappings::{Carrier, Packet};
pub use matrix::Matrix;
pub use nat::Nat;
pub use network::{Link, Network};
#[doc(hidden)]
pub use network::{check_share, no_such_peer};
pub use wire::DropCause;
pub(crate) use wire::{Fate, Wire};
