//! Interest matching: which update regions overlap which subscription regions, as they move.
//!
//! [`SerialMatcher`] and [`ThreadedMatcher`] need no simulator. [`MatchingPeer`] spreads the work
//! over simulated peers.
//!
//! ```
//! use sandtable::interest::{Pair, Region, Role, brute_force, pairs_among};
//!
//! let regions = [
//!     (Role::Update, 1, Region::around([0.0, 0.0], 1.0)),
//!     (Role::Update, 2, Region::around([50.0, 0.0], 1.0)),
//!     (Role::Subscription, 1, Region::around([5.0, 5.0], 10.0)),
//! ];
//! assert_eq!(pairs_among(&regions), [Pair { update: 1, subscription: 1 }]);
//! assert_eq!(pairs_among(&regions), brute_force(regions));
//! ```

pub mod check;
mod example;
pub mod facts;
mod join;
mod map;
mod movement;
mod pair;
mod peer;
mod region;
pub mod safeguards;
mod script;
mod serial;
mod source;
#[cfg(test)]
mod tests;
mod threaded;
mod units;
mod zones;

pub use join::pairs_among;
pub use map::Variant;
pub use movement::Movement;
pub use pair::{Changes, Pair, brute_force};
#[doc(hidden)]
pub use peer::MatchingBody;
pub use peer::{MatchingConfig, MatchingMessage, MatchingPeer};
pub use region::{Region, RegionError, Role};
pub use script::Script;
pub use serial::SerialMatcher;
pub use source::{Entry, Source};
pub use threaded::ThreadedMatcher;
pub use units::Units;
pub(crate) use zones::{Accuracy, Zoning};
