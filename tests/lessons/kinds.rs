//! The kinds that exist for the lessons.

use sandtable::lessons::catalogue;
use sandtable::scenario::Severity;

fn failures_under_chaos(scenario: &str, keys: &[&str]) -> usize {
    let scenario = catalogue().load(scenario, keys).unwrap();
    let findings = scenario.sweep(0..40).chaos(Severity::WithinBudget).run(|_| {}).unwrap();
    findings.report.summary.failures.len()
}

#[test]
fn they_survive_lateness_only_with_their_safeguards() {
    assert_eq!(failures_under_chaos("lesson-1", &[]), 0);
    assert_eq!(failures_under_chaos("lesson-5", &[]), 0);
    assert!(failures_under_chaos("lesson-1", &["disable=[apply-in-order]"]) > 0);
    assert!(failures_under_chaos("lesson-5", &["disable=[wait-for-inputs]"]) > 0);
}

#[test]
fn the_later_ones_survive_chaos_only_with_their_safeguards() {
    for (scenario, safeguard) in [
        ("lesson-11", "wait-for-causes"),
        ("lesson-12", "admit-doubt"),
        ("lesson-13", "fence-writes"),
        ("lesson-14", "keep-looking-up"),
        ("lesson-15", "keep-order"),
        ("lesson-16", "wait-in-doubt"),
        ("lesson-17", "confirm-reads, sync-log"),
        ("lesson-18", "roll-back"),
    ] {
        let longer = if scenario == "lesson-16" { "commit.duration=3s" } else { "seed=1" };
        assert_eq!(failures_under_chaos(scenario, &["fault=[]", longer]), 0, "{scenario}");
        let disable = format!("disable=[{safeguard}]");
        assert!(failures_under_chaos(scenario, &["fault=[]", longer, &disable]) > 0, "{scenario}");
    }
}

#[test]
fn the_goals_of_the_later_ones_are_missed_if_messages_are_lost() {
    for (scenario, goal) in [
        ("lesson-11", "every-comment-is-shown"),
        ("lesson-12", "every-ask-is-answered"),
        ("lesson-13", "all-get-their-turn"),
    ] {
        let report =
            catalogue().load(scenario, &["network.loss=0.5"]).unwrap().run().unwrap().report;
        assert!(report.violation(goal).is_some(), "{report}");
    }
}

#[test]
fn the_highest_peer_that_is_left_leads_and_a_repeated_comment_is_shown_once() {
    for (scenario, key) in [
        ("lesson-14", "fault=[{at=500ms,do=crash,peers=[3]}]"),
        ("lesson-11", "network.duplicate=0.5"),
    ] {
        catalogue().load(scenario, &[key]).unwrap().run().unwrap().report.assert_pass();
    }
}

#[test]
fn a_key_out_of_range_is_named() {
    for (scenario, key, value) in [
        ("lesson-1", "ledger.edits", 0),
        ("lesson-1", "peers", 101),
        ("lesson-5", "tug-of-war.frames", 0),
        ("lesson-5", "tug-of-war.input_delay", 101),
        ("lesson-11", "peers", 27),
        ("lesson-12", "clocks.rounds", 0),
        ("lesson-13", "peers", 2),
        ("lesson-17", "peers", 1),
        ("lesson-18", "tug-of-war.hold", 0),
    ] {
        let error = catalogue().load(scenario, &[&format!("{key}={value}")]).unwrap_err();
        assert_eq!(error.key(), Some(key));
    }
}

#[test]
fn a_lesson_with_no_peer_left_is_no_pass() {
    for lesson in ["lesson-1", "lesson-5"] {
        let keys = ["disable=[]", "fault=[{do=crash,role=everyone}]"];
        let result = sandtable::lessons::catalogue().load(lesson, &keys).unwrap().run().unwrap();
        assert!(!result.report.violations.is_empty(), "{result}");
    }
}

#[test]
fn a_game_that_stops_says_who_waits_for_which_input() {
    let lost = "fault=[{do=drop,on={message=Input,from=2,to=1}}]";
    let report = catalogue().load("lesson-5", &[lost]).unwrap().run().unwrap().report;
    let violation = report.violation("the-game-ends").unwrap();
    let waits = ": peer 1 waits for the input for frame 1 from peer 2; \
                 peer 0 waits for the input for frame 2 from peer 1; \
                 peer 2 waits for the input for frame 2 from peer 1";
    assert!(violation.message.ends_with(waits), "{}", violation.message);
    assert_eq!(violation.peer, Some(sandtable::PeerId(1)));
}
