//! `sweep`, `merge` and `replay`.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::testing::support::assert_has;

/// Without acknowledgements, some seeds lose a lookup.
const SCENARIO: &str = r#"
kind = "lookup"
peers = 6
disable = ["acknowledge-hops"]
network = { loss = 0.02, matrix = { file = "matrix.csv", round_trip = true } }
lookup = { count = 20, over = "5s" }
"#;

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("lossy.toml"), SCENARIO).unwrap();
    fs::write(folder.path().join("matrix.csv"), "2,20,30\n20,2,40\n30,40,2\n").unwrap();
    folder
}

fn command(folder: impl AsRef<Path>, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sandtable"));
    command.current_dir(folder).args(line.split(' '));
    command
}

#[track_caller]
fn texts(output: Output, status: i32) -> [String; 2] {
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{texts:?}");
    texts
}

/// Standard output and standard error, of a command that must end with this status.
#[track_caller]
fn run(folder: impl AsRef<Path>, line: &str, status: i32) -> [String; 2] {
    texts(command(folder, line).output().unwrap(), status)
}

fn write_shard(folder: &TempDir, file: &str, flags: &str) {
    let output = command(folder, &format!("sweep lossy.toml --json {flags}")).output().unwrap();
    fs::write(folder.path().join(file), output.stdout).unwrap();
}

#[test]
fn a_report_is_the_same_for_one_job_two_jobs_and_four_shards() {
    let folder = folder();
    let flags =
        "--set disable=[heartbeats,acknowledge-hops] --seeds 3..45 --chaos --save out --shrink 0";
    for number in 1..=4 {
        write_shard(&folder, &number.to_string(), &format!("{flags} --shard {number}/4"));
    }
    for format in ["", " --json"] {
        let sweep = |jobs| format!("sweep lossy.toml {flags} --jobs {jobs}{format}");
        let [report, _] = run(&folder, &sweep(1), 1);
        assert_has(&report, &["ring-converges", "crash"]);
        assert_eq!(run(&folder, &sweep(2), 1)[0], report);
        assert_eq!(run(&folder, &format!("merge 3 1 4 2{format}"), 1)[0], report);
    }
}

#[test]
fn merge_refuses_missing_repeated_and_foreign_shards() {
    let folder = folder();
    write_shard(&folder, "first", "--seeds 4 --shard 1/2");
    write_shard(&folder, "chaotic", "--seeds 4 --shard 2/2 --chaos");
    write_shard(&folder, "larger", "--seeds 4 --shard 2/2 --set peers=7");
    write_shard(&folder, "longer", "--seeds 6 --shard 2/2");
    write_shard(&folder, "third", "--seeds 4 --shard 2/3");
    let refusal = |files: &str| run(&folder, &format!("merge {files}"), 2)[1].clone();
    assert_has(refusal("first"), &["shard 2/2 is missing"]);
    assert_has(refusal("first first"), &["shard 1/2 is repeated"]);
    for foreign in ["chaotic", "larger", "longer", "third"] {
        assert_has(refusal(&format!("first {foreign}")), &[foreign, "a different sweep"]);
    }
}

/// A shrunk failure's replay file and its explanation, with the scenario and its matrix deleted.
fn saved_failure() -> (Value, String) {
    let folder = folder();
    let [report, explanation] = run(&folder, "sweep lossy.toml --seeds 20 --save out --json", 1);
    let report: Value = serde_json::from_str(&report).unwrap();
    let file = report["failures"][0]["replay"].as_str().unwrap();
    assert_has(&explanation, &[&format!("sandtable replay {file}"), "Shrunk from", "#[test]"]);
    (serde_json::from_slice(&fs::read(folder.path().join(file)).unwrap()).unwrap(), explanation)
}

fn replay(saved: &Value, status: i32) -> [String; 2] {
    let elsewhere = TempDir::new().unwrap();
    fs::write(elsewhere.path().join("saved.json"), saved.to_string()).unwrap();
    run(&elsewhere, "replay saved.json", status)
}

#[test]
fn a_saved_failure_replays_with_no_other_file() {
    let (saved, explanation) = saved_failure();
    let [report, remarks] = replay(&saved, 1);
    let violation = explanation.lines().find(|line| line.contains("`lookups-arrive` at")).unwrap();
    assert_has(report, &[saved["expected"]["fingerprint"].as_str().unwrap(), violation]);
    assert!(!remarks.contains("warning"), "{remarks}");
}

#[test]
fn replay_warns_when_the_run_no_longer_matches() {
    let (mut saved, _) = saved_failure();
    saved["scenario"]["disable"] = serde_json::json!([]);
    assert_has(&replay(&saved, 0)[1], &["warning: the run no longer matches", "this passed"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_prints_what_was_found_so_far() {
    use std::process::Stdio;

    let folder = folder();
    let mut sweep = command(&folder, "sweep lossy.toml --seeds 100000 --jobs 1 --save out");
    let mut sweep = sweep.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let has_found_one = || {
        let mut files = fs::read_dir(folder.path().join("out")).into_iter().flatten().flatten();
        files.any(|file| file.path().extension().is_some_and(|extension| extension == "json"))
    };
    while !has_found_one() {
        assert_eq!(sweep.try_wait().unwrap(), None, "the sweep ended by itself");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let interrupt = format!("kill -INT {}", sweep.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    let [report, _] = texts(sweep.wait_with_output().unwrap(), 1);
    assert_has(report, &["stopped early after", "`lookups-arrive`"]);
}
