//! Agreement on players' inputs: which of them each region takes at each step.
//!
//! Regions are grouped in blocks of two by two. Each block has a *book* of its latest lists of
//! inputs, which a majority of its *members* must have stored before anyone acts on it. The peer
//! that owns the block's key is its *clerk*, and writes one version after another, as a leader of
//! Paxos does. The book also says who the members are, so they too change by agreement.
//!
//! `docs/world.md` has the rules and their reasons.

mod book;
mod clerk;
mod member;
mod message;
mod registry;
mod renewal;
pub mod safeguards;

use serde::{Deserialize, Serialize};

pub(super) use book::{Book, Member, Stamp, members_for};
#[doc(hidden)]
pub use member::Shelved;
#[doc(hidden)]
pub use message::InputMessage;
pub(super) use registry::Registry;

use super::{Grid, Region};
use crate::overlay::{Key, Ring};

type Ctx<'a, E> = Ring<'a, InputMessage<E>, ()>;

/// How many steps before it is needed a list is closed, so that no step waits for agreement.
pub(super) const LEAD: u32 = 2;

/// What a player adds to the world: an entity, which the rules first see at an agreed step.
///
/// ```
/// let input = sandtable::world::Input::new(3, 1, "an order");
/// assert_eq!((input.player, input.number, input.entity), (3, 1, "an order"));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input<E> {
    /// The number of the player's peer.
    pub player: u32,
    /// Each player counts up from 1.
    pub number: u32,
    /// What it adds.
    pub entity: E,
}

impl<E> Input<E> {
    /// A player's input with this number.
    pub fn new(player: u32, number: u32, entity: E) -> Self {
        Self { player, number, entity }
    }
}

/// Up to four regions whose inputs are agreed together, named by the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Block(pub(super) Region);

impl Block {
    pub(super) fn of(Region { x, y }: Region) -> Self {
        Self(Region { x: x & !1, y: y & !1 })
    }

    pub(super) fn all(grid: Grid) -> impl Iterator<Item = Self> {
        grid.regions().filter(|&region| Self::of(region).0 == region).map(Self)
    }

    pub(super) fn region(self) -> Region {
        self.0
    }

    pub(super) fn key(self) -> Key {
        Key::of(&("inputs", self.0.x, self.0.y))
    }

    pub(super) fn regions(self, grid: Grid) -> impl Iterator<Item = Region> {
        let Region { x, y } = self.0;
        let corners = [[x, y], [x, y + 1], [x + 1, y], [x + 1, y + 1]].map(Region::from);
        corners.into_iter().filter(move |&region| grid.contains(region))
    }
}
