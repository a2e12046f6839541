//! Each protocol is sound, each bug shows, and untuned chaos finds most of them soon.

use std::collections::{BTreeMap, BTreeSet};

use sandtable_sim::check::{Case, Search, Sweep};
use sandtable_sim::{Actor, Fault, Outcome, PeerId, Report, Sim};
use sandtable_zoo::raft::{self, Access, Note, Server};
use sandtable_zoo::{Bug, PROTOCOLS, Protocol};
use serde_json::{Value, json};

/// For each bug, a case with its faults written out, which does not depend on what chaos draws.
const CASES: &str = include_str!("cases.jsonl");

fn bugs() -> impl Iterator<Item = (&'static Protocol, &'static Bug)> {
    PROTOCOLS.iter().flat_map(|protocol| protocol.bugs.iter().map(move |bug| (protocol, bug)))
}

fn case(value: Value) -> Case {
    serde_json::from_value(value).unwrap()
}

fn saved_cases() -> BTreeMap<String, Case> {
    CASES.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_protocol_is_sound_under_chaos() {
    for protocol in PROTOCOLS {
        let findings = protocol.sweep(&Sweep::new(0..100), None).unwrap();
        findings.failure.inspect(|failure| panic!("{}: {failure}", protocol.name));
        assert_eq!(findings.summary.unjudged().next(), None);
    }
}

#[test]
fn every_bug_has_a_case_that_the_sound_protocol_passes() {
    let (cases, mut fired) = (saved_cases(), BTreeSet::new());
    for (protocol, bug) in bugs().filter(|(_, it)| it.safeguard != raft::IGNORE_OLD_ACKS) {
        let case = &cases[bug.safeguard.name()];
        let violations = protocol.run(case.clone(), Some(bug)).violations;
        assert!(!violations.is_empty(), "{bug:?} does not show");
        fired.extend(violations.into_iter().map(|it| it.invariant));
        protocol.run(case.clone(), None).assert_pass();
    }
    let invariants = [
        "one-leader-a-term",
        "commits-agree",
        "leaders-have-all-commits",
        "linearizable",
        "one-value-is-chosen",
        "all-decide-alike",
        "executions-agree",
        "all-follow-the-highest",
        "one-is-inside",
        "snapshots-add-up",
        "members-have-a-live-successor",
        "the-ring-is-ideal",
    ];
    assert_eq!(invariants.iter().find(|&&name| !fired.contains(name)), None);
}

#[test]
#[ignore = "many runs"]
fn slow_four_in_five_stories_of_a_broken_safety_invariant_have_the_first_misstep() {
    let (cases, mut told, mut missed) = (saved_cases(), 0, Vec::new());
    for (protocol, bug) in bugs().filter(|(_, it)| it.safeguard != raft::IGNORE_OLD_ACKS) {
        let name = bug.safeguard.name();
        let failure = protocol.explain(&cases[name], Some(bug)).unwrap().unwrap();
        assert!(failure.chain.len() < 25, "{failure}");
        let misstep = failure.misstep.unwrap();
        let line = format!(" {:.6}s  {}", misstep.at.as_secs_f64(), misstep.peer);
        if failure.report.violations[0].message.contains("it still did not hold") {
            assert!(failure.to_string().contains("marks the last progress"), "{failure}");
        } else if failure.chain.iter().any(|it| it.contains(&line)) {
            told += 1;
        } else {
            missed.push(name);
        }
        if name == "log-decision" {
            let manual = include_str!("../../../docs/stories.md");
            assert!(manual.contains(&failure.to_string()), "the manual should have\n{failure}");
        }
    }
    println!("{told} have it, and these do not: {missed:?}");
    assert!(told >= 4 * missed.len(), "{missed:?}");
    for name in ["truncate-on-conflict", "sync-log", "commit-own-term", "commit-what-matches"] {
        assert!(!missed.contains(&name), "{name}");
    }
}

/// Chaos has not found this one, so it is staged by hand.
fn an_old_acknowledgement_comes(is_planted: bool) -> Report {
    let calm = json!({ "faults": [], "loss": 0, "duplicate": 0 });
    let sizes = json!({ "servers": 5, "operators": 0 });
    let mut sim = Sim::of_case(case(json!({ "seed": 0, "sizes": sizes, "chaos": calm })));
    if is_planted {
        sim.disable(raft::IGNORE_OLD_ACKS);
    }
    raft::setup(sim.fault(Fault::crash([5, 6])));
    let elect = |sim: &mut Sim<Note>, server: u32| {
        sim.call(server, |it: &mut Server, ctx| it.on_timer(ctx, raft::Timer::Election));
        let leader = Some(PeerId(server).address());
        assert!(
            sim.run_until(|view| view.actor::<Server>(server).unwrap().raft.leader() == leader)
        );
    };
    let cut = |one: u32, others: &[u32]| Fault::partition(one).towards(others.to_vec());

    // Peer 0 gets three entries as far as peer 1, whose acknowledgement of them is held.
    elect(&mut sim, 0);
    sim.run_for("50ms");
    sim.fault(cut(0, &[2, 3, 4]).lasting("1s")).fault(cut(1, &[2, 3, 4])).run_for("1ms");
    (1..=3).for_each(|number| sim.inject(0, Note::Ask(number, Access::Write(7))));
    sim.run_for("150ms");
    sim.fault(Fault::hold(1).towards([0]).outbound());
    // Another leader overwrites them, and then peer 0 leads again, but reaches peer 2 alone.
    sim.run_for("1500ms");
    elect(&mut sim, 0);
    sim.fault(cut(0, &[3, 4]).lasting("5s")).fault(Fault::partition(1).inbound().towards([0]));
    sim.fault(Fault::release(1)).run_for("50ms");
    // The other three go on without the entry that two copies have seemed enough for.
    sim.fault(Fault::repair(1)).fault(Fault::crash([0, 2]));
    sim.run()
}

#[test]
fn raft_must_ignore_an_acknowledgement_from_an_earlier_term() {
    assert!(an_old_acknowledgement_comes(true).violation("leaders-have-all-commits").is_some());
    an_old_acknowledgement_comes(false).assert_pass();
}

#[test]
fn every_goal_is_missed_on_a_network_that_dies() {
    for protocol in PROTOCOLS {
        let misses = |seed: u64| {
            let cut = json!({ "do": "partition", "role": "everyone", "on": { "nth": 2 + seed } });
            let chaos = json!({ "faults": [cut], "loss": 0, "duplicate": 0 });
            let report = protocol.run(case(json!({ "seed": seed, "chaos": chaos })), None);
            report.violations.iter().any(|it| it.message.contains("it still did not hold"))
        };
        assert!((0..10).any(misses), "{}", protocol.name);
    }
}

#[test]
fn three_in_four_of_the_bugs_fall_within_200_seeds() {
    let falls = |(protocol, bug): &(&Protocol, &Bug)| {
        let outcome = |seed| protocol.run(case(json!({ "seed": seed })), Some(bug)).outcome;
        (0..200).any(|seed| outcome(seed) != Outcome::Pass)
    };
    let (found, missed): (Vec<_>, Vec<_>) = bugs().partition(falls);
    let missed = Vec::from_iter(missed.iter().map(|(_, bug)| bug.safeguard.name()));
    assert!(found.len() >= 3 * missed.len(), "{missed:?}");
}

#[test]
fn a_shrunk_failure_needs_each_of_its_faults() {
    for name in ["truncate-on-conflict", "log-decision", "recover-first", "store-highest"] {
        let (protocol, bug) = bugs().find(|(_, bug)| bug.safeguard.name() == name).unwrap();
        let failure = protocol.sweep(&Sweep::new(0..2000), Some(bug)).unwrap().failure.unwrap();
        assert!((1..=8).contains(&failure.case.strikes().len()), "{failure}");
        for place in 0..failure.case.strikes().len() {
            let mut fewer = json!(failure.case);
            fewer["chaos"]["faults"].as_array_mut().unwrap().remove(place);
            protocol.run(case(fewer), Some(bug)).assert_pass();
        }
    }
}

#[test]
fn a_search_finds_bugs_with_the_fewest_departures_and_passes_their_sound_twins() {
    let fewest = BTreeMap::from([
        ("log-decision", 2),
        ("abort-when-asked", 1),
        ("time-out-waiting", 1),
        ("match-replies", 3),
        ("store-highest", 3),
        ("name-markers", 1),
    ]);
    for (protocol, bug) in bugs() {
        let Some(&departures) = fewest.get(bug.safeguard.name()) else { continue };
        let search = Search::new().timeouts(4);
        let failure = protocol.explore(&search, Some(bug)).unwrap().failure.unwrap();
        assert_eq!(failure.case.departures(), departures, "{failure}");
        let sound = protocol.explore(&search.departures(departures), None).unwrap();
        assert!(sound.failure.is_none(), "{sound}");
    }
}
