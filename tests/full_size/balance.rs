//! The balancer brings the paper's battle close to its bound, and chaos finds no fault in it.

use sandtable::scenario::{Scenario, Severity};

use crate::support::{metric, passing};

const BALANCE: &str = "battle.balance=true";

#[test]
#[ignore = "full size"]
fn the_balanced_battle_ends_the_same_and_close_to_its_bound() {
    let (mut over_bound, mut closest_s, mut balanced_s) = (Vec::new(), 0.0, 0.0);
    for seed in (0..10).map(|seed| format!("seed={seed}")) {
        let (closest, balanced) =
            (passing("battle", &[&seed]), passing("battle", &[&seed, BALANCE]));
        for same in ["world_hash", "bound_s", "master_changes"] {
            assert_eq!(balanced.metrics[same], closest.metrics[same], "{seed}");
        }
        over_bound.push(metric(&balanced, "completion_s") / metric(&balanced, "bound_s"));
        closest_s += metric(&closest, "completion_s");
        balanced_s += metric(&balanced, "completion_s");
    }
    assert!(over_bound.iter().sum::<f64>() / 10.0 <= 1.15, "{over_bound:?}");
    assert!(over_bound.iter().all(|ratio| (1.0..=1.25).contains(ratio)), "{over_bound:?}");
    // The aim is 2.5, which no placement of whole steps can reach: closest-id placement itself
    // takes only 2.26 times the bound.
    assert!(closest_s / balanced_s >= 2.15, "{closest_s} against {balanced_s}");
}

#[test]
#[ignore = "hundreds of runs"]
fn chaos_disturbs_loans_and_finds_nothing() {
    let scenario = Scenario::load("skirmish", &[BALANCE]).unwrap();
    let report = scenario.sweep(0..500).chaos(Severity::WithinBudget).run(|_| {}).unwrap().report;
    assert!(report.passed(), "{report}");
    for (mark, least_runs) in [
        ("balance: a step is borrowed", 450),
        ("balance: a loan is refused", 250),
        ("balance: an overdue loan is recalled", 100),
        ("balance: a step comes back too late", 100),
        ("balance: a loan arrives stale", 5),
    ] {
        assert!(report.summary.marks.get(mark) >= Some(&least_runs), "{mark} in {report}");
    }
}
