use sandtable::actor::Message;
use sandtable::apps::battle::{Battle, Settings};
use sandtable::overlay::{Dht, Ownership};
use sandtable::scenario::{Metrics, Severity, WorldSetup};
use sandtable::{Birth, Outcome};

use crate::catalogue;
use crate::router::{Chord, ChordConfig};

#[track_caller]
fn metrics(name: &str, keys: &[&str]) -> Metrics {
    let result = catalogue().load(name, keys).unwrap().run().unwrap();
    result.report.assert_pass();
    assert!(result.report.faults.iter().all(|fault| fault.hit), "{result}");
    result.metrics
}

fn battle(name: &str, keys: &[&str]) -> Metrics {
    metrics(name, &[&["battle.steps=60", "network={latency=5ms..40ms,loss=0.02}"], keys].concat())
}

#[test]
#[ignore = "many runs"]
fn slow_the_battle_ends_as_on_pastry_whatever_fails() {
    let (on_pastry, calm) = (battle("battle", &[]), battle("chord-battle", &[]));
    assert_eq!(
        (&calm["world_hash"], &calm["master_changes"]),
        (&on_pastry["world_hash"], &0.into())
    );

    let crash_and_join = "fault=[{at=10s,do=crash,master_of=[3,4]},{at=40s,do=join,count=4}]";
    let split = "fault=[{at=10s,do=partition,peers=[0,1,2,3,4,5,6,7],for=2m}]";
    for keys in [&[crash_and_join][..], &[crash_and_join, "battle.balance=true"], &[split]] {
        let stormy = battle("chord-battle", keys);
        assert_eq!(stormy["world_hash"], on_pastry["world_hash"]);
        assert!(stormy["master_changes"] != 0 && (stormy["steps_lent"] != 0) == (keys.len() == 2));
    }
}

#[test]
fn the_checkers_object_to_a_chord_that_claims_pastrys_rule() {
    struct Mislabelled;

    impl Dht for Mislabelled {
        type Router<P: Message> = Chord<P>;

        fn router<P: Message>(&self, birth: &Birth) -> Chord<P> {
            ChordConfig::default().router(birth)
        }

        fn ownership(&self) -> Ownership {
            Ownership::CLOSEST
        }
    }

    let rules = Battle::new(&Settings::default(), 1).unwrap();
    let soldiers = rules.muster();
    let setup = WorldSetup::new(rules, soldiers).peers(16).regions([8, 8]).ring(Mislabelled);
    let report = setup.build(1).unwrap().run();
    assert!(report.violation("closest-peer-owns").is_some(), "{report}");
}

#[test]
fn lookups_take_about_half_the_logarithm_of_the_ring_in_hops() {
    let metrics = metrics("chord", &["peers=256", "lookup={count=6000,start=1m,over=10m}"]);
    assert_eq!([&metrics["lookups"], &metrics["lost"], &metrics["wrong"]], [6000, 0, 0]);
    assert!((3.0..5.0).contains(&metrics["mean_hops"].as_f64().unwrap()), "{metrics:?}");
    // Fingers begin beyond the 8 successors, which leaves about log2(256 / 8) of them.
    assert!((4.0..6.0).contains(&metrics["mean_fingers"].as_f64().unwrap()), "{metrics:?}");
}

#[test]
fn its_own_keys_take_effect_and_are_checked() {
    let upkeep = |period| metrics("chord", &[period])["upkeep_per_peer_s"].as_f64().unwrap();
    assert!(upkeep("chord.period=2s") > 3.0 * upkeep("chord.period=20s"));
    let error = catalogue().load("chord", &["chord.perod=1s"]).unwrap_err().to_string();
    assert!(error.contains("chord.perod") && error.contains("`period`"), "{error}");
}

#[test]
#[ignore = "many runs"]
fn slow_keys_keep_one_owner_under_chaos() {
    let chord = catalogue().load("chord", &[]).unwrap();
    let findings = chord.sweep(0..60).chaos(Severity::WithinBudget).run(|_| {}).unwrap();
    assert!(findings.report.passed(), "{}", findings.report);
}

#[test]
fn runs_that_once_failed_pass() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/chord/regressions");
    for file in std::fs::read_dir(folder).unwrap() {
        let replay = catalogue().load_replay(file.unwrap().path()).unwrap();
        replay.scenario().run().unwrap().report.assert_pass();
    }
}

#[test]
fn a_sweep_shrinks_a_planted_bug_and_its_replay_opens() {
    let small = "battle={steps=10,regions=[3,3],platoons=4,soldiers=10}";
    let keys = ["peers=8", small, "disable=[wait-for-neighbours]"];
    let hasty = catalogue().load("chord-battle", &keys).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let sweep = hasty.sweep(0..100).chaos(Severity::WithinBudget).fail_fast().shrink(1);
    let findings = sweep.save(folder.path()).run(|_| {}).unwrap();
    let (failure, _) = &findings.shrunk[0];
    assert!(failure.report.peers.total <= 6, "{failure}");
    let saved = folder.path().join(format!("chord-{}.json", failure.seed));
    let replay = catalogue().load_replay(saved).unwrap();
    let result = replay.scenario().run().unwrap();
    assert_eq!((result.report.outcome, replay.mismatch(&result)), (Outcome::Violation, None));
}

#[test]
fn both_dhts_survive_churn_and_pastry_takes_fewer_hops() {
    let small = [
        "peers=128",
        "lookup.count=2000",
        "experiment.seeds=2",
        "experiment.vary.churn.session=[10m]",
    ];
    let experiment = catalogue().load_experiment("chord-and-pastry", &small).unwrap();
    let results = experiment.runner().run(|_| {}).unwrap().unwrap();
    assert!(results.passed(), "{results}");
    let [pastry, chord] = [0, 1].map(|variant| &results.variants[variant].metrics);
    assert!(pastry["mean_hops"].max < chord["mean_hops"].min, "{results}");
    // A lookup dies with a peer that crashes while holding it.
    assert!(chord["wrong"].max == 0.0 && chord["lost"].max <= 10.0, "{results}");
}
