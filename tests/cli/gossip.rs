//! The kind `gossip`: its keys, graph files, records and replays.

use serde_json::{Value, json};

use crate::cli::folder::Folder;

/// A path of three, and a pair apart from it.
const APART: &str = "graph {\n  ann -- 70 -- \"b c\";\n  x -- y;\n}\n";

#[track_caller]
fn assert_says(output: &str, expected: &str) {
    assert!(output.contains(expected), "no {expected:?} in {output}");
}

#[test]
fn a_graph_file_sets_the_peers_and_names_the_receipts() {
    let folder = Folder::new();
    let ran = folder.write("g.dot", APART).run("run gossip --set gossip.graph=g.dot --records r");
    assert_says(&ran.stderr, "the graph has 2 components");
    let metrics = &folder.report("gossip --set gossip.graph=g.dot")["metrics"];
    assert_eq!([&metrics["live_peers"], &metrics["edges"], &metrics["components"]], [5, 3, 2]);

    let receipts = folder.json_lines("r");
    assert_eq!(metrics["first_copies"], receipts.len());
    let message = &receipts.iter().find(|it| it["origin"] == "ann").unwrap()["message"];
    let of_message = receipts.iter().filter(|it| it["message"] == *message);
    let told = of_message.map(|it| json!([it["record"], it["peer"], it["from"], it["hops"]]));
    assert_eq!(
        Value::from_iter(told),
        json!([["receipt", 70, "ann", 1], ["receipt", "b c", 70, 2]])
    );
}

#[test]
fn repeats_are_not_recorded() {
    let folder = Folder::new();
    let report = folder.report("gossip --set peers=8 --set gossip={cache=0,ttl=3} --records r");
    assert_ne!(report["metrics"]["repeats"], 0);
    assert_eq!(report["metrics"]["first_copies"], folder.json_lines("r").len());
}

#[test]
fn a_replay_holds_its_graph() {
    let folder = Folder::new();
    let keys = "--set gossip.graph=g.dot --set gossip.ttl=1 --set disable=[expire-copies]";
    let ran =
        folder.write("g.dot", APART).run(&format!("sweep gossip {keys} --seeds 1 --save s --json"));
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let replay = report["failures"][0]["replay"].as_str().unwrap();
    let ran = folder.write("g.dot", "spoilt").run(&format!("replay {replay}"));
    assert_eq!(ran.status, Some(1), "{}", ran.stderr);
    assert_says(&ran.stdout, "gossip-within-ttl");
}

#[test]
fn bad_keys_and_graphs_are_named() {
    let folder = Folder::new();
    folder.write("bad.txt", "1 2\n3\n").write("g.dot", APART);
    for (keys, expected) in [
        ("{graph=bad.txt}", "bad.txt: line 2, column 2: this is no edge"),
        ("{graph=g.dot,degree=6}", "gossip.degree: has no meaning beside `graph`"),
        ("{protocol=adaptive4}", "gossip.protocol"),
        ("{probability=1.5}", "gossip.probability"),
        ("{ttl=0}", "gossip.ttl: must be from 1"),
        ("{step=0s}", "gossip.step: must be above zero"),
        ("{setup=7}", "gossip.setup: expected 1 to 6, found 7"),
        ("{rewire=0.2}", "gossip.rewire: only a `small-world`"),
        ("{degree=1}", "gossip.degree: a connected graph needs 2"),
        ("{protocol=adaptive1,period=10}", "gossip.round_down: a period is shorter"),
    ] {
        let ran = folder.run(&format!("run gossip --set gossip={keys}"));
        assert_eq!(ran.status, Some(2), "{keys}");
        assert_says(&ran.stderr, expected);
    }
}

#[test]
fn a_hop_takes_one_step_unless_the_network_says_otherwise() {
    for (keys, hop) in [("gossip.step=2s", 2.0), ("network.latency=30ms", 0.03)] {
        let report = Folder::new().report(&format!("gossip --set peers=12 --set {keys}"));
        let [seconds, hops] = ["delay_s", "delay_hops"].map(|it| &report["metrics"][it]);
        assert!((seconds.as_f64().unwrap() / hops.as_f64().unwrap() - hop).abs() < 1e-6);
    }
}

#[test]
fn peers_that_are_down_are_not_taken_for_a_lossy_network() {
    let report =
        Folder::new().report("gossip --set peers=30 --seed 0 --set churn={session=1m,downtime=3m}");
    assert!(!report["violations"].to_string().contains("the network"), "{report:#}");
}
