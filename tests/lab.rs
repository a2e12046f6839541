//! The lab's requests. `tests/browser/lab.test.js` has its page.

use sandtable::actor::Rng;
use sandtable::lessons::catalogue;
use sandtable::scenario::{Scenario, Severity};
use sandtable::{Actor, Address, Ctx, Fault, PeerId, Sim};
use sandtable_sim::check::lab::Session;
use serde_json::{Value, json};

use crate::cli::folder::Folder;

pub fn in_lab(scenario: &Scenario, folder: &Folder, work: impl FnOnce(&mut Session)) {
    scenario.in_lab(&folder.path("saved.json"), "sandtable", |mut lab| work(&mut lab)).unwrap();
}

fn try_to(lab: &mut Session, request: Value) -> Result<Value, String> {
    lab.act(serde_json::from_value(request).unwrap()).map_err(|error| error.to_string())
}

#[track_caller]
pub fn act(lab: &mut Session, request: Value) -> Value {
    try_to(lab, request).unwrap()
}

fn branch(view: &Value) -> &Value {
    &view["branches"][view["current"].as_u64().unwrap() as usize]
}

/// Saves the branch, and gives the report of its replay, which must be the same run.
fn replayed(lab: &mut Session) -> Value {
    let view = act(lab, json!("save"));
    let replay = catalogue().load_replay(view["saved"]["file"].as_str().unwrap()).unwrap();
    let result = replay.scenario().run().unwrap();
    assert_eq!(replay.mismatch(&result), None);
    assert_eq!(json!(result.report.fingerprint), branch(&view)["fingerprint"], "{}", branch(&view));
    json!(result)
}

#[test]
fn the_original_is_the_run_of_the_seed() {
    for name in ["lesson-2", "lesson-17", "skirmish"] {
        let scenario = catalogue().load(name, &[]).unwrap();
        let fingerprint = json!(scenario.run().unwrap().report.fingerprint);
        in_lab(&scenario, &Folder::new(), |lab| {
            assert_eq!(replayed(lab)["fingerprint"], fingerprint)
        });
    }
}

/// The protocols of the zoo survive any of these, so no move may bring a false alarm either.
#[test]
fn any_moves_are_saved_as_they_were_seen() {
    for (seed, name) in
        (0..12).zip(["lesson-14", "lesson-15", "lesson-16", "lesson-17"].iter().cycle())
    {
        let scenario = catalogue().load(name, &[]).unwrap().with_seed(seed);
        let scenario =
            if seed < 8 { scenario } else { scenario.with_chaos(Severity::WithinBudget).unwrap() };
        let rng = &mut Rng::keyed(seed, "moves", []);
        in_lab(&scenario, &Folder::new(), |lab| {
            let mut view = act(lab, json!("look"));
            for _ in 0..8 {
                let step = view["step"].as_u64().unwrap() + rng.below(3);
                view = act(lab, json!({"go": step}));
                let Some(pending) = view["glimpse"]["pending"].as_array() else { break };
                let event = &pending[rng.below(pending.len() as u64) as usize];
                let (slot, peer) = (&event["slot"], rng.below(3));
                let is_message = event["is_open"] == true && event["is_on_network"] == true;
                let (choice, is_offered) = match rng.below(6) {
                    0 => (json!({"take": slot}), event["is_open"] == true),
                    1 => (json!({"lose": slot}), is_message),
                    2 => (json!({"repeat": slot}), is_message),
                    3 => (json!({"delay": {"slot": slot, "millis": 70}}), is_message),
                    4 => (json!({"cut": {"peer": peer, "millis": 300}}), true),
                    _ => (
                        json!({"crash": {"peer": peer, "then": "restarts"}}),
                        view["glimpse"]["can_crash"][peer as usize] == true,
                    ),
                };
                if is_offered {
                    view = try_to(lab, json!({"move": choice}))
                        .unwrap_or_else(|it| panic!("{name}, {seed}: {choice}: {it}"));
                }
            }
            assert!(!branch(&view)["moves"].as_array().unwrap().is_empty());
            assert_eq!(replayed(lab)["outcome"], "pass", "{name}, {seed}: {}", branch(&view));
        });
    }
}

#[test]
fn a_move_before_others_begins_a_branch_and_a_comparison_says_where_they_part() {
    in_lab(&catalogue().load("lesson-16", &[]).unwrap(), &Folder::new(), |lab| {
        let prepare = act(lab, json!({"go": 2}))["glimpse"]["pending"][0].clone();
        assert!(prepare["words"].as_str().unwrap().contains("Prepare"), "{prepare}");
        act(lab, json!({"move": {"lose": prepare["slot"]}}));
        act(lab, json!({"go": 2}));
        let view = act(lab, json!({"move": {"repeat": prepare["slot"]}}));
        assert_eq!(
            (view["current"].as_u64(), view["branches"].as_array().unwrap().len()),
            (Some(2), 3)
        );
        let lines = act(lab, json!({"compare": 1}))["comparison"]["lines"].clone();
        assert!(
            lines[0].to_string().contains("Commit") && lines[1].to_string().contains("Abort"),
            "{lines}"
        );
        act(lab, json!({"switch": 1}));
        assert_eq!(replayed(lab)["metrics"]["aborted"], 1);
    });
}

#[test]
fn a_click_is_an_order_of_a_player() {
    let scenario = catalogue().load("skirmish", &["battle.players=1"]).unwrap();
    in_lab(&scenario, &Folder::new(), |lab| {
        let hashes = [[100, 100], [900, 900]].map(|at| {
            act(lab, json!({"seek": 3_000_000_000_u64}));
            act(lab, json!({"move": {"click": {"peer": 0, "at": at}}}));
            let report = replayed(lab);
            assert_eq!(report["outcome"], "pass");
            act(lab, json!({"switch": 0}));
            report["metrics"]["world_hash"].clone()
        });
        assert_ne!(hashes[0], hashes[1]);
    });
}

#[test]
fn what_cannot_be_done_is_refused_and_changes_nothing() {
    in_lab(&catalogue().load("challenge-14", &[]).unwrap(), &Folder::new(), |lab| {
        let before = act(lab, json!("look"));
        let mut slot = before["glimpse"]["pending"][0]["slot"].clone();
        slot["nth"] = json!(9);
        for (request, words) in [
            (json!({"move": {"cut": {"peer": 0, "millis": 5}}}), "does not allow"),
            (json!({"move": {"lose": slot}}), "cannot be made"),
            (json!({"remove": 0}), "no such fault"),
            (json!({"switch": 7}), "no such branch"),
            (json!({"compare": 7}), "no such branch"),
        ] {
            assert!(try_to(lab, request).unwrap_err().contains(words), "{words}");
            assert_eq!(act(lab, json!("look")), before);
        }
    });
}

#[derive(Debug)]
struct Greeter {
    has_heard: bool,
}

impl Actor for Greeter {
    type Message = ();
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.send(PeerId(1 - PeerId::at(ctx.me()).0).address(), ());
    }

    fn on_message(&mut self, _ctx: &mut Ctx<Self>, _from: Address, (): ()) {
        self.has_heard = true;
    }
}

/// A user's test, which the browser's test makes fail, and then opens in the lab.
#[test]
fn both_hear_a_greeting() {
    sandtable::check(3, |sim: &mut Sim<()>| {
        sim.inspect::<Greeter>().spawn_many(2, |_| Greeter { has_heard: false });
        sim.network().latency("10ms");
        if std::env::var_os("WITH_A_PARTITION").is_some() {
            sim.fault(Fault::partition([0]).at("5ms").lasting("1s"));
        }
        sim.eventually("both-hear", "5s", |view| view.actors::<Greeter>().all(|it| it.has_heard));
    });
}

#[test]
fn a_stored_branch_opens_with_all_its_moves() {
    let text = r#"{"format": 1, "scenario": {"kind": "commit", "peers": 3, "order": {"seeded": true,
        "steps": 0, "downtime": "1s", "departures": [
            {"step": 2, "choice": {"delay": {"slot": {"kind": "message", "from": 0, "to": 1, "nth": 0}, "millis": 50}}},
            {"step": 3, "choice": {"cut": {"peer": 2, "millis": 300}}}]}}}"#;
    let replay = catalogue().replay_from_json(text).unwrap();
    in_lab(replay.scenario(), &Folder::new(), |lab| {
        let moves = branch(&act(lab, json!("look")))["moves"].to_string();
        assert!(
            moves.contains("delayed by 50ms") && moves.contains("cut off for 300ms"),
            "{moves}"
        );
    });
}
