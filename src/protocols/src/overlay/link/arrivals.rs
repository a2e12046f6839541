//! Which of another peer's packets have arrived.

use serde::{Deserialize, Serialize};

/// A receipt names the oldest and the newest runs, and leaves out any between.
const MOST_RUNS: usize = 32;

/// A set of packets' numbers: all that are below one, and runs of others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Arrivals {
    pub below: u64,
    /// The first and the last of each run, in order, with gaps between them.
    pub runs: Vec<(u64, u64)>,
}

impl Arrivals {
    #[inline]
    pub fn contains(&self, number: u64) -> bool {
        number < self.below
            || self.runs.get(self.place_of(number)).is_some_and(|&(first, _)| first <= number)
    }

    fn place_of(&self, number: u64) -> usize {
        self.runs.partition_point(|&(_, last)| last < number)
    }

    /// Notes a number, and says whether it is new. The sender has finished with all below `floor`.
    #[inline]
    pub fn accept(&mut self, number: u64, floor: u64) -> bool {
        self.below = self.below.max(floor);
        if self.runs.is_empty() && number == self.below {
            self.below = number.saturating_add(1);
            return true;
        }
        let is_new = !self.contains(number);
        if number == self.below {
            self.below = number.saturating_add(1);
        } else if is_new {
            self.runs.insert(self.place_of(number), (number, number));
        }
        self.runs.dedup_by(|later, earlier| {
            let touches = earlier.1 + 1 == later.0;
            earlier.1 = if touches { later.1 } else { earlier.1 };
            touches
        });
        while let Some(&(_, last)) = self.runs.first().filter(|&&(first, _)| first <= self.below) {
            self.below = self.below.max(last.saturating_add(1));
            self.runs.remove(0);
        }
        is_new
    }

    /// As much of it as a receipt has room for.
    #[inline]
    pub fn abridged(&self) -> Self {
        let mut runs = self.runs.clone();
        if runs.len() > MOST_RUNS {
            runs.drain(MOST_RUNS / 2..self.runs.len() - MOST_RUNS / 2);
        }
        Self { below: self.below, runs }
    }
}
