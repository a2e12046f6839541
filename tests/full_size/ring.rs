//! Pastry and Scribe on rings of 1,000 to 100,000 peers.

use sandtable::scenario::{Outputs, Scenario, ScenarioReport};
use serde_json::Value;

use crate::support::{metric, passing};

/// The mean hops that perfect tables give.
const IDEAL_HOPS: [(&str, f64); 2] = [("peers=1000", 2.48), ("peers=10000", 3.23)];

#[track_caller]
fn assert_all_found(result: &ScenarioReport) {
    let counts = ["lookups", "wrong", "lost"].map(|name| metric(result, name));
    assert_eq!(counts, [10_000.0, 0.0, 0.0], "{result}");
}

fn assert_hops_within(tolerance: f64, bootstrap: &str) {
    for (peers, ideal) in IDEAL_HOPS {
        let result = passing("lookup", &[peers, bootstrap]);
        assert_all_found(&result);
        assert!((metric(&result, "mean_hops") / ideal - 1.0).abs() <= tolerance, "{result}");
    }
}

#[test]
#[ignore = "full size"]
fn settled_rings_route_within_5_percent_of_the_ideal_hops() {
    assert_hops_within(0.05, "overlay.bootstrap=settled");
}

#[test]
#[ignore = "full size"]
fn joined_rings_route_within_10_percent_of_the_ideal_hops() {
    assert_hops_within(0.10, "overlay.bootstrap=join");
}

#[test]
#[ignore = "full size"]
fn a_ring_of_100_000_peers_routes_within_5_percent_of_the_ideal_hops() {
    let result = passing("lookup", &["peers=100000", "overlay.bootstrap=settled"]);
    assert_all_found(&result);
    assert!((metric(&result, "mean_hops") / 3.98 - 1.0).abs() <= 0.05, "{result}");
}

#[test]
#[ignore = "full size"]
fn the_records_show_every_lookup_ending_at_the_closest_peer() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("records.jsonl");
    let scenario = Scenario::load("lookup", &[]).unwrap();
    scenario.run_with(Outputs::default().records(&path)).unwrap().report.assert_pass();

    let text = std::fs::read_to_string(path).unwrap();
    let records: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
    let all = |kind: &'static str| records.iter().filter(move |record| record["record"] == kind);
    let point = |hex: &Value| u128::from_str_radix(hex.as_str().unwrap(), 16).unwrap();
    let peers = Vec::from_iter(all("peer").map(|peer| (point(&peer["id"]), &peer["peer"])));
    assert_eq!((peers.len(), all("lookup").count()), (1000, 10_000));
    for lookup in all("lookup") {
        let key = point(&lookup["key"]);
        let distance = |id: u128| id.wrapping_sub(key).min(key.wrapping_sub(id));
        let &(_, closest) = peers.iter().min_by_key(|&&(id, _)| distance(id)).unwrap();
        assert_eq!(&lookup["to"], closest, "{lookup}");
    }
}

#[test]
#[ignore = "full size"]
fn loss_of_5_percent_loses_no_lookup() {
    assert_all_found(&passing("lookup", &["network.loss=0.05"]));
}

#[test]
#[ignore = "full size"]
fn each_member_gets_each_message_once() {
    let result = passing("multicast", &["peers=1000", "multicast.members=200"]);
    let counts = ["expected", "delivered", "duplicates"].map(|name| metric(&result, name));
    assert_eq!(counts, [40_000.0, 40_000.0, 0.0]);
}

/// 100,000 lookups on 1,000 peers whose sessions last 30 minutes on average.
fn hour_of_churn(loss: &str) -> ScenarioReport {
    let churn = "churn={session=30m,downtime=1m}";
    let result = passing("lookup", &[churn, "lookup={count=100000,over=1h}", loss]);
    assert_eq!(metric(&result, "lookups"), 100_000.0);
    assert!(result.report.peers.departures > 1500, "{result}");
    assert!(metric(&result, "upkeep_per_peer_s") < 0.5, "{result}");
    result
}

#[test]
#[ignore = "full size"]
fn an_hour_of_churn_sends_no_lookup_astray() {
    assert_eq!(metric(&hour_of_churn("network.loss=0"), "wrong"), 0.0);
}

#[test]
#[ignore = "full size"]
fn an_hour_of_churn_and_loss_spoils_few_lookups() {
    let result = hour_of_churn("network.loss=0.05");
    assert!(metric(&result, "wrong") <= 10.0 && metric(&result, "lost") <= 100.0, "{result}");
}
