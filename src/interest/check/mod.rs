//! The checkers of distributed matching.

mod exact;
mod tally;

pub use exact::MatchesExact;
pub use tally::{Tally, Totals};
