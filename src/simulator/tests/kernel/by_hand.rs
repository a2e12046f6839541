//! Driving a simulation from the test.

use sandtable_sim::{Address, Fault, Instant};

use crate::probe::*;

#[test]
fn step_handles_one_event_until_there_are_none() {
    let mut sim = probes(2);
    sim.call(0, |_: &mut Probe, ctx| ctx.send(address(1), Message::Ping(1)));
    let times = Vec::from_iter(std::iter::from_fn(|| sim.step().then(|| sim.now())));
    assert_eq!(times, [10, 20].map(|at| Instant::ZERO + ms(at)));
}

#[test]
fn run_for_moves_the_clock_exactly_even_in_silence() {
    let mut sim = probes(2);
    sim.notes(0, 1, [0, 100]);
    assert!(sim.run_for("50ms"));
    assert_eq!(sim.view().actor::<Probe>(1).unwrap().received, 1);
    assert!(sim.run_for("1s"));
    assert_eq!(sim.now(), Instant::ZERO + ms(1050));
    sim.call(0, |_: &mut Probe, ctx| ctx.send(address(1), Message::Note(7)));
    assert_eq!(sim.arrivals(1), [(0, 10), (100, 110), (7, 1060)]);
}

#[test]
fn run_for_says_that_a_condition_broke_just_before_all_fell_silent() {
    let mut sim = probes(2);
    sim.always("unheard", |view| view.traffic().delivered == 0).notes(0, 1, [0]);
    assert!(!sim.run_for("1s"));
}

#[test]
fn run_until_stops_at_the_event_that_makes_it_true() {
    let mut sim = probes(2);
    sim.notes(0, 1, [0, 100, 200]);
    assert!(sim.run_until(|view| view.traffic().delivered == 2));
    assert_eq!(sim.now(), Instant::ZERO + ms(110));
    assert!(!sim.run_until(|view| view.traffic().delivered == 4));
}

#[test]
fn an_injected_message_comes_from_outside_and_the_reply_is_dropped() {
    let mut sim = probes(1);
    sim.inject(0, Message::Ping(1));
    assert_eq!(sim.times_of(0, Event::Got(Message::Ping(1))), [0]);
    assert_eq!(sim.view().actor::<Probe>(0).unwrap().last_sender, Some(Address::OUTSIDE));
    assert_eq!(sim.finish().network.dropped, 1);
}

#[test]
fn a_call_reaches_only_a_running_peer() {
    let mut sim = probes(3);
    assert!(sim.fault(Fault::crash(0)).fault(Fault::pause(1)).run_for("1ms"));
    let reached = [0, 1, 2, 3].map(|peer| sim.call(peer, |_: &mut Probe, _| ()).is_some());
    assert_eq!(reached, [false, false, true, false]);
}

#[test]
fn the_network_the_faults_and_the_peers_can_change_midway() {
    let mut sim = probes(1);
    assert!(sim.run_for("1s"));
    spawn_probes(&mut sim, 1);
    sim.network().jitter("1ns").latency("30ms");
    sim.fault(Fault::crash(1).at("2s")).notes(0, 1, [1500, 2500]);
    assert_eq!(sim.times_of(1, Event::Started), [1000]);
    assert_eq!(sim.arrivals(1), [(1500, 1530)]);
}
