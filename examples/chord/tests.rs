use std::time::Duration;

use sandtable::actor::Message;
use sandtable::apps::battle::Battle;
use sandtable::overlay::check::REPAIR_LIMIT;
use sandtable::overlay::{Dht, Ownership, PastryConfig};
use sandtable::scenario::WorldSetup;
use sandtable::sim::Fingerprint;
use sandtable::world::check::{LoanTally, OneMaster};
use sandtable::{Birth, Fault, Outcome};

use crate::battle::{crash_and_join, fight, setup};
use crate::lookups;
use crate::router::{Chord, ChordConfig, ChordConverges};

fn hash_on_pastry(seed: u64) -> Fingerprint {
    let (report, hash) =
        fight::<PastryConfig>(&mut setup(seed).unwrap().build(seed).unwrap(), vec![]);
    report.assert_pass();
    hash.unwrap()
}

/// Gives the hash, the changes of master and the loans.
fn on_chord(setup: WorldSetup<Battle>, seed: u64, faults: Vec<Fault>) -> (Fingerprint, u64, u64) {
    let mut sim = setup.ring(ChordConfig::default()).build(seed).unwrap();
    sim.monitor(ChordConverges::within(REPAIR_LIMIT));
    let (report, hash) = fight::<ChordConfig>(&mut sim, faults);
    report.assert_pass();
    assert!(report.faults.iter().all(|fault| fault.hit), "{report}");
    let changes = sim.monitor_mut::<OneMaster>().unwrap().changes();
    (hash.unwrap(), changes, sim.monitor_mut::<LoanTally>().map_or(0, |loans| loans.taken))
}

#[test]
fn the_battle_ends_as_on_pastry_and_no_master_changes() {
    assert_eq!(on_chord(setup(1).unwrap(), 1, vec![]), (hash_on_pastry(1), 0, 0));
}

#[test]
fn the_battle_ends_as_on_pastry_despite_a_crash_and_joins() {
    for (seed, balance) in [(1, false), (2, true)] {
        let (hash, changes, loans) =
            on_chord(setup(seed).unwrap().balance(balance), seed, crash_and_join());
        assert_eq!(hash, hash_on_pastry(seed));
        assert!(changes > 0 && (loans > 0) == balance, "{changes} changes, {loans} loans");
    }
}

#[test]
fn the_battle_ends_as_on_pastry_after_a_partition() {
    let split = Fault::partition(0..8).at("10s").lasting("2m");
    assert_eq!(on_chord(setup(3).unwrap(), 3, vec![split]).0, hash_on_pastry(3));
}

#[test]
fn the_checkers_object_to_a_chord_that_claims_pastrys_rule() {
    struct Mislabelled;

    impl Dht for Mislabelled {
        type Router<P: Message> = Chord<P>;

        fn router<P: Message>(&self, birth: &Birth) -> Chord<P> {
            ChordConfig::default().router(birth)
        }

        fn ownership(&self) -> Ownership {
            Ownership::CLOSEST
        }
    }

    let report = setup(1).unwrap().ring(Mislabelled).build(1).unwrap().run();
    assert_eq!(report.outcome, Outcome::Violation);
    assert!(report.violation("closest-peer-owns").is_some(), "{report}");
}

#[test]
fn lookups_take_about_half_the_logarithm_of_the_ring_in_hops() {
    let (report, tally) = lookups::run(1, 256, None);
    report.assert_pass();
    assert_eq!((tally.asked, tally.found, tally.wrong), (6000, 6000, 0));
    let hops = f64::from(tally.hops) / f64::from(tally.found);
    assert!((3.0..5.0).contains(&hops), "{hops}");
}

#[test]
fn lookups_survive_churn() {
    for seed in 1..=3 {
        let (report, tally) = lookups::run(seed, 256, Some(Duration::from_secs(600)));
        report.assert_pass();
        assert!(report.peers.departures > 200 && tally.asked > 5000, "{report}");
        // A lookup dies with a peer that crashes while holding it.
        assert!(tally.wrong == 0 && tally.asked - tally.found <= tally.asked / 200, "{tally:?}");
    }
}
