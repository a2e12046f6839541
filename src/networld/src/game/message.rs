//! What players and rooms say to each other.

use sandtable_sim::actor::{Address, Instant};
use serde::{Deserialize, Serialize};

use super::{Door, Lights, Pose, Shape};
use crate::Listing;

/// Names one stay of a player in a room. A later one is greater, across restarts too.
pub(super) type Visit = u64;

/// The game's message. All but a press and a score are sent once, and the player asks again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Talk(pub(super) GameMessage);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum GameMessage {
    /// To the room that the player left: pass me on.
    Cross {
        visit: Visit,
        to: Address,
    },
    /// Its answer: the rooms that it can reach, the closest first.
    Ways {
        visit: Visit,
        open: Vec<Address>,
    },
    /// From that room to the next, over their link.
    Pass {
        visit: Visit,
        player: Address,
    },
    Offer {
        visit: Visit,
        shape: Shape,
        mural: Option<Listing>,
        scene: Box<Scene>,
    },
    /// Renews a seat, which counts from the stamp of a scene.
    Here {
        visit: Visit,
        stamp: Stamp,
        pose: Pose,
    },
    Scene {
        visit: Visit,
        scene: Box<Scene>,
    },
    Press {
        visit: Visit,
        round: u32,
        cell: u8,
    },
    Exit {
        visit: Visit,
        to: Address,
    },
    Exited {
        visit: Visit,
        door: Door,
    },
    Barred {
        visit: Visit,
    },
    Scored {
        points: u32,
    },
}

/// A reading of a room's clock, in one life of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub life: u32,
    pub at: Instant,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Board {
    pub round: u32,
    pub version: u32,
    pub lights: Lights,
    pub presses_left: u8,
    /// Who put the last light out.
    pub solver: Option<(Address, Prize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Prize {
    Points,
    NoneAtHome,
    NoneTwice,
}

impl Board {
    pub fn is_in_play(&self) -> bool {
        self.lights.0 != 0 && self.presses_left > 0
    }
}

/// All that changes in a room.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Scene {
    pub serial: u32,
    pub stamp: Stamp,
    /// The processor's speed just now, which lights the room.
    pub mips: u16,
    pub board: Board,
    pub doors: Vec<Door>,
    pub guests: Vec<(Address, Pose)>,
}
