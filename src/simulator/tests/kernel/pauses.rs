//! Pausing and resuming.

use sandtable_sim::Fault;

use crate::probe::*;

#[test]
fn a_paused_peer_gets_its_messages_and_timers_in_order_when_it_resumes() {
    let mut sim = probes(2);
    sim.fault(Fault::pause(1).at("5ms").lasting("95ms")).notes(0, 1, [0, 40]);
    sim.act(0, 1, |ctx| ctx.set_timer(1, ms(30)));
    let log = sim.log(1).split_off(1);
    let events = [Event::Got(Message::Note(0)), Event::Timer(1), Event::Got(Message::Note(40))];
    assert_eq!(Vec::from_iter(log.iter().map(|entry| entry.event)), events);
    assert!(log.iter().all(|entry| (entry.at, entry.clock) == (ms(100), ms(100))));
}

#[test]
fn a_resume_frees_only_the_peers_that_it_names() {
    let mut sim = probes(3);
    sim.fault(Fault::pause([1, 2]).lasting("1s")).fault(Fault::resume(1).at("300ms"));
    sim.notes(0, 1, [1]);
    sim.notes(0, 2, [1]);
    assert_eq!([1, 2].map(|peer| sim.arrivals(peer)), [[(1, 300)], [(1, 1000)]]);
}

#[test]
fn overlapping_pauses_last_until_the_last_ends() {
    let mut sim = probes(2);
    sim.fault(Fault::pause(1).lasting("2s")).fault(Fault::pause(1).at("1s").lasting("3s"));
    sim.notes(0, 1, [1]);
    assert_eq!(sim.arrivals(1), [(1, 4000)]);
}

#[test]
fn a_pause_suspends_background_work() {
    let mut sim = probes(1);
    sim.fault(Fault::pause(0).at("30ms").lasting("1s")).act(0, 0, |ctx| ctx.work(1, ms(100)));
    assert_eq!(sim.times_of(0, Event::Timer(1)), [1100]);
}

#[test]
fn a_crash_ends_a_pause_and_loses_what_had_queued() {
    let mut sim = probes(2);
    sim.fault(Fault::pause(1)).fault(Fault::crash(1).at("1s").lasting("1s"));
    sim.notes(0, 1, [500, 2500]);
    assert_eq!(sim.arrivals(1), [(2500, 2510)]);
    assert_eq!(sim.finish().network.dropped, 1);
}

#[test]
fn a_pause_from_before_a_restart_does_not_end_a_later_one() {
    let mut sim = probes(2);
    sim.fault(Fault::pause(1).lasting("5s")).fault(Fault::crash(1).at("1s").lasting("1s"));
    sim.fault(Fault::pause(1).at("3s").lasting("6s")).notes(0, 1, [4000]);
    assert_eq!(sim.arrivals(1), [(4000, 9000)]);
}
