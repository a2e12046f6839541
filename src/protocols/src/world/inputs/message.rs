//! What players, masters, clerks and members say to each other.

use sandtable_sim::actor::Shared;
use serde::{Deserialize, Serialize};

use super::book::{Ballot, Book, Member};
use super::{Block, Input};
use crate::world::{Grid, Region, WorldMessage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "E: Serialize + Deserialize<'de>"))]
#[allow(missing_docs, reason = "the fields are described with their variants")]
pub enum InputMessage<E> {
    /// Routed to a clerk by a player.
    Give { region: Region, input: Input<E>, not_before: u32 },
    /// The answer: the step at which it takes effect, or `None` if the world ends before.
    Taken { number: u32, step: Option<u32> },
    /// Routed to a clerk by a master that lacks the lists from `first` to `last`. Its region has
    /// reached the step `reached`.
    Need { region: Region, first: u32, last: u32, reached: u32 },
    /// The answer: the lists from `first` on.
    Lists { region: Region, first: u32, lists: Vec<Vec<Input<E>>> },
    /// From a clerk: heed no earlier one. `closed` is echoed, and tells how fresh an answer is.
    Prepare { block: Block, ballot: Ballot, closed: u32 },
    /// The answer, with the newest book that its sender has stored.
    Promise {
        block: Block,
        ballot: Ballot,
        closed: u32,
        member: Member,
        book: Option<Shared<Book<E>>>,
    },
    /// From a clerk: store this.
    Propose { block: Block, book: Shared<Book<E>> },
    /// The answer.
    Stored { block: Block, ballot: Ballot, version: u64, member: Member },
    /// The answer to a clerk that has been outbid.
    Outbid { block: Block, by: Ballot },
    /// Routed to a clerk by a member that has heard from none for a while.
    Remind { block: Block, promised: Ballot, members: Vec<Member> },
}

impl<E> InputMessage<E> {
    /// Whether the world has every region and step that it names. Off a socket, it may not.
    pub(in crate::world) fn fits(&self, grid: Grid, steps: u32) -> bool {
        let is_real = |Block(region): Block| grid.contains(region) && Block::of(region).0 == region;
        let is_sound = |book: &Book<E>| book.closed <= steps.max(1) && book.version < u64::MAX;
        match *self {
            Self::Give { region, .. } => grid.contains(region),
            Self::Taken { step, .. } => step <= Some(steps),
            Self::Need { region, first, last, .. } => {
                grid.contains(region) && first.max(last) <= steps
            }
            Self::Lists { region, first, ref lists } => {
                grid.contains(region)
                    && lists.len() as u64 + u64::from(first) <= u64::from(steps) + 1
            }
            Self::Promise { block, ref book, .. } => {
                is_real(block) && book.as_deref().is_none_or(is_sound)
            }
            Self::Propose { block, ref book } => is_real(block) && is_sound(book),
            Self::Prepare { block, .. }
            | Self::Stored { block, .. }
            | Self::Outbid { block, .. }
            | Self::Remind { block, .. } => is_real(block),
        }
    }
}

impl<E> From<InputMessage<E>> for WorldMessage<E> {
    fn from(message: InputMessage<E>) -> Self {
        Self::Inputs(Box::new(message))
    }
}
