//! The promise on stored formats, held to the samples in `tests/formats`, which never change.
//!
//! With `SANDTABLE_BLESS` set, a sample of an output is written if it is missing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use sandtable::scenario::{Replay, SweepReport};
use sandtable::{Actor, Address, Chaos, Ctx, Sim};
use serde_json::{Value, json};

use crate::cli::folder::Folder;

const ONE_OF_EACH_KIND: &str = "battle.toml lookup.toml multicast.json gossip.toml interest.toml \
                                mmo.toml networld.toml ledger.toml tug-of-war.toml";
/// Tables whose keys are data, such as the names of marks.
const OPEN_TABLES: [&str; 2] = ["marks", "observations"];

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/1").join(name)
}

fn read(path: PathBuf) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error} in {text:?}"))
}

/// Runs the command on a sample, and gives what it printed.
#[track_caller]
fn run(folder: &Folder, arguments: &str, name: &str) -> String {
    let output = folder.command(arguments).arg(sample(name)).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(0 | 1)), "{arguments} {name}: {said}");
    String::from_utf8(output.stdout).unwrap()
}

/// Every field of a value with its type. A list's items count as one, and a null has any type.
fn fields(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    let types: &[&str] = match value {
        Value::Null => &[],
        Value::Bool(_) => &["boolean"],
        Value::Number(number) if number.is_f64() => &["number"],
        Value::Number(_) => &["number", "whole number"],
        Value::String(_) => &["text"],
        Value::Array(_) => &["list"],
        Value::Object(_) => &["table"],
    };
    found.extend(types.iter().map(|name| format!("{path} as a {name}")).chain([path.to_owned()]));
    for item in value.as_array().into_iter().flatten() {
        fields(item, &format!("{path}[]"), found);
    }
    let is_open = OPEN_TABLES.iter().any(|name| path.ends_with(name));
    for (key, item) in value.as_object().into_iter().flatten().filter(|_| !is_open) {
        fields(item, &format!("{path}.{key}"), found);
    }
}

/// The fields of a file of JSON, of JSON Lines by each line's tag, or of CSV by its header.
fn fields_of(name: &str, text: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    if name.ends_with(".csv") {
        found.extend(text.lines().take(1).flat_map(|line| line.split(',')).map(str::to_owned));
    } else if name.ends_with(".jsonl") {
        for mut line in text.lines().map(parse) {
            let format = line.as_object_mut().unwrap().shift_remove("format");
            found.extend(format.map(|format| format!("format {format}")));
            fields(&line, line["event"].as_str().or(line["record"].as_str()).unwrap(), &mut found);
        }
    } else {
        fields(&parse(text), "", &mut found);
        found.insert(format!("format {}", parse(text)["format"]));
    }
    found
}

#[track_caller]
fn assert_keeps(name: &str, text: &str) {
    let path = sample(&format!("written/{name}"));
    if std::env::var_os("SANDTABLE_BLESS").is_some() && !path.exists() {
        let mut seen = BTreeSet::new();
        let adds_a_field = |line: &&str| {
            !name.ends_with(".jsonl")
                || fields_of(name, line).into_iter().filter(|it| seen.insert(it.clone())).count()
                    > 0
        };
        fs::write(&path, String::from_iter(text.split_inclusive('\n').filter(adds_a_field)))
            .unwrap();
    }
    let (promised, given) = (fields_of(name, &read(path.clone())), fields_of(name, text));
    assert!(promised.contains("format 1") || name.ends_with(".csv"), "{name} has no version");
    // Format 1's samples have a 0 for each mean of nothing.
    let is_now_null = |field: &&String| {
        let metric = field.strip_prefix(".metrics.").and_then(|it| it.strip_suffix(" as a number"));
        metric.is_some_and(|metric| {
            parse(&read(path.clone()))["metrics"][metric] == 0.0
                && parse(text)["metrics"].get(metric) == Some(&Value::Null)
        })
    };
    let lost = promised.difference(&given).filter(|field| !is_now_null(field));
    assert_eq!(Vec::from_iter(lost), [""; 0], "{name} has lost these");
}

#[test]
fn a_lost_field_or_another_type_is_noticed() {
    let of = |value: Value| fields_of("a.json", &value.to_string());
    let promised = of(json!({"a": [{"b": 1}], "c": null}));
    assert!(promised.is_subset(&of(json!({"a": [{"b": 2, "new": 1}], "c": "x"}))));
    assert!(!promised.is_subset(&of(json!({"a": [{"b": 1.5}], "c": null}))));
    assert!(!promised.is_subset(&of(json!({"a": [{"b": 1}]}))));
}

#[test]
fn every_scenario_opens() {
    let files = Vec::from_iter(sample("scenarios").read_dir().unwrap().map(Result::unwrap));
    assert!(files.len() >= 16);
    for file in files {
        let scenario = sandtable::lessons::catalogue().load(file.path(), &[]);
        scenario.and_then(|scenario| scenario.validate()).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn every_name_in_a_trigger_or_in_disable_is_still_taken() {
    let names = parse(&read(sample("names.json")));
    for (file, of_kind) in names["triggers"].as_object().unwrap() {
        let messages = of_kind["messages"].as_str().unwrap().split(' ');
        let mut triggers = Vec::from_iter(messages.map(|name| format!("message='{name}'")));
        for (name, fields) in of_kind["observations"].as_object().unwrap() {
            let fields = fields.as_str().unwrap().split_whitespace();
            let with = Vec::from_iter(fields.map(|field| format!("{field}=0"))).join(",");
            triggers.push(format!("observation='{name}',with={{{with}}}"));
        }
        let faults = triggers.iter().map(|on| format!("{{do='crash',peers=[0],on={{{on}}}}}"));
        let faults = format!("fault=[{}]", Vec::from_iter(faults).join(","));
        let disable = format!("disable={}", names["safeguards"]);
        let path = sample(&format!("scenarios/{file}"));
        let scenario = sandtable::lessons::catalogue().load(path, &[&faults, &disable]);
        scenario.and_then(|scenario| scenario.validate()).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn replay_files_open_whole() {
    for name in ["written/replay.json", "written/game.json"] {
        let (replay, folder) = (Replay::load(sample(name)).unwrap(), Folder::new());
        replay.scenario().validate().unwrap();
        replay.save(folder.path("copy.json")).unwrap();
        assert_eq!(parse(&read(folder.path("copy.json"))), parse(&read(sample(name))));
    }
}

struct Idle;

impl Actor for Idle {
    type Message = ();
    type Timer = ();

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}
}

#[test]
fn a_tests_saved_failure_gives_its_sizes_and_faults() {
    let report = sandtable::replay(&read(sample("written/failure.json")), |sim: &mut Sim<()>| {
        let peers = sim.size("peers", 1..=50);
        sim.spawn_many(peers, |_| Idle);
        sim.chaos(Chaos::until("1m"));
        sim.stop_at("2m");
    });
    let case = &parse(&read(sample("written/failure.json")))["case"];
    assert_eq!(json!([report.seed, report.peers.total]), json!([case["seed"], 3]));
    assert_eq!(Vec::from_iter(report.faults.iter().map(|fault| fault.verb)), ["crash"]);
}

#[test]
fn shards_merge_to_the_whole_sweep() {
    let load = |name: &str| SweepReport::load(sample(&format!("written/{name}.json"))).unwrap();
    let shards = ["shard-1", "shard-2"].map(|name| (name.to_owned(), load(name)));
    let whole = SweepReport::merge(shards).unwrap();
    assert_eq!(whole, load("sweep"));
    assert_keeps("sweep.json", &json!(whole).to_string());
}

#[test]
fn a_later_format_is_refused_before_its_keys_are_read() {
    let folder = Folder::new();
    folder.write("later.json", r#"{"novelty": 1, "format": 2}"#);
    for command in ["run", "sweep", "experiment", "replay", "merge", "live", "play"] {
        let ran = folder.run(&format!("{command} later.json"));
        let is_told = ran.stderr.contains("has format 2, from a later release");
        assert!(ran.status == Some(2) && is_told, "{command}: {}", ran.stderr);
    }
}

#[test]
fn reports_and_records_keep_their_fields() {
    for file in ONE_OF_EACH_KIND.split_whitespace() {
        let (folder, kind) = (Folder::new(), file.split('.').next().unwrap());
        let report = run(&folder, "run --json --records r", &format!("scenarios/{file}"));
        assert_keeps(&format!("report-{kind}.json"), &report);
        let (name, records) = (format!("records-{kind}.jsonl"), read(folder.path("r")));
        if !records.is_empty() || sample(&format!("written/{name}")).exists() {
            assert_keeps(&name, &records);
        }
    }
}

#[test]
fn a_trace_and_a_failures_report_keep_their_fields() {
    let folder = Folder::new();
    let faults =
        "fault=[{do=pause,at=1s,peers=[1],for=1s},{do=crash,at=1s,peers=[2],for=1s,wipe=true}]";
    let ran = folder.run(&format!(
        "run skirmish --set {faults} --set network.loss=0.1 --set deadline=3s --trace t --json"
    ));
    assert_keeps("report-stalled.json", &ran.stdout);
    assert_keeps("trace.jsonl", &read(folder.path("t")));
}

#[test]
fn a_live_peers_report_keeps_its_fields() {
    let ran = Folder::new().run("live lookup --set peers=1 --listen 0 --for 50ms --json");
    assert_keeps("peer.json", &ran.stdout);
}

#[test]
fn an_experiment_opens_and_its_results_keep_their_fields() {
    let folder = Folder::new();
    run(&folder, "experiment --out out", "experiment.toml");
    for name in ["results.json", "runs.csv", "runs-per_peer.csv"] {
        assert_keeps(name, &read(folder.path("out").join(name)));
    }
}
