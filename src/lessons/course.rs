//! The table of lessons.

use super::kinds::{
    ADMIT_DOUBT, APPLY_IN_ORDER, FENCE_WRITES, ROLL_BACK, WAIT_FOR_CAUSES, WAIT_FOR_INPUTS,
};
use crate::actor::Safeguard;
use crate::input::{InputError, suggest};
use crate::overlay::safeguards::{DROP_REPEATS, GREET_BEFORE_SERVING, MERGE_RINGS, REPAIR_TREES};
use crate::world::safeguards::{ADOPT_ARRIVALS, KEEP_OFFERING, RECALL_LOANS, WAIT_FOR_NEIGHBOURS};
use crate::zoo::{
    bully::KEEP_LOOKING_UP, commit::WAIT_IN_DOUBT, raft::COMPARE_TERMS, snapshot::KEEP_ORDER,
};

pub(crate) struct Lesson {
    pub number: u8,
    /// One word, which also names its exercise.
    pub name: &'static str,
    pub title: &'static str,
    /// The one that it breaks.
    pub safeguard: Safeguard,
    pub scenario: Embedded,
    pub page: Embedded,
    /// The exercise's actor, as it is handed out.
    pub actor: &'static str,
    pub checker: &'static str,
}

/// A file that the binary carries, so that it needs no checkout.
pub(crate) struct Embedded {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! lessons {
    ($($number:literal $name:literal $title:literal $safeguard:ident;)*) => {
        &[$(Lesson {
            number: $number,
            name: $name,
            title: $title,
            safeguard: $safeguard,
            scenario: Embedded {
                name: concat!("lesson-", $number),
                text: include_str!(concat!("scenarios/", $name, ".toml")),
            },
            page: Embedded {
                name: concat!($number, "-", $name, ".md"),
                text: include_str!(concat!("../../docs/lessons/", $number, "-", $name, ".md")),
            },
            actor: include_str!(concat!("exercises/actors/", $name, ".rs")),
            checker: include_str!(concat!("exercises/checkers/", $name, ".rs")),
        }),*]
    };
}

pub(crate) const LESSONS: &[Lesson] = lessons! {
    1 "order" "Order and replay" APPLY_IN_ORDER;
    2 "retries" "Loss, retries and duplicates" DROP_REPEATS;
    3 "ring" "Routing on a ring" GREET_BEFORE_SERVING;
    4 "trees" "Multicast trees and their repair" REPAIR_TREES;
    5 "inputs" "Lockstep on players' inputs, and desync" WAIT_FOR_INPUTS;
    6 "barrier" "The barrier between regions" WAIT_FOR_NEIGHBOURS;
    7 "handover" "Handovers" ADOPT_ARRIVALS;
    8 "failover" "Losing a master" KEEP_OFFERING;
    9 "partitions" "Partitions" MERGE_RINGS;
    10 "stragglers" "Stragglers and balancing" RECALL_LOANS;
    11 "causes" "Logical and vector clocks" WAIT_FOR_CAUSES;
    12 "clocks" "Setting a clock over an uneven link" ADMIT_DOUBT;
    13 "fencing" "Mutual exclusion, leases and fencing" FENCE_WRITES;
    14 "election" "Electing a leader" KEEP_LOOKING_UP;
    15 "snapshots" "Consistent snapshots" KEEP_ORDER;
    16 "commit" "Two-phase commit" WAIT_IN_DOUBT;
    17 "consensus" "Consensus" COMPARE_TERMS;
    18 "rollback" "Prediction and rollback" ROLL_BACK;
};

macro_rules! challenges {
    ($($number:literal),*) => {
        &[$(Embedded {
            name: concat!("challenge-", $number),
            text: include_str!(concat!("challenges/", $number, ".toml")),
        }),*]
    };
}

/// Scenarios for the lab.
pub(super) const CHALLENGES: &[Embedded] = challenges![11, 12, 13, 14, 15, 16, 17, 18];

impl Lesson {
    /// The lesson with this number or name.
    pub fn find(word: &str) -> Result<&'static Self, InputError> {
        let found = LESSONS.iter().find(|it| it.name == word || word.parse() == Ok(it.number));
        found.ok_or_else(|| {
            let hint = if word.chars().any(char::is_alphabetic) {
                suggest(word, LESSONS.iter().map(|lesson| lesson.name))
            } else {
                format!("they go from 1 to {}", LESSONS.len())
            };
            InputError::new(format!("there is no lesson {word:?}; {hint}"))
        })
    }
}
