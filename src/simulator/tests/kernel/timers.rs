//! Named timers.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use sandtable_sim::{Fault, Instant};

use crate::probe::*;

#[test]
fn timers_of_a_nanosecond_and_of_thirty_days_are_exact_and_idle_time_is_free() {
    let lengths = [Duration::from_nanos(1), Duration::from_secs(30 * 86_400)];
    let mut sim = probes(1);
    sim.act(0, 0, move |ctx| (0..).zip(lengths).for_each(|(name, at)| ctx.set_timer(name, at)));
    let checks = Rc::new(Cell::new(0));
    let counter = Rc::clone(&checks);
    sim.always("counted", move |_| counter.replace(counter.get() + 1) < 1000);
    assert_eq!(Vec::from_iter(sim.log(0)[1..].iter().map(|entry| entry.at)), lengths);
    assert!(checks.get() <= 4, "{} rounds of checks", checks.get());
}

#[test]
fn setting_a_timer_again_replaces_it() {
    for (second, fires) in [(20, 30), (500, 510)] {
        let mut sim = probes(1);
        sim.act(0, 0, |ctx| ctx.set_timer(1, ms(100)));
        sim.act(10, 0, move |ctx| ctx.set_timer(1, ms(second)));
        assert_eq!(sim.times_of(0, Event::Timer(1)), [fires]);
    }
}

#[test]
fn a_cancelled_timer_neither_fires_nor_prolongs_the_run() {
    let mut sim = probes(1);
    sim.act(0, 0, |ctx| ctx.set_timer(1, ms(5000)));
    sim.act(10, 0, |ctx| ctx.cancel_timer(1));
    sim.act(20, 0, |ctx| ctx.set_timer(2, ms(30)));
    assert_eq!([1, 2].map(|name| sim.times_of(0, Event::Timer(name))), [vec![], vec![50]]);
    assert_eq!(sim.finish().simulated, Instant::ZERO + ms(50));
}

#[test]
fn a_cancelled_timer_beyond_the_deadline_is_no_stall() {
    let mut sim = probes(1);
    sim.deadline("1s").act(0, 0, |ctx| ctx.set_timer(1, ms(5000)));
    sim.act(10, 0, |ctx| ctx.cancel_timer(1));
    assert_eq!(sim.finish().simulated, Instant::ZERO + ms(10));
}

#[test]
fn timers_due_together_fire_in_the_order_set() {
    let mut sim = probes(1);
    sim.act(0, 0, |ctx| [3, 1, 2].into_iter().for_each(|name| ctx.set_timer(name, ms(9000))));
    let fired = Vec::from_iter(sim.log(0)[1..].iter().map(|entry| entry.event));
    assert_eq!(fired, [3, 1, 2].map(Event::Timer));
}

#[test]
fn the_longest_duration_means_never() {
    let mut sim = probes(1);
    sim.act(1, 0, |ctx| ctx.set_timer(1, Duration::MAX));
    assert!(sim.times_of(0, Event::Timer(1)).is_empty());
}

#[test]
fn a_restarted_peers_old_timers_never_fire() {
    let mut sim = probes(1);
    sim.fault(Fault::crash(0).at("10ms").lasting("10ms"));
    sim.act(0, 0, |ctx| ctx.set_timer(1, ms(100)));
    sim.act(30, 0, |ctx| ctx.set_timer(1, ms(200)));
    assert_eq!(sim.times_of(0, Event::Timer(1)), [230]);
}
