//! How much work a test gives its peers.

use std::time::Duration;

use sandtable_sim::actor::Turn;
use sandtable_sim::{Birth, Instant, View};

use crate::WINDOW;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Workload {
    /// Random values, until this time.
    Until(Duration),
    /// For an exhaustive search, whose bound on timeouts ends it. It reads no clock, and has this
    /// one value.
    Small(u32),
}

impl Workload {
    pub const LONG: Self = Self::Until(WINDOW);

    /// Each life of each peer has a value of its own.
    pub fn small(birth: &Birth) -> Self {
        Self::Small(10 * (1 + birth.peer().0) + birth.incarnation())
    }

    /// Whether it is still time to begin new work.
    pub fn goes_on(self, turn: &Turn) -> bool {
        !matches!(self, Self::Until(end) if turn.now() >= Instant::ZERO + end)
    }

    pub fn value(self, turn: &mut Turn, bound: u32) -> u32 {
        match self {
            Self::Until(_) => turn.rng().below(bound.into()) as u32,
            Self::Small(value) => value % bound,
        }
    }
}

/// From when a test's goal is judged.
#[derive(Clone, Copy)]
pub struct Due(pub Duration);

impl Due {
    /// A search asks only once it has no more choices to make.
    pub const AT_ONCE: Self = Self(Duration::ZERO);

    pub fn has_come(self, view: &View) -> bool {
        self.0.is_zero() || view.now() >= Instant::ZERO + self.0
    }
}
