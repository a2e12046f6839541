//! A full disk, a bad path, a closed pipe or a signal leaves no half-written file, and no panic.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::cli::folder::{Folder, Ran};

const FAILING: &str = "lesson-1 --set disable=[apply-in-order]";
const SMALL: &str = "lookup --set peers=3 --set lookup.count=20 --set lookup.over=10ms";
/// It would take hours.
const ENDLESS: &str = "lookup --set peers=4 --set lookup.count=1e8 --set lookup.over=20d";
const ALL_OUTPUTS: &str = "--trace t --records r --html h --perfetto p --shiviz s";

/// A folder with the inputs of all commands in `in`.
fn folder() -> Folder {
    let folder = Folder::new();
    let scenario = r#""kind": "lookup", "peers": 3, "lookup": {"count": 5}"#;
    folder.write("in/replay.json", &format!(r#"{{"format": 1, "scenario": {{{scenario}}}}}"#));
    folder.write("in/tried.json", &format!(r#"{{{scenario}, "experiment": {{"seeds": 2}}}}"#));
    folder.write("in/class/one/order.rs", "").write("in/file", "");
    fs::create_dir(folder.path("tmp")).unwrap();
    folder
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else { return vec![path.to_owned()] };
    entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect()
}

/// The files that commands have made, hidden ones too.
fn written(folder: &Folder) -> Vec<PathBuf> {
    let mut files = files_under(&folder.path(""));
    files.retain(|file| !file.starts_with(folder.path("in")));
    files
}

/// The command, run by a shell that first does `before`.
fn in_shell(folder: &Folder, before: &str, arguments: &str) -> Command {
    let mut shell = Command::new("sh");
    shell
        .arg("-c")
        .arg(format!("{before}\nexec \"$0\" \"$@\""))
        .arg(env!("CARGO_BIN_EXE_sandtable"));
    shell.args(arguments.split_whitespace()).current_dir(folder.path(""));
    shell.env("TMPDIR", folder.path("tmp")).env_remove("RUST_LOG");
    shell
}

#[track_caller]
fn assert_refused(folder: &Folder, ran: &Ran, arguments: &str, cause: &str) {
    assert!(ran.status == Some(2) && ran.stderr.contains(cause), "{arguments}: {}", ran.stderr);
    assert_eq!(written(folder), [] as [PathBuf; 0], "{arguments}");
}

fn wait_until(child: &mut Child, is_so: impl Fn() -> bool) {
    while !is_so() {
        assert_eq!(child.try_wait().unwrap(), None, "it ended by itself");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn signal(name: &str, child: &Child) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[test]
fn a_full_disk_leaves_nothing() {
    let outputs = ["trace", "records", "html", "perfetto", "shiviz"];
    let others = [
        "replay in/replay.json --trace out".to_owned(),
        format!("sweep {FAILING} --seeds 20 --save out"),
        "experiment in/tried.json --out out".to_owned(),
        "lesson 1".to_owned(),
        "lesson exercises out".to_owned(),
        "lesson grade in/class".to_owned(),
        "live lookup --set peers=3 --set lookup.count=0 --records out".to_owned(),
        "play --set peers=4 --for 100ms".to_owned(),
    ];
    for arguments in outputs.map(|it| format!("run {SMALL} --{it} out")).iter().chain(&others) {
        let folder = folder();
        let ran = in_shell(&folder, "ulimit -f 0", arguments).output().unwrap().into();
        assert_refused(&folder, &ran, arguments, "cannot write the file: file too large");
    }
}

#[test]
fn a_failed_write_keeps_the_earlier_file() {
    let folder = Folder::new();
    folder.write("t", "earlier");
    let output = in_shell(&folder, "ulimit -f 1", &format!("run {SMALL} --trace t")).output();
    assert_eq!(output.unwrap().status.code(), Some(2));
    assert_eq!(written(&folder), [folder.path("t")]);
    assert_eq!(fs::read_to_string(folder.path("t")).unwrap(), "earlier");
}

#[test]
fn a_full_standard_output_is_an_error() {
    let ran = in_shell(&Folder::new(), "ulimit -f 0; exec > out", "list").output().unwrap();
    let ran = Ran::from(ran);
    assert!(ran.status == Some(2) && ran.stderr.contains("standard output"), "{}", ran.stderr);
}

#[test]
fn a_bad_path_is_found_before_the_run() {
    let outputs = ["trace", "records", "html", "perfetto", "shiviz"];
    let others = [
        "replay in/replay.json --trace".to_owned(),
        format!("sweep {ENDLESS} --save"),
        "experiment in/tried.json --set lookup.count=1e8 --out".to_owned(),
        "lesson 1 --out".to_owned(),
        "lesson exercises".to_owned(),
        "lesson grade in/class --out".to_owned(),
        format!("live {ENDLESS} --records"),
        format!("live {ENDLESS} --listen 0 --records"),
        "play --save".to_owned(),
    ];
    for arguments in outputs.map(|it| format!("run {ENDLESS} --{it}")).iter().chain(&others) {
        let folder = folder();
        let ran = folder.run(&format!("{arguments} in/file/out"));
        assert_refused(&folder, &ran, arguments, "in/file/out");
    }
}

#[test]
fn a_closed_pipe_stops_no_other_output() {
    for (arguments, file) in [
        (format!("run {SMALL} --trace /dev/stdout --records out"), "out"),
        ("replay in/replay.json --html /dev/stdout --trace out".to_owned(), "out"),
        ("experiment in/tried.json --out out".to_owned(), "out/runs.csv"),
        ("lesson 1".to_owned(), "smallest-1.toml"),
        ("play --set peers=4 --for 100ms --save out".to_owned(), "out"),
    ] {
        let (folder, (reader, writer)) = (folder(), std::io::pipe().unwrap());
        drop(reader);
        let mut command = folder.command(&arguments);
        let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert!(status.success() && folder.path(file).is_file(), "{arguments}: {status}");
    }
}

#[test]
fn a_signal_ends_a_run_and_removes_its_unfinished_files() {
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let folder = Folder::new();
        let mut run = folder.command(&format!("run {ENDLESS} {ALL_OUTPUTS}")).spawn().unwrap();
        wait_until(&mut run, || written(&folder).len() == 5);
        signal(name, &run);
        let status = run.wait().unwrap();
        // Started in the background, the tests pass on that Ctrl-C is ignored; it cannot kill then.
        assert!(status.signal() == Some(number) || status.code() == Some(130), "{status}");
        assert_eq!(written(&folder), [] as [PathBuf; 0]);
    }
}

#[test]
fn ctrl_c_leaves_a_live_peers_records_whole() {
    let folder = Folder::new();
    let mut command = folder.command("live lookup --set peers=1 --listen 0 --records r");
    let mut peer = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(&mut peer, || !written(&folder).is_empty());
    signal("INT", &peer);
    assert!(peer.wait().unwrap().success());
    assert_eq!(written(&folder), [folder.path("r")]);
    assert!(folder.json_lines("r").iter().all(|line| line["record"].is_string()));
}

/// A grader that is waiting for a stand-in for Cargo, which lasts until the grader has gone.
fn waiting_grader(folder: &Folder) -> Child {
    let (cargo, waiting) = (folder.path("in/cargo"), folder.path("in/waiting"));
    if !cargo.exists() {
        folder.write("in/cargo", "#!/bin/sh\n: > in/waiting\nread line\n");
        fs::set_permissions(&cargo, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut command = in_shell(folder, "", "lesson grade in/class");
    let mut grader = command.env("CARGO", cargo).stderr(Stdio::null()).spawn().unwrap();
    wait_until(&mut grader, || waiting.exists());
    fs::remove_file(waiting).unwrap();
    grader
}

#[test]
fn a_grader_removes_its_folder_and_those_of_killed_graders() {
    let folder = folder();
    let folders = || folder.path("tmp").read_dir().unwrap().count();
    let (mut killed, mut other) = (waiting_grader(&folder), waiting_grader(&folder));
    assert_eq!(folders(), 2, "a folder in use is left alone");
    killed.kill().and_then(|()| killed.wait()).unwrap();
    signal("INT", &other);
    assert_eq!((other.wait().unwrap().code(), folders()), (Some(2), 1));

    let mut next = waiting_grader(&folder);
    signal("TERM", &next);
    assert_eq!((next.wait().unwrap().code(), folders()), (Some(2), 0));
    assert_eq!(written(&folder), [] as [PathBuf; 0]);
}

#[cfg(unix)]
#[test]
fn a_failing_run_writes_one_page_to_a_pipe() {
    let ran = folder().run("run skirmish --set deadline=1s --html /dev/stdout");
    assert_eq!(ran.stdout.to_lowercase().matches("<!doctype html").count(), 1);
}
