//! What peers say to each other to balance their load. None of it is exported.

use std::time::Duration;

use sandtable_sim::actor::{Instant, nanos};
use serde::{Deserialize, Serialize};

use super::{Region, State, WorldMessage};

/// The loan of one step's computation. `stamp` is the master's clock, echoed in the answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "E: Serialize + Deserialize<'de>"))]
#[doc(hidden)]
pub enum LoanMessage<E> {
    /// Compute this step from these replicated states, if you are free and of about this pace.
    /// `given` are the players' inputs that its state takes in.
    Lend {
        region: Region,
        step: u32,
        inputs: Vec<State<E>>,
        given: Vec<E>,
        pace: Pace,
        stamp: Instant,
    },
    /// The answer of a peer that will not.
    Refuse { stamp: Instant, load: Load },
    /// The answer of a peer that has, with the step's counted cost and the time that it took.
    Repay { state: State<E>, cost: Duration, took: Duration, stamp: Instant, load: Load },
}

impl<E> From<LoanMessage<E>> for WorldMessage<E> {
    fn from(message: LoanMessage<E>) -> Self {
        Self::Loan(Box::new(message))
    }
}

/// What a peer has measured of itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// How slow it is.
    pub pace: Pace,
    /// How long it expects to be busy.
    pub busy_for: Duration,
}

/// The time that a peer takes for a step, in thousandths of the step's counted cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pace(pub u32);

impl Default for Pace {
    /// A step takes just what it costs.
    fn default() -> Self {
        Self(1000)
    }
}

impl Pace {
    pub(super) fn of(took: Duration, cost: Duration) -> Self {
        Self(u32::try_from(took.as_nanos() * 1000 / cost.as_nanos().max(1)).unwrap_or(u32::MAX))
    }

    pub(super) fn time_for(self, cost: Duration) -> Duration {
        let time = u128::from(nanos(cost)) * u128::from(self.0) / 1000;
        Duration::from_nanos(u64::try_from(time).unwrap_or(u64::MAX))
    }

    /// Whether it is over a quarter slower.
    pub(super) fn is_well_behind(self, other: Self) -> bool {
        self.0 > other.0.saturating_add(other.0 / 4)
    }
}
