//! The report, the records and the trace.

use serde_json::Value;

use crate::cli::folder::{Folder, assert_has};

const LOOKUP: &str = "lookup --set peers=12 --set lookup.count=30";
const MULTICAST: &str = "multicast --set peers=12 --set multicast.members=5";
const FAULTY: &str =
    "skirmish --set network.loss=0.05 --set fault=[{do=crash,at=5s,peers=[3],for=2s}]";

#[track_caller]
fn in_time_order(folder: &Folder, name: &str) -> Vec<Value> {
    let lines = folder.json_lines(name);
    assert!(lines.iter().map(|line| line["t"].as_u64().unwrap()).is_sorted());
    assert_eq!(lines[0]["format"], 1);
    lines
}

/// How many lines are of a type. There must be some, and each must have the fields.
#[track_caller]
fn count(lines: &[Value], tag: &str, name: &str, fields: &str) -> usize {
    let of_type = lines.iter().filter(|line| line[tag] == name);
    let count = of_type.inspect(|line| assert_has(line, fields)).count();
    assert!(count > 0, "no {name}");
    count
}

#[test]
fn the_json_report_is_alone_on_standard_output_and_the_same_every_time() {
    let kinds = [
        (FAULTY, "steps world_hash handovers master_changes completion_s bound_s"),
        (LOOKUP, "lookups wrong lost mean_hops stretch"),
        (MULTICAST, "expected delivered duplicates"),
    ];
    for (scenario, metrics) in kinds {
        let run = |more| Folder::new().run(&format!("run {scenario} --json {more}")).stdout;
        let text = run("");
        assert_eq!(text, run("--trace t --records r --html h --perfetto p --shiviz s"));
        let report: Value = serde_json::from_str(&text).unwrap();
        assert_has(&report, "format kind seed outcome fingerprint simulated_s events");
        assert_has(&report, "faults violations");
        assert_has(&report["network"], "sent delivered dropped bytes");
        assert_has(&report["metrics"], metrics);
    }
}

#[test]
fn the_report_says_which_faults_hit() {
    let faults = "fault=[{do=pause,at=5s,peers=[3],for=1s},{do=crash,at=1h,peers=[1]}]";
    let report = Folder::new().report(&format!("skirmish --set {faults}"));
    let summary = |fault: &Value| format!("{} {} {}", fault["do"], fault["at_s"], fault["hit"]);
    assert_eq!(summary(&report["faults"][0]), r#""pause" 5.0 true"#);
    assert_eq!(summary(&report["faults"][1]), r#""crash" 3600.0 false"#);
}

#[test]
fn the_trace_agrees_with_the_report() {
    let folder = Folder::new();
    let report = folder.report(&format!("{FAULTY} --trace t"));
    let lines = in_time_order(&folder, "t");
    for (event, total) in [("send", "sent"), ("deliver", "delivered"), ("drop", "dropped")] {
        assert_eq!(
            report["network"][total],
            count(&lines, "event", event, "id from to type bytes")
        );
    }
    let [up, down, _] = ["up", "down", "timer"].map(|event| count(&lines, "event", event, "peer"));
    assert_eq!((up, down), (9, 1));
    let sends = lines.iter().filter(|line| line["event"] == "send");
    assert!(sends.enumerate().all(|(number, send)| send["id"] == number));
}

#[test]
fn a_battle_records_every_region_at_every_step() {
    let folder = Folder::new();
    folder.report("skirmish --records r");
    let lines = in_time_order(&folder, "r");
    assert_eq!(count(&lines, "record", "step", "peer region step entities"), 9 * 24);
    let entities = lines.iter().flat_map(|line| line["entities"].as_array().unwrap());
    assert_eq!(entities.inspect(|entity| assert_has(entity, "id x y")).count(), 24 * 24);
}

#[test]
fn lookup_records_show_that_each_lookup_ended_at_the_closest_peer() {
    let folder = Folder::new();
    folder.report(&format!("{LOOKUP} --records r"));
    let lines = in_time_order(&folder, "r");
    assert_eq!(count(&lines, "record", "peer", "peer id"), 12);
    assert_eq!(count(&lines, "record", "lookup", "key from to hops"), 30);
    let number = |hex: &Value| {
        u128::from_str_radix(hex.as_str().filter(|hex| hex.len() == 32).unwrap(), 16).unwrap()
    };
    let (peers, lookups): (Vec<_>, Vec<_>) = lines.iter().partition(|l| l["record"] == "peer");
    for lookup in lookups {
        let offset = |peer: &Value| number(&peer["id"]).wrapping_sub(number(&lookup["key"]));
        let closest = peers.iter().min_by_key(|peer| (offset(peer) as i128).unsigned_abs());
        assert_eq!(closest.unwrap()["peer"], lookup["to"]);
    }
}

#[test]
fn a_multicast_records_each_delivery() {
    let folder = Folder::new();
    let report = folder.report(&format!("{MULTICAST} --records r"));
    let lines = in_time_order(&folder, "r");
    let deliveries = count(&lines, "record", "delivery", "group message origin peer");
    assert_eq!(report["metrics"]["delivered"], deliveries);
}

#[test]
fn matches_keep_the_names_of_a_files_regions() {
    let folder = Folder::new();
    folder.write("r.csv", "3,tank,update,0,2,0,2\n3,radar,subscription,1,3,1,3\n");
    folder.report("interest --set peers=2 --set interest.file=r.csv --records r");
    assert_eq!(folder.json_lines("r")[0]["pairs"], serde_json::json!([["tank", "radar"]]));
}

#[test]
fn a_failing_run_writes_its_outputs_whole() {
    for setting in ["disable=[wait-for-neighbours]", "deadline=3s"] {
        let folder = Folder::new();
        let report = folder.report(&format!("skirmish --set {setting} --trace t --records r"));
        assert_has(&report["violations"][0], "invariant at_s message");
        count(&in_time_order(&folder, "r"), "record", "step", "entities");
        let trace = in_time_order(&folder, "t");
        assert_eq!(report["network"]["sent"], count(&trace, "event", "send", "id"));
        assert_eq!(trace.last().unwrap()["event"], "violation");
    }
}
