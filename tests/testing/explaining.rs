//! The failure message says what happened, and all that it offers works.

use std::panic::catch_unwind;
use std::path::Path;

use sandtable::check::FaultKind;
use sandtable::{Chaos, Sim};
use serde_json::Value;

use crate::testing::bank::{self, Note};
use crate::testing::child::{Child, between};
use crate::testing::support::assert_has;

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
            "peer 1's timer fires",
            "peer 0 gets Deposit(1) from peer 1",
            &format!(
                "SANDTABLE_SEED={seed} cargo test -p sandtable testing::explaining::{name} -- --exact"
            ),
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
    assert_has(message, &["peer 1 never gets Receipt(1) from peer 0"]);
    let trace = std::fs::read_to_string(child.saved("jsonl")).unwrap();
    let lines = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let events = Vec::from_iter(lines.map(|line| line["event"].as_str().unwrap().to_owned()));
    let expected = "up up send deliver observe send drop timer send deliver observe send violation";
    assert_eq!(events.join(" "), expected);
}

#[test]
fn its_paths_hold_in_any_folder_and_its_command_runs_an_ignored_test_of_any_member() {
    let Some(child) = Child::of(|| _ = sandtable::check(200, bank::buggy)) else { return };
    let message = child.fails(&[("CARGO_PKG_NAME", "member")]);
    for (before, after) in
        [("SANDTABLE_REPLAY=", " cargo"), ("trace is in ", "\n"), ("it in ", "\n")]
    {
        let path = Path::new(between(&message, before, after));
        assert!(path.is_absolute() && path.exists(), "{message}");
    }
    assert_has(message, &[" cargo test -p member testing::", " -- --exact --include-ignored\n"]);
}

#[test]
fn of_all_the_runs_that_shrink_and_explain_a_failure_only_the_last_is_logged() {
    let setup = |sim: &mut Sim<Note>| {
        bank::buggy(sim);
        let clients = sim.size("clients", 1..=8);
        tracing::info!("a run with {clients} clients");
    };
    let Some(child) = Child::of(|| _ = sandtable::check(1, setup)) else { return };
    let logged = || child.fails(&[("RUST_LOG", "info")]);
    // First the seed and its shrunk case, and from then on the saved case.
    for (output, runs) in [(logged(), 2), (logged(), 1)] {
        assert_eq!(output.matches("a run with").count(), runs, "{output}");
        assert_eq!(output.matches("a run with 1 clients").count(), 1, "{output}");
    }
}
