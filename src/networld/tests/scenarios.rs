//! The kind `networld`: its measurements, and its index under faults.

#[path = "../../../tests/support.rs"]
#[expect(dead_code, reason = "other crates' tests use the rest")]
mod support;

use sandtable::Outcome;
use sandtable::scenario::{Scenario, Severity};

use crate::support::{failure, metric, passing, run};

const SUBSTRATES: [&str; 2] = ["networld.substrate=graph", "networld.substrate=ring"];

#[test]
fn delay_and_loss_come_within_a_tenth_of_the_model() {
    let keys = "networld={bots=0,probe=250ms,window=1000000,duration=30m}";
    let network = "network={latency=\"20ms..100ms\",loss=0.2,duplicate=0.05}";
    let result = passing("networld", &["peers=3", keys, "networld.servers=1", network]);
    assert!(
        metric(&result, "delay_error") < 0.1 && metric(&result, "loss_error") < 0.1,
        "{result}"
    );
}

#[test]
fn scores_outlive_one_server_but_not_all_disks() {
    for substrate in SUBSTRATES {
        let keys = ["peers=8", "networld.duration=1m", substrate];
        let one = "fault=[{at=25s,do=crash,peers=[1],wipe=true}]";
        let result = passing("networld", &[&keys[..], &[one]].concat());
        assert!(metric(&result, "acknowledged_points") > 100.0, "{result}");
        let all = "fault=[{at=45s,do=crash,peers=[0,1,2],wipe=true,for=1s}]";
        let result = run("networld", &[&keys[..], &[all]].concat());
        failure(&result.report, Outcome::Lost, "scores-survive");
    }
}

#[test]
fn a_storm_of_searches_leaves_a_phone_half_its_uplink() {
    let keys = "networld={devices=[phone],servers=1,degree=8,browse=600ms,duration=20s}";
    let result = passing("networld", &["peers=16", keys]);
    assert!(metric(&result, "substrate_kbps") < 20.0, "{result}");
}

#[test]
fn chaos_finds_nothing_on_either_substrate() {
    for substrate in SUBSTRATES {
        let scenario = Scenario::load("networld", &["peers=7", "networld.duration=40s", substrate]);
        let scenario = scenario.unwrap();
        let report =
            scenario.sweep(0..12).chaos(Severity::WithinBudget).run(|_| {}).unwrap().report;
        assert!(report.passed(), "{report}");
    }
}
