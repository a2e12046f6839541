//! A test that goes on after a call of `check`.

use sandtable::check::Search;
use sandtable::{Chaos, Sim};

use crate::testing::child::{Child, between};
use crate::testing::support::{Chatter, assert_has};

fn all_stay_up(sim: &mut Sim<()>) {
    sim.spawn_many(3, Chatter::new);
    sim.stop_at("10s").always("all are up", |view| view.population().live == 3);
}

#[test]
fn a_search_is_complete_after_the_replay_of_a_mended_case() {
    let Some(child) = Child::of(|| {
        let is_mended = std::env::var_os("MENDED").is_some();
        let found = Search::new().timeouts(1).check(|sim: &mut Sim<()>| {
            sim.spawn_many(2, Chatter::new);
            sim.always("mended", move |_| is_mended);
        });
        assert!(found.is_complete(), "{found}");
    }) else {
        return;
    };
    let message = child.fails(&[]);
    let replay = ("SANDTABLE_REPLAY", between(&message, "SANDTABLE_REPLAY=", " cargo test"));
    assert_has(child.fails(&[replay]), &["the saved case fails"]);
    child.passes(&[replay, ("MENDED", "1")]);
}

#[test]
fn each_call_has_its_own_saved_case() {
    let Some(child) = Child::of(|| {
        sandtable::check(20, all_stay_up);
        println!("the first call has passed");
        sandtable::check(20, |sim| all_stay_up(sim.chaos(Chaos::until("5s"))));
    }) else {
        return;
    };
    let message = child.fails(&[]);
    let file = between(&message, "SANDTABLE_REPLAY=", " cargo test");
    assert!(file.ends_with("each_call_has_its_own_saved_case-2.json"), "{file}");
    for variables in [&[][..], &[("SANDTABLE_REPLAY", file)]] {
        assert_has(child.fails(variables), &["the first call has passed", "the saved case fails"]);
    }
}
