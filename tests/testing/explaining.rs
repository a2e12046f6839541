//! The failure message says what happened, and all that it offers works.

use std::panic::catch_unwind;

use sandtable::check::FaultKind;
use sandtable::{Actor, Address, Chaos, Ctx, PeerId, Sim};
use serde_json::Value;

use crate::testing::bank::{self, Note};
use crate::testing::child::{Child, between};
use crate::testing::support::{Chatter, assert_has, failure};

fn under_chaos(sim: &mut Sim<Note>, mended: bool) {
    bank::open(sim, mended);
    sim.budget().spare([0]);
    sim.chaos(Chaos::until("5s").kinds([FaultKind::Hold]).without_duplicates());
}

#[test]
fn the_message_explains_and_its_commands_reproduce() {
    let Some(child) = Child::of(|| _ = sandtable::check(200, |sim| under_chaos(sim, false))) else {
        return;
    };
    let message = child.fails(&[]);
    let name = "the_message_explains_and_its_commands_reproduce";
    let seed = between(&message, "`credited-once` fails with seed ", " ");
    assert_has(
        &message,
        &[
            "Credited(@1, 1) came twice",
            "to 2 peers, 1 fault,",
            "clients = 1",
            "do = \"hold\"",
            "peer 1's timer () fires",
            "peer 0 gets from peer 1 Deposit(1)",
            &format!("SANDTABLE_SEED={seed} cargo test testing::explaining::{name} -- --exact"),
            &format!("#[test]\nfn {name}_seed_{seed}() {{"),
        ],
    );
    let violation = between(&message, "`credited-once` at ", "\n");
    let file = between(&message, "SANDTABLE_REPLAY=", " cargo test");
    assert_has(child.fails(&[("SANDTABLE_REPLAY", file)]), &[violation]);
    assert_has(child.fails(&[("SANDTABLE_SEED", seed)]), &[violation]);

    let pasted = between(&message, "sandtable::replay(r#\"", "\"#, setup)");
    let panic = catch_unwind(|| sandtable::replay(pasted, |sim| under_chaos(sim, false)));
    assert_has(panic.unwrap_err().downcast::<String>().unwrap(), &[violation]);
    sandtable::replay(pasted, |sim| under_chaos(sim, true)).assert_pass();
}

#[test]
fn a_failing_run_leaves_its_whole_trace() {
    let Some(child) = Child::of(|| _ = sandtable::check(200, bank::buggy)) else { return };
    let message = child.fails(&[]);
    assert_has(message, &["Messages lost: 1", "peer 1 never gets from peer 0 Receipt(1)"]);
    let trace = std::fs::read_to_string(child.saved("jsonl")).unwrap();
    let lines = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let events = Vec::from_iter(lines.map(|line| line["event"].as_str().unwrap().to_owned()));
    let expected = "up up send deliver observe send drop timer send deliver observe send violation";
    assert_eq!(events.join(" "), expected);
}

#[test]
fn the_chain_leads_to_the_peer_that_is_blamed_whatever_the_text_names() {
    let failure = failure(|sim| {
        sim.spawn_many(3, Chatter::new);
        sim.eventually("peer 0 is content", "1100ms", |view| view.blame(PeerId(2)) == PeerId(0));
    });
    assert_eq!(failure.report.violations[0].peer, Some(PeerId(2)));
    assert_has(failure.chain.last().unwrap(), &["s  peer 2"]);
    assert_has(failure, &["What led to the last event of peer 2"]);
}

#[test]
fn the_chain_follows_a_duplicate_back_to_the_call_that_sent_it() {
    struct Counter(u32);

    impl Actor for Counter {
        type Message = ();
        type Timer = ();

        fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, (): ()) {
            self.0 += 1;
            ctx.observe(self.0);
        }
    }

    let failure = failure(|sim| {
        sim.spawn_many(2, |_| Counter(0));
        sim.network().duplicate(1.0);
        sim.at("1s", |sim| {
            _ = sim.call(0, |_: &mut Counter, ctx| ctx.send(PeerId(1).address(), ()))
        });
        sim.invariant(
            "once",
            |_, &count: &u32| if count > 1 { Err("twice".into()) } else { Ok(()) },
        );
    });
    assert_eq!(failure.report.violations[0].peer, Some(PeerId(1)));
    assert_eq!(failure.chain.len(), 3, "{failure}");
    assert_has(&failure.chain[1], &["1.000000s  peer 0 is called by the test"]);
}
