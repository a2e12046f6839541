//! Interest matching: which update regions overlap which subscription regions, as they move.

mod join;
mod pair;
mod region;
mod serial;
#[cfg(test)]
mod tests;
mod threaded;
mod units;

pub use pair::{Changes, Pair, brute_force};
pub use region::{Region, RegionError, Role};
pub use serial::SerialMatcher;
pub use threaded::ThreadedMatcher;
pub use units::Units;
