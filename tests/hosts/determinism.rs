//! One seed gives one run of ordinary actix actors, and what breaks that is caught.

use std::process::Command;

use actix::clock::{Instant, sleep};
use actix::prelude::*;
use sandtable::check::Sweep;
use sandtable::host::Mail;
use sandtable::trace::Trace;
use sandtable::{Chaos, Sim};

use crate::hosts::scripted::*;

/// Peers whose timers fall on the same ticks, and who ask at random under chaos.
fn bustle(sim: &mut Sim<Mail>) {
    let keepers = sim.spawn_many_actix(3, Keeper::new);
    sim.spawn_many_actix(5, move |site| {
        let keepers = site.recipients::<Keeper, _>(keepers);
        let streams = [(); 3].map(|()| site.rng());
        Scripted::starting(move |_| {
            for mut rng in streams {
                let keepers = keepers.clone();
                actix::spawn(async move {
                    let mut number = 1;
                    loop {
                        let request = rng.pick(&keepers).unwrap().send(Double(number, ms(10)));
                        number = request.timeout(ms(150)).await.map_or(1, |double| double % 1000);
                        sleep(ms(rng.below(3) * 100)).await;
                    }
                });
            }
        })
    });
    sim.network().latency("1ms..50ms").loss(0.05);
    sim.chaos(Chaos::until("5s")).stop_at("6s");
}

fn fingerprint(seed: u64, more: fn(&mut Sim<Mail>)) -> String {
    let mut sim = Sim::new(seed);
    bustle(&mut sim);
    more(&mut sim);
    let report = sim.run();
    assert!(report.events > 300, "{report}");
    report.fingerprint.to_string()
}

fn fingerprints() -> String {
    Vec::from_iter((0..8).map(|seed| fingerprint(seed, |_| {}))).join(" ")
}

#[test]
fn one_seed_gives_one_fingerprint_across_threads_and_processes() {
    let here = fingerprints();
    if std::env::var_os("SANDTABLE_TEST_CHILD").is_some() {
        return println!("{here}");
    }
    assert_eq!(std::thread::spawn(fingerprints).join().unwrap(), here);
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    let there = child.env("SANDTABLE_TEST_CHILD", "1").output().unwrap().stdout;
    assert!(String::from_utf8(there).unwrap().contains(&here));
    assert_ne!(fingerprint(0, |_| {}), fingerprint(1, |_| {}));
}

#[test]
fn neither_a_tap_nor_the_pace_of_checks_changes_a_run() {
    for seed in 0..8 {
        let watched =
            fingerprint(seed, |sim| _ = sim.tap(Trace::new(std::io::sink())).check_every("1700us"));
        assert_eq!(watched, fingerprint(seed, |_| {}));
    }
}

#[test]
fn a_check_reads_the_clock_that_the_actors_read() {
    let mut sim = pair(|_| Scripted::starting(|ctx| _ = ctx.run_interval(ms(333), |_, _| {})));
    let mut origin = None;
    sim.stop_at("5s").always("in step", move |view| {
        let elapsed = origin.get_or_insert_with(Instant::now).elapsed();
        elapsed.as_nanos() == view.now().as_nanos().into()
    });
    sim.run().assert_pass();
}

#[test]
fn the_instants_of_a_restarted_actor_are_within_a_millisecond_of_a_checks() {
    struct Stamped(Instant);

    impl Actor for Stamped {
        type Context = Context<Self>;
    }

    let mut sim = Sim::new(1);
    let peer = sim.spawn_actix(|_| Stamped(Instant::now()));
    sim.fault(sandtable::Fault::crash(peer).at("1s").lasting("1s"));
    sim.at("1500ms", |_| std::thread::sleep(ms(5)));
    sim.at("3s", move |sim| {
        let age = sim.view().actor::<Stamped>(peer).unwrap().0.elapsed();
        assert!((ms(1000)..ms(1001)).contains(&age), "{age:?}");
    });
    sim.run().assert_pass();
}

#[test]
#[expect(clippy::disallowed_types, reason = "its random order is the point")]
fn the_run_twice_check_catches_what_the_docs_list() {
    type Talk = fn(Recipient<Note>) -> ResponseFuture<()>;
    let hash_order: Talk = |keeper| {
        let numbers = std::collections::HashSet::<u32>::from_iter(0..50);
        Box::pin(async move { numbers.into_iter().for_each(|it| keeper.do_send(Note(it))) })
    };
    let real_clock: Talk = |keeper| {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap();
        Box::pin(async move { keeper.do_send(Note(now.as_nanos() as u32)) })
    };
    let unbiased_select: Talk = |keeper| {
        Box::pin(async move {
            for _ in 0..50 {
                keeper.do_send(Note(tokio::select! { () = async {} => 0, () = async {} => 1 }));
            }
        })
    };
    for talk in [hash_order, real_clock, unbiased_select] {
        let findings = Sweep::new(0..1).run(|sim| {
            sim.spawn_actix(Keeper::new);
            sim.spawn_actix(move |site| {
                Scripted::running(talk(site.recipient::<Keeper, _>(KEEPER)))
            });
        });
        let failure = findings.unwrap().failure.unwrap();
        assert_eq!(failure.invariant(), "deterministic");
        assert!(failure.to_string().contains("peer 1 sends peer 0 Note("), "{failure}");
    }
}
