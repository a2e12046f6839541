//! What must hold of each parser, whatever it is given. The fuzz targets run these too.
//!
//! Each function panics if its parser does or if a claim fails, and says whether the input was read.

use std::io::Write;
use std::time::Duration;

use sandtable::InputError;
use sandtable::apps::battle::Battle;
use sandtable::check::parse_seeds;
use sandtable::host::Frame;
use sandtable::input::{
    GraphFile, Sessions, format_duration, parse_duration, parse_duration_range, parse_rate,
};
use sandtable::interest::{Script, Source};
use sandtable::net::Matrix;
use sandtable::overlay::Graph;
use sandtable::scenario::{Replay, Scenario, Shard, SweepReport, WorldWire};
use serde_json::Value;
use tempfile::NamedTempFile;

pub fn duration(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    if let Some(duration) = accepted(parse_duration(&text)) {
        assert_eq!(parse_duration(&format_duration(duration)).unwrap(), duration);
    }
    accepted(parse_duration_range(&text)).inspect(|(low, high)| assert!(low <= high)).is_some()
}

pub fn rate(bytes: &[u8]) -> bool {
    let Some(rate) = accepted(parse_rate(&String::from_utf8_lossy(bytes))) else { return false };
    assert_eq!(parse_rate(&format!("{rate}bit/s")).unwrap(), rate);
    true
}

pub fn toml_scenario(bytes: &[u8]) -> bool {
    !may_name_a_file(bytes) && scenario(Scenario::load(file(".toml", bytes), &[]))
}

pub fn json_scenario(bytes: &[u8]) -> bool {
    !may_name_a_file(bytes) && scenario(Scenario::load(file(".json", bytes), &[]))
}

/// Each line is the argument of one `--set`.
pub fn set(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    !may_name_a_file(bytes) && scenario(Scenario::load("skirmish", &Vec::from_iter(text.lines())))
}

pub fn matrix(bytes: &[u8]) -> bool {
    let loaded = Matrix::load(file("", bytes), None, None);
    let Some(matrix) = accepted(loaded) else { return false };
    assert!(matrix.hosts() >= 1);
    for (from, to) in
        (0..matrix.hosts()).flat_map(|from| (0..matrix.hosts()).map(move |to| (from, to)))
    {
        assert!(Duration::from_nanos(matrix.one_way_nanos(from, to)).as_secs() <= 86_400);
    }
    true
}

pub fn regions(bytes: &[u8]) -> bool {
    let parsed = Script::parse("regions.csv", &String::from_utf8_lossy(bytes));
    let Some(script) = accepted(parsed) else { return false };
    assert!(script.steps() >= 1);
    for regions in (0..script.steps()).map(|step| script.all(step)) {
        assert!(regions.iter().all(|&(role, id, region)| region.check(role, id).is_ok()));
        assert!(regions.is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1)));
    }
    true
}

pub fn churn(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let traces =
        ["trace", "trace.avt", "trace.csv"].map(|name| accepted(Sessions::parse(name, &text)));
    for trace in traces.iter().flatten() {
        assert!(trace.nodes() >= 1);
        for sessions in (0..trace.nodes()).map(|node| trace.of(node)) {
            assert!(sessions.iter().all(|&(start, end)| start < end && end <= trace.end()));
            assert!(sessions.windows(2).all(|pair| pair[0].1 < pair[1].0));
        }
    }
    traces.iter().any(Option::is_some)
}

pub fn graph(bytes: &[u8]) -> bool {
    let Some(read) = accepted(GraphFile::load(file("", bytes))) else { return false };
    let graph = Graph::from(&read);
    assert!(graph.edge_count() > 0 && graph.edges().eq(read.edges().iter().copied()));
    assert_eq!(graph.components().iter().sum::<u32>() as usize, read.names().len());
    true
}

pub fn replay(bytes: &[u8]) -> bool {
    if may_name_a_file(bytes) {
        return false;
    }
    let Some(replay) = accepted(Replay::load(file(".json", bytes))) else { return false };
    let copy = file(".json", b"").into_temp_path();
    replay.save(&copy).unwrap();
    assert_eq!(Replay::load(&copy).unwrap().scenario().to_json(), replay.scenario().to_json());
    true
}

pub fn sweep_report(bytes: &[u8]) -> bool {
    let Some(report) = accepted(SweepReport::load(file("", bytes))) else { return false };
    let written = serde_json::to_vec(&report).unwrap();
    assert_eq!(SweepReport::load(file("", &written)).unwrap(), report);
    assert!(report.to_string().starts_with(&report.kind));
    let merge =
        |copies| accepted(SweepReport::merge(vec![(String::new(), report.clone()); copies]));
    assert!(merge(1).is_none() || report.shard == Shard::WHOLE);
    assert!(merge(2).is_none(), "a repeated shard is refused");
    true
}

pub fn seeds(bytes: &[u8]) -> bool {
    let Some(seeds) = parse_seeds(&String::from_utf8_lossy(bytes)) else { return false };
    assert!(!seeds.is_empty());
    assert_eq!(parse_seeds(&format!("{seeds:?}")), Some(seeds));
    true
}

pub fn shard(bytes: &[u8]) -> bool {
    let Some(shard) = accepted(String::from_utf8_lossy(bytes).parse::<Shard>()) else {
        return false;
    };
    assert_eq!(String::from(shard).parse::<Shard>().unwrap(), shard);
    true
}

/// A live battle's frame. The prefix is mended first, or few inputs would get past it.
pub fn frame(bytes: &[u8]) -> bool {
    let decode = |bytes: &[u8]| Frame::<WorldWire<Battle>>::decode(bytes, 1).ok();
    let rest = bytes.get(18..).unwrap_or_default();
    let length = (rest.len() as u32).to_le_bytes();
    let mended = [b"SNDT\x01\0\x01\0\0\0\0\0\0\0", &length[..], rest].concat();
    assert!(decode(bytes).is_none() || bytes == mended);
    let Some(frame) = decode(&mended) else { return false };
    let written = frame.encode(1).unwrap();
    assert!(written.len() <= mended.len());
    assert_eq!(decode(&written).unwrap().encode(1).unwrap(), written);
    true
}

fn scenario(loaded: Result<Scenario, InputError>) -> bool {
    let Some(scenario) = accepted(loaded) else { return false };
    let keys = scenario.to_json();
    let copy = Scenario::load(file(".json", keys.to_string().as_bytes()), &[]).unwrap();
    assert_eq!(copy.to_json(), keys);
    // Setting up a million peers is valid, but too slow to do for every input.
    !is_small(&keys) || accepted(scenario.validate()).is_some()
}

fn is_small(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_some_and(|number| number <= 64.0),
        Value::Array(items) => items.iter().all(is_small),
        Value::Object(table) => table.values().all(is_small),
        _ => true,
    }
}

fn accepted<T>(result: Result<T, InputError>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.cause().is_empty(), "no cause in: {error}")).ok()
}

/// Generated input should not lead to the machine's other files.
fn may_name_a_file(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).replace('\0', "").replace("trace_text", "");
    ["file", "trace", "graph"].iter().any(|key| text.replace("graph_text", "").contains(key))
}

fn file(suffix: &str, bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::with_suffix(suffix).unwrap();
    file.write_all(bytes).unwrap();
    file
}
