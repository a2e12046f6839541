//! Metrics that the experiments rest on, where their values can be worked out.

use serde_json::Value;

use crate::cli::folder::Folder;

fn metrics(arguments: &str) -> Value {
    let report = Folder::new().report(arguments);
    assert_eq!(report["outcome"], "pass", "{report:#}");
    report["metrics"].clone()
}

fn number(value: &Value, name: &str) -> f64 {
    value[name].as_f64().unwrap_or_else(|| panic!("no {name} in {value}"))
}

fn total(metrics: &Value, column: &str) -> f64 {
    metrics["per_peer"].as_array().unwrap().iter().map(|peer| number(peer, column)).sum()
}

#[test]
fn one_peer_only_computes() {
    let alone = metrics("skirmish --set peers=1");
    assert_eq!([total(&alone, "communication_s"), total(&alone, "waiting_s")], [0.0, 0.0]);
    assert_eq!([number(&alone, "speed_up"), total(&alone, "regions")], [1.0, 9.0]);
}

#[test]
fn peers_times_add_up_and_a_slower_network_shows_as_communication() {
    let [fast, slow] =
        ["1ms", "100ms"].map(|it| metrics(&format!("skirmish --set network.latency={it}")));
    for run in [&fast, &slow] {
        assert!((total(run, "compute_s") - number(run, "compute_s")).abs() < 1e-6);
        let all = ["compute_s", "communication_s", "waiting_s"].map(|column| total(run, column));
        assert!((all.iter().sum::<f64>() - 8.0 * number(run, "completion_s")).abs() < 1e-6);
        assert_eq!(total(run, "regions"), 9.0);
    }
    assert!(total(&slow, "communication_s") > 20.0 * total(&fast, "communication_s"));
}

#[test]
fn percentiles_are_whole_numbers_of_hops_on_a_fixed_latency() {
    let lookups =
        metrics("lookup --set peers=300 --set network.latency=10ms --set lookup.count=2000");
    assert_eq!(
        [number(&lookups, "latency_p50_s"), number(&lookups, "latency_p99_s")],
        [0.02, 0.03]
    );
}

#[test]
fn a_warm_up_is_not_counted_and_finds_dead_table_entries() {
    let tenth =
        "--set peers=300 --set overlay.bootstrap=settled --set fault=[{do=crash,share=0.1}]";
    let [cold, warm] = [0, 100].map(|it| {
        metrics(&format!("lookup {tenth} --set lookup={{count=500,start=1m,warm_up={it}}}"))
    });
    assert_eq!([&cold["lookups"], &warm["lookups"], &warm["live_peers"]], [500, 500, 270]);
    assert!(
        number(&warm, "mean_latency_s") < 0.7 * number(&cold, "mean_latency_s"),
        "{cold} {warm}"
    );
}

#[test]
fn a_small_rings_tree_is_a_star() {
    let keys = "--set peers=8 --set network.latency=10ms --set multicast={groups=1,members=8,messages=200}";
    let star = metrics(&format!("multicast {keys}"));
    assert_eq!([&star["most_children"], &star["forwarders"]], [7, 1]);
    // Two hops, but for the eighth of messages from the root and the seventh of receivers at it.
    assert!((number(&star, "stretch") - 1.75).abs() < 0.06, "{star}");
}
