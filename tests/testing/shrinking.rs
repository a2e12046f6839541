//! A sweep finds a planted bug, and keeps only what the bug needs.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use sandtable::check::{Check, FaultKind, Monitor, Status, Sweep};
use sandtable::{Actor, Address, Chaos, Churn, Ctx, Fault, PeerId, Sim};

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
fn the_size_that_makes_runs_cheap_is_lowered_first() {
    let large_runs = AtomicU32::new(0);
    let setup = |sim: &mut Sim<()>| {
        let (needed, peers) = (sim.size("needed", 1..=100_000), sim.size("peers", 1..=500));
        large_runs.fetch_add((peers > 300).into(), Ordering::Relaxed);
        sim.spawn_many(peers, Chatter::new);
        sim.stop_at("61s");
        sim.always("a small number", move |view| needed < 3000 || view.now().as_secs_f64() < 60.0);
    };
    let is_large = |&seed: &u64| {
        let mut sim = Sim::<()>::new(seed);
        sim.size("needed", 1..=100_000) >= 3000 && sim.size("peers", 1..=500) > 300
    };
    let seed = (0..).find(is_large).unwrap();
    let failure =
        Sweep::new(seed..seed + 1).run_twice_every(0).run(setup).unwrap().failure.unwrap();
    assert_eq!([failure.case.size("needed"), failure.case.size("peers")], [Some(3000), Some(1)]);
    // The sweep's run, its repetition, and one try at the other size.
    assert_eq!(large_runs.into_inner(), 3);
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
fn joiners_that_only_make_up_the_numbers_become_founders() {
    let failure = failure(|sim| {
        let peers = sim.size("peers", 1..=40);
        sim.spawn_many(peers, Chatter::new);
        sim.chaos(Chaos::until("1s").kinds([FaultKind::Join])).stop_at("3s");
        sim.always("few peers", |view| view.now().as_secs_f64() < 2.0 || view.peers().len() < 3);
    });
    assert_eq!(
        (failure.case.size("peers"), failure.report.faults.len()),
        (Some(3), 0),
        "{failure}"
    );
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

/// Peer 0 counts to 200 for peer 1, which observes each number.
struct Counter(u32);

impl Actor for Counter {
    type Message = u32;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.me() == PeerId(0).address() && self.0 < 200 {
            self.0 += 1;
            ctx.send(PeerId(1).address(), self.0);
            ctx.set_timer((), std::time::Duration::from_millis(10));
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        self.on_start(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, number: u32) {
        ctx.observe(number);
    }
}

fn kinds(failure: &sandtable::check::Failure) -> Vec<FaultKind> {
    failure.case.strikes().iter().map(|strike| strike.kind()).collect()
}

#[test]
fn random_duplicates_shrink_to_the_one_that_matters() {
    let failure = failure(|sim| {
        sim.spawn_many(2, |_| Counter(0));
        sim.network().duplicate(0.3);
        let mut heard = 0;
        sim.invariant("150 comes once", move |_, &number: &u32| {
            heard += u32::from(number == 150);
            if heard < 2 { Ok(()) } else { Err("it came twice".to_owned()) }
        });
    });
    assert_eq!((kinds(&failure), failure.report.network.duplicated), (vec![FaultKind::Repeat], 1));
}

#[test]
fn a_spell_of_delay_shrinks_to_the_one_late_message() {
    let setup = |sim: &mut Sim<u32>| {
        sim.spawn_many(2, |_| Counter(0));
        sim.network().latency("1ms");
        let mut last = 0;
        sim.invariant("150 is in order", move |_, &number: &u32| {
            if std::mem::replace(&mut last, number) > 150 && number == 150 {
                Err("late".to_owned())
            } else {
                Ok(())
            }
        });
        // With so few faults, most are spells.
        sim.chaos(Chaos::until("2s").kinds([FaultKind::Delay]).without_duplicates().most_faults(1));
    };
    let failure = Sweep::new(0..2000).run(setup).unwrap().failure.unwrap();
    assert_eq!(kinds(&failure), [FaultKind::Defer], "{failure}");
    assert_eq!(failure.case.strikes()[0].lasting().unwrap().as_millis(), 10, "{failure}");
}

#[test]
fn churn_shrinks_to_the_departures_that_matter() {
    let failure = failure(|sim| {
        sim.spawn_many(8, Chatter::new);
        sim.churn(Churn::exponential("2s", "200ms")).stop_at("20s");
        sim.always("3 and 5 have not both restarted twice", |view| {
            view.incarnation(PeerId(3)) < 2 || view.incarnation(PeerId(5)) < 2
        });
    });
    assert_eq!(
        (kinds(&failure), failure.report.peers.departures),
        (vec![FaultKind::Crash; 4], 4),
        "{failure}"
    );
}

#[test]
fn a_hundred_faults_shrink_to_those_that_are_needed() {
    let setup = |sim: &mut Sim<()>| {
        sim.spawn_many(5, Chatter::new);
        sim.chaos(Chaos::until("30s")).stop_at("30s");
        sim.always("peer 2 restarts less than thrice", |view| {
            view.now().as_secs_f64() < 29.9 || view.incarnation(PeerId(2)) < 3
        });
    };
    let is_dense = |&seed: &u64| {
        let mut sim = Sim::new(seed);
        setup(&mut sim);
        let report = sim.run();
        report.faults.len() >= 100 && !report.violations.is_empty()
    };
    let seed = (0..100).find(is_dense).unwrap();
    let failure = Sweep::new(seed..seed + 1).run(setup).unwrap().failure.unwrap();
    assert_eq!(kinds(&failure), [FaultKind::Crash; 3], "{failure}");
}

#[test]
fn faults_that_only_keep_a_late_trigger_on_time_are_shed() {
    let setup = |sim: &mut Sim<u32>| {
        sim.spawn_many(2, |_| Counter(0));
        sim.network().latency("1ms");
        let mut heard = 0;
        sim.invariant("150 comes once", move |_, &number: &u32| {
            heard += u32::from(number == 150);
            if heard < 2 { Ok(()) } else { Err("it came twice".to_owned()) }
        });
        // Pauses of the counter put off all that follows.
        sim.chaos(Chaos::until("10s").kinds([FaultKind::Pause]));
    };
    for first in [0, 1000, 2000] {
        let failure = Sweep::new(first..first + 1000).run(setup).unwrap().failure.unwrap();
        assert_eq!(kinds(&failure), [FaultKind::Repeat], "{failure}");
    }
}
