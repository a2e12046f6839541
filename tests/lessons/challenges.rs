//! The search proves that each challenge can be met, and the lab agrees.

use sandtable::lessons::catalogue;
use serde_json::{Value, json};

use crate::cli::folder::Folder;
use crate::lab::{act, in_lab};

fn prove(number: u32) {
    let (name, folder) = (format!("challenge-{number}"), Folder::new());
    let ran = folder.run(&format!("explore {name} --challenge --save found.json"));
    assert!(
        ran.status == Some(0) && ran.stdout.contains("can be met"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    assert!(ran.stdout.contains("sandtable::lessons::catalogue().replay_from_json"));
    let found: Value =
        serde_json::from_slice(&std::fs::read(folder.path("found.json")).unwrap()).unwrap();
    let moves = found["scenario"]["order"]["departures"].as_array().unwrap();

    in_lab(&catalogue().load(&name, &[]).unwrap(), &folder, |lab| {
        let mut view = act(lab, json!("look"));
        assert_eq!(view["branches"][0]["outcome"], "pass");
        for departure in moves {
            assert_eq!(
                view["branches"].as_array().unwrap().last().unwrap()["meets_challenge"],
                false
            );
            act(lab, json!({"go": departure["step"]}));
            view = act(lab, json!({"move": departure["choice"]}));
        }
        assert_eq!(view["branches"][1]["meets_challenge"], true, "{view}");
        assert_eq!(view["branches"][1]["fingerprint"], found["expected"]["fingerprint"]);
    });
}

macro_rules! challenges {
    ($($test:ident $number:literal),*) => { $(#[test] fn $test() { prove($number) })* };
}

challenges!(causes 11, clocks 12, fencing 13, election 14, snapshots 15, commit 16, consensus 17, rollback 18);

#[test]
fn one_that_cannot_be_met_is_not_said_to_be() {
    let ran = Folder::new().run("explore challenge-11 --challenge --set disable=[]");
    assert!(ran.status == Some(1) && ran.stdout.contains("No way to meet"), "{}", ran.stdout);
}

#[test]
fn a_faulty_challenge_is_named() {
    for (arguments, words) in [
        ("lab challenge-11 --set challenge.breaks=causes-first", "`causes-come-first`"),
        (
            "explore challenge-11 --challenge --set challenge.breaks=causes-first",
            "no such invariant",
        ),
        ("lab challenge-11 --set challenge.moves=0", "challenge.moves"),
        ("lab challenge-11 --set challenge.allow=[]", "at least one move"),
        ("lab challenge-11 --chaos", "a challenge"),
        ("explore lesson-11 --challenge", "no table `[challenge]`"),
    ] {
        let ran = Folder::new().run(arguments);
        assert!(ran.status == Some(2) && ran.stderr.contains(words), "{arguments}: {}", ran.stderr);
    }
}
