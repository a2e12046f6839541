//! How much work a test gives its peers.

use sandtable_sim::actor::Turn;
use sandtable_sim::{Birth, Instant, View};

use crate::WINDOW;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Workload {
    /// Random values, until the window ends.
    #[default]
    Long,
    /// For an exhaustive search, whose bound on timeouts ends it. It reads no clock, and has this
    /// one value.
    Small(u32),
}

impl Workload {
    /// Each life of each peer has a value of its own.
    pub fn small(birth: &Birth) -> Self {
        Self::Small(10 * (1 + birth.peer().0) + birth.incarnation())
    }

    /// Whether it is still time to begin new work.
    pub fn goes_on(self, turn: &Turn) -> bool {
        self != Self::Long || turn.now() < Instant::ZERO + WINDOW
    }

    pub fn value(self, turn: &mut Turn, bound: u32) -> u32 {
        match self {
            Self::Long => turn.rng().below(bound.into()) as u32,
            Self::Small(value) => value % bound,
        }
    }
}

/// Says whether it is time to judge a test's goal.
pub type Due = fn(&View) -> bool;

pub const AFTER_THE_WINDOW: Due = |view| view.now() >= Instant::ZERO + WINDOW;
/// A search asks only once it has no more choices to make.
pub const AT_ONCE: Due = |_| true;
