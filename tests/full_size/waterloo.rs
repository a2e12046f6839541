//! 250,000 soldiers on 256 peers fight the battle that one process fights.

use sandtable::apps::battle::{Battle, Settings, standing_per_army};
use sandtable::world::World;
use sandtable::world::check::world_hash;

use crate::support::{metric, passing};

#[test]
#[ignore = "full size"]
fn its_opening_clash_equals_the_rules_stepped_directly() {
    let mut settings = Settings::default();
    (settings.map, settings.platoons, settings.soldiers) = ([2560.0, 2560.0], 250, 1000);
    let battle = Battle::new(&settings, 1).unwrap();
    let last = (1..=30).fold(battle.muster(), |all, step| battle.step(step, &all, &[]).entities);
    assert_eq!(last.len(), 250_000);
    assert!(standing_per_army(&last).iter().all(|&standing| standing < 124_900));

    let result = passing("waterloo", &["battle.steps=30"]);
    assert_eq!(result.metrics["world_hash"], world_hash(&last).to_string());
    assert_eq!(metric(&result, "live_peers"), 256.0);
}
