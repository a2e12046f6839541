//! Interest matching: which update regions overlap which subscription regions, as they move.
//!
//! [`SerialMatcher`] and [`ThreadedMatcher`] need no simulator. [`MatchingPeer`] spreads the work
//! over simulated peers.

pub mod check;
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
pub use peer::{MatchingConfig, MatchingMessage, MatchingPeer, MatchingTimer};
pub use region::{Region, RegionError, Role};
pub use script::Script;
pub use serial::SerialMatcher;
pub use source::{Entry, Source};
pub use threaded::ThreadedMatcher;
pub use units::Units;
pub use zones::{Accuracy, Zoning};

#[cfg(doctest)]
#[doc = include_str!("../../docs/interest.md")]
struct DocExamples;
