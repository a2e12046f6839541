use std::cell::Cell;
use std::collections::BTreeMap;

use sandtable::check::FaultKind::{Delay, Hold, Loss, Partition, Pause, Slow};
use sandtable::socket::Packet;
use sandtable::{Chaos, Sim};

use crate::first_failure;
use sandtable_hosted::game::{Confirmed, SAVES_ALL, player};

fn setup(sim: &mut Sim<Packet>) {
    // `ggrs` reads std's clocks, draws from the system, and keeps its players in hash maps.
    sandtable_seal::seal(sim);
    sim.spawn_many_async("player", 2, player);
    sim.network().latency("5ms..60ms");
    // A session of `ggrs` does not outlive a crash.
    sim.chaos(Chaos::until("4s").kinds([Delay, Hold, Loss, Partition, Pause, Slow]));

    let mut first = BTreeMap::new();
    sim.invariant("in step", move |_, Confirmed { frame, game }: &Confirmed| {
        let other = first.entry(*frame).or_insert(*game);
        if other == game { Ok(()) } else { Err(format!("frame {frame} is {other:?} and {game:?}")) }
    });
    sim.eventually("both play on", "1m", |view| {
        view.actors::<Cell<i32>>().all(|it| it.get() >= 300)
    });
}

#[test]
fn two_players_stay_in_step_under_chaos() {
    sandtable::check(500, setup);
}

#[test]
fn a_state_that_is_not_rolled_back_is_found() {
    let failure = first_failure(200, |sim| setup(sim.disable(SAVES_ALL)));
    assert_eq!(failure.invariant(), "in step");
}
