//! What entities ask and are told of those near them.

use sandtable_protocols::overlay::Key;
use serde::{Deserialize, Serialize};

use super::{Properties, Stamp};
use crate::{EntityId, Point, Scene};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Cell(pub Scene, pub i32, pub i32);

impl Cell {
    pub fn scene(self) -> Scene {
        self.0
    }

    pub fn key(self) -> Key {
        Key::of(&("mmo cell", self))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub id: EntityId,
    pub at: Point,
}

/// Lists one entity, or the members of its region, in a cell, and asks who is near them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Registration {
    pub by: EntityId,
    pub cell: Cell,
    pub listings: Vec<Listing>,
    pub seconds: u16,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Matches {
    pub entity: u32,
    /// `None` from the host of a region, or after a referral.
    pub cell: Option<Cell>,
    /// How many are within reach of the first that was listed, whether named here or not.
    pub crowd: u32,
    pub listings: Vec<Listing>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Referral {
    pub scene: Scene,
    pub crowd: u32,
    pub askers: Vec<Listing>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Gossip {
    pub scene: Scene,
    /// Where the receiver is thought to be.
    pub about: Point,
    pub rumours: Vec<Rumour>,
    /// Where the sender is, if it wants an answer.
    pub asking: Option<Point>,
    /// If the sender's capacity is limited, the bytes a second that it takes until an update says
    /// otherwise. In a crowd, most of those that gossip with it get none of its updates.
    pub allowance: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rumour {
    pub id: EntityId,
    pub stamp: Stamp,
    pub age: u8,
    /// From the place that the gossip is about, in 256ths of a view.
    pub offset: [i16; 2],
    /// In hundredths of the top speed.
    pub velocity: [i8; 2],
    pub properties: Option<Properties>,
}
