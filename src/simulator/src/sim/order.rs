//! A run's order of events, as a case keeps it: where it departs from the normal one.

use serde::{Deserialize, Serialize};

use crate::input::Span;

/// The order that an exhaustive search, or a hand in the lab, has chosen for a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[doc(hidden)]
pub struct Order {
    /// By step. The peers' first starts are step 0.
    pub(crate) departures: Vec<Departure>,
    /// Whether the run is its seed's but for these, as in the lab. If not, nothing is left to chance.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) seeded: bool,
    /// After so many steps a run that is not seeded is left to itself.
    pub(crate) steps: u32,
    /// Likewise once so many timers have fired, and nothing else is left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) timeouts: Option<u32>,
    /// For how long a crashed peer is normally down.
    pub(crate) downtime: Span,
    /// The step from which the rest would repeat for ever.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cycle: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Departure {
    pub step: u32,
    pub choice: Choice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Choice {
    Take(Slot),
    Lose(Slot),
    Repeat(Slot),
    Crash {
        peer: u32,
        then: Return,
    },
    /// One of the step's dice, by its place among them, shows another value.
    Roll {
        die: u32,
        value: u32,
    },
    // Only the lab makes the rest.
    Delay {
        slot: Slot,
        millis: u32,
    },
    Cut {
        peer: u32,
        millis: u32,
    },
    /// In thousandths of a picture's sides.
    Click {
        peer: u32,
        at: [u16; 2],
    },
}

/// One of the events that are waiting: the nth of its kind between two peers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Slot {
    pub kind: Kind,
    pub from: u32,
    pub to: u32,
    pub nth: u32,
}

/// In the order that events of one instant normally take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// A script, or a fault or churn that the set-up has planned.
    Planned,
    Restart,
    Message,
    /// The end of a peer's compute.
    Work,
    Timer,
}

/// What follows a crash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Return {
    Restarts,
    Wiped,
    Never,
}

impl Return {
    pub const ALL: [Self; 3] = [Self::Restarts, Self::Wiped, Self::Never];
}

/// So many of each kind of trouble: allowed, or used so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Troubles {
    pub losses: u8,
    pub duplicates: u8,
    pub crashes: u8,
    pub rare_branches: u8,
}

/// What a search may do to a run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Licence {
    pub most: Troubles,
    pub wipes: bool,
    pub for_good: bool,
    /// Whether draws, crash points and lost writes are all left as they normally fall.
    pub spares_dice: bool,
    /// Whether no event is taken before its turn.
    pub keeps_order: bool,
}

impl Licence {
    pub fn returns(self) -> impl Iterator<Item = Return> {
        let allowed = [true, self.wipes, self.for_good];
        Return::ALL.into_iter().filter(move |&it| allowed[it as usize])
    }
}
