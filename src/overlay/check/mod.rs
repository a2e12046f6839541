//! The overlay's checkers. All but [`RingConverges`] and [`CopiesConverge`] read only
//! [observations](super::facts).

mod copies;
mod delivery;
mod gossip;
mod leases;
mod members;
mod ownership;
mod peer_set;
mod ring;
mod spread;
mod tally;
mod trees;
mod writes;

use std::time::Duration;

pub use copies::CopiesConverge;
pub use delivery::{MulticastDelivery, MulticastTally};
pub use gossip::GossipDelivery;
pub use leases::{LeaseIsHeld, LeaseResumes, OneLeaseHolder};
pub use members::Members;
pub use ownership::ClosestOwns;
pub use ring::RingConverges;
pub use tally::GossipTally;
pub use trees::TreesConverge;
pub use writes::WritesLast;

/// How long after the last fault the ring, the trees and the masters must be right, with the
/// default heartbeat and patience and round trips of up to a few seconds.
pub const REPAIR_LIMIT: Duration = Duration::from_secs(180);
