//! The addresses at which a ring might be found.

use std::collections::VecDeque;

use crate::actor::{Address, Rng, Roster};

const MOST_INTRODUCED: usize = 32;

/// Those that the peer was configured with, and then those that it has lately been told of.
pub(super) struct Directory {
    roster: Roster,
    introduced: VecDeque<Address>,
}

impl Directory {
    pub fn new(roster: Roster) -> Self {
        Self { roster, introduced: VecDeque::new() }
    }

    pub fn introduce(&mut self, address: Address) {
        self.introduced.retain(|&known| known != address);
        self.introduced.push_front(address);
        self.introduced.truncate(MOST_INTRODUCED);
    }

    pub fn len(&self) -> usize {
        self.roster.len() + self.introduced.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = Address> {
        self.roster.iter().chain(self.introduced.iter().copied())
    }

    pub fn pick(&self, rng: &mut Rng) -> Option<Address> {
        let place = rng.below(self.len() as u64) as usize;
        self.roster.get(place).or_else(|| self.introduced.get(place - self.roster.len()).copied())
    }
}
