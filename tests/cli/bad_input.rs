//! Bad input exits with 2, and says where and why.

use crate::cli::folder::{Folder, Ran};

#[track_caller]
fn assert_refused(ran: &Ran, pieces: &[&str]) {
    let said = &ran.stderr;
    assert_eq!((ran.status, ran.stdout.as_str()), (Some(2), ""), "{pieces:?}: {said}");
    assert!(pieces.iter().all(|piece| said.contains(piece)), "{pieces:?}: {said}");
    assert!(!said.contains("panicked"), "{said}");
}

/// A line of a battle's file, the key that the error must name, and a part of its cause.
#[rustfmt::skip]
const BAD_LINES: &[(&str, &str, &str)] = &[
    ("peerz = 4", "peerz", "did you mean `peers`"),
    ("network.los = 0.1", "network.los", "unknown key"),
    ("battle.step = 3", "battle.step", "unknown key"),
    ("lookup.count = 3", "lookup", "no use"),
    ("format = 2", "format", "reads format 1"),
    ("peers = 0", "peers", "from 1 to"),
    ("peers = -1", "peers", "-1"),
    ("deadline = '5'", "deadline", "unit"),
    ("deadline = '0s'", "deadline", "above zero"),
    ("deadline = '200000d'", "deadline", "100 years"),
    ("disable = ['heartbeat']", "disable[0]", "heartbeats"),
    ("network.latency = 20", "network.latency", "unit"),
    ("network.latency = '9ms..1ms'", "network.latency", "9ms"),
    ("network.bandwidth = '10'", "network.bandwidth", "unit"),
    ("network.loss = 1.5", "network.loss", "0 to 1"),
    ("network.loss = nan", "network.loss", ""),
    ("network.bursts = { every = '1s', length = '2s' }", "network.bursts", "shorter"),
    ("network.log_normal = { median = '1s', sigma = 9 }", "network.log_normal", "0 to 3"),
    ("network.link = [{ from = 0, to = 16, loss = 1 }]", "network.link[0].to", "no peer 16"),
    ("network.drops = [[0, 1, 1], [16, 1, 1]]", "network.drops[1]", "no peer 16"),
    ("network.loss = '0,05'", "network.loss", "decimal point"),
    ("overlay.bootstrap = 'magic'", "overlay.bootstrap", "settled"),
    ("overlay.heartbeat = '0s'", "overlay.heartbeat", "10ms"),
    ("overlay.leaves_per_side = 3", "overlay.leaves_per_side", "from 4 to 32"),
    ("overlay.digit_bits = 0", "overlay.digit_bits", "from 1 to 6"),
    ("churn.session = '0s'", "churn.session", "1ms"),
    ("churn.speed = 2", "churn.speed", "without `trace`"),
    ("churn = { distribution = 'pareto', shape = 1 }", "churn.shape", "above 1"),
    ("battle.replicas = 0", "battle.replicas", "from 1"),
    ("battle.replicas = 17", "battle.replicas", "there are 16"),
    ("battle.regions = [0, 8]", "battle.regions", "from 1"),
    ("battle.steps = 0", "battle.steps", "from 1"),
    ("battle.cameras = 17", "battle.cameras", "0 to 16"),
    ("fault = [{ do = 'crash', peers = [16] }]", "fault[0].peers", "no peer 16"),
    ("fault = [{ do = 'crash' }]", "fault[0]", "needs `peers`"),
    ("fault = [{ do = 'crush', peers = [1] }]", "fault[0].do", "crash"),
    ("fault = [{ do = 'crash', master_of = [8, 0] }]", "fault[0].master_of", "8 by 8"),
    ("fault = [{ do = 'crash', root_of = 0 }]", "fault[0].root_of", "no such role"),
    ("fault = [{ do = 'crash', peers = [1], loss = 1 }]", "fault[0].loss", "belongs to"),
    ("fault = [{ do = 'drop', on.message = 'Welcom' }]", "fault[0].on.message", "Welcome"),
    ("fault = [{ do = 'join', count = 4000000000 }]", "fault", "over 1000000"),
    ("peers = ", "", ""),
];

#[test]
fn a_bad_key_is_named_with_its_file_its_line_and_the_cause() {
    let folder = Folder::new();
    for (line, key, cause) in BAD_LINES {
        folder.write("bad.toml", &format!("kind = 'battle'\n{line}\n"));
        assert_refused(&folder.run("run bad.toml"), &["bad.toml: line 2", key, cause]);
    }
    folder.write("bad.json", "{\"kind\": \"lookup\",\n\"peerz\": 4}");
    assert_refused(&folder.run("run bad.json"), &["bad.json: line 2", "peerz", "unknown key"]);
}

#[test]
fn names_in_a_scenario_may_have_any_letter_case() {
    let run = |keys: &str| Folder::new().report(&format!("lookup --set lookup.count=5 {keys}"));
    let plain = "--set peers=4 --set kind=lookup --set disable=[heartbeats] --set overlay.bootstrap=settled";
    let shouted = "--set peers=4 --set kind=Lookup --set disable=[HEARTBEATS] --set overlay.bootstrap=Settled";
    assert_eq!(run(plain), run(shouted));
}

#[test]
#[cfg(unix)]
fn a_folder_or_an_endless_device_is_no_data_file() {
    for key in ["network.matrix.file", "churn.trace", "gossip.graph"] {
        for (path, cause) in [(".", "directory"), ("/dev/zero", "binary data")] {
            assert_refused(&Folder::new().run(&format!("run gossip --set {key}={path}")), &[cause]);
        }
    }
    assert_refused(&Folder::new().run("merge /dev/zero"), &["binary data"]);
}

#[test]
fn a_broken_data_file_is_named_with_its_line_and_the_cause() {
    let cases = [
        ("network.matrix.file", "0 1 2\n1 0 x\n2 3 0\n", "\"x\""),
        ("network.matrix.file", "0 1 2\n1 0\n2 3 0\n", "3"),
        ("churn.trace", "0,0,100\n0,50,200\n", "overlap"),
    ];
    for (key, text, cause) in cases {
        let ran =
            Folder::new().write("d.csv", text).run(&format!("run skirmish --set {key}=d.csv"));
        assert_refused(&ran, &["d.csv: line 2", cause]);
    }
}

#[test]
fn bad_arguments_are_refused_and_leave_no_files() {
    let cases: [(&str, &[&str]); 13] = [
        ("run skirmsh", &["skirmsh", "skirmish"]),
        ("run absent.toml", &["absent.toml"]),
        ("show nothing", &["nothing", "skirmish"]),
        ("run skirmish --seed x", &["--seed"]),
        ("run skirmish --set peers", &["--set", "="]),
        ("run skirmish --set kind=chess", &["--set", "kind", "chess"]),
        ("run skirmish --set battle.replicas=9 --trace t", &["--set", "battle.replicas"]),
        ("run skirmish --set network.matrix.file=absent.txt", &["absent.txt"]),
        ("run skirmish --trace t --records absent/r", &["absent/r", "folder does not exist"]),
        ("run skirmish --trace .", &["directory"]),
        ("run skirmish --trace t --records ./t", &["share a file"]),
        ("run skirmish --html t --shiviz ./t", &["the page and the ShiViz log cannot share"]),
        ("run skirmish --perfetto p --html absent/h", &["absent/h", "folder does not exist"]),
    ];
    for (arguments, pieces) in cases {
        let folder = Folder::new();
        assert_refused(&folder.run(arguments), pieces);
        assert_eq!(folder.path(".").read_dir().unwrap().count(), 0, "{arguments}");
    }
}

#[test]
#[ignore = "many runs"]
fn slow_extreme_values_give_a_report_and_no_panic() {
    let settings = [
        "peers=1",
        "seed=18446744073709551615",
        "deadline=1ns",
        "event_budget=1",
        "network.loss=1",
        "network.duplicate=1",
        "network.latency=0ms",
        "network.latency=99y",
        "network.bandwidth=1bit/s",
        "overlay.patience=0s",
        "overlay.heartbeat=99y",
        "overlay.join_gap=99y",
        "overlay.repair_within=0s",
        "battle.steps=4000000000",
        "battle.cost.neighbour=99y",
        "churn={session=1ms,downtime=0s}",
        "fault=[{do=clock,peers=[1],offset=-99y,drift=9}]",
        "fault=[{do=slow,peers=[1],lag=99y,factor=1e6}]",
        "fault=[{do=leave,role=everyone}]",
    ];
    for setting in settings {
        let ran =
            Folder::new().run(&format!("run skirmish --set event_budget=9000 --set {setting}"));
        let calm = matches!(ran.status, Some(0 | 1)) && !ran.stderr.contains("panicked");
        assert!(calm && ran.stdout.contains("fingerprint"), "{setting}: {}", ran.stderr);
    }
}
