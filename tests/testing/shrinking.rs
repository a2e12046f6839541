//! A sweep finds a planted bug, and keeps only what the bug needs.

use std::sync::atomic::{AtomicBool, Ordering};

use sandtable::check::{Check, FaultKind, Monitor, Status, Sweep};
use sandtable::{Chaos, Fault, PeerId, Sim};

use crate::testing::bank;
use crate::testing::support::{Chatter, OnStart, assert_has, failure, passing};

#[test]
fn sizes_shrink_to_the_least_that_fail() {
    let failure = failure(|sim: &mut Sim<()>| {
        let (peers, idle) = (sim.size("peers", 1..=500), sim.size("idle", 3..=90));
        sim.spawn_many(peers, |_| OnStart(|_| {}));
        sim.stop_at(format!("{idle}s").as_str());
        sim.always("few peers", |view| view.peers().len() < 37);
    });
    assert_eq!([failure.case.size("peers"), failure.case.size("idle")], [Some(37), Some(3)]);
}

#[test]
fn random_loss_shrinks_to_the_one_drop_that_matters() {
    let failure = failure(bank::buggy);
    assert_eq!(failure.invariant(), "credited-once");
    assert_eq!([failure.case.size("clients"), failure.case.size("deposits")], [Some(1); 2]);
    assert_eq!(failure.case.drops(), [[0, 1, 1]], "the first receipt, in {failure}");
    assert_eq!(failure.report.network.dropped, 1);
    assert_eq!(passing(bank::mended).runs, 200);
}

#[test]
fn planned_faults_shrink_to_those_that_matter() {
    let failure = failure(|sim| {
        sim.spawn_many(8, Chatter::new);
        for peer in 0..8 {
            sim.fault(Fault::crash(peer).at("1s").lasting("1s"));
        }
        sim.stop_at("3s").always("2 or 5", |view| view.is_up(PeerId(2)) || view.is_up(PeerId(5)));
    });
    let crashed = Vec::from_iter(failure.report.faults.iter().map(|fault| fault.peers[0].0));
    assert_eq!(crashed, [2, 5]);
}

#[test]
fn chaos_shrinks_to_one_fault() {
    let failure = failure(|sim| {
        let peers = sim.size("peers", 2..=12);
        sim.spawn_many(peers, Chatter::new);
        sim.chaos(Chaos::until("10s")).stop_at("10s");
        sim.always("no restart", |view| view.population().arrivals == 0);
    });
    let kinds = Vec::from_iter(failure.case.strikes().iter().map(|strike| strike.kind()));
    assert_eq!((kinds, failure.case.size("peers")), (vec![FaultKind::Crash], Some(2)), "{failure}");
}

#[test]
fn a_fault_for_each_peer_shrinks_with_the_peers() {
    let failure = failure(|sim| {
        let idle = sim.size("idle", 1..=12);
        sim.spawn_many(idle, |_| OnStart(|_| {}));
        sim.spawn_many(2, Chatter::new);
        sim.budget().spare(0..idle);
        (0..idle).for_each(|peer| _ = sim.fault(Fault::pause(peer)));
        sim.chaos(Chaos::until("10s").kinds([FaultKind::Crash])).stop_at("10s");
        // A small run fails only once its pauses have been taken away.
        sim.always("no restart", move |view| {
            view.population().arrivals == 0 || idle < 6 && !view.is_running(PeerId(0))
        });
    });
    assert_eq!((failure.case.size("idle"), failure.report.faults.len()), (Some(1), 1));
    assert!(failure.to_string().contains("do = \"crash\""), "{failure}");
}

#[test]
fn a_shrunk_fault_still_heals_in_time() {
    for seed in 0..10 {
        let setup = |sim: &mut Sim<()>, mended: bool| {
            sim.spawn_many(3, Chatter::new);
            sim.chaos(Chaos::until("400ms").kinds([FaultKind::Crash]));
            sim.eventually("recovered", "500ms", move |view| {
                view.population().live == 3 && (mended || view.population().arrivals == 0)
            });
        };
        let findings = Sweep::new(seed..seed + 50).run(|sim| setup(sim, false)).unwrap();
        let mut sim = Sim::of_case(findings.failure.unwrap().case);
        setup(&mut sim, true);
        sim.run().assert_pass();
    }
}

#[test]
fn shrinking_keeps_to_the_first_invariant() {
    let met_another = AtomicBool::new(false);
    let setup = |sim: &mut Sim<()>| {
        let peers = sim.size("peers", 1..=1000);
        met_another.fetch_or(peers < 5, Ordering::Relaxed);
        sim.spawn_many(peers, |_| OnStart(|_| {}));
        sim.always("not tiny", move |_| peers >= 5).always("tiny", move |_| peers < 5);
    };
    let failure = Sweep::new(0..1).run(setup).unwrap().failure.unwrap();
    assert!(met_another.into_inner());
    assert_eq!((failure.invariant(), failure.case.size("peers")), ("tiny", Some(5)));
}

#[test]
fn any_number_of_jobs_finds_the_same_failure() {
    let [one, two] = [1, 2].map(|jobs| Sweep::new(0..200).jobs(jobs).run(bank::buggy).unwrap());
    assert_eq!(one.failure.unwrap().to_string(), two.failure.unwrap().to_string());
}

#[test]
fn a_stall_keeps_its_cause() {
    // Both runs fail `deadline`, but a lone peer does so by falling silent.
    struct Unfinished;

    impl Monitor for Unfinished {
        fn on_check(&mut self, _: &mut Check) -> Status {
            Status::Working
        }
    }

    let failure = failure(|sim| {
        let chatters = sim.size("chatters", 0..=1000);
        sim.spawn(|_| OnStart(|_| {}));
        sim.spawn_many(chatters, Chatter::new);
        sim.monitor(Unfinished).deadline("1s");
    });
    assert_eq!(failure.case.size("chatters"), Some(1), "{failure}");
    assert_has(failure, &["unfinished at the deadline"]);
}

#[test]
fn a_fault_is_not_parted_from_its_cure() {
    let failure = failure(|sim| {
        sim.spawn_many(3, Chatter::new);
        sim.fault(Fault::restart(1).at("2s")).fault(Fault::crash(1).at("1s"));
        sim.fault(Fault::resume(2).at("2s")).fault(Fault::pause(2).at("1s"));
        // The bug needs the restart. Without one the goal is missed too, but rightly.
        sim.eventually("recovered", "3s", |view| {
            view.population().live == 3 && view.population().arrivals == 0
        });
    });
    let verbs = Vec::from_iter(failure.report.faults.iter().map(|fault| fault.verb));
    assert_eq!(verbs, ["restart", "crash"]);
}
