//! Actors that panic, or never stop, still get their seeds reported.

use sandtable::{Actor, Address, Ctx, Outcome, Sim};

use crate::testing::child::Child;
use crate::testing::support::{OnStart, assert_has, failure};

struct Brittle;

impl Actor for Brittle {
    type Message = ();
    type Timer = ();

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {
        panic!("first in the handler");
    }
}

impl Drop for Brittle {
    fn drop(&mut self) {
        panic!("and again in drop");
    }
}

#[test]
fn a_panic_and_another_in_drop_leave_the_seed_printed_and_saved() {
    let setup = |sim: &mut Sim<()>| {
        let peer = sim.spawn(|_| Brittle);
        if sim.seed() == 3 {
            sim.inject(peer, ());
        }
    };
    let Some(child) = Child::of(|| _ = sandtable::check(10, setup)) else { return };
    let parts = ["`no-panic` fails with seed 3", "peer 0 panicked: first in the", "panics.rs:"];
    assert_has(child.fails(&[]), &parts);
    let [case, trace] = ["json", "jsonl"].map(|kind| std::fs::read_to_string(child.saved(kind)));
    assert_has(case.unwrap(), &["\"seed\": 3"]);
    assert_has(trace.unwrap().lines().last().unwrap(), &["violation", "first in the handler"]);
}

#[test]
fn a_panic_during_unwinding_names_and_saves_the_seed_before_the_abort() {
    let setup = |sim: &mut Sim<()>| {
        if sim.seed() == 3 {
            sim.spawn(|_| {
                OnStart(|_| {
                    let _local = Brittle;
                    panic!("first in the handler");
                })
            });
        }
    };
    let Some(child) = Child::of(|| _ = sandtable::check(10, setup)) else { return };
    assert_has(child.fails(&[]), &["SANDTABLE_SEED=3"]);
    assert_has(std::fs::read_to_string(child.saved("json")).unwrap(), &["\"seed\": 3"]);
}

struct Echo;

impl Actor for Echo {
    type Message = ();
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, (): ()) {
        ctx.send(ctx.me(), ());
    }
}

#[test]
fn an_endless_run_is_stopped_and_names_the_busiest_actor() {
    let failure = failure(|sim| {
        sim.network().latency("0ms");
        sim.spawn(|_| OnStart(|_| {}));
        let echo = sim.spawn(|_| Echo);
        sim.event_budget(1000).inject(echo, ());
    });
    assert_eq!(failure.report.outcome, Outcome::Stalled);
    assert_has(failure, &["`event-budget`", "the busiest actor is peer 1", "Echo"]);
}
