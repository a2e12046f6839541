//! Fault plans that are read from bytes.

use std::panic::catch_unwind;

use proptest::collection::vec;
use proptest::prelude::*;
use sandtable::check::fuzz;
use sandtable::scenario::Scenario;
use sandtable::{Chaos, Outcome, Sim};

use crate::properties::config;
use crate::properties::notice::{self, Message, Storage};

fn setup(storage: Storage) -> impl Fn(&mut Sim<Message>) + Sync {
    move |sim| {
        notice::spawn(sim, 4, storage);
        sim.chaos(Chaos::until("10s").most_faults(5));
    }
}

#[test]
fn a_failure_is_shrunk_explained_and_replayable() {
    let late_crash = [0, 0, 0, 0, 200, 0, 0, 128, 0, 0, 0, 0, 0, 0, 0, 0];
    let bytes = [&[7, 0, 0, 0, 0, 0][..], &late_crash, &[255; 16]].concat();
    let message = |panic: Box<dyn std::any::Any + Send>| *panic.downcast::<String>().unwrap();
    let found = message(catch_unwind(|| fuzz(&bytes, setup(Storage::Memory))).unwrap_err());
    assert!(found.starts_with("`all-know` fails with seed 7"), "{found}");
    assert!(found.contains("2 faults") && found.contains("to 4 peers, 1 fault,"), "{found}");

    let saved = found.split_once("r#\"").unwrap().1.split_once("\"#").unwrap().0;
    let again = catch_unwind(|| sandtable::replay(saved, setup(Storage::Memory))).unwrap_err();
    assert!(message(again).starts_with("`all-know` fails"));
    assert_eq!(sandtable::replay(saved, setup(Storage::Disk)).outcome, Outcome::Pass);
}

#[test]
#[should_panic(expected = "must call `Sim::chaos`")]
fn a_set_up_that_allows_no_faults_is_refused() {
    fuzz(&[0; 40], |sim| notice::spawn(sim, 3, Storage::Disk));
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn any_bytes_give_a_plan_that_a_correct_protocol_survives(bytes in vec(any::<u8>(), 0..120)) {
        prop_assert!(catch_unwind(|| fuzz(&bytes, setup(Storage::Disk))).is_ok());
        let scenario = Scenario::load("skirmish", &["battle.steps=6"])?.with_faults_from(&bytes)?;
        scenario.run()?.report.assert_pass();
        let keys = scenario.to_json();
        let faults = keys["fault"].as_array().unwrap().len();
        prop_assert_eq!(faults, bytes.len().saturating_sub(6).div_ceil(16));
    }

    #[test]
    fn a_changed_byte_changes_only_its_own_fault(
        mut bytes in vec(any::<u8>(), 6 + 3 * 16),
        place in 0..3 * 16_usize,
        byte: u8,
    ) {
        let scenario = Scenario::load("skirmish", &[])?;
        let mut before = scenario.with_faults_from(&bytes)?.to_json();
        bytes[6 + place] = byte;
        let after = scenario.with_faults_from(&bytes)?.to_json();
        before["fault"][place / 16] = after["fault"][place / 16].clone();
        prop_assert_eq!(before, after);
    }
}
