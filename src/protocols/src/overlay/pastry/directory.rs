//! The addresses at which a ring might be found.

use sandtable_sim::actor::{Address, Rng, Roster};

use crate::overlay::recent::Latest;

const MOST_INTRODUCED: usize = 32;

/// Those that the peer was configured with, and then those that it has lately been told of, newest
/// first.
pub(super) struct Directory {
    roster: Roster,
    introduced: Latest<Address, MOST_INTRODUCED>,
}

impl Directory {
    pub fn new(roster: Roster) -> Self {
        Self { roster, introduced: Latest::default() }
    }

    pub fn introduce(&mut self, address: Address) {
        self.introduced.renew(address);
    }

    pub fn len(&self) -> usize {
        self.roster.len() + self.introduced.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = Address> {
        self.roster.iter().chain(self.introduced.iter().rev().copied())
    }

    pub fn pick(&self, rng: &mut Rng) -> Option<Address> {
        let place = rng.below(self.len() as u64) as usize;
        let introduced = || self.introduced.iter().nth_back(place - self.roster.len()).copied();
        self.roster.get(place).or_else(introduced)
    }
}
