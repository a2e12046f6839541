//! The paper's battle, of 1,600 soldiers and 500 steps, has one ending whatever befalls its peers.

use std::sync::LazyLock;

use sandtable::apps::battle::{Battle, Settings, Soldier};
use sandtable::scenario::{ScenarioReport, WorldSetup, WorldWire};
use sandtable::world::World;
use sandtable::world::check::{Census, world_hash};
use sandtable::world::facts::Computed;
use sandtable::{Fault, Outcome, Sim, Target, Trigger};

use crate::support::{assert_survived, failure, metric, passing, run};

const STEPS: u32 = 500;

fn rules() -> Battle {
    Battle::new(&Settings::default(), 1).unwrap()
}

/// The ending, from the rules alone.
static TRUE_HASH: LazyLock<String> = LazyLock::new(|| {
    let rules = rules();
    let last = (1..=STEPS).fold(rules.muster(), |all, step| rules.step(step, &all, &[]).entities);
    assert_eq!(last.len(), 1600);
    world_hash(&last).to_string()
});

#[track_caller]
fn unchanged(keys: &[&str]) -> ScenarioReport {
    let result = passing("battle", keys);
    assert_eq!(result.metrics["world_hash"], *TRUE_HASH, "{keys:?}");
    result
}

#[track_caller]
pub fn assert_unchanged_with_steady_masters(keys: &[&str]) {
    assert_eq!(metric(&unchanged(keys), "master_changes"), 0.0, "{keys:?}");
}

/// The same battle, for what a scenario cannot say or count.
pub fn by_hand() -> Sim<WorldWire<Battle>> {
    let setup = WorldSetup::new(rules(), rules().muster()).peers(16).regions([8, 8]).steps(STEPS);
    setup.build(1).unwrap()
}

#[track_caller]
pub fn assert_runs_unchanged(sim: &mut Sim<WorldWire<Battle>>) {
    assert_survived(&sim.run());
    let hash = sim.monitor_mut::<Census<Battle>>().unwrap().world_hash().unwrap();
    assert_eq!(hash.to_string(), *TRUE_HASH);
}

#[test]
#[ignore = "full size"]
fn on_1_16_and_64_peers() {
    for peers in ["peers=1", "peers=16", "peers=64"] {
        assert_unchanged_with_steady_masters(&[peers]);
    }
}

#[test]
#[ignore = "full size"]
fn in_1_and_16_regions() {
    for regions in ["battle.regions=[1,1]", "battle.regions=[4,4]"] {
        assert_unchanged_with_steady_masters(&[regions]);
    }
}

#[test]
#[ignore = "full size"]
fn with_loss_and_duplication() {
    assert_unchanged_with_steady_masters(&["network.loss=0.1", "network.duplicate=0.05"]);
}

#[test]
#[ignore = "full size"]
fn when_a_busy_master_crashes() {
    // Six times the mean load of a region.
    let is_crowded = |fact: &Computed<Soldier>| fact.step >= 100 && fact.entities.len() >= 150;
    let mut sim = by_hand();
    sim.fault(Fault::crash(Target::sender()).on(Trigger::observation(is_crowded)));
    assert_runs_unchanged(&mut sim);
}

#[test]
#[ignore = "full size"]
fn when_16_peers_join() {
    let result = unchanged(&["fault=[{at=2m,do=join,count=16}]"]);
    assert_eq!(metric(&result, "live_peers"), 32.0);
    assert!(metric(&result, "master_changes") >= 16.0, "{result}");
}

#[test]
#[ignore = "full size"]
fn when_every_original_peer_is_replaced() {
    let replace = |peer| {
        let at = 30 + 25 * peer;
        format!("{{at={at}s,do=join}},{{at={}s,do=crash,peers=[{peer}]}}", at + 5)
    };
    let faults = format!("fault=[{}]", Vec::from_iter((0..16).map(replace)).join(","));
    let peers = unchanged(&[&faults]).report.peers;
    assert_eq!((peers.departures, peers.live), (16, 16));
}

#[test]
#[ignore = "full size"]
fn when_the_network_splits_in_half_for_a_minute() {
    let result = unchanged(&["fault=[{at=2m,do=partition,peers=[0,1,2,3,4,5,6,7],for=1m}]"]);
    assert!(metric(&result, "master_changes") > 0.0, "{result}");
}

#[test]
#[ignore = "full size"]
fn without_the_barrier_the_report_says_where_the_worlds_part() {
    let result = run("battle", &["disable=[wait-for-neighbours]"]);
    let message = failure(&result.report, Outcome::Violation, "world-matches-reference");
    assert!(message.starts_with("the worlds part at step "), "{message}");
    assert!(message.contains(" in region ") && message.contains(": entity "), "{message}");
}

#[test]
#[ignore = "full size"]
fn crashing_every_holder_of_a_region_loses_the_world() {
    let on = "on={observation=Published,with={region=[3,4],step=20}}";
    let result = run("battle", &[&format!("fault=[{{do=crash,holders_of=[3,4],{on}}}]")]);
    let message = failure(&result.report, Outcome::Lost, "world-survives");
    assert!(message.starts_with("every copy of step 20 of region 3,4 is gone"), "{message}");
}
