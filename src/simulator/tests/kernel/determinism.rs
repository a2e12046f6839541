//! One seed gives one run, and the fingerprint tells any two runs apart.

use std::cell::RefCell;
use std::rc::Rc;

use sandtable_sim::trace::Trace;
use sandtable_sim::{Churn, Fault, Report, Sim};

use crate::probe::*;

fn talk(sim: &mut Sim<Message>) {
    (0..200).for_each(|n| sim.send(7 * u64::from(n) + 1, n % 4, (n + 1) % 4, Message::Ping(n)));
}

fn eventful(seed: u64) -> Sim<Message> {
    let mut sim = seeded_probes(seed, 4);
    sim.network().latency("1ms..80ms").loss(0.1).duplicate(0.1).bandwidth(100_000);
    sim.fault(Fault::partition(2).at("300ms").lasting("200ms"));
    sim.churn(Churn::exponential("400ms", "50ms").until("1s"));
    talk(&mut sim);
    sim
}

/// With latency as its only model, the network takes a short cut unless something watches.
fn plain(seed: u64) -> Sim<Message> {
    let mut sim = seeded_probes(seed, 4);
    sim.network().latency("1ms..80ms");
    talk(&mut sim);
    sim
}

#[test]
fn runs_that_differ_only_in_a_payload_have_different_fingerprints() {
    // Nobody is up to receive it, so only the sending can tell.
    let sending = |number| {
        let mut sim = probes(2);
        sim.fault(Fault::crash(1)).send(1, 0, 1, Message::Note(number));
        sim.finish().fingerprint
    };
    assert_eq!(sending(1), sending(1));
    assert_ne!(sending(1), sending(2));
}

#[test]
fn runs_that_differ_only_in_an_observation_have_different_fingerprints() {
    let observing = |number: u32| {
        let mut sim = probes(1);
        sim.act(1, 0, move |ctx| ctx.observe(number));
        sim.finish().fingerprint
    };
    assert_ne!(observing(1), observing(2));
}

#[test]
fn runs_that_differ_only_in_a_verdict_have_different_fingerprints() {
    let [passed, failed] = [true, false].map(|holds| probes(2).always("x", move |_| holds).run());
    assert_eq!(passed.events, failed.events);
    assert_ne!(passed.fingerprint, failed.fingerprint);
}

#[test]
fn a_seed_gives_one_report_first_after_other_runs_and_on_another_thread() {
    let first = eventful(1).finish();
    assert_ne!(eventful(2).finish().fingerprint, first.fingerprint);
    assert_eq!(eventful(1).finish(), first);
    assert_eq!(std::thread::spawn(|| eventful(1).finish()).join().unwrap(), first);
}

#[test]
fn the_order_of_builder_calls_does_not_matter() {
    let calls: [fn(&mut Sim<Message>); 7] = [
        |sim| spawn_probes(sim, 4),
        |sim| _ = sim.network().loss(0.1),
        |sim| _ = sim.network().link(0, 1).latency("3ms"),
        |sim| _ = sim.network().latency("1ms..80ms"),
        |sim| _ = sim.fault(Fault::crash(2).at("300ms").lasting("100ms")),
        |sim| _ = sim.churn(Churn::exponential("400ms", "50ms").until("1s")),
        talk,
    ];
    let run = |order: [usize; 7]| -> Report {
        let mut sim = Sim::new(1);
        order.into_iter().for_each(|call| calls[call](&mut sim));
        sim.finish()
    };
    assert_eq!(run([0, 1, 2, 3, 4, 5, 6]), run([6, 5, 4, 3, 2, 1, 0]));
    assert_eq!(run([0, 1, 2, 3, 4, 5, 6]), run([4, 2, 6, 0, 5, 3, 1]));
}

fn draws(sim: &mut Sim<Message>, peer: u32, times: &[u64]) -> Rc<RefCell<Vec<u64>>> {
    let drawn = Rc::new(RefCell::new(Vec::new()));
    for &at in times {
        let drawn = Rc::clone(&drawn);
        sim.act(at, peer, move |ctx| drawn.borrow_mut().push(ctx.rng().next_u64()));
    }
    drawn
}

fn latencies_and_draws(change: fn(&mut Sim<Message>)) -> (Vec<Vec<Entry>>, Vec<u64>) {
    let mut sim = eventful(1);
    change(&mut sim);
    let drawn = draws(&mut sim, 1, &[5, 500, 3000]);
    ((1..4).map(|peer| sim.log(peer)).collect(), drawn.take())
}

#[test]
fn an_idle_peer_changes_no_other_peers_draws_or_latencies() {
    assert_eq!(latencies_and_draws(|sim| spawn_probes(sim, 1)), latencies_and_draws(|_| {}));
}

#[test]
fn an_extra_draw_changes_no_other_peers_draws_or_latencies() {
    assert_eq!(latencies_and_draws(|sim| _ = draws(sim, 0, &[2])), latencies_and_draws(|_| {}));
}

#[test]
fn a_restarted_peer_gets_a_fresh_random_stream() {
    let run = |restarts: bool| {
        let mut sim = probes(1);
        if restarts {
            sim.fault(Fault::crash(0).at("10ms").lasting("1ms"));
        }
        let drawn = draws(&mut sim, 0, &[1, 2, 20, 21]);
        sim.run().assert_pass();
        drawn.take()
    };
    let (unbroken, restarted) = (run(false), run(true));
    assert_eq!(unbroken[..2], restarted[..2]);
    assert!(!unbroken.contains(&restarted[2]) && !unbroken.contains(&restarted[3]));
}

#[test]
fn a_trace_does_not_change_the_report() {
    for build in [plain, eventful] {
        let mut traced = build(1);
        traced.tap(Trace::new(Vec::<u8>::new()));
        assert_eq!(traced.finish(), build(1).finish());
        let text = traced.tap_mut::<Trace<Vec<u8>>>().unwrap().finish().unwrap();
        let sends = String::from_utf8(text).unwrap().matches(r#""event":"send""#).count();
        assert_eq!(sends as u64, traced.finish().network.sent);
    }
}

#[test]
fn a_monitor_that_only_watches_does_not_change_the_report() {
    for build in [plain, eventful] {
        let mut watched = build(1);
        watched.check_every("3ms").always("true", |_| true);
        let mut report = watched.finish();
        assert!(report.checks.remove("true").is_some());
        assert_eq!(report, build(1).finish());
    }
}

#[test]
fn driving_by_hand_does_not_change_the_report() {
    let mut driven = eventful(1);
    assert!(driven.step() && driven.run_for("333ms"));
    assert!(driven.run_until(|view| view.traffic().sent > 150));
    assert_eq!(driven.finish(), eventful(1).finish());
}
