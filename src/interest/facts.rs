//! What matching peers observe, for checkers, records and the viewer.

#![allow(missing_docs, reason = "each fact's comment describes its fields")]

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Pair;
use crate::actor::{Address, Shared};

/// This peer has begun to coordinate, with `step` as its first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leading {
    pub step: u32,
}

/// The coordinator has begun a step, or begun it again without a failed peer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Planned {
    pub step: u32,
}

/// This peer has matched its units, and spent so much compute on the step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worked {
    pub step: u32,
    pub compute: Duration,
}

/// The balancer has given a unit to another peer, from `step` on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Moved {
    pub step: u32,
    pub unit: u32,
    pub from: Address,
    pub to: Address,
}

/// A step's result: every pair that the units reported, in order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Matched {
    pub step: u32,
    pub pairs: Shared<Vec<Pair>>,
}

/// How a finished step was shared: each unit's holder and work, the count of units with no
/// neighbour on the same peer, and the copies of regions that crossed the network.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Surveyed {
    pub step: u32,
    pub holders: Vec<Address>,
    pub loads: Vec<u64>,
    pub isolated: u32,
    pub copies: u64,
}
