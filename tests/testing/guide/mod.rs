//! `docs/testing.md` shows the code in these files, and the failure that it gives.

mod mended;

use crate::testing::support::{assert_has, failure};

include!("notes.rs");
include!("bank.rs");
include!("deposits.rs");

const GUIDE: &str = include_str!("../../../docs/testing.md");

#[test]
fn the_guide_shows_this_code_and_its_failure() {
    let code = [include_str!("notes.rs"), include_str!("bank.rs"), include_str!("deposits.rs")];
    assert_has(GUIDE, &[&code.join("\n")]);
    for page in [GUIDE, include_str!("../../../README.md")] {
        assert_has(page, &[&failure(setup).to_string()]);
    }
}
