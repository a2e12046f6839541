//! A fault excuses only what it can have touched, and a run must have done its work to pass.

use sandtable::Outcome::{Stalled, Violation};
use sandtable::scenario::{Scenario, ScenarioReport, Severity};
use sandtable::sim::Checked;

use crate::support::{failure, metric, passing, run};

const LEAKY: [&str; 4] =
    ["peers=24", "lookup={count=200,over=30s}", "disable=[acknowledge-hops]", "network.loss=0.1"];
const GROUPS: &str = "multicast={groups=3,members=8,messages=8,over=30s}";

fn with(fault: &str, keys: &[&str], scenario: &str) -> ScenarioReport {
    run(scenario, &[keys, &[&format!("fault=[{fault}]")]].concat())
}

/// The message of a violation that came before any second phase.
#[track_caller]
fn caught_at_once(result: &ScenarioReport, invariant: &str) -> String {
    assert_eq!(result.report.checks["second-phase"].judged(), 0, "{result}");
    failure(&result.report, Violation, invariant)
}

#[test]
fn a_fault_that_missed_a_lookup_does_not_excuse_its_loss() {
    for fault in [
        "{do=restart,peers=[0],at=10s}",
        "{do=clock,peers=[3],offset=1ms,for=1ms,at=150s}",
        "{do=pause,peers=[3],for=200ms,at=20s}",
        "{do=crash,peers=[3],for=5s,at=25s}",
        "{do=delay,delay=5ms,for=1m}",
    ] {
        caught_at_once(&with(fault, &LEAKY, "lookup"), "lookups-arrive");
    }
}

#[test]
fn a_lookup_that_goes_down_with_its_holder_is_excused_and_no_other() {
    let keys = ["peers=60", "lookup={count=200,over=30s}", "overlay.bootstrap=settled"];
    let crash = |trigger| with(&format!("{{do=crash,on={{{trigger}}}}}"), &keys, "lookup");
    let at_origin = crash("observation=Asked,nth=20");
    at_origin.report.assert_pass();
    assert_eq!((metric(&at_origin, "lookups"), metric(&at_origin, "lost")), (200.0, 1.0));
    let checked = Checked::Counted { judged: 399, excused: 1 };
    assert_eq!(at_origin.report.checks["lookups-arrive"], checked);
    // A hop is acknowledged only after it has been passed on, so the hop before still has it.
    let on_the_way = crash("observation=Relayed,nth=3");
    on_the_way.report.assert_pass();
    assert_eq!(metric(&on_the_way, "lost"), 0.0);
}

#[test]
fn a_brief_fault_does_not_excuse_a_wrong_suspicion() {
    let keys = [
        "peers=6",
        "lookup={count=2000,start=4s,over=2s}",
        "disable=[confirm-deaths]",
        "network.log_normal={median=200ms,sigma=1.0}",
    ];
    for fault in ["{do=pause,role=everyone,for=5ms,at=1s}", "{do=clock,role=everyone,offset=1ms}"] {
        caught_at_once(&with(fault, &keys, "lookup"), "closest-peer-owns");
    }
}

#[test]
fn a_partition_excuses_only_the_peers_near_it() {
    let keys = ["peers=200", "lookup={count=1000,start=30s,over=30s}"];
    let result = with("{do=partition,peers=[5],at=30s,for=20s}", &keys, "lookup");
    result.report.assert_pass();
    assert!((1..300).contains(&result.report.checks["closest-peer-owns"].excused()), "{result}");
}

#[test]
fn a_crash_elsewhere_does_not_excuse_a_lost_multicast() {
    let keys = ["peers=24", GROUPS, "disable=[acknowledge-hops]", "network.loss=0.3"];
    caught_at_once(
        &with("{do=crash,peers=[23],at=20s,for=1s}", &keys, "multicast"),
        "multicast-reaches-all",
    );
}

#[test]
fn the_second_phase_finds_what_the_faults_excused() {
    // Every lookup of the first phase goes down with its holder.
    let result = with("{do=crash,role=everyone,at=100s,for=1s}", &LEAKY, "lookup");
    let message = failure(&result.report, Violation, "lookups-arrive");
    let number: u32 = message["lookup ".len()..].split(',').next().unwrap().parse().unwrap();
    assert!(number >= 200 && result.report.checks["lookups-arrive"].excused() > 0, "{result}");
}

#[test]
fn each_kind_that_excuses_misses_has_a_second_phase_after_faults_alone() {
    for (kind, keys) in [
        ("lookup", "lookup={count=20,over=10s}"),
        ("multicast", "multicast={groups=2,members=3,messages=3,over=10s}"),
        ("gossip", "gossip={steps=100,interval=20}"),
        ("mmo", "mmo={duration=5s,controllers=0}"),
    ] {
        let phases = |faults| {
            passing(kind, &["peers=6", keys, faults]).report.checks["second-phase"].judged()
        };
        assert_eq!(
            [phases("fault=[]"), phases("fault=[{do=crash,peers=[2],at=3s,for=2s}]")],
            [0, 1],
            "{kind}"
        );
    }
}

#[test]
fn a_run_whose_work_never_happened_is_no_pass() {
    for kind in ["lookup", "multicast", "gossip", "mmo", "networld", "skirmish"] {
        let result = with("{do=crash,role=everyone}", &["peers=40"], kind);
        assert_ne!(result.report.outcome, sandtable::Outcome::Pass, "{result}");
    }
    let late =
        "churn.trace_text=\"peer,start,end\\n0,1100000000,1100009000\\n1,1100000000,1100009000\"";
    failure(&run("lookup", &["peers=2", late]).report, Stalled, "second-phase");
    let no_server = with("{do=crash,peers=[0]}", &["peers=4", "mmo.duration=5s"], "mmo");
    assert_eq!(failure(&no_server.report, Stalled, "mmo-finishes"), "no player ever got online");
    assert!(no_server.metrics["awareness"].is_null(), "{no_server}");
}

#[test]
fn a_network_that_never_heals_is_no_pass() {
    let keys = ["peers=8", "lookup.count=100"];
    failure(&with("{do=loss,loss=1}", &keys, "lookup").report, Violation, "ring-converges");
    let split = with("{do=partition,peers=[0,1,2],at=20s}", &keys, "lookup");
    assert!(failure(&split.report, Stalled, "second-phase").contains("never ended"));
    with("{do=loss,loss=0.1}", &keys, "lookup").report.assert_pass();
}

#[test]
fn a_mean_of_nothing_is_null() {
    let result = passing("lookup", &["peers=4", "lookup.count=0"]);
    for name in ["mean_hops", "stretch", "mean_latency_s", "latency_p50_s"] {
        assert!(result.metrics[name].is_null(), "{name}: {result}");
    }
}

#[test]
fn a_flood_is_judged_where_no_fault_touched_it() {
    let keys = ["peers=40", "gossip={protocol=flood,steps=100,interval=50}", "network.loss=0.02"];
    let checked = &with("{do=crash,peers=[3]}", &keys, "gossip").report.checks["flood-reaches-all"];
    assert!(checked.judged() > 2 * checked.excused() && checked.excused() > 0, "{checked}");
}

#[test]
fn a_copy_that_is_lost_as_its_creator_sends_it_is_excused() {
    let keys =
        ["peers=2", "gossip={protocol=flood,steps=1,interval=1,ttl=1}", "network.drops=[[0,1,1]]"];
    let checked = &passing("gossip", &keys).report.checks["flood-reaches-all"];
    assert!(checked.excused() > 0, "{checked}");
}

#[test]
fn chaos_hides_no_lost_lookup() {
    let scenario = Scenario::load("lookup", &LEAKY).unwrap();
    let report = scenario.sweep(0..30).chaos(Severity::WithinBudget).run(|_| {}).unwrap().report;
    assert_eq!(report.summary.failures.len(), 30, "{report}");
}

#[test]
fn a_seed_whose_storm_upsets_the_scenarios_own_fault_fails_without_it() {
    let keys = [
        "peers=3",
        "lookup={count=2000,start=4s,over=2s}",
        "fault=[{at=5s,do=join,count=3}]",
        "disable=[greet-before-serving]",
    ];
    let scenario = Scenario::load("lookup", &keys).unwrap();
    let sweep = |seeds| scenario.sweep(seeds).chaos(Severity::WithinBudget);
    let report = sweep(0..10).run(|_| {}).unwrap().report;
    assert_eq!(report.summary.failures.len(), 10, "{report}");
    assert!(report.to_string().contains("without chaos, with seed"), "{report}");

    let seed = report.summary.failures.iter().find(|it| it.without_storm).unwrap().seed;
    let (shrunk, replay) = &sweep(seed..seed + 1).shrink(1).run(|_| {}).unwrap().shrunk[0];
    assert!(shrunk.case.strikes().is_empty(), "{shrunk}");
    failure(&replay.scenario().run().unwrap().report, Violation, "closest-peer-owns");
}

#[test]
fn a_game_that_nobody_is_left_to_play_is_no_pass() {
    let tavern = ["peers=4", "mmo.cheats=[]", "mmo.duration=10s"];
    for (fault, keys, scenario) in [
        ("{do=pause,role=everyone,at=1s}", &["peers=10"][..], "gossip"),
        ("{do=pause,role=everyone,at=5s}", &["peers=4"], "networld"),
        ("{do=pause,role=everyone,at=5s}", &tavern, "tavern"),
        ("{do=crash,peers=[1,2,3],at=5s}", &tavern, "tavern"),
    ] {
        let result = with(fault, keys, scenario);
        assert!(!result.report.violations.is_empty(), "{scenario} with {fault}: {result}");
    }
}

#[test]
fn a_fault_with_no_end_hides_no_lost_mail() {
    let keys = ["peers=5", "mmo.cheats=[]", "disable=[resend-mail]", "network.loss=0.1"];
    for fault in ["{do=partition,peers=[4],at=30s}", "{do=crash,peers=[0],at=30s}"] {
        failure(&with(fault, &keys, "tavern").report, Stalled, "mail-arrives");
    }
}

#[test]
fn gossip_on_a_network_that_carries_nothing_is_no_pass() {
    for key in ["network.loss=1", "network.loss=0.98", "fault=[{do=partition,peers=[1,2,3]}]"] {
        failure(&run("gossip", &["peers=20", key]).report, Stalled, "second-phase");
    }
    run("gossip", &["peers=20", "network.loss=0.3"]).report.assert_pass();
    let alone = passing("gossip", &["peers=1"]);
    assert!(matches!(alone.report.checks["gossip-within-ttl"], Checked::Skipped { .. }));
}
