//! Records, distributions, time series and traffic, which must agree with the report.

use serde_json::Value;

use crate::cli::folder::Folder;

const STORM: &str = "--set peers=30 --set measure={every=5s,traffic=true} --records r \
                     --set fault=[{do=crash,share=0.4,at=25s}]";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn total<'a>(rows: impl IntoIterator<Item = &'a Value>, of: impl Fn(&Value) -> f64) -> f64 {
    rows.into_iter().map(of).sum()
}

fn rows(metric: &Value) -> &[Value] {
    metric.as_array().unwrap()
}

fn took(record: &Value) -> f64 {
    (number(&record["t"]) - number(&record["started"])) / 1e9
}

#[track_caller]
fn assert_near(figure: f64, reported: &Value) {
    assert!((figure - number(reported)).abs() < 1e-6, "{figure} is not {reported}");
}

#[test]
fn the_records_of_lookups_give_the_reports_figures() {
    let folder = Folder::new();
    let report = folder.report(&format!(
        "lookup {STORM} --set lookup={{count=3000,over=20s}} --set network.loss=0.1"
    ));
    let (metrics, records) = (&report["metrics"], folder.json_lines("r"));
    let named = |name: &str| Vec::from_iter(records.iter().filter(|it| it["record"] == name));
    let (ended, lost) = (named("lookup"), named("lost"));
    assert!(!lost.is_empty() && lost.iter().all(|it| it["lost"] == true && it["started"].is_u64()));
    assert_eq!([&metrics["lost"], &metrics["lookups"]], [lost.len(), lost.len() + ended.len()]);
    assert!(records.is_sorted_by_key(|record| record["t"].as_u64()));

    let count = ended.len() as f64;
    assert_near(total(ended.clone(), took) / count, &metrics["mean_latency_s"]);
    assert_near(total(ended.clone(), |it| number(&it["hops"])) / count, &metrics["mean_hops"]);
    assert_near(
        total(ended.clone(), |it| f64::from(it["wrong"] == false)) / 3000.0,
        &metrics["success"],
    );
    let mut so_far = 0.0;
    for row in rows(&metrics["latency_distribution"]) {
        so_far += number(&row["count"]);
        assert_eq!(
            total(ended.clone(), |it| f64::from(took(it) <= number(&row["latency_s"]))),
            so_far
        );
    }
    assert_eq!(so_far, count);

    let series = rows(&metrics["series"]);
    let dips = series.iter().filter(|row| row["success"].as_f64().is_some_and(|it| it < 1.0));
    assert_eq!(dips.map(|row| number(&row["at_s"])).reduce(f64::min), Some(20.0));
    assert_eq!([&series[3]["live_peers"], &series[6]["live_peers"]], [30.0, 18.0]);
}

#[test]
fn the_records_of_deliveries_give_the_reports_figures() {
    let (folder, groups) = (Folder::new(), "multicast={groups=2,members=20,messages=100,over=20s}");
    let report =
        folder.report(&format!("multicast {STORM} --set {groups} --set network.latency=50ms"));
    let (metrics, records) = (&report["metrics"], folder.json_lines("r"));
    let due = Vec::from_iter(records.iter().filter(|it| it["expected"] == true));
    let made = Vec::from_iter(due.iter().copied().filter(|it| it["lost"] == false));
    assert_eq!([&metrics["expected"], &metrics["delivered"]], [due.len(), made.len()]);
    assert!(made.len() < due.len());
    assert_near(total(made.clone(), took) / made.len() as f64, &metrics["mean_delay_s"]);

    let mut calm = made.iter().filter(|it| number(&it["t"]) < 25e9).peekable();
    assert!(calm.peek().is_some());
    calm.for_each(|it| assert_near(took(it) / 0.05, &it["hops"]));
    let below = Vec::from_iter(made.iter().copied().filter(|it| it["root"] != it["peer"]));
    let from_root = total(below.clone(), |it| (number(&it["t"]) - number(&it["rooted"])) / 1e9);
    assert_near(from_root / (0.05 * below.len() as f64), &metrics["delay_penalty"]);
}

#[test]
fn traffic_by_peer_and_type_adds_up_and_changes_no_run() {
    let folder = Folder::new();
    let report = folder.report("skirmish --set measure={every=2s,traffic=true}");
    assert_eq!(report["fingerprint"], folder.report("skirmish")["fingerprint"]);
    let (traffic, bytes) = (rows(&report["metrics"]["traffic"]), &report["network"]["bytes"]);
    assert_near(total(traffic, |row| number(&row["bytes"])), bytes);
    assert!(total(traffic, |row| number(&row["messages"])) > number(&report["network"]["sent"]));
    assert!(traffic.iter().all(|row| !row["type"].as_str().unwrap().contains('+')));
    for series in ["series", "traffic_series"] {
        let length = |row: &Value| (number(&report["simulated_s"]) - number(&row["at_s"])).min(2.0);
        assert_near(
            total(rows(&report["metrics"][series]), |row| {
                number(&row["bytes_per_s"]) * length(row)
            }),
            bytes,
        );
    }
}
