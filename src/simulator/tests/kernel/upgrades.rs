//! A peer restarts as another version, on the same disk.

use sandtable_sim::{Actor, Address, Birth, Ctx, Fault, Sim};

/// Counts its starts on the disk.
struct Version<const N: u32>(u32);

impl<const N: u32> Version<N> {
    fn new(birth: &Birth) -> Self {
        Self(birth.read("starts").unwrap_or(0) + 1)
    }
}

impl<const N: u32> Actor for Version<N> {
    type Message = ();
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.disk().write("starts", self.0);
        ctx.disk().sync();
    }

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}
}

/// The version that a peer runs, and its count.
fn running(sim: &Sim<()>, peer: u32) -> Option<(u32, u32)> {
    let old = sim.view().actor::<Version<1>>(peer).map(|it| (1, it.0));
    old.or(sim.view().actor::<Version<2>>(peer).map(|it| (2, it.0)))
}

#[test]
fn an_upgrade_holds_through_crashes_until_it_is_taken_back() {
    let mut sim = Sim::new(1);
    sim.spawn_many(2, Version::<1>::new);
    sim.upgrade(0, "1500ms", Version::<2>::new).upgrade(0, "3500ms", Version::<1>::new);
    sim.fault(Fault::crash(0).at("2500ms").lasting("1ms"));
    for expected in [(1, 1), (2, 2), (2, 3), (1, 4)] {
        assert!(sim.run_for("1s"));
        assert_eq!((running(&sim, 0), running(&sim, 1)), (Some(expected), Some((1, 1))));
    }
}

#[test]
fn a_peer_that_is_down_comes_back_upgraded() {
    let mut sim = Sim::new(1);
    sim.spawn(Version::<1>::new);
    sim.upgrade(0, "2s", Version::<2>::new).fault(Fault::crash(0).at("1s").lasting("5s"));
    sim.run().assert_pass();
    assert_eq!(running(&sim, 0), Some((2, 2)));
}

#[test]
#[should_panic = "only while its actor is built"]
fn a_birth_that_is_kept_does_not_pretend_that_the_disk_is_empty() {
    let kept = std::rc::Rc::new(std::cell::Cell::new(None));
    let (mut sim, keep) = (Sim::new(1), kept.clone());
    sim.spawn(move |birth| {
        keep.set(Some(*birth));
        Version::<1>::new(birth)
    });
    sim.run().assert_pass();
    kept.get().unwrap().keys();
}
