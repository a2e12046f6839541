//! A handler that never returns.

use sandtable::{Actor, Address, Ctx};

use crate::testing::child::Child;

struct Stuck(bool);

impl Actor for Stuck {
    type Message = ();
    type Timer = ();

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {
        if self.0 {
            loop {
                std::thread::park();
            }
        }
    }
}

#[test]
#[ignore = "waits on the real clock"]
fn slow_the_seed_the_peer_and_the_event_are_named_while_it_hangs() {
    let Some(child) = Child::of(|| {
        sandtable::check(10, |sim| {
            sim.spawn_many(3, |birth| Stuck(birth.seed() == 7));
            sim.at("2s", |sim| sim.inject(2, ()));
        });
    }) else {
        return;
    };
    assert_eq!(
        child.first_remark(),
        "seed 7 seems to hang: peer 2 has been handling a message from the test for 5 s (event 4, at 2s)"
    );
}
