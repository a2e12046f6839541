//! Compute in handlers and in the background, and slow peers.

use std::time::Duration;

use sandtable_sim::Fault;

use crate::probe::*;

#[test]
fn sends_leave_after_the_compute_before_them_and_later_events_queue() {
    let mut sim = probes(2);
    sim.act(9, 0, |ctx| {
        ctx.send(address(1), Message::Note(1));
        ctx.spend(ms(5));
        ctx.send(address(1), Message::Note(2));
        ctx.set_timer(1, ms(1));
    });
    sim.notes(1, 0, [0, 1, 20]);
    assert_eq!(sim.arrivals(1), [(1, 19), (2, 24)]);
    assert_eq!(sim.arrivals(0), [(0, 14), (1, 14), (20, 30)]);
    assert_eq!(sim.times_of(0, Event::Timer(1)), [15]);
}

#[test]
fn a_crash_during_compute_loses_the_sends_after_it() {
    let mut sim = probes(2);
    sim.fault(Fault::crash(0).at("3ms")).act(0, 0, |ctx| {
        ctx.send(address(1), Message::Note(1));
        ctx.spend(ms(5));
        ctx.send(address(1), Message::Note(2));
    });
    assert_eq!(sim.heard(1), [1]);
}

#[test]
fn background_jobs_run_in_turn_while_messages_are_answered() {
    let mut sim = probes(2);
    sim.act(0, 0, |ctx| [1, 2].into_iter().for_each(|job| ctx.work(job, ms(100))));
    sim.send(0, 1, 0, Message::Ping(1));
    assert_eq!([1, 2].map(|job| sim.times_of(0, Event::Timer(job))), [[100], [200]]);
    assert_eq!(sim.times_of(1, Event::Got(Message::Pong(1))), [20]);
}

#[test]
fn a_cancelled_job_never_fires_and_costs_time_only_if_it_has_begun() {
    let mut sim = probes(1);
    sim.act(0, 0, |ctx| (1..=3).for_each(|job| ctx.work(job, ms(100))));
    sim.act(10, 0, |ctx| (1..=2).for_each(|job| ctx.cancel_timer(job)));
    let fired = [1, 2, 3].map(|job| sim.times_of(0, Event::Timer(job)));
    assert_eq!(fired, [vec![], vec![], vec![200]]);
}

#[test]
fn a_crash_ends_background_jobs() {
    let mut sim = probes(1);
    sim.fault(Fault::crash(0).at("10ms").lasting("10ms"));
    sim.act(0, 0, |ctx| ctx.work(1, ms(100)));
    sim.act(30, 0, |ctx| ctx.work(2, ms(100)));
    assert_eq!([1, 2].map(|job| sim.times_of(0, Event::Timer(job))), [vec![], vec![130]]);
}

#[test]
fn slowness_multiplies_compute_while_it_lasts_and_overlaps_compound() {
    let mut sim = probes(2);
    sim.fault(Fault::slow(0, 3.0).at("50ms").lasting("200ms"));
    sim.fault(Fault::slow(0, 2.0).at("150ms").lasting("200ms"));
    for at in [0, 100, 200, 300, 400] {
        sim.act(at.into(), 0, move |ctx| {
            ctx.spend(ms(5));
            ctx.send(address(1), Message::Note(at));
        });
    }
    assert_eq!(sim.delays(1), [15.0, 25.0, 40.0, 20.0, 15.0]);
}

#[test]
fn slowness_stretches_background_jobs() {
    let mut sim = probes(1);
    sim.fault(Fault::slow(0, 4.0)).act(10, 0, |ctx| ctx.work(1, ms(100)));
    assert_eq!(sim.times_of(0, Event::Timer(1)), [410]);
}

#[test]
fn lag_holds_up_every_event() {
    let mut sim = probes(2);
    sim.fault(Fault::slow(0, 1.0).lagging("7ms")).notes(1, 0, [1, 2, 3]);
    assert_eq!(sim.arrivals(0), [(1, 11), (2, 18), (3, 25)]);
}

#[test]
fn endless_lag_does_not_overflow() {
    let mut sim = probes(2);
    sim.fault(Fault::slow(0, 1.0).lagging(Duration::MAX)).notes(0, 1, [1, 2]);
    assert!(sim.heard(1).is_empty());
}
