//! The lessons' kinds: small protocols of their own, and some of the zoo's.

mod clocks;
mod comments;
mod from_zoo;
mod ledger;
mod lock;
mod notebook;
mod tug_of_war;

use std::ops::RangeInclusive;
use std::time::Duration;

use sandtable_sim::safeguards;

use crate::check::{Chaos, FaultKind};
use crate::input::{InputError, Span};
use crate::scenario::Catalogue;

safeguards! {
    APPLY_IN_ORDER = "apply-in-order", "an edit that arrives early waits for those before it";
    WAIT_FOR_INPUTS = "wait-for-inputs", "a frame waits for every player's input";
    WAIT_FOR_CAUSES = "wait-for-causes", "a comment waits for all that its author had seen";
    ADMIT_DOUBT = "admit-doubt", "a clock's reading may be wrong by half of the round trip";
    FENCE_WRITES = "fence-writes", "the store refuses a token older than one that it has seen";
    ROLL_BACK = "roll-back", "frames that were shown on a wrong guess are played again";
}

/// In most protocols every peer hears from every other.
const PEERS: RangeInclusive<u32> = 1..=100;

pub(super) fn add_to(catalogue: Catalogue) -> Catalogue {
    let catalogue = catalogue
        .kind::<clocks::Clocks>("clocks")
        .kind::<comments::Comments>("comments")
        .kind::<lock::Lock>("lock")
        .kind::<ledger::Ledger>("ledger")
        .kind::<tug_of_war::TugOfWar>("tug-of-war")
        .with_safeguards(ALL);
    from_zoo::add_to(catalogue)
}

fn within(key: &str, value: u32, range: RangeInclusive<u32>) -> Result<(), InputError> {
    let cause = || format!("must be from {} to {}, not {value}", range.start(), range.end());
    if range.contains(&value) { Ok(()) } else { Err(InputError::at_key(key, cause())) }
}

/// The zoo's goals are due at 20 s, which leaves as long again for the work to end.
fn fit_length(key: &str, length: Span) -> Result<(), InputError> {
    match (Duration::from_millis(1)..=crate::zoo::WINDOW).contains(&length.0) {
        true => Ok(()),
        false => Err(InputError::at_key(key, "must be from 1ms to 10s")),
    }
}

/// The lessons' own protocols do not resend, so all that they claim to survive is lateness.
fn lateness() -> Chaos {
    let kinds = [FaultKind::Pause, FaultKind::Hold, FaultKind::Delay];
    Chaos::until("2s").kinds(kinds).without_duplicates()
}
