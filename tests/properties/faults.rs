//! The strategies for networks and faults.

use std::time::Duration;

use proptest::prelude::*;
use sandtable::check::strategies::{Conditions, networks, peers_and_plans, plans, strikes};
use sandtable::check::{FaultKind, Strike};
use sandtable::{Chaos, Fault, Outcome, PeerId, Report, Sim};

use crate::properties::notice::{self, Storage};
use crate::properties::{config, minimal};

fn run(peers: u32, plan: &[Strike], network: Conditions, storage: Storage) -> Report {
    let mut sim = Sim::new(1);
    notice::spawn(&mut sim, peers, storage);
    *sim.network() = network.into();
    sim.strikes(plan).run()
}

fn every_kind(healed_by: Duration) -> Chaos {
    Chaos::until(healed_by).kinds(FaultKind::ALL.iter().copied()).aimed_at("Elected", 3).wiping()
}

#[test]
fn a_planted_bug_shrinks_to_one_short_crash_among_two_peers() {
    let values = (networks(0.3), peers_and_plans(&Chaos::until("10s"), 2..=9));
    let (network, (peers, plan)) = minimal(values, |(network, (peers, plan))| {
        prop_assert_eq!(run(peers, &plan, network, Storage::Memory).outcome, Outcome::Pass);
        Ok(())
    });
    let [crash] = &plan[..] else { panic!("expected one fault: {plan:?}") };
    assert_eq!((peers, crash.kind()), (2, FaultKind::Crash));
    assert!(crash.peers().eq([PeerId(1)]), "{crash:?}");
    assert!(crash.lasting().unwrap() < Duration::from_millis(50), "{crash:?}");
    assert_eq!(format!("{network:?}"), r#"{ latency = "1ms" }"#);
}

#[test]
fn the_mildest_fault_is_early_short_and_readable() {
    let strike = minimal(strikes(&Chaos::until("30s"), 5), |_| Err(TestCaseError::fail("any")));
    assert_eq!(format!("{strike:?}"), r#"{ do = "crash", at = "0s", peers = [0], for = "100ms" }"#);
}

#[test]
fn every_allowed_kind_is_generated() {
    for &kind in FaultKind::ALL {
        let found = minimal(strikes(&every_kind(Duration::from_secs(10)), 5), |strike| {
            prop_assert_ne!(strike.kind(), kind);
            Ok(())
        });
        assert_eq!(found.kind(), kind);
    }
}

#[test]
#[should_panic(expected = "one kind of fault")]
fn a_fault_of_no_kind_is_refused() {
    let _ = strikes(&Chaos::until("10s").kinds([]), 3);
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn the_corrected_protocol_passes(
        (peers, plan) in (1..9_u32)
            .prop_flat_map(|peers| (Just(peers), plans(&Chaos::until("10s"), peers))),
        network in networks(0.3),
    ) {
        prop_assert_eq!(run(peers, &plan, network, Storage::Disk).outcome, Outcome::Pass);
    }

    #[test]
    fn faults_are_valid_and_heal_in_time(
        (healed_by, strike) in prop_oneof![0..2000_u64, 0..100_000_000_000_u64]
            .prop_map(Duration::from_nanos)
            .prop_flat_map(|healed_by| (Just(healed_by), strikes(&every_kind(healed_by), 4))),
    ) {
        let mut sim = Sim::new(1);
        notice::spawn(&mut sim, 4, Storage::Disk);
        sim.fault(Fault::from(&strike)).validate()?;
        if strike.kind() != FaultKind::Join {
            prop_assert!(strike.at() + strike.lasting().unwrap() <= healed_by);
        }
    }

    #[test]
    fn plans_keep_within_the_budget(plan in plans(&Chaos::until("10s").kinds([FaultKind::Crash]), 6)) {
        let mut sim = Sim::new(1);
        notice::spawn(&mut sim, 6, Storage::Disk);
        sim.budget().most_down(1).spare([0]);
        let report = sim.strikes(&plan).run();
        prop_assert!(report.peers.fewest_live >= 5);
        prop_assert!(report.faults.iter().all(|fault| !fault.hit || !fault.peers.contains(&PeerId(0))));
    }
}
