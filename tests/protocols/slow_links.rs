//! The protocols on slow and bursty links, and the settings that chaos draws.

use sandtable::Outcome::Stalled;
use sandtable::scenario::{Scenario, Severity, SweepReport};

use crate::support::{failure, metric, passing, run};

const TAVERN: [&str; 3] = ["peers=6", "mmo.cheats=[]", "mmo.duration=20s"];

fn sweep(name: &str, keys: &[&str], seeds: u64, chaos: Option<Severity>) -> SweepReport {
    let scenario = Scenario::load(name, keys).unwrap();
    let sweep = chaos.into_iter().fold(scenario.sweep(0..seeds), |it, how| it.chaos(how));
    sweep.run(|_| {}).unwrap().report
}

#[test]
fn large_messages_on_a_slow_uplink_break_no_ring() {
    let groups = "multicast={groups=2,members=20,messages=20,bytes=10000}";
    let multicast = passing("multicast", &["peers=40", groups, "network.bandwidth=1Mbit/s"]);
    assert_eq!(metric(&multicast, "delivered"), 800.0);
    let battle = passing("battle", &["network.bandwidth=64kbit/s", "battle.steps=10"]);
    assert_eq!(metric(&battle, "wrong_suspicions"), 0.0);
}

#[test]
fn a_coordinators_heartbeats_leave_its_uplink_free_for_the_work() {
    let keys = ["peers=16", "network.bandwidth=128kbit/s", "interest={regions=200,steps=5}"];
    let result = passing("interest", &keys);
    assert!(metric(&result, "completion_s") < 30.0, "{result}");
    assert_eq!(metric(&result, "repeated_steps"), 0.0);
}

#[test]
fn work_that_the_uplinks_cannot_carry_is_stalled_and_names_one() {
    let groups = "multicast={groups=1,members=8,messages=50,bytes=100000}";
    let suspicion = "fault=[{do=pause,for=1ms,on={observation=Suspected}}]";
    let result = run("multicast", &["peers=8", groups, "network.bandwidth=64kbit/s", suspicion]);
    assert!(failure(&result.report, Stalled, "uplinks-keep-up").contains("'s uplink is full"));
    assert!(!result.report.faults[0].hit, "{result}");
}

#[test]
fn no_peer_is_suspected_though_all_uplinks_fill_at_once() {
    let groups = "multicast={groups=2,members=10,messages=50,bytes=100000}";
    let suspicion = "fault=[{do=pause,for=1ms,on={observation=Suspected}}]";
    for seed in 0..20 {
        let seed = format!("seed={seed}");
        let keys = ["peers=10", groups, "network.bandwidth=32kbit/s", suspicion, &seed];
        let result = run("multicast", &keys);
        assert!(!result.report.faults[0].hit, "{result}");
    }
}

#[test]
fn windows_open_again_after_a_long_delay_on_a_lossy_network() {
    let groups = "multicast={groups=1,members=6,messages=3,bytes=100000,over=20s}";
    let delay =
        r#"fault=[{do=delay,role=everyone,on={observation=Multicast},for=90s,delay="0s..9s"}]"#;
    let report = sweep("multicast", &["peers=6", groups, "network.loss=0.15", delay], 24, None);
    assert!(report.passed(), "{report}");
}

#[test]
#[ignore = "many runs"]
fn slow_an_overloaded_ring_stalls_under_chaos_too_and_breaks_no_invariant() {
    let groups = "multicast={groups=1,members=8,messages=50,bytes=100000}";
    let keys = ["peers=8", groups, "network.bandwidth=32kbit/s"];
    let report = sweep("multicast", &keys, 240, Some(Severity::WithinBudget));
    assert!(report.summary.failures.iter().all(|it| it.invariant == "uplinks-keep-up"), "{report}");
}

#[test]
fn a_ring_learns_to_sit_out_bursts() {
    let keys = ["peers=30", "lookup.count=100", "network.bursts={every=2m,length=10s}"];
    let report = sweep("lookup", &keys, 10, None);
    assert!(report.passed(), "{report}");
}

#[test]
fn the_tavern_plays_on_slow_far_and_bursty_links() {
    for key in
        ["network.bursts={every=1m,length=10s}", "network.bandwidth=32kbit/s", "network.latency=1s"]
    {
        let report = sweep("tavern", &[&TAVERN[..], &[key]].concat(), 2, None);
        assert!(report.summary.failures.is_empty(), "{key}: {report}");
    }
}

#[test]
fn a_flooder_whose_link_is_too_slow_for_it_need_not_be_removed() {
    let keys = ["peers=6", "mmo.duration=20s", "mmo.cheats=[flood]", "network.bandwidth=64kbit/s"];
    passing("tavern", &keys).report.assert_pass();
}

#[test]
fn a_newcomer_finds_the_ring_after_the_centre_has_restarted() {
    let faults = "fault=[{do=crash,peers=[0],at=4s,for=2s},{do=join,at=7s}]";
    let keys = ["peers=5", "mmo={duration=20s,arrive_every=200ms}", faults];
    let scenario = Scenario::load("mmo", &keys).unwrap();
    let second_ring = "fault=[{do=crash,peers=[0],at=4s,for=2s},{do=join,at=7s},\
        {do=pause,on={observation=Founded,from=5},for=1ms}]";
    scenario.run().unwrap().report.assert_pass();
    assert!(!scenario.with(&[second_ring]).unwrap().run().unwrap().report.faults[2].hit);
}

#[test]
fn a_guest_logs_in_though_the_centre_restarts_during_its_login() {
    let fault = "fault=[{do=crash,on={observation=Connected,from=0,nth=2},for=2s}]";
    passing("mmo", &["peers=4", "mmo.duration=30s", fault]).report.assert_pass();
}

#[test]
fn joiners_count_towards_a_kinds_limit_on_peers() {
    let join = "fault=[{do=join,count=30000,at=1s}]";
    for (name, key) in
        [("mmo", "seed=1"), ("gossip", "gossip.protocol=adaptive1"), ("interest", "seed=1")]
    {
        let error = Scenario::load(name, &[key, join]).unwrap_err().to_string();
        assert!(error.contains("at most") || error.contains("allows"), "{error}");
    }
}

#[test]
#[ignore = "many runs"]
fn slow_chaos_draws_what_is_unset_and_says_how_far_it_went() {
    let small = ["battle.steps=1"];
    let report = sweep("skirmish", &small, 150, Some(Severity::WithinBudget));
    assert!(report.passed(), "{report}");
    let text = report.to_string();
    for range in [
        "network.bandwidth: 32kbit/s to 1Gbit/s",
        "network.latency: 1ms to 1s",
        "battle.replicas: 2 to 4",
    ] {
        assert!(text.contains(range), "{text}");
    }
    assert!(report.summary.marks["link: a timeout comes early"] > 0);

    let set = ["battle.steps=1", "network.latency=5ms..40ms", "battle.replicas=3"];
    let drawn = sweep("skirmish", &set, 30, Some(Severity::WithinBudget)).summary.drawn;
    let is_set = |key: &String| {
        key.contains("latency") || key.contains("log_normal") || key.contains("replicas")
    };
    assert!(drawn.contains_key("network.bandwidth") && !drawn.keys().any(is_set), "{drawn:?}");

    let calm = sweep("skirmish", &small, 10, None).summary;
    assert!(calm.drawn.is_empty() && calm.marks.keys().all(|mark| !mark.starts_with("link")));
}

#[test]
#[ignore = "many runs"]
fn slow_the_shrinker_drops_the_settings_that_a_failure_does_not_need() {
    let scenario = Scenario::load("skirmish", &["disable=[adopt-arrivals]"]).unwrap();
    let sweep = scenario.sweep(0..4).chaos(Severity::WithinBudget).shrink(4);
    let findings = sweep.run(|_| {}).unwrap();
    assert!(!findings.report.summary.drawn.is_empty() && !findings.shrunk.is_empty());
    for (_, replay) in findings.shrunk {
        assert_eq!(replay.scenario().to_json()["network"]["bandwidth"], serde_json::Value::Null);
    }
}

#[test]
fn a_short_queue_a_very_slow_uplink_and_a_long_lossy_path_only_slow_a_multicast_down() {
    let rows: [(&str, &[&str]); 3] = [
        ("messages=10,bytes=10000", &["network.bandwidth=64kbit/s", "network.queue=300ms"]),
        ("messages=2,bytes=2000", &["network.bandwidth=8kbit/s"]),
        ("messages=20,bytes=100000", &["network.latency=3s", "network.loss=0.2"]),
    ];
    for (load, network) in rows {
        let groups = format!("multicast={{groups=1,members=8,{load}}}");
        let report = sweep("multicast", &[&["peers=8", &groups], network].concat(), 10, None);
        assert!(report.passed(), "{network:?}: {report}");
    }
}
