//! Counts the balancer's work.

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Monitor};

use crate::world::facts::{Borrowed, Lent};

/// Counts loans. It judges nothing: the other checkers treat a borrowed step like any other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoanTally {
    /// How many times a master has sent a step to another peer.
    pub offered: u64,
    /// How many of those were taken.
    pub taken: u64,
}

impl Monitor for LoanTally {
    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(vec!["Lent", "Borrowed"])
    }

    fn on_fact(&mut self, _check: &mut Check, _peer: PeerId, fact: &Fact) {
        self.offered += u64::from(fact.get::<Lent>().is_some());
        self.taken += u64::from(fact.get::<Borrowed>().is_some());
    }
}
