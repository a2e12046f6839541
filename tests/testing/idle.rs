//! A sweep that could not have failed is no pass.

use std::panic::catch_unwind;

use sandtable::Sim;
use sandtable::sim::Checked;

use crate::testing::support::{OnStart, assert_has, passing};

fn complaint(setup: fn(&mut Sim<()>)) -> String {
    *catch_unwind(|| sandtable::check(5, setup)).unwrap_err().downcast().unwrap()
}

fn observing(sim: &mut Sim<()>) {
    sim.spawn_many(2, |_| OnStart(|ctx| ctx.observe(7_u32)));
}

#[test]
fn an_invariant_on_a_type_that_nobody_observes_fails_the_sweep() {
    let message = complaint(|sim| {
        observing(sim);
        sim.invariant("small", |_, _: &u64| Err("big".into()));
    });
    assert_has(message, &["`small` judged nothing in any run", "observed are `u32`", "`never`"]);
}

#[test]
fn a_sweep_with_no_peers_fails() {
    assert_has(complaint(|sim| _ = sim.always("vacuous", |_| true)), &["no peer ever ran"]);
}

#[test]
fn a_summary_says_what_was_checked() {
    let summary = passing(|sim| {
        observing(sim);
        sim.invariant("any", |_, _: &u32| Ok(())).never::<u64>("none");
    });
    assert_eq!(summary.checks["any"], Checked::Counted { judged: 400, excused: 0 });
    assert_eq!(summary.unjudged().count(), 0);
    assert_has(summary, &["any: 400 judged", "none: 200 judged"]);
}
