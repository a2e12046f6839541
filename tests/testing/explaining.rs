//! The failure message says what happened, and all that it offers works.

use std::panic::catch_unwind;

use sandtable::check::FaultKind;
use sandtable::{Chaos, Sim};
use serde_json::Value;

use crate::bank::{self, Note};
use crate::child::{Child, between};
use crate::support::assert_has;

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
            &format!("SANDTABLE_SEED={seed} cargo test explaining::{name} -- --exact"),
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
