//! The checker of distributed matching: add [`MatchesExact`] to a simulation of matching peers.
//!
//! ```
#![doc = crate::interest::example::two_matchers!()]
//! use sandtable::interest::check::MatchesExact;
//!
//! sim.monitor(MatchesExact::new(source)).deadline("1ms");
//! assert!(sim.run().violation("matching-finishes").is_some());
//! ```

mod exact;
mod tally;

pub use exact::MatchesExact;
#[doc(hidden)]
pub use tally::{Tally, Totals};
