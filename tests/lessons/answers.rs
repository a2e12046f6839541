//! Each exercise fails as handed out, its solution passes, and a typical mistake is explained.

use std::ops::Range;

use sandtable::check::Failure;

use crate::lessons::checkers::{Answer, Exam};

/// A student's seeds, and others such as a teacher's.
const SEEDS: [Range<u64>; 2] = [0..200, 7_000_000..7_000_200];

fn exams() -> impl Iterator<Item = Exam> {
    SEEDS.into_iter().map(|seeds| Exam { seeds, page: None })
}

#[track_caller]
fn assert_says(failure: Option<Failure>, rule: &str, advice: &str) {
    let failure = failure.expect("a wrong answer passed");
    assert_eq!(failure.invariant(), rule, "{failure}");
    assert!(failure.report.violations[0].message.contains(advice), "{failure}");
}

macro_rules! table {
    ($($name:ident: $rule:literal $advice:literal;)*) => {
        pub const TESTED: &[&str] = &[$(stringify!($name)),*];

        $(mod $name {
            use super::*;
            use crate::lessons::$name::check;

            #[test]
            fn fails_as_handed_out() {
                let answer = Answer::new(crate::lessons::actors::$name::new);
                for exam in exams() {
                    let failure = check(&answer, &exam).expect("it passed");
                    assert!(!["no-panic", "deterministic"].contains(&failure.invariant()));
                }
            }

            #[test]
            fn its_solution_passes() {
                let answer = Answer::new(crate::lessons::solutions::$name::new);
                for exam in exams() {
                    check(&answer, &exam).into_iter().for_each(|failure| panic!("{failure}"));
                }
            }

            #[test]
            fn a_typical_mistake_is_explained() {
                let answer = Answer::new(crate::lessons::mistakes::$name::new);
                exams().for_each(|exam| assert_says(check(&answer, &exam), $rule, $advice));
            }

            #[test]
            fn doing_nothing_fails() {
                let answer = Answer::new(|_| Idle(std::marker::PhantomData));
                assert!(exams().all(|exam| check(&answer, &exam).is_some()));
            }
        })*
    };
}

struct Idle<M>(std::marker::PhantomData<M>);

impl<M: sandtable::actor::Message> sandtable::Actor for Idle<M> {
    type Message = M;
    type Timer = ();

    fn on_message(&mut self, _: &mut sandtable::Ctx<Self>, _: sandtable::Address, _: M) {}
}

table! {
    order: "applied-when-due" "One arrival can free several edits";
    retries: "falls-silent" "answer every copy";
    ring: "closest-owns" "from 999 to 0 is one step";
    trees: "nearest-live-ancestor" "test it with `Graft`";
    inputs: "no-desync" "in the order of `players`";
    barrier: "inputs-of-the-step-before" "keep more than its latest state";
    handover: "exists-once" "long after its walker has left again";
    failover: "never-goes-back" "Count holders, not answers";
    partitions: "one-seller" "more than half must vote";
    stragglers: "done-in-time" "repeat a job that is still out";
    causes: "causes-come-first" "every entry of the stamp";
    clocks: "as-narrow-as-possible" "Keep the best";
    fencing: "no-update-is-lost" "A read must raise the fence";
    election: "all-learn-the-leader" "must stand itself";
    snapshots: "parts-are-right" "only until its marker";
    commit: "nobody-stays-in-doubt" "on the disk";
    consensus: "log-is-new-enough" "before the lengths";
    rollback: "drawn-as-known" "the guesses after it";
}

#[test]
fn a_voter_that_answers_before_it_stores_fails() {
    let answer = Answer::new(crate::lessons::mistakes::hasty_voter::new);
    for exam in exams() {
        let failure = crate::lessons::consensus::check(&answer, &exam).expect("it passed");
        assert!(
            failure.report.violations[0].message.contains("to the disk before you"),
            "{failure}"
        );
    }
}
