//! `explore`, on the lockstep world.

use serde_json::Value;

use crate::cli::folder::Folder;

const TWO_REGIONS: &str = include_str!("../two_regions.toml");

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("two.toml", TWO_REGIONS);
    folder
}

#[test]
fn the_world_survives_one_crash_at_any_point() {
    let ran = folder().run("explore two.toml --crashes 1 --for-good --json");
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert!(report["departures"] == 1 && report["orders"].as_u64() > Some(400), "{report}");
    assert_eq!(report["is_complete"], false, "its peers read their clocks");
}

#[test]
fn a_missing_safeguard_fails_and_its_file_replays_with_a_page() {
    let folder = folder();
    let ran =
        folder.run("explore two.toml --crashes 1 --set disable=[keep-offering] --save f.json");
    assert_eq!(ran.status, Some(1), "{}", ran.stderr);
    for words in ["fails with 1 departure", "`world-finishes`", "crashes", "replay f.json"] {
        assert!(ran.stdout.contains(words), "no {words:?} in {}", ran.stdout);
    }
    let replayed = folder.run("replay f.json --html f.html");
    assert_eq!(replayed.status, Some(1));
    assert!(!replayed.stderr.contains("no longer matches"), "{}", replayed.stderr);
    assert!(folder.read("f.html").contains("Without departure 1"));

    folder.write("mended.json", &folder.read("f.json").replace("\"keep-offering\"", ""));
    assert_eq!(folder.run("replay mended.json").status, Some(0));
}

#[test]
fn a_search_that_stops_short_does_not_pass() {
    let ran = folder().run("explore two.toml --departures 2 --memory 0");
    assert_eq!(ran.status, Some(1));
    assert!(ran.stdout.starts_with("stopped at the bound on memory: the normal order passes"));
}

#[test]
fn the_manuals_command_runs() {
    let mut lines = include_str!("../../docs/exploring.md").lines();
    let line = lines.find_map(|line| line.strip_prefix("sandtable explore ")).unwrap();
    let ran = Folder::new().run(&format!("explore {} --steps 2", line.replace('\'', "")));
    assert_eq!(ran.status, Some(0), "{}{}", ran.stdout, ran.stderr);
}
