//! What matching peers observe. A monitor that wants each step's result listens for [`Matched`].
//!
//! ```
#![doc = crate::interest::example::two_matchers!()]
//! use sandtable::interest::facts::Matched;
//!
//! sim.invariant("few pairs", |_, matched: &Matched| match matched.pairs.len() {
//!     ..400 => Ok(()),
//!     pairs => Err(format!("step {} has {pairs}", matched.step)),
//! });
//! sim.run().assert_pass();
//! ```

use std::time::Duration;

use sandtable_sim::actor::{Address, Shared};
use serde::{Deserialize, Serialize};

use super::Pair;

/// This peer has begun to coordinate, with `step` as its first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Leading {
    pub step: u32,
}

/// The coordinator has begun a step, or begun it again without a failed peer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Planned {
    pub step: u32,
}

/// This peer has matched its units, and spent so much compute on the step.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Worked {
    pub step: u32,
    pub compute: Duration,
}

/// The balancer has given a unit to another peer, from `step` on.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Moved {
    pub step: u32,
    pub unit: u32,
    pub from: Address,
    pub to: Address,
}

/// A step's result: every pair that the units reported, in order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Matched {
    /// The step, from 0. It may be reported again, with the same pairs, after a fault.
    pub step: u32,
    /// The pairs that overlap at that step.
    pub pairs: Shared<Vec<Pair>>,
}

/// How a finished step was shared: each unit's holder and work, the count of units with no
/// neighbour on the same peer, and the copies of regions that crossed the network.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Surveyed {
    pub step: u32,
    pub holders: Vec<Address>,
    pub loads: Vec<u64>,
    pub isolated: u32,
    pub copies: u64,
}
