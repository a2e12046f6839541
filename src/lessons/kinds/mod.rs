//! Small protocols for the lessons whose mechanism no other kind has.

mod ledger;
mod tug_of_war;

use std::ops::RangeInclusive;

use sandtable_sim::safeguards;

use crate::check::{Chaos, FaultKind};
use crate::input::InputError;
use crate::scenario::Catalogue;

safeguards! {
    APPLY_IN_ORDER = "apply-in-order", "an edit that arrives early waits for those before it";
    WAIT_FOR_INPUTS = "wait-for-inputs", "a frame waits for every player's input";
}

/// In both protocols every peer hears from every other.
const PEERS: RangeInclusive<u32> = 1..=100;

pub(super) fn add_to(catalogue: Catalogue) -> Catalogue {
    catalogue
        .kind::<ledger::Ledger>("ledger")
        .kind::<tug_of_war::TugOfWar>("tug-of-war")
        .with_safeguards(ALL)
}

fn within(key: &str, value: u32, range: RangeInclusive<u32>) -> Result<(), InputError> {
    let cause = || format!("must be from {} to {}, not {value}", range.start(), range.end());
    if range.contains(&value) { Ok(()) } else { Err(InputError::at_key(key, cause())) }
}

/// Neither protocol resends, so all that they claim to survive is lateness.
fn lateness() -> Chaos {
    let kinds = [FaultKind::Pause, FaultKind::Hold, FaultKind::Delay];
    Chaos::until("2s").kinds(kinds).without_duplicates()
}
