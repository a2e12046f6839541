//! The linearizability checker, on histories of a register.

use Access::{Add, Read, Swap, Write};
use Event::{Calls, Gets, GivesUp, IsRefused};
use proptest::prelude::*;
use sandtable::actor::Rng;
use sandtable::check::{Call, Linearizable, Model, Refused, Return, Unknown};
use sandtable::{Fault, Outcome, Report, Sim};
use serde::Serialize;

use crate::testing::support::{OnStart, assert_has};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Register(u8);

#[derive(Clone, Copy, Debug, Serialize)]
enum Access {
    Read,
    Write(u8),
    /// If it holds the first value, it gets the second. The result says whether it did.
    Swap(u8, u8),
    Add,
}

impl Model for Register {
    type Call = Access;
    type Result = u8;

    fn apply(&mut self, access: &Access) -> u8 {
        match *access {
            Read => {}
            Write(value) => self.0 = value,
            Swap(old, _) if self.0 != old => return 0,
            Swap(_, new) => {
                self.0 = new;
                return 1;
            }
            Add => {
                self.0 = (self.0 + 1) % 3;
                return 0;
            }
        }
        self.0
    }
}

/// Calls are numbered in the order in which they are made.
#[derive(Clone, Copy, Debug)]
enum Event {
    Calls(Access),
    Gets(usize, u8),
    IsRefused(usize),
    GivesUp(usize),
}

fn observe(sim: &mut Sim<()>, history: &[Event]) {
    let mut ids = 0..;
    for &event in history {
        sim.call(0, |_: &mut OnStart<()>, ctx| match event {
            Calls(call) => ctx.observe(Call::new(ids.next().unwrap(), call)),
            Gets(id, result) => ctx.observe(Return::new(id as u64, result)),
            IsRefused(id) => ctx.observe(Refused::new(id as u64)),
            GivesUp(id) => ctx.observe(Unknown::new(id as u64)),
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
    assert_has(message, &["├─┤      peer 0 called Write(1)", "    ├─┤  peer 0 called Read at 0s"]);
}

#[test]
fn only_the_calls_that_conflict_are_named() {
    let named = |history: &[Event]| judge(history).violations[0].message.matches("called").count();
    let write = |place: usize, value| [Calls(Write(value)), Gets(place, value)];
    let writes = Vec::from_iter((0..40).flat_map(|place| write(place, place as u8 + 1)));
    let then_read = |value| [&writes[..], &[Calls(Read), Gets(40, value)]].concat();
    // A value that nobody wrote; the first value, after any write; one write and any later one.
    assert_eq!([99, 0, 3, 39].map(|value| named(&then_read(value))), [1, 2, 3, 3]);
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

#[test]
fn a_refused_call_has_no_effect_and_one_that_was_given_up_may() {
    let outcome = |end| judge(&[Calls(Write(1)), end, Calls(Read), Gets(1, 1)]).outcome;
    assert_eq!([IsRefused(0), GivesUp(0)].map(outcome), [Outcome::Violation, Outcome::Pass]);
    assert!(judge(&[IsRefused(0)]).violation("history-is-well-formed").is_some());
}

#[test]
fn forty_overlapping_writes_get_a_verdict() {
    let outcome = |[first, second]: [u8; 2]| {
        let calls = (1..=40).map(|value| Calls(Write(value)));
        let writes = calls.chain((1..=40).map(|value| Gets(usize::from(value) - 1, value)));
        let reads = [Calls(Read), Gets(40, first), Calls(Read), Gets(41, second)];
        judge(&Vec::from_iter(writes.chain(reads))).outcome
    };
    assert_eq!(
        [[7, 7], [7, 8], [0, 0]].map(outcome),
        [Outcome::Pass, Outcome::Violation, Outcome::Violation]
    );
}

/// Remembers the order of all its calls, so that no two orders are alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Diary(Vec<u8>, [u64; 500]);

impl Model for Diary {
    type Call = Access;
    type Result = u8;

    fn apply(&mut self, access: &Access) -> u8 {
        self.0.extend(if let Write(value) = *access { Some(value) } else { None });
        0
    }
}

#[test]
fn a_long_history_with_large_states_and_no_overlap_is_judged() {
    let mut sim = Sim::new(0);
    sim.monitor(Linearizable::new(Diary(Vec::new(), [0; 500]))).spawn(|_| OnStart(|_| {}));
    observe(&mut sim, &Vec::from_iter((0..6000).flat_map(|id| [Calls(Write(1)), Gets(id, 0)])));
    sim.run().assert_pass();
}

#[test]
fn a_history_that_would_fill_the_memory_stalls() {
    let mut sim = Sim::new(0);
    sim.monitor(Linearizable::new(Diary(Vec::new(), [0; 500]))).spawn(|_| OnStart(|_| {}));
    let writes = (0..12).map(|value| Calls(Write(value))).chain((0..12).map(|id| Gets(id, 0)));
    observe(&mut sim, &Vec::from_iter(writes.chain([Calls(Read), Gets(12, 1)])));
    assert_has(sim.run(), &["stalled", "linearizable-in-time", "`by_key`"]);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Keyed(Register);

impl Model for Keyed {
    type Call = (u8, Access);
    type Result = u8;

    fn apply(&mut self, (_, access): &(u8, Access)) -> u8 {
        self.0.apply(access)
    }
}

/// Fifty clients make 2,000 calls on ten true registers, and give up on one in twenty. If
/// `is_wrong`, one of the last reads gets a value that nobody wrote.
fn busy_store(seed: u64, mut is_wrong: bool) -> Report {
    let (mut sim, rng) = (Sim::<()>::new(seed), &mut Rng::keyed(seed, "store", []));
    sim.monitor(Linearizable::new(Keyed(Register(0))).by_key(|call| call.0))
        .spawn(|_| OnStart(|_| {}));
    let (mut registers, mut ids) = ([Register(0); 10], 0..2000);
    let mut open = Vec::<(u64, u8, Access, Option<u8>)>::new();
    sim.call(0, |_: &mut OnStart<()>, ctx| {
        while !ids.is_empty() || !open.is_empty() {
            let [key, one, other] = [10, 5, 5].map(|bound| rng.below(bound) as u8);
            if let Some(id) = (open.len() < 50).then(|| ids.next()).flatten() {
                let access = *rng.pick(&[Read, Write(one), Swap(one, other)]).unwrap();
                ctx.observe(Call::new(id, (key, access)));
                open.push((id, key, access, None));
                continue;
            }
            let place = rng.below(open.len() as u64) as usize;
            match open[place] {
                _ if rng.chance(0.025) => ctx.observe(Unknown::new(open.swap_remove(place).0)),
                (_, key, access, None) => {
                    open[place].3 = Some(registers[usize::from(key)].apply(&access))
                }
                (id, _, access, Some(result)) => {
                    let lies = id > 1950 && matches!(access, Read) && std::mem::take(&mut is_wrong);
                    ctx.observe(Return::new(
                        open.swap_remove(place).0,
                        if lies { 9 } else { result },
                    ));
                }
            }
        }
    });
    sim.run()
}

#[test]
fn a_busy_store_is_judged_key_by_key() {
    busy_store(0, false).assert_pass();
    assert_has(busy_store(0, true), &["violation", "and got 9"]);
}

type Tried = std::collections::BTreeSet<(usize, u8, Vec<Option<u8>>)>;

/// Tries every moment at which each open call could take effect, but no dead end twice.
fn brute_force(
    history: &[Event],
    register: Register,
    calls: &[(Access, Option<u8>)],
    tried: &mut Tried,
) -> bool {
    let Some((&event, rest)) = history.split_first() else { return true };
    if !tried.insert((history.len(), register.0, calls.iter().map(|call| call.1).collect())) {
        return false;
    }
    let goes_on = match event {
        Calls(access) => brute_force(rest, register, &[calls, &[(access, None)]].concat(), tried),
        Gets(id, result) => {
            calls[id].1 == Some(result) && brute_force(rest, register, calls, tried)
        }
        GivesUp(_) => brute_force(rest, register, calls, tried),
        IsRefused(id) if calls[id].1.is_some() => false,
        IsRefused(id) => {
            let mut calls = calls.to_vec();
            calls[id].1 = Some(0);
            brute_force(rest, register, &calls, tried)
        }
    };
    goes_on
        || (0..calls.len()).filter(|&id| calls[id].1.is_none()).any(|id| {
            let (mut register, mut calls) = (register, calls.to_vec());
            calls[id].1 = Some(register.apply(&calls[id].0));
            brute_force(history, register, &calls, tried)
        })
}

fn random_history(rng: &mut Rng) -> Vec<Event> {
    let (mut history, mut open, mut ids) = (Vec::new(), Vec::new(), 0..7);
    let (haste, sorts) = (0.2 + 0.4 * rng.unit(), 2 + rng.below(3) as usize);
    for _ in 0..16 {
        let [value, other] = [(); 2].map(|()| rng.below(3) as u8);
        rng.shuffle(&mut open);
        if let Some((id, access)) = open.pop_if(|_| ids.is_empty() || rng.chance(haste)) {
            history.push(match (rng.below(12), access) {
                (0, _) => IsRefused(id),
                (1 | 2, _) => GivesUp(id),
                (_, Read) => Gets(id, value),
                (_, Write(written)) => Gets(id, written),
                (_, Swap(..)) => Gets(id, value.min(1)),
                (_, Add) => Gets(id, 0),
            });
        } else if let Some(id) = ids.next() {
            let access =
                *rng.pick(&[Read, Write(value), Swap(value, other), Add][..sorts]).unwrap();
            open.push((id, access));
            history.push(Calls(access));
        }
    }
    history
}

#[test]
fn random_histories_are_often_right_and_often_wrong() {
    let is_right = |&seed: &u64| {
        judge(&random_history(&mut Rng::keyed(seed, "history", []))).outcome == Outcome::Pass
    };
    assert!((40..160).contains(&(0..200).filter(is_right).count()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_agrees_with_brute_force(seed: u64) {
        let history = random_history(&mut Rng::keyed(seed, "history", []));
        let expected = brute_force(&history, Register(0), &[], &mut Tried::new());
        prop_assert_eq!(judge(&history).outcome == Outcome::Pass, expected, "{:?}", history);
    }
}
