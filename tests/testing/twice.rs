//! The run-twice check.

use sandtable::check::Sweep;
use sandtable::{PeerId, Sim};

use crate::testing::child::{Child, between};
use crate::testing::support::{OnStart, assert_has, failure};

#[expect(clippy::disallowed_types, reason = "its random order is the planted bug")]
fn in_hash_order(sim: &mut Sim<u32>) {
    sim.spawn(|_| {
        OnStart(|ctx| {
            ctx.send(PeerId(0).address(), 1000);
            let numbers = std::collections::HashMap::<_, _>::from_iter((0..500).zip(0..));
            numbers.values().for_each(|&number| ctx.send(PeerId(0).address(), number));
        })
    });
}

#[test]
fn the_first_event_that_differs_is_named() {
    let failure = failure(in_hash_order);
    assert_eq!((failure.invariant(), failure.seed), ("deterministic", 0));
    let message = format!("{}\n", failure.report.violations[0].message);
    // The start and the first send are the same in all runs; the next few may be, by chance.
    assert!((3..8).contains(&between(&message, "at event ", "\n").parse().unwrap()), "{message}");
    let [one, another] = ["one run", "another"].map(|run| between(&message, run, "\n"));
    assert_ne!(one, another);
    [one, another].iter().for_each(|line| assert_has(line, &["peer 0 sends peer 0"]));
}

#[test]
fn only_a_sample_of_seeds_is_run_twice() {
    let caught = |sweep: Sweep| {
        let failures = sweep.keep_going().run(in_hash_order).unwrap().summary.failures;
        Vec::from_iter(failures.iter().map(|failure| failure.seed))
    };
    assert_eq!(caught(Sweep::new(5..40)), [5, 21, 37]);
    assert_eq!(caught(Sweep::new(0..3).run_twice_every(1)), [0, 1, 2]);
    assert!(caught(Sweep::new(0..3).run_twice_every(0)).is_empty());
}

#[test]
fn its_replay_fails_too() {
    let Some(child) = Child::of(|| _ = sandtable::check(1, in_hash_order)) else { return };
    let message = child.fails(&[]);
    let file = between(&message, "SANDTABLE_REPLAY=", " cargo test");
    assert_has(child.fails(&[("SANDTABLE_REPLAY", file)]), &["`deterministic` fails"]);
}
