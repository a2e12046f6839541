//! `docs/testing.md` shows the code in `deposits.rs`, and the failure that it gives.

use crate::testing::support::{assert_has, failure};

include!("deposits.rs");

const GUIDE: &str = include_str!("../../../docs/testing.md");

#[test]
fn the_guide_shows_this_code_and_its_failure() {
    assert_has(GUIDE, &[include_str!("deposits.rs")]);
    let gist = [
        "Credited(@1, 1) came twice",
        "to 2 peers, 0 faults, 5 events",
        "peer 1 never gets from peer 0 Receipt(1)",
        "peer 0 gets from peer 1 Deposit(1)",
    ];
    assert_has(GUIDE, &gist);
    assert_has(failure(setup), &gist);
}
