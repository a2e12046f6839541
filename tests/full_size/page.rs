//! A page stays small however long its run is. `tests/browser` opens the battle's.

use sandtable::scenario::{Outputs, Scenario};

#[test]
#[ignore = "needs a release build"]
fn ten_million_events_give_a_page_under_ten_megabytes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    let scenario = Scenario::load("lookup", &["lookup.count=1700000"]).unwrap();
    let report = scenario.run_with(Outputs::default().html(&path)).unwrap().report;
    assert!(report.events >= 10_000_000, "{report}");
    let page = std::fs::read_to_string(path).unwrap();
    assert!(page.len() < 10_000_000, "{}", page.len());
    assert!(page.contains("The diagram has") && page.contains("of the 1700000 lookups"));
}
