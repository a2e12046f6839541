//! Panics and runs that never end.

use std::time::Duration;

use sandtable_sim::{Actor, Address, Ctx, Fault, Instant, Outcome, Report, Sim};

use crate::probe::{address, ms};

struct Bomb;

impl Actor for Bomb {
    type Message = ();
    type Timer = ();

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {
        panic!("in a handler");
    }
}

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("in drop");
    }
}

/// Returns every message. Peer 2 serves peers 0 and 1, so it is the busiest.
struct Player;

impl Actor for Player {
    type Message = ();
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.me() < address(2) {
            ctx.send(address(2), ());
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, (): ()) {
        ctx.send(from, ());
    }
}

fn rally(latency: Duration) -> Sim<()> {
    let mut sim = Sim::new(1);
    sim.network().latency(latency);
    sim.spawn_many(4, |_| Player);
    sim
}

#[track_caller]
fn assert_stalled_on_the_busiest(report: &Report, invariant: &str) {
    assert_eq!(report.outcome, Outcome::Stalled);
    assert!(report.violation(invariant).unwrap().message.contains("peer 2 (Player)"), "{report}");
}

#[test]
fn a_panic_and_a_second_one_in_drop_still_give_a_report_with_the_seed() {
    let mut sim = Sim::new(77);
    sim.spawn_many(2, |_| Bomb);
    sim.inject(1, ());
    let report = sim.run();
    drop(sim);
    assert_eq!(report.violation("no-panic").unwrap().message, "peer 1 panicked: in a handler");
    assert!(report.to_string().starts_with("seed 77: violation"));
}

#[test]
fn a_panic_in_drop_during_a_crash_is_blamed_on_its_peer() {
    let mut sim = Sim::new(1);
    sim.spawn(|_| Bomb);
    let report = sim.fault(Fault::crash(0)).run();
    assert_eq!(report.violations[0].message, "peer 0 panicked: in drop");
}

#[test]
fn a_panic_while_an_actor_is_built_is_blamed_on_its_peer() {
    let mut sim = Sim::new(1);
    sim.spawn(|_| -> Player { panic!("unbuilt") });
    assert_eq!(sim.run().violations[0].message, "peer 0 panicked: unbuilt");
}

#[test]
#[should_panic(expected = "seed 1: stalled")]
fn assert_pass_panics_with_the_seed() {
    rally(ms(1)).event_budget(10).run().assert_pass();
}

#[test]
fn ping_pong_with_zero_delay_ends_and_names_the_busiest_actor() {
    let report = rally(Duration::ZERO).run();
    assert_stalled_on_the_busiest(&report, "event-budget");
    assert_eq!(report.simulated, Instant::ZERO);
}

#[test]
fn a_run_that_never_settles_ends_at_its_budget_and_names_the_busiest_actor() {
    let report = rally(ms(1)).event_budget(1000).run();
    assert_stalled_on_the_busiest(&report, "event-budget");
    assert_eq!(report.events, 1000);
    assert!(rally(ms(1)).event_budget(1).run().to_string().contains("budget of 1 events"));
}

#[test]
fn a_run_that_never_settles_ends_at_its_deadline_and_names_the_busiest_actor() {
    assert_stalled_on_the_busiest(&rally(ms(1)).deadline("1s").run(), "deadline");
}

#[test]
fn a_run_that_is_told_when_to_stop_passes() {
    let report = rally(ms(1)).stop_at("1s").run();
    assert_eq!((report.outcome, report.simulated), (Outcome::Pass, Instant::ZERO + ms(1000)));
}

#[test]
fn a_million_messages_that_arrive_at_once_are_no_loop() {
    struct Salvo;

    impl Actor for Salvo {
        type Message = ();
        type Timer = ();

        fn on_start(&mut self, ctx: &mut Ctx<Self>) {
            (0..1_001_000).for_each(|_| ctx.send(ctx.me(), ()));
        }

        fn on_message(&mut self, _ctx: &mut Ctx<Self>, _from: Address, _shot: ()) {}
    }

    let mut sim = Sim::new(1);
    sim.spawn(|_| Salvo);
    sim.network().latency("1ms");
    let report = sim.run();
    report.assert_pass();
    assert_eq!(report.network.delivered, 1_001_000);
}

#[test]
fn messages_that_multiply_end_the_run_long_before_its_budget() {
    struct Hydra;

    impl Actor for Hydra {
        type Message = ();
        type Timer = ();

        fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, (): ()) {
            (0..100).for_each(|_| ctx.send(ctx.me(), ()));
        }
    }

    let mut sim = Sim::new(1);
    let hydra = sim.spawn(|_| Hydra);
    sim.inject(hydra, ());
    let report = sim.run();
    let stall = report.violation("event-budget").unwrap();
    assert_eq!((report.outcome, stall.peer), (Outcome::Stalled, Some(hydra)));
    assert!(stall.message.starts_with("a storm of messages: over 2000000 are"), "{stall}");
    assert!(stall.message.contains("set `event_budget`") && report.events < 30_000, "{report}");
}

#[test]
#[should_panic(expected = "at most 10000000 peers")]
fn too_many_peers_are_refused_before_any_is_made() {
    Sim::new(1).spawn_many(u32::MAX, |_| Player);
}

#[test]
fn too_many_joiners_and_an_absurd_range_of_peers_are_refused() {
    let refusal = |fault| rally(ms(1)).fault(fault).validate().unwrap_err().to_string();
    assert!(refusal(Fault::join(sandtable_sim::sim::MOST_PEERS)).contains("joins make over"));
    assert!(refusal(Fault::crash(0..u32::MAX)).contains("there is no peer 4"));
}
