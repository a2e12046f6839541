//! What a block's members store.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Input;
use crate::overlay::Key;
use crate::world::Region;

/// A peer with its disk. One whose disk is wiped has forgotten its promises, so it is another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Member {
    pub id: Key,
    /// The life in which it began to use its disk.
    pub disk: u32,
}

/// One clerk's term of office. A later one outbids it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ballot {
    pub round: u32,
    /// The clerk's id and life, so that no two have one ballot.
    pub clerk: Option<(Key, u32)>,
}

/// Orders the versions of a book.
pub type Stamp = (Ballot, u64);

/// A version replaces the whole of the one before, so there is no log to compact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Book<E> {
    pub ballot: Ballot,
    pub version: u64,
    pub members: Vec<Member>,
    /// While the members change, the old ones.
    pub former: Vec<Member>,
    /// It has the lists of the steps from `first` to `closed`.
    pub first: u32,
    pub closed: u32,
    pub inputs: Vec<Entry<E>>,
    /// By player, the number and the step of its last input here.
    pub latest: BTreeMap<u32, (u32, u32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry<E> {
    pub step: u32,
    pub region: Region,
    pub input: Input<E>,
}

/// How many members a book should have among so many peers. A majority then outlives the same
/// crashes as a state does. An even number would survive no more than the odd one below it.
pub fn members_for(replicas: u32, peers: usize) -> usize {
    (2 * replicas as usize - 1).min(peers).saturating_sub(1) | 1
}

impl<E: Clone> Book<E> {
    /// No input can take effect at step 1, since step 0 is dealt out beforehand.
    pub fn founding(members: Vec<Member>) -> Self {
        let (ballot, former, inputs, latest) = Default::default();
        Self { ballot, version: 0, members, former, first: 2, closed: 1, inputs, latest }
    }

    pub fn stamp(&self) -> Stamp {
        (self.ballot, self.version)
    }

    pub fn voters(&self) -> impl Iterator<Item = Member> {
        self.members.iter().chain(&self.former).copied()
    }

    /// Whether these are most of the members, and most of the former ones.
    pub fn is_quorum(&self, these: &BTreeSet<Member>) -> bool {
        let are_most =
            |all: &[Member]| 2 * all.iter().filter(|it| these.contains(it)).count() > all.len();
        are_most(&self.members) && (self.former.is_empty() || are_most(&self.former))
    }

    pub fn list(&self, region: Region, step: u32) -> Vec<Input<E>> {
        let entries = self.inputs.iter().filter(|it| (it.region, it.step) == (region, step));
        entries.map(|entry| entry.input.clone()).collect()
    }
}
