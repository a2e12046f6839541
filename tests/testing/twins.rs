//! What a story says of the same run without one of its faults.

use std::time::Duration;

use sandtable::{Actor, Address, Ctx, Fault, Instant, PeerId, Sim};

use crate::testing::support::{assert_has, failure};

/// Adds up what the test gives it, and deals each peer a number made of that. It has one timer.
struct Dealer(Vec<Address>, u32);

impl Actor for Dealer {
    type Message = u32;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_timer((), Duration::from_secs(1));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, number: u32) {
        if from == Address::OUTSIDE {
            self.1 += number;
            (1..).zip(&self.0).for_each(|(place, &to)| ctx.send(to, 10 * place + self.1));
        } else {
            ctx.observe(number);
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        let now = ctx.now();
        ctx.observe(now);
    }
}

fn dealers(sim: &mut Sim<u32>) -> &mut Sim<u32> {
    sim.spawn_many(3, |birth| Dealer(birth.group().iter().skip(1).collect(), 0));
    sim.network().latency("10ms");
    sim
}

fn by(seconds: f64) -> impl FnMut(PeerId, &Instant) -> Result<(), String> {
    move |_, at| if at.as_secs_f64() <= seconds { Ok(()) } else { Err("late".into()) }
}

#[test]
fn a_timer_that_a_fault_has_moved_is_not_said_to_be_missing() {
    let failure = failure(|sim| {
        dealers(sim)
            .invariant("on time", by(1.0))
            .fault(Fault::pause(0).at("900ms").lasting("500ms"));
    });
    assert_has(failure, &["at 1.000000s, peer 0's timer fires; here that is at 1.400000s"]);
}

#[test]
fn a_fault_that_a_script_adds_is_not_denied() {
    let failure = failure(|sim| {
        dealers(sim).invariant("on time", by(1.0));
        sim.at("900ms", |sim| _ = sim.fault(Fault::pause(0).lasting("500ms")));
    });
    assert!(!failure.to_string().contains("no fault"), "{failure}");
}

#[test]
fn peers_that_crash_together_keep_their_own_restarts_and_a_twin_its_own_failure() {
    let failure = failure(|sim| {
        dealers(sim).eventually("another", "1m", |_| false);
        sim.fault(Fault::crash(0).at("500ms").lasting("1s"));
        sim.fault(Fault::crash(1).at("500ms").lasting("5s"));
        sim.always("one is spared", |view| (0..2).any(|it| view.incarnation(PeerId(it)) == 0));
    });
    assert_has(
        failure,
        &[
            "peer 0 crashes, and is down until 1.500000s",
            "peer 1 crashes, and is down until 5.500000s",
            "Without the crash of peer 1 at 0.500000s, it fails `another` instead.",
        ],
    );
}

#[test]
fn a_twin_quotes_each_receiver_s_own_message() {
    let failure = failure(|sim| {
        dealers(sim)
            .invariant("even", |_, it: &u32| if *it == 21 { Err("odd".into()) } else { Ok(()) });
        sim.fault(Fault::crash(0).at("100ms").lasting("1ms")).inject(0, 2);
        sim.at("200ms", |sim| sim.inject(0, 1));
    });
    assert_has(
        failure,
        &[
            "here  it sends 11 to peer 1, 21 to peer 2",
            "there  it sends 13 to peer 1, 23 to peer 2",
        ],
    );
}

#[test]
fn a_twin_quotes_the_values_that_both_runs_write_to_one_key() {
    struct Till(u32);

    impl Actor for Till {
        type Message = u32;
        type Timer = ();

        fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, number: u32) {
            self.0 += number;
            ctx.disk().write("sum", self.0);
            ctx.observe(self.0);
        }
    }

    let failure = failure(|sim| {
        sim.spawn_many(1, |_| Till(0));
        sim.invariant("large", |_, it: &u32| if *it == 1 { Err("small".into()) } else { Ok(()) });
        sim.fault(Fault::crash(0).at("100ms").lasting("1ms")).inject(0, 2);
        sim.at("200ms", |sim| sim.inject(0, 1));
    });
    assert_has(failure, &["here  it writes `sum` as 1", "there  it writes `sum` as 3"]);
}
