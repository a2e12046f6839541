//! `docs/testing.md` shows the code in `deposits.rs`, and the failure that it gives.

use crate::testing::support::{assert_has, failure};

include!("deposits.rs");

const GUIDE: &str = include_str!("../../../docs/testing.md");

#[test]
fn the_guide_shows_this_code_and_its_failure() {
    assert_has(GUIDE, &[include_str!("deposits.rs")]);
    for page in [GUIDE, include_str!("../../../README.md")] {
        assert_has(page, &[&failure(setup).to_string()]);
    }
}
