//! Replays of runs that chaos once failed. Each is named for its cause, or for its kind and seed.

use std::path::Path;

use sandtable::Outcome;
use sandtable::scenario::Replay;

#[test]
fn every_saved_failure_now_passes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/regressions");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let replays = Vec::from_iter(paths.filter(|path| path.extension().unwrap() == "json"));
    assert!(!replays.is_empty());
    for path in replays {
        let result = Replay::load(&path).unwrap().scenario().run().unwrap();
        assert_eq!(result.report.outcome, Outcome::Pass, "{}: {result}", path.display());
    }
}
