//! `check`'s environment variables and saved failures.

use std::{env, fs};

use crate::testing::bank;
use crate::testing::child::{Child, between};
use crate::testing::support::assert_has;

fn check_the_bank() {
    let setup = if env::var_os("MENDED").is_some() { bank::mended } else { bank::buggy };
    sandtable::check(20, setup);
}

#[test]
fn variables_pick_the_seeds_and_the_jobs() {
    let Some(child) = Child::of(|| _ = sandtable::check(20, bank::mended)) else { return };
    let summary = |variables| between(&child.passes(variables), "stdout ----\n", "\n\n").to_owned();
    assert_has(summary(&[]), &["20 runs: 20 pass"]);
    assert_has(summary(&[("SANDTABLE_SEEDS", "50")]), &["50 runs: 50 pass"]);
    assert_has(summary(&[("SANDTABLE_SEEDS", "50..53")]), &["3 runs: 3 pass"]);
    assert_eq!(summary(&[("SANDTABLE_SEED", "7")]), summary(&[("SANDTABLE_SEEDS", "7..8")]));
    assert_ne!(summary(&[("SANDTABLE_SEED", "7")]), summary(&[("SANDTABLE_SEED", "8")]));
    assert_eq!(summary(&[("SANDTABLE_JOBS", "1")]), summary(&[("SANDTABLE_JOBS", "3")]));
}

#[test]
fn a_variable_that_cannot_be_read_fails_the_test() {
    let Some(child) = Child::of(|| _ = sandtable::check(20, bank::mended)) else { return };
    for variable in [("SANDTABLE_SEED", "x"), ("SANDTABLE_SEEDS", "5..5"), ("SANDTABLE_JOBS", "-1")]
    {
        assert_has(child.fails(&[variable]), &[variable.0, variable.1]);
    }
    assert_has(child.fails(&[("SANDTABLE_REPLAY", "absent.json")]), &["absent.json"]);
}

#[test]
fn a_saved_failure_is_tried_first() {
    let Some(child) = Child::of(check_the_bank) else { return };
    assert_has(child.fails(&[]), &["shrinking it"]);
    let again = child.fails(&[]);
    assert_has(&again, &["the saved case fails: `credited-once`", "clients = 1"]);
    for absent in ["shrinking it", "no longer matches", "SANDTABLE_SEED="] {
        assert!(!again.contains(absent), "{again}");
    }
}

#[test]
fn a_replay_says_when_the_code_has_changed() {
    let Some(child) = Child::of(check_the_bank) else { return };
    child.fails(&[]);
    let note = ["no longer matches", "that failed `credited-once`", "this passed", "20 runs"];
    assert_has(child.passes(&[("MENDED", "1")]), &note);
}

#[test]
fn a_saved_failure_of_another_format_is_passed_over_unless_asked_for() {
    let Some(child) = Child::of(check_the_bank) else { return };
    child.fails(&[]);
    let file = child.saved("json");
    fs::write(&file, r#"{"format": 99}"#).unwrap();
    assert_has(child.passes(&[("MENDED", "1")]), &["passed over", "has format 99", "20 runs"]);
    assert_has(child.fails(&[("SANDTABLE_REPLAY", file.to_str().unwrap())]), &["has format 99"]);
}

#[test]
fn a_failure_of_a_search_is_saved_drawn_and_tried_first() {
    use sandtable::zoo::commit;
    let Some(child) = Child::of(|| {
        _ = sandtable::check::Search::new().timeouts(1).check(|sim| {
            commit::small(sim);
            sim.always("all are up", |view| {
                view.population().live == 3 || env::var_os("MENDED").is_some()
            });
        });
    }) else {
        return;
    };
    assert_has(child.fails(&[]), &["fails with 1 departure", "crashes", "sandtable::replay(r#"]);
    assert_has(fs::read_to_string(child.saved("html")).unwrap(), &["Without departure 1"]);
    assert_has(child.fails(&[]), &["the saved case fails: `all are up` fails in one order"]);
    assert_has(child.passes(&[("MENDED", "1")]), &["complete: every order passes"]);
}
