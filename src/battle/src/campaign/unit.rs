//! A campaign's entities.

use serde::{Deserialize, Serialize};

use crate::Soldier;

/// A soldier, or a player's order on its way to one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Unit {
    /// A soldier, standing or fallen.
    Trooper(Trooper),
    /// An order, which takes effect at the next step.
    Order {
        /// The number of the player's peer.
        player: u32,
        /// Each player counts up.
        number: u32,
        /// Where it is given.
        at: [f64; 2],
        /// The platoon that it is for. One that the battle does not have ignores it.
        platoon: u32,
        /// What it asks for.
        command: Command,
    },
}

/// What a player can ask of a platoon.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    /// Form up around this point. Soldiers in sight of the order hear it, and pass it on.
    March([f64; 2]),
    /// Two fresh soldiers join the platoon, where the order is given.
    Reinforce,
}

/// A soldier who takes orders.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trooper {
    pub(super) id: u64,
    /// The soldier. A reinforcement's `id` is a hash.
    pub soldier: Soldier,
    /// The id of the mustered soldier whose post it makes for.
    pub(super) post: u32,
    pub(super) goal: Option<Goal>,
}

/// The last order to march that a soldier has heard.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Goal {
    /// Its step, its player and its number. The greatest holds.
    pub stamp: (u32, u32, u32),
    pub to: [f64; 2],
}

impl Unit {
    /// The soldier, if it is one.
    pub fn soldier(&self) -> Option<&Soldier> {
        self.trooper().map(|trooper| &trooper.soldier)
    }

    pub(super) fn trooper(&self) -> Option<&Trooper> {
        if let Self::Trooper(trooper) = self { Some(trooper) } else { None }
    }
}
