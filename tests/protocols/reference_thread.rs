//! The reference check gives the same report whether or not it has a thread of its own.

use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, ThreadId};
use std::time::Duration;

use sandtable::actor::Shared;
use sandtable::world::check::MatchesReference;
use sandtable::world::facts::Computed;
use sandtable::world::{Plan, Stepped, World};
use sandtable::{Outcome, Report};

use crate::protocols::liar::{Liar, Liars};
use crate::protocols::strip::region;
use crate::support::failure;

/// An id, and the number of steps taken.
type Counter = (u64, u32);

#[derive(Clone, Copy)]
enum Flaw {
    None,
    PanicsAt(u32),
    LosesOneAt(u32),
}

/// Counters that stand still. The rules tell on which thread they take each step.
struct Counting {
    flaw: Flaw,
    steppers: Sender<ThreadId>,
}

impl World for Counting {
    type Entity = Counter;

    fn size(&self) -> [f64; 2] {
        [1.0, 1.0]
    }

    fn perception(&self) -> f64 {
        0.0
    }

    fn longest_move(&self) -> f64 {
        0.0
    }

    fn id(counter: &Counter) -> u64 {
        counter.0
    }

    fn position(_counter: &Counter) -> [f64; 2] {
        [0.0, 0.0]
    }

    fn step(&self, step: u32, own: &[Counter], _nearby: &[Counter]) -> Stepped<Counter> {
        _ = self.steppers.send(thread::current().id());
        let own = match self.flaw {
            Flaw::PanicsAt(at) if at == step => panic!("step {step} is too much"),
            Flaw::LosesOneAt(at) if at == step => &own[1..],
            _ => own,
        };
        Stepped::new(own.iter().map(|&(id, count)| (id, count + 1)).collect(), Duration::ZERO)
    }
}

fn counters(population: u64, count: u32) -> Vec<Counter> {
    (0..population).map(|id| (id, count)).collect()
}

fn checker(flaw: Flaw, population: u64) -> (MatchesReference<Counting>, Receiver<ThreadId>) {
    let (steppers, heard) = channel();
    let plan = Plan::new(Counting { flaw, steppers }, [1, 1], 1000, 1).unwrap();
    (MatchesReference::new(Rc::new(plan), counters(population, 0)), heard)
}

/// Claims, a second apart, that the counters have some count at some step.
fn judge(checker: MatchesReference<Counting>, population: u64, claims: &[(u32, u32)]) -> Report {
    let mut liars = Liars::before(checker);
    for &(step, count) in claims {
        let entities = Shared::new(counters(population, count));
        let computed = Computed { region: region(0), step, cost: Duration::ZERO, entities };
        liars.wait("1s").0.call(0, |_: &mut Liar, ctx| ctx.observe(computed));
    }
    liars.0.run()
}

fn report_either_way(flaw: Flaw, claims: &[(u32, u32)]) -> Report {
    let [without, with] =
        [false, true].map(|wanted| judge(checker(flaw, 3).0.on_second_thread(wanted), 3, claims));
    assert_eq!(format!("{without:?}"), format!("{with:?}"));
    with
}

#[test]
fn true_steps_pass_in_any_order() {
    let steps = [1, 2, 40, 39, 41, 300, 7, 8, 0, 150, 301, 1000, 999];
    report_either_way(Flaw::None, &steps.map(|step| (step, step))).assert_pass();
}

#[test]
fn a_wrong_step_is_caught_whether_new_or_long_past() {
    for step in [101, 100, 7] {
        let report = report_either_way(Flaw::None, &[(100, 100), (step, 5)]);
        let message = failure(&report, Outcome::Violation, "world-matches-reference");
        assert!(
            message.contains(&format!("is (0, 5), but should be (0, {step}). Do")),
            "{message}"
        );
    }
}

#[test]
fn a_panic_in_the_rules_fails_the_run_when_its_step_is_checked() {
    report_either_way(Flaw::PanicsAt(3), &[(1, 1), (2, 2)]).assert_pass();
    let report = report_either_way(Flaw::PanicsAt(3), &[(1, 1), (2, 2), (3, 3)]);
    let message = failure(&report, Outcome::Violation, "no-panic");
    assert!(message.ends_with("panicked: step 3 is too much"), "{message}");
}

#[test]
fn a_broken_contract_fails_the_run_when_its_step_is_checked() {
    report_either_way(Flaw::LosesOneAt(3), &[(1, 1), (2, 2)]).assert_pass();
    let report = report_either_way(Flaw::LosesOneAt(3), &[(1, 1), (4, 4)]);
    let message = failure(&report, Outcome::Violation, "rules-keep-their-contract");
    assert!(message.starts_with("at step 3, "), "{message}");
}

#[test]
fn a_small_world_has_no_thread_and_takes_only_the_steps_checked() {
    let (checker, steppers) = checker(Flaw::None, 9_999);
    judge(checker, 9_999, &[(5, 5)]).assert_pass();
    assert_eq!(Vec::from_iter(steppers), [thread::current().id(); 5]);
}

#[test]
fn a_large_worlds_thread_keeps_a_few_steps_ahead_and_ends_with_the_run() {
    let (checker, steppers) = checker(Flaw::None, 10_000);
    judge(checker, 10_000, &[(5, 5)]).assert_pass();
    // The channel closes only when the thread has let go of the rules.
    let steppers = Vec::from_iter(steppers);
    assert!((5..=8).contains(&steppers.len()), "{steppers:?}");
    assert!(!steppers.contains(&thread::current().id()));
}
