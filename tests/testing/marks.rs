//! Marks, rare branches, and actors that stay on one thread.

use std::cell::Cell;
use std::rc::Rc;

use sandtable::{Actor, Address, Ctx, Sim};

use crate::testing::child::Child;
use crate::testing::support::{OnStart, assert_has, failure, passing};

fn reaching_on_seed_30(sim: &mut Sim<()>) {
    sim.sometimes("the hard case");
    if sim.seed() == 30 {
        sim.spawn(|_| OnStart(|ctx| ctx.reach("the hard case")));
    }
}

#[test]
fn a_mark_that_no_run_reaches_fails_the_sweep() {
    let Some(child) = Child::of(|| _ = sandtable::check(20, reaching_on_seed_30)) else { return };
    assert_has(child.fails(&[]), &["no run reached the mark `the hard case`"]);
    assert_has(child.passes(&[("SANDTABLE_SEEDS", "40")]), &["the hard case: 1 run"]);
    assert_has(child.passes(&[("SANDTABLE_SEED", "2")]), &["the hard case: 0 runs"]);
}

#[test]
fn a_condition_can_be_a_mark() {
    let summary = passing(|sim: &mut Sim<()>| {
        sim.sometimes_holds("always", |_| true).sometimes_holds("never", |_| false);
    });
    assert_eq!(summary.marks["always"], summary.runs);
    assert_eq!(Vec::from_iter(summary.unreached_marks()), ["never"]);
}

#[test]
fn about_half_of_the_seeds_take_a_rare_branch_and_only_now_and_then() {
    let summary = passing(|sim: &mut Sim<()>| {
        sim.spawn(|_| {
            OnStart(|ctx| {
                let taken = (0..400).filter(|_| ctx.rarely("detour")).count();
                assert!(taken == 0 || (50..150).contains(&taken), "{taken}");
            })
        });
    });
    assert!((70..130).contains(&summary.marks["detour"]), "{summary}");
}

#[test]
fn a_bug_behind_a_rare_branch_is_found() {
    let failure = failure(|sim: &mut Sim<()>| {
        sim.spawn(|_| OnStart(|ctx| assert!(!ctx.rarely("detour"), "lost on the detour")));
    });
    assert_has(failure, &["lost on the detour"]);
}

struct Counting(Rc<Cell<u32>>);

impl Actor for Counting {
    type Message = Rc<u32>;
    type Timer = ();

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, amount: Rc<u32>) {
        self.0.set(self.0.get() + *amount);
    }
}

#[test]
fn actors_and_messages_need_not_be_send() {
    let summary = passing(|sim| {
        let total = Rc::new(Cell::new(0));
        let shared = Rc::clone(&total);
        let peer = sim.spawn(move |_| Counting(Rc::clone(&shared)));
        sim.inject(peer, Rc::new(7));
        sim.eventually("counted", "1s", move |_| total.get() == 7);
    });
    assert_eq!(summary.runs, 200);
}
