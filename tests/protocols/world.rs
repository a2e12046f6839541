//! While no peer fails, the world equals its rules, however it is cut and carried.

use sandtable::Outcome;
use sandtable::apps::battle::{Battle, Settings};
use sandtable::world::World;
use sandtable::world::check::world_hash;

use crate::support::{failure, metric, passing, run};

/// The hash of the built-in skirmish, from its rules alone.
pub fn skirmish_hash() -> String {
    let mut settings = Settings::default();
    (settings.map, settings.platoons, settings.soldiers) = ([64.0, 64.0], 4, 6);
    let battle = Battle::new(&settings, 1).unwrap();
    let last = (1..=24).fold(battle.muster(), |all, step| battle.step(step, &all, &[]).entities);
    world_hash(&last).to_string()
}

#[test]
fn the_world_hash_is_that_of_the_rules_stepped_directly() {
    let variants: [&[&str]; 7] = [
        &[],
        &["peers=1"],
        &["peers=40"],
        &["battle.regions=[1,1]"],
        &["battle.regions=[2,3]", "battle.replicas=1"],
        &["overlay.bootstrap=settled"],
        &["network.loss=0.1", "network.duplicate=0.05", "network.reorder=0.2"],
    ];
    for keys in variants {
        let result = passing("skirmish", keys);
        assert_eq!(result.metrics["world_hash"], skirmish_hash(), "{keys:?}");
        assert_eq!(metric(&result, "master_changes"), 0.0, "{keys:?}");
    }
}

#[test]
fn handovers_are_counted_only_where_there_are_borders() {
    assert!(metric(&passing("skirmish", &[]), "handovers") > 0.0);
    assert_eq!(metric(&passing("skirmish", &["battle.regions=[1,1]"]), "handovers"), 0.0);
}

#[test]
fn without_the_barrier_the_report_says_where_the_worlds_part() {
    for seed in ["seed=1", "seed=2", "seed=3"] {
        let result = run("skirmish", &[seed, "disable=[wait-for-neighbours]"]);
        let message = failure(&result.report, Outcome::Violation, "world-matches-reference");
        assert!(message.starts_with("the worlds part at step "), "{message}");
        assert!(message.contains(" in region ") && message.contains(": entity "), "{message}");
    }
}

#[test]
fn a_state_that_has_not_changed_is_only_announced_and_may_be_missed() {
    let at_rest = ["battle.steps=200"];
    let lossy = [at_rest[0], "fault=[{do=drop,on={message=Unchanged},times=20}]"];
    let [calm, lossy] = [&at_rest[..], &lossy].map(|keys| passing("skirmish", keys));
    assert_eq!(calm.metrics["world_hash"], lossy.metrics["world_hash"]);
    assert!(lossy.report.network.dropped > 0, "{lossy}");
}
