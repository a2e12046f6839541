//! A crash between any two of a handler's effects.

use sandtable_sim::check::Sweep;
use sandtable_sim::{Actor, Address, Chaos, Ctx, Fault, PeerId, Sim, Target, Trigger};

use crate::probe::*;

/// What is left of a handler with six effects after a crash: the notes that arrived, the numbers
/// that were observed, and the keys that are sure to be on the disk.
fn left_after(trigger: Trigger) -> (Vec<u32>, Vec<u8>, Vec<String>) {
    let mut runs = (0..12).map(|seed| {
        let observed = std::rc::Rc::<std::cell::RefCell<Vec<u8>>>::default();
        let (mut sim, log) = (seeded_probes(seed, 2), observed.clone());
        sim.invariant("any", move |_, &number: &u8| {
            log.borrow_mut().push(number);
            Ok(())
        });
        sim.fault(
            Fault::crash(Target::sender()).on(trigger.clone().from(0)).at("1s").lasting("1s"),
        );
        sim.act(1000, 0, |ctx| {
            ctx.send(address(1), Message::Note(1));
            ctx.observe(2_u8);
            ctx.disk().write("three", ());
            ctx.disk().sync();
            ctx.observe(5_u8);
            ctx.send(address(1), Message::Note(6));
        });
        assert!(sim.run_for("3s"));
        let keys = sim.call(0, |_: &mut Probe, ctx| ctx.disk().keys()).unwrap();
        (sim.heard(1), observed.take(), keys)
    });
    let first = runs.next().unwrap();
    runs.fold(first, |least, run| least.min(run))
}

#[test]
fn a_crash_falls_between_any_two_effects_in_the_order_written() {
    let after = |nth| left_after(Trigger::any_effect().nth(nth));
    let stored = || vec!["three".to_owned()];
    assert_eq!(after(1), (vec![1], vec![], vec![]));
    assert_eq!(after(2), (vec![1], vec![2], vec![]));
    assert_eq!(after(3), (vec![1], vec![2], vec![]));
    assert_eq!(after(4), (vec![1], vec![2], stored()));
    assert_eq!(after(5), (vec![1], vec![2, 5], stored()));
    assert_eq!(after(6), (vec![1, 6], vec![2, 5], stored()));
    assert_eq!(left_after(Trigger::any_message()), after(1));
    assert_eq!(left_after(Trigger::observation(|_: &u8| true)), after(2));
    assert_eq!(left_after(Trigger::write()), after(3));
    assert_eq!(left_after(Trigger::sync()), after(4));
}

#[test]
fn checkers_can_see_what_a_crash_kept_from_being_observed() {
    let mut sim = probes(2);
    sim.fault(Fault::crash(0).on(Trigger::any_message()));
    sim.act(0, 0, |ctx| {
        ctx.send(address(1), Message::Note(1));
        ctx.observe(2_u8);
    });
    sim.never::<u8>("unobserved").run().assert_pass();
    assert_eq!(sim.view().cut_off(PeerId(0))[0].get(), Some(&2_u8));
}

/// Peer 0 stores what peer 1 sends it, and acknowledges it.
struct Keeper {
    acknowledges_first: bool,
    is_stored: bool,
    is_acknowledged: bool,
}

impl Actor for Keeper {
    type Message = ();
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.is_stored = ctx.disk().read::<()>("it").is_some();
        if ctx.me() == address(1) {
            ctx.send(address(0), ());
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, (): ()) {
        if from == address(0) {
            return self.is_acknowledged = true;
        }
        if self.acknowledges_first {
            ctx.send(from, ());
        }
        ctx.disk().write("it", ());
        ctx.disk().sync();
        self.is_stored = true;
        ctx.send(from, ());
    }
}

#[test]
fn default_chaos_finds_an_acknowledgement_that_comes_before_its_write() {
    let finds = |acknowledges_first| {
        let findings = Sweep::new(0..200).run(|sim: &mut Sim<()>| {
            sim.spawn_many(2, move |_| Keeper {
                acknowledges_first,
                is_stored: false,
                is_acknowledged: false,
            });
            sim.chaos(Chaos::until("10s")).always("what is acknowledged is stored", |view| {
                let is_lost = view.actor::<Keeper>(0).is_some_and(|it| !it.is_stored);
                !(is_lost && view.actor::<Keeper>(1).is_some_and(|it| it.is_acknowledged))
            });
        });
        findings.unwrap().failure.map(|failure| failure.case.strikes().len())
    };
    assert_eq!([finds(true), finds(false)], [Some(1), None]);
}
