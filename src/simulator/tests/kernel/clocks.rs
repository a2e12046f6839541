//! Peers' own clocks.

use sandtable_sim::check::FaultKind;
use sandtable_sim::{Chaos, Fault, Instant, Sim};

use crate::probe::*;

const SECOND: i64 = 1_000_000_000;

/// What peer 0's clock shows at each of the times.
fn readings(mut sim: Sim<Message>, times: &[u64]) -> Vec<u64> {
    times.iter().for_each(|&at| sim.at(ms(at), |sim| sim.inject(0, Message::Note(0))));
    let entries = sim.log(0).into_iter().filter(|entry| matches!(entry.event, Event::Got(_)));
    entries.map(|entry| millis(entry.clock)).collect()
}

fn with(fault: Fault) -> Sim<Message> {
    let mut sim = probes(1);
    sim.fault(fault);
    sim
}

#[test]
fn an_offset_moves_the_clock_and_not_the_timers() {
    let fault = Fault::clock(0, 5 * SECOND, 0.0).at("1s");
    assert_eq!(readings(with(fault.clone()), &[500, 1500]), [500, 6500]);
    let mut sim = with(fault);
    sim.act(0, 0, |ctx| ctx.set_timer(1, ms(2000)));
    assert_eq!(sim.times_of(0, Event::Timer(1)), [2000]);
}

#[test]
fn a_clock_that_is_set_back_stands_still_until_it_catches_up() {
    let sim = with(Fault::clock(0, -2 * SECOND, 0.0).at("3s"));
    assert_eq!(readings(sim, &[2900, 3500, 4500, 6000]), [2900, 3000, 3000, 4000]);
}

#[test]
fn a_slow_clock_is_slow_while_its_peer_computes_and_so_never_stands_still() {
    let mut sim = with(Fault::clock(0, 0, -0.25));
    sim.act(0, 0, |ctx| ctx.spend(ms(8000)));
    assert_eq!(readings(sim, &[8400, 9200]), [6300, 6900]);
}

#[test]
fn drift_speeds_up_the_clock_and_its_timers() {
    assert_eq!(readings(with(Fault::clock(0, 0, 0.25).at("1s")), &[1000, 5000]), [1000, 6000]);
    let mut sim = with(Fault::clock(0, 0, 0.25));
    sim.act(1000, 0, |ctx| ctx.set_timer(1, ms(1000)));
    assert_eq!(sim.times_of(0, Event::Timer(1)), [1800]);
}

#[test]
fn when_a_clock_fault_ends_the_offset_goes_and_what_drift_gained_stays() {
    let sim = with(Fault::clock(0, SECOND, 0.5).lasting("2s"));
    assert_eq!(readings(sim, &[1000, 2500, 10_000]), [2500, 4000, 11_000]);
}

#[test]
fn a_restart_does_not_set_the_clock_back() {
    let mut sim = with(Fault::clock(0, 5 * SECOND, 0.0));
    sim.fault(Fault::crash(0).at("1s").lasting("1s"));
    assert_eq!(readings(sim, &[500, 2500]), [5500, 7500]);
}

#[test]
fn a_call_to_a_busy_peer_reads_the_time_at_which_it_is_free() {
    let mut sim = probes(1);
    sim.act(0, 0, |ctx| ctx.spend(ms(100)));
    assert!(sim.run_for("10ms"));
    assert_eq!(sim.call(0, |_: &mut Probe, ctx| ctx.now()), Some(Instant::ZERO + ms(100)));
}

#[test]
fn a_timer_follows_its_clock_when_a_drift_ends() {
    let mut sim = with(Fault::clock(0, 0, -0.5).lasting("2s"));
    sim.act(0, 0, |ctx| ctx.set_timer(1, ms(3000)));
    assert_eq!(sim.times_of(0, Event::Timer(1)), [4000]);
}

#[test]
fn every_clock_is_right_once_chaos_is_over() {
    for seed in 0..300 {
        let mut sim = seeded_probes(seed, 1);
        sim.chaos(Chaos::until("30s").kinds([FaultKind::Clock]));
        assert!(sim.run_for("30s"));
        for _ in 0..2 {
            let clock = sim.call(0, |_: &mut Probe, ctx| ctx.now()).unwrap();
            assert!(clock.as_nanos().abs_diff(sim.now().as_nanos()) < 100, "seed {seed}: {clock}");
            assert!(sim.run_for("2s"));
        }
    }
}
