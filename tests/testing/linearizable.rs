//! The linearizability checker, on histories of a register.

use Access::{Read, Write};
use Event::{Calls, Gets};
use sandtable::actor::Rng;
use sandtable::check::{Call, Linearizable, Model, Return};
use sandtable::{Fault, Outcome, Report, Sim};
use serde::Serialize;

use crate::testing::support::{OnStart, assert_has};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Register(u8);

#[derive(Clone, Copy, Debug, Serialize)]
enum Access {
    Read,
    Write(u8),
}

impl Model for Register {
    type Call = Access;
    type Result = u8;

    fn apply(&mut self, access: &Access) -> u8 {
        if let Write(value) = *access {
            self.0 = value;
        }
        self.0
    }
}

/// Calls are numbered in the order in which they are made.
#[derive(Clone, Copy, Debug)]
enum Event {
    Calls(Access),
    Gets(usize, u8),
}

fn observe(sim: &mut Sim<()>, history: &[Event]) {
    let mut ids = 0..;
    for &event in history {
        sim.call(0, |_: &mut OnStart<()>, ctx| match event {
            Calls(call) => ctx.observe(Call::new(ids.next().unwrap(), call)),
            Gets(id, result) => ctx.observe(Return::new(id as u64, result)),
        });
    }
}

fn one_client() -> Sim<()> {
    let mut sim = Sim::new(0);
    sim.monitor(Linearizable::new(Register(0))).spawn(|_| OnStart(|_| {}));
    sim
}

fn judge(history: &[Event]) -> Report {
    let mut sim = one_client();
    observe(&mut sim, history);
    sim.run()
}

#[test]
fn a_read_during_a_write_may_see_either_value() {
    for seen in [0, 1] {
        judge(&[Calls(Write(1)), Calls(Read), Gets(1, seen), Gets(0, 1)]).assert_pass();
    }
}

#[test]
fn a_stale_read_is_named() {
    let report = judge(&[Calls(Write(1)), Gets(0, 1), Calls(Read), Gets(1, 0)]);
    let message = &report.violation("linearizable").unwrap().message;
    assert_has(message, &["this one:\n  peer 0 called Read at 0s, and got 0", "Register(1)"]);
}

#[test]
fn a_call_with_no_result_takes_effect_once_or_never() {
    let outcome = |[first, second]: [u8; 2]| {
        judge(&[Calls(Write(1)), Calls(Read), Gets(1, first), Calls(Read), Gets(2, second)]).outcome
    };
    assert_eq!([[0, 0], [0, 1], [1, 1]].map(outcome), [Outcome::Pass; 3]);
    assert_eq!(outcome([1, 0]), Outcome::Violation);
}

#[test]
fn a_restarted_client_may_use_its_ids_again() {
    let mut sim = one_client();
    sim.fault(Fault::crash(0).at("1s").lasting("1s"));
    observe(&mut sim, &[Calls(Write(1))]);
    sim.run_for("3s");
    observe(&mut sim, &[Calls(Read), Gets(0, 1)]);
    sim.run().assert_pass();
}

#[test]
fn a_result_without_a_call_is_refused() {
    assert!(judge(&[Gets(0, 0)]).violation("history-is-well-formed").is_some());
}

/// Tries every moment at which each open call could take effect.
fn brute_force(history: &[Event], register: Register, calls: &[(Access, Option<u8>)]) -> bool {
    let Some((&event, rest)) = history.split_first() else { return true };
    let goes_on = match event {
        Calls(access) => brute_force(rest, register, &[calls, &[(access, None)]].concat()),
        Gets(id, result) => calls[id].1 == Some(result) && brute_force(rest, register, calls),
    };
    goes_on
        || (0..calls.len()).filter(|&id| calls[id].1.is_none()).any(|id| {
            let (mut register, mut calls) = (register, calls.to_vec());
            calls[id].1 = Some(register.apply(&calls[id].0));
            brute_force(history, register, &calls)
        })
}

fn random_history(rng: &mut Rng) -> Vec<Event> {
    let (mut history, mut open, mut ids) = (Vec::new(), Vec::new(), 0..6);
    for _ in 0..12 {
        let value = rng.below(3) as u8;
        rng.shuffle(&mut open);
        if let Some((id, access)) = open.pop_if(|_| rng.chance(0.5)) {
            history.push(Gets(id, if let Write(written) = access { written } else { value }));
        } else if let Some(id) = ids.next() {
            let access = if rng.chance(0.5) { Read } else { Write(value) };
            open.push((id, access));
            history.push(Calls(access));
        }
    }
    history
}

#[test]
fn it_agrees_with_brute_force() {
    let mut accepted = 0;
    for seed in 0..2000 {
        let history = random_history(&mut Rng::keyed(seed, "history", []));
        let expected = brute_force(&history, Register(0), &[]);
        assert_eq!(judge(&history).outcome == Outcome::Pass, expected, "{history:?}");
        accepted += u32::from(expected);
    }
    assert!((400..1600).contains(&accepted), "{accepted}");
}
