//! The overlay's checkers. All but [`RingConverges`] read only [observations](super::facts).

mod delivery;
mod gossip;
mod members;
mod ownership;
mod peer_set;
mod ring;
mod spread;
mod trees;

use std::time::Duration;

pub use delivery::{MulticastDelivery, MulticastTally};
pub use gossip::{GossipDelivery, GossipTally};
pub use members::Members;
pub use ownership::ClosestOwns;
pub use ring::RingConverges;
pub use trees::TreesConverge;

/// How long after the last fault the ring, the trees and the masters must be right, with the
/// default heartbeat and patience and round trips of up to a few seconds.
pub const REPAIR_LIMIT: Duration = Duration::from_secs(180);
