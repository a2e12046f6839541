//! No command destroys what the user has.

use crate::cli::folder::{Folder, MATRIX};

const SCENARIO: &str =
    "kind = 'lookup'\npeers = 3\nlookup.count = 5\nnetwork.matrix.file = 'm.txt'\n";
const FAILING: &str =
    "sweep gossip --set gossip={steps=30,ttl=1} --set disable=[expire-copies] --seeds 2 --save out";
const EXPERIMENT: &str = "kind = 'lookup'\nlookup.count = 5\nexperiment = { seeds = 2, vary.peers = [2, 3], metrics = ['lost'] }";

fn contents(folder: &Folder, name: &str) -> Vec<(String, String)> {
    let with_text = |file: String| (file.clone(), folder.read(&format!("{name}/{file}")));
    folder.files(name).into_iter().map(with_text).collect()
}

#[test]
fn no_output_replaces_an_input_however_it_is_spelt_or_linked() {
    let folder = Folder::new();
    let replay = r#"{"format": 1, "scenario": {"kind": "lookup", "peers": 3}}"#;
    let inputs = [
        ("s.toml", SCENARIO),
        ("m.txt", MATRIX),
        ("r.json", replay),
        ("g.toml", "kind = 'networld'"),
        ("sub/runs.csv", MATRIX),
    ];
    inputs.iter().for_each(|(name, text)| _ = folder.write(name, text));
    folder.write("e.toml", EXPERIMENT);
    std::fs::hard_link(folder.path("m.txt"), folder.path("hard")).unwrap();
    let mut commands = vec![
        "run s.toml --records s.toml",
        "run s.toml --chaos --html ./sub/../s.toml",
        "run s.toml --trace m.txt",
        "run s.toml --shiviz hard",
        "replay r.json --perfetto r.json",
        "live s.toml --records m.txt",
        "live s.toml --listen 0 --for 1s --records s.toml",
        "play g.toml --for 1s --save g.toml",
        "experiment e.toml --set network.matrix.file=sub/runs.csv --out sub",
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(".", folder.path("here")).unwrap();
        std::os::unix::fs::symlink("s.toml", folder.path("soft.toml")).unwrap();
        commands.extend(["run s.toml --trace here/soft.toml", "run soft.toml --trace s.toml"]);
    }
    for command in std::mem::take(&mut commands) {
        let ran = folder.run(command);
        let is_told = ran.stderr.contains("an input of this command");
        assert!(ran.status == Some(2) && is_told, "{command}: {}", ran.stderr);
    }
    inputs.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text));
}

#[test]
fn a_second_sweep_replaces_no_saved_failure_and_the_same_one_adds_none() {
    let folder = Folder::new();
    let sweep = |more: &str| {
        let ran = folder.run(&format!("{FAILING} --json {more}"));
        assert_eq!(ran.status, Some(1), "{}", ran.stderr);
        ran.stdout
    };
    let (report, first) = (sweep("--set peers=8"), contents(&folder, "out"));
    assert_eq!((sweep("--set peers=8"), contents(&folder, "out")), (report, first.clone()));
    assert!(sweep("--set peers=9 --shrink 0").contains("gossip-1-2.json"));
    let both = contents(&folder, "out");
    assert!(both.len() == 4 && first.iter().all(|file| both.contains(file)));
}

#[test]
fn no_seed_is_begun_while_a_failure_is_saved_in_a_sweep_that_fails_fast() {
    let folder = Folder::new();
    assert_eq!(folder.run(&format!("{FAILING} --fail-fast --jobs 1 --shrink 0")).status, Some(1));
    assert_eq!(contents(&folder, "out").len(), 1);
}

#[test]
fn a_second_game_is_saved_beside_the_first() {
    let folder = Folder::new();
    folder.run("play --set peers=4 --for 100ms");
    let first = folder.read("networld-replay.json");
    let ran = folder.run("play --set peers=5 --for 100ms");
    assert!(ran.stderr.contains("replay networld-replay-2.json"), "{}", ran.stderr);
    assert_eq!(folder.read("networld-replay.json"), first);
    assert_ne!(folder.read("networld-replay-2.json"), first);
}

#[test]
fn an_experiment_replaces_only_its_own_results() {
    let folder = Folder::new();
    folder.write("e.toml", EXPERIMENT).write("out/1-wrong.svg", "mine");
    let run = |more: &str| folder.run(&format!("experiment e.toml --out out {more}"));
    assert_eq!(run("").status, Some(0));
    let first = contents(&folder, "out");
    for other in ["--seeds 3", "--set lookup.count=6"] {
        let ran = run(other);
        assert!(ran.status == Some(2) && ran.stderr.contains("another folder"), "{}", ran.stderr);
    }
    assert_eq!((run("").status, contents(&folder, "out")), (Some(0), first));

    assert_eq!(run("--set experiment.metrics=[wrong]").status, Some(0));
    let plots = folder.files("out").into_iter().filter(|name| name.ends_with(".svg"));
    assert_eq!(Vec::from_iter(plots), ["1-wrong-2.svg", "1-wrong.svg"]);
    assert_eq!(folder.read("out/1-wrong.svg"), "mine");

    let ran = folder.write("runs.csv", "mine").run("experiment e.toml --out .");
    assert_eq!((ran.status, &*folder.read("runs.csv")), (Some(2), "mine"));
}
