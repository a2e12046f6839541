//! Goals that must hold together or stay, and the second phase.

use sandtable_sim::{Fault, Outcome, Sim, View};

use crate::probe::*;

/// Peer 0 gets a note each second, for so many.
fn counting(seconds: u32) -> Sim<Message> {
    let mut sim = probes(2);
    sim.notes(1, 0, (1..=seconds).map(|second| 1000 * second));
    sim
}

fn count(view: &View) -> u32 {
    view.actor::<Probe>(0).unwrap().received
}

#[test]
fn goals_must_hold_at_the_same_time() {
    let mut sim = counting(100);
    sim.eventually("even", "10s", |view| count(view).is_multiple_of(2));
    sim.eventually("odd", "20s", |view| !count(view).is_multiple_of(2));
    let violation = sim.run().violations.remove(0);
    assert_eq!(violation.at.as_secs_f64(), 20.0);
    assert!(violation.message.contains("never together"), "{violation}");

    let mut sim = counting(100);
    sim.eventually("even", "1s", |view| count(view).is_multiple_of(2));
    sim.eventually("over four", "20s", |view| count(view) > 4);
    assert_eq!(sim.finish().simulated.as_secs_f64(), 6.1);
}

#[test]
fn a_goal_that_must_stay_may_come_and_go_only_until_its_deadline() {
    let run = |seconds| {
        let mut sim = counting(seconds);
        sim.eventually_always("even", "10s", "30s", |view| count(view).is_multiple_of(2));
        sim.run()
    };
    let settles = run(8);
    assert_eq!((settles.outcome, settles.simulated.as_secs_f64() as u32), (Outcome::Pass, 38));
    assert!(run(12).violation("even").unwrap().message.contains("did not stay"));
}

#[test]
fn a_goal_that_is_stopped_before_it_has_stayed_is_no_pass() {
    let mut sim = counting(2);
    sim.eventually_always("two", "10s", "30s", |view| count(view) == 2).stop_at("20s");
    assert_eq!(sim.run().outcome, Outcome::Stalled);
}

#[test]
fn a_second_phase_waits_for_calm_after_the_last_fault_that_hit() {
    let mut sim = probes(2);
    sim.fault(Fault::crash(1).at("1s").lasting("2s")).fault(Fault::restart(0).at("5s"));
    sim.after_faults("10s", |sim| sim.inject(0, Message::Note(7)));
    sim.eventually("true from the start", "1m", |_| true);
    assert_eq!(sim.arrivals(0), [(7, 13_000)]);
}

#[test]
fn a_second_phase_that_never_comes_is_no_pass() {
    let mut sim = probes(2);
    sim.fault(Fault::crash(1).at("1s")).deadline("5s").after_faults("10s", |_| {});
    let report = sim.run();
    assert_eq!(report.outcome, Outcome::Stalled);
    assert!(report.violations[0].message.contains("could not begin before 11s"), "{report}");
}

#[test]
fn a_goal_that_must_stay_is_watched_until_its_deadline_at_least() {
    let mut sim = probes(2);
    sim.notes(1, 0, [20_000]);
    sim.eventually_always("silence", "30s", "1s", |view| count(view) == 0);
    assert!(sim.run().violation("silence").is_some());
}

#[test]
fn a_second_phase_is_played_out_even_if_the_goals_hold_as_it_begins() {
    let mut sim = probes(2);
    sim.after_faults("1s", |sim| sim.at("5s", |sim| sim.inject(0, Message::Note(7))));
    sim.eventually("true from the start", "1m", |_| true);
    assert_eq!(sim.arrivals(0), [(7, 5000)]);
}

#[test]
fn a_goal_does_not_hold_for_want_of_peers() {
    let mut sim = probes(2);
    sim.fault(Fault::crash([0, 1]).at("1s"));
    sim.eventually("all", "5s", |view| view.actors::<Probe>().all(|it| it.received > 0));
    assert!(sim.run().violation("all").unwrap().message.contains("no peer up"));
}
