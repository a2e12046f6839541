//! Runs scenarios, judges reports and compares golden files. Every crate's tests use it.

use std::path::Path;

use sandtable::scenario::{Scenario, ScenarioReport};
use sandtable::{Outcome, Report};

#[track_caller]
pub fn run(name: &str, overrides: &[&str]) -> ScenarioReport {
    Scenario::load(name, overrides).unwrap().run().unwrap()
}

#[track_caller]
pub fn passing(name: &str, overrides: &[&str]) -> ScenarioReport {
    let result = run(name, overrides);
    assert_survived(&result.report);
    result
}

/// A pass proves nothing about a fault that missed.
#[track_caller]
pub fn assert_survived(report: &Report) {
    report.assert_pass();
    assert!(report.faults.iter().all(|fault| fault.hit), "{report}");
}

/// The message of an invariant that must have failed, with this outcome.
#[track_caller]
pub fn failure(report: &Report, outcome: Outcome, invariant: &str) -> String {
    assert_eq!(report.outcome, outcome, "{report}");
    let Some(violation) = report.violation(invariant) else {
        panic!("`{invariant}` did not fire in {report}")
    };
    violation.message.clone()
}

#[track_caller]
pub fn metric(result: &ScenarioReport, name: &str) -> f64 {
    result.metrics[name].as_f64().unwrap()
}

/// Compares text with a file under `tests/`, or rewrites the file if `SANDTABLE_BLESS=1`.
#[track_caller]
pub fn assert_golden(file: &str, found: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(file);
    if std::env::var("SANDTABLE_BLESS").is_ok_and(|value| value == "1") {
        return std::fs::write(path, found).unwrap();
    }
    let expected = std::fs::read_to_string(path).unwrap();
    let advice = "if the change is meant, run the test with SANDTABLE_BLESS=1";
    for (number, (found, expected)) in (1..).zip(found.lines().zip(expected.lines())) {
        assert_eq!(found, expected, "at {file}:{number}; {advice}");
    }
    assert_eq!(found.lines().count(), expected.lines().count(), "lines in {file}; {advice}");
}
