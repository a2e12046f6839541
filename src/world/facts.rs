//! What the world's peers observe. A protocol that observes the same is judged by the same
//! [checkers](super::check).

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Region, State};
use crate::actor::Shared;
use crate::overlay::Endpoint;

/// The peer has become a region's master, or has resigned.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mastery {
    /// The region.
    pub region: Region,
    /// Whether the peer is now its master.
    pub taken: bool,
}

/// The peer now holds a state, which it computed, received, or read from its disk.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Held {
    /// The state's region.
    pub region: Region,
    /// The state's step.
    pub step: u32,
    /// Whether the copy outlives a crash.
    pub durable: bool,
}

/// The peer has deleted a state.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Released {
    /// The state's region.
    pub region: Region,
    /// The state's step.
    pub step: u32,
}

/// The peer, as master, has asked another to compute a step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lent {
    /// The region.
    pub region: Region,
    /// The step, from 1.
    pub step: u32,
    /// The peer that is asked.
    pub borrower: Endpoint,
}

/// The peer has agreed to compute a step for its master, and is about to begin.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Borrowed {
    /// The region.
    pub region: Region,
    /// The step, from 1.
    pub step: u32,
}

/// The peer has begun to compute a step, as its master or as a borrower.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Began {
    /// The region.
    pub region: Region,
    /// The step, from 1.
    pub step: u32,
}

/// The peer has finished computing a step.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "E: Serialize + Deserialize<'de>"))]
pub struct Computed<E> {
    /// The region.
    pub region: Region,
    /// The step, from 1.
    pub step: u32,
    /// The simulated compute that it asked for.
    pub cost: Duration,
    /// All that were in the region before the step, as they are after it, in id order.
    pub entities: Shared<Vec<E>>,
}

/// The peer has published a state for others to use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Published {
    /// The state's region.
    pub region: Region,
    /// The state's step, from 0.
    pub step: u32,
}

/// The peer's camera has moved so that it overlaps other regions.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Looking {
    /// The view's lowest and highest corners.
    pub view: [[f64; 2]; 2],
}

/// The peer's camera shows a state.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "E: Serialize + Deserialize<'de>"))]
pub struct Saw<E> {
    /// The state.
    pub state: State<E>,
}
