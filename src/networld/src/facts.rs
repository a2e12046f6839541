//! What NetWorld's peers observe, for checkers, records and triggers.

use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};

use super::{Lights, Shape};

/// The peer has started on an unstructured graph, configured with these `neighbours`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Wired {
    pub neighbours: Vec<Address>,
}

/// The peer has found that its link `to` another is `up`, or is not.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct LinkChanged {
    pub to: Address,
    pub up: bool,
}

/// The peer offers a resource with this `hash`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Offered {
    pub hash: u64,
}

/// The peer has given its plug-in bytes from `holder` with this `hash`, for one that was `listed`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Fetched {
    pub holder: Address,
    pub listed: u64,
    pub hash: u64,
}

/// This life of a peer, the `issuer`, has given a `player` so many `points` more.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Awarded {
    pub issuer: Endpoint,
    pub player: Address,
    pub points: u32,
}

/// An indexing server holds this `total` of an `issuer`'s points for a `player`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Tallied {
    pub issuer: Endpoint,
    pub player: Address,
    pub total: u32,
}

/// The `issuer` counts this `total` of its points for a `player` as safe.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Acknowledged {
    pub issuer: Endpoint,
    pub player: Address,
    pub total: u32,
}

/// The peer's player has left the room `from`, for the corridor `to` another.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Departed {
    pub from: Address,
    pub to: Address,
}

/// The peer's player asks to be let into `room` by its link from `via`, or with none to go home.
/// It is `diverted` if it had set out for another.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Knocked {
    pub room: Address,
    pub via: Option<Address>,
    pub diverted: bool,
}

/// The peer has sent a player's pass on `to` a neighbour.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Passed {
    pub to: Address,
}

/// The peer's player has entered a `room`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Entered {
    pub room: Address,
}

/// The peer's room counts a `player` as its guest, for as long as the seat `lasts` on its clock.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Seated {
    pub player: Address,
    pub lasts: Duration,
}

/// The peer's room has let a `player` go.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Unseated {
    pub player: Address,
}

/// The peer's room has taken a new `shape`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Reshaped {
    pub shape: Shape,
}

/// The peer has proposed a puzzle with these `lights`, which its room has `accepted` or refused.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Proposed {
    pub lights: Lights,
    pub accepted: bool,
}

/// The board in this life of a `room` has these `lights` at a `version`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct BoardChanged {
    pub room: Endpoint,
    pub version: u32,
    pub lights: Lights,
}

/// The peer's player is shown these `lights` as a `version` of a `room`'s board.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Saw {
    pub room: Endpoint,
    pub version: u32,
    pub lights: Lights,
}

/// A `player` has `solved` the peer's puzzle, or has failed to.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Attempted {
    pub player: Address,
    pub solved: bool,
}
