//! Notes what the monitors of a steered run hear and look at. Two orders can be merged only if no
//! monitor could tell them apart.

use std::collections::BTreeMap;
use std::ops::BitOr;

use super::kernel::News;
use crate::actor::{Fact, hash_of};

/// Which parts of a [`View`](super::View) have been read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Looks(u8);

impl Looks {
    /// The actors, and whether their peers are up.
    pub const ACTORS: Self = Self(1);
    /// The peers' earlier and later lives.
    pub const LIVES: Self = Self(2);
    pub const TRAFFIC: Self = Self(4);
    pub const TIME: Self = Self(8);

    pub fn has(self, parts: Self) -> bool {
        self.0 & parts.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl BitOr for Looks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a monitor may remember from one call to the next.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Recall {
    Nothing,
    /// The observations that this picks, and what it reads through its view.
    Facts(fn(&Fact) -> bool),
    Everything,
}

impl Recall {
    /// A value of no size has nowhere to keep anything.
    pub(crate) fn of<T: ?Sized>(value: &T, otherwise: Self) -> Self {
        if size_of_val(value) == 0 { Self::Nothing } else { otherwise }
    }

    pub(crate) fn is_nothing(self) -> bool {
        matches!(self, Self::Nothing)
    }
}

/// All but the last field are of the step at hand.
#[derive(Default)]
pub(crate) struct Hearing {
    /// Hashes of the news, and of that which some monitor may remember; 0 if there was none.
    pub news: u64,
    pub remembered: u64,
    pub looks_on_news: Looks,
    pub looks_on_check: Looks,
    pub looks_on_end: Looks,
    /// If the step was one of the test's scripts.
    pub looks_of_script: Option<Looks>,
    /// The name of a monitor with a memory that has read the peers.
    pub onlooker: Option<String>,
    pub entanglements: BTreeMap<String, bool>,
}

impl Hearing {
    pub fn begin_step(&mut self) {
        *self = Self { entanglements: std::mem::take(&mut self.entanglements), ..Self::default() };
    }

    pub(super) fn hear(&mut self, news: &News, mut recalls: impl Iterator<Item = Recall>) {
        let hash = match news {
            News::Fact(peer, fact) => hash_of([0, peer.0.into(), fact.hash()]),
            News::Life(peer, change) => hash_of([1, peer.0.into(), *change as u64]),
        };
        self.news = hash_of([self.news, hash]);
        if recalls.any(|recall| match (recall, news) {
            (Recall::Facts(picks), News::Fact(_, fact)) => picks(fact),
            (recall, _) => matches!(recall, Recall::Everything),
        }) {
            self.remembered = hash_of([self.remembered, hash]);
        }
    }
}
