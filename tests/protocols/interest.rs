//! Distributed interest matching: its results under faults, its checker, and the talk's claims.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use sandtable::interest::check::MatchesExact;
use sandtable::interest::facts::Worked;
use sandtable::interest::{MatchingConfig, MatchingPeer, Movement, Units};
use sandtable::scenario::{Outputs, Scenario, ScenarioReport};
use sandtable::{Fault, Outcome, Sim};
use serde_json::{Value, json};

const CRASH: &str = "fault=[{at=1s,do=crash,peers=[3]}]";

fn run(keys: &[&str]) -> ScenarioReport {
    let small = ["interest={regions=400,steps=30,movement=crowding,units=[8,8]}"];
    Scenario::load("interest", &[&small, keys].concat()).unwrap().run().unwrap()
}

fn metric(keys: &[&str], name: &str) -> f64 {
    let result = run(keys);
    result.report.assert_pass();
    result.metrics[name].as_f64().unwrap()
}

#[test]
fn neither_the_variant_nor_faults_change_the_matches() {
    let expected = run(&["interest.variant=sim"]).metrics["matches_hash"].clone();
    let troubles: [&[&str]; 6] = [
        &["fault=[{at=100ms,do=join,count=3}]"],
        &["network.loss=0.1", "network.duplicate=0.1"],
        &[CRASH, "interest.variant=dim-nolb"],
        &["fault=[{do=crash,role=sender,on={observation=Moved,nth=3}}]", "interest.variant=altdim"],
        &[
            "fault=[{at=1s,do=partition,peers=[0,1],for=8s},{at=2s,do=join,count=2}]",
            "interest.interval=1s",
        ],
        &["churn={session=10s,downtime=3s,graceful=0.5}", "interest.interval=1s"],
    ];
    for keys in troubles {
        let result = run(keys);
        result.report.assert_pass();
        assert_eq!(result.metrics["matches_hash"], expected, "{keys:?}");
    }
}

#[test]
fn the_checker_sees_a_skipped_step_an_invented_pair_and_a_stall() {
    // A checker that comes late has missed a step, and one that knows of one region has no pair.
    for (regions, late, wrong) in [(20, "150ms", "with 0 done"), (1, "0s", "do not overlap")] {
        let config = MatchingConfig::new(Arc::new(Movement::uniform(1, 20, 5)), Units::WHOLE);
        let (mut sim, config) = (Sim::new(1), Arc::new(config));
        sim.spawn(move |birth| MatchingPeer::new(birth, &config));
        sim.run_for(late);
        sim.monitor(MatchesExact::new(Arc::new(Movement::uniform(1, regions, 5))));
        let message = &sim.run().violations[0].message;
        assert!(message.ends_with(wrong), "{message}");
    }
    let report = run(&["deadline=1s"]).report;
    assert_eq!(
        (report.outcome, &*report.violations[0].invariant),
        (Outcome::Stalled, "matching-finishes")
    );
}

#[test]
fn a_peer_joins_a_round_whose_heartbeat_overtakes_its_plan() {
    for seed in 0..10 {
        let source = Arc::new(Movement::uniform(1, 100, 12));
        let mut config = MatchingConfig::new(source.clone(), Units::WHOLE);
        config.interval = Duration::from_secs(2);
        let (config, mut sim) = (Arc::new(config), Sim::new(seed));
        sim.spawn_many(8, move |birth| MatchingPeer::new(birth, &config));
        sim.network().latency("10ms..50ms").loss(0.1);
        sim.fault(Fault::crash(0).at("3s")).monitor(MatchesExact::new(source));
        let workers = Rc::new(RefCell::new(BTreeSet::new()));
        let noted = Rc::clone(&workers);
        sim.invariant("workers are noted", move |peer, worked: &Worked| {
            noted.borrow_mut().extend((worked.step == 11).then_some(peer));
            Ok(())
        });
        sim.run().assert_pass();
        assert_eq!(workers.borrow().len(), 7, "seed {seed}");
    }
}

#[test]
fn a_patience_of_zero_does_not_stop_the_clock() {
    let source = Arc::new(Movement::uniform(1, 20, 3));
    let mut config = MatchingConfig::new(source.clone(), Units::WHOLE);
    config.patience = std::time::Duration::ZERO;
    let (mut sim, config) = (Sim::new(1), Arc::new(config));
    sim.spawn(move |birth| MatchingPeer::new(birth, &config));
    sim.monitor(MatchesExact::new(source)).event_budget(1000).run().assert_pass();
}

#[test]
fn regions_that_would_fill_every_unit_with_pairs_are_refused() {
    let rows =
        (0..1000).map(|id| format!("0,{id},{},0,9,0,9\n", ["update", "subscription"][id % 2]));
    let listed = format!("interest.text={}", json!(String::from_iter(rows)));
    for regions in ["interest={update_size=1000,subscription_size=1000}", &listed] {
        let error = Scenario::load("interest", &[regions]).err().unwrap().to_string();
        assert!(error.contains("interest.units: they would hold about"), "{error}");
        for remedy in ["interest.units=[2,2]", "interest.variant=sim"] {
            assert!(Scenario::load("interest", &[regions, remedy]).is_ok());
        }
    }
}

#[test]
fn under_crowding_balancing_helps_and_altdim_isolates_fewer_units() {
    let [dim, altdim, fixed] = ["dim", "altdim", "dim-nolb"].map(|variant| {
        let keys = format!("interest={{variant={variant},regions=1500,steps=60,units=[16,16]}}");
        let metrics = run(&[&keys, "interest.movement=crowding"]).metrics;
        ["step_ms", "mean_isolated_units"].map(|name| metrics[name].as_f64().unwrap())
    });
    assert!(dim[0] < fixed[0] && altdim[0] < fixed[0], "{dim:?} {altdim:?} {fixed:?}");
    assert!(altdim[1] < dim[1], "{dim:?} {altdim:?}");
}

#[test]
fn counted_work_and_copies_cost_time() {
    let usual = metric(&[], "step_ms");
    assert!(metric(&["interest.cost.work=1us"], "step_ms") > usual);
    assert!(metric(&["interest.cost.copy=10us"], "step_ms") > usual);
}

#[test]
fn a_file_is_embedded_and_each_of_its_steps_is_recorded_once() {
    let folder = tempfile::tempdir().unwrap();
    let (file, records) = (folder.path().join("regions.csv"), folder.path().join("records"));
    let text = include_str!("../properties/samples/regions/regions.csv");
    std::fs::write(&file, text).unwrap();
    let crash = "fault=[{do=crash,role=sender,on={observation=Matched}}]";
    let scenario =
        Scenario::load("interest", &[&format!("interest.file='{}'", file.display()), crash])
            .unwrap();
    assert_eq!(scenario.to_json()["interest"], json!({"text": text}));
    let result = scenario.run_with(Outputs::default().records(&records)).unwrap();
    assert_eq!(result.metrics["repeated_steps"], 1);
    let lines = std::fs::read_to_string(records).unwrap();
    let lines = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let steps = Vec::from_iter(lines.map(|line| json!([line["step"], line["pairs"]])));
    assert_eq!(steps, [json!([1, [[1, 2]]]), json!([2, []])]);
}
