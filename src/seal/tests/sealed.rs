//! What a sealed run takes from the simulation, and what it refuses.

#![cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
#![expect(clippy::disallowed_types, clippy::disallowed_methods, reason = "they are what is sealed")]

use std::collections::HashSet;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Barrier, LazyLock, mpsc};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use sandtable_seal::{run, seal};
use sandtable_sim::check::Sweep;
use sandtable_sim::{Actor, Address, Chaos, Ctx, Fault, Sim};

const SECOND: Duration = Duration::from_secs(1);

/// Does something as each message comes.
struct Doer(fn(&mut Ctx<Doer>));

impl Actor for Doer {
    type Message = ();
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, (): ()) {
        self.0(ctx);
    }
}

fn doing(deed: fn(&mut Ctx<Doer>)) -> impl Fn(&mut Sim<()>) + Sync {
    move |sim| {
        sim.spawn(move |_| Doer(deed));
        sim.at("1s", |sim| sim.inject(0, ()));
    }
}

/// Observes all that would differ between runs that are not sealed.
fn restless(sim: &mut Sim<()>) {
    static ONCE: LazyLock<HashSet<u8>> = LazyLock::new(HashSet::new);
    sim.spawn_many_async("node", 2, async |peer| {
        let (change, watcher) = tokio::sync::watch::channel(());
        for number in 0..4 {
            let mut watcher = watcher.clone();
            tokio::spawn(async move { watcher.changed().await.map(|()| peer.observe(number)) });
        }
        for _ in 0..10 {
            tokio::time::sleep(SECOND / 3).await;
            peer.observe((ONCE.len(), Vec::from_iter(HashSet::<u8>::from_iter(0..20))));
            peer.observe((format!("{:?}", Instant::now()), SystemTime::now(), getrandom::u64()?));
            peer.observe(tokio::select! { () = async {} => 0, () = async {} => 1 });
        }
        Ok(change.send(())?)
    });
    sim.chaos(Chaos::until("2s"));
}

#[test]
fn one_seed_gives_one_run_across_threads_and_processes() {
    let prints = || Vec::from_iter((0..4).map(|seed| run(seed, restless).fingerprint.to_string()));
    if std::env::var_os("IS_CHILD").is_some() {
        return println!("{:?}", prints());
    }
    // Other runtimes move on the counter from which tokio seeds each.
    drop(tokio::runtime::Builder::new_current_thread().build());
    let here = prints();
    assert_eq!(std::thread::spawn(prints).join().unwrap(), here);
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    let there = child.env("IS_CHILD", "1").output().unwrap().stdout;
    assert!(String::from_utf8(there).unwrap().contains(&format!("{here:?}")));

    let unsealed = Sweep::new(0..1).run(restless).unwrap();
    assert_eq!(unsealed.failure.unwrap().invariant(), "deterministic");
}

#[test]
fn each_seed_has_its_own_randomness() {
    let deeds: [fn(&mut Ctx<Doer>); 2] = [
        |ctx| ctx.observe(Vec::from_iter(HashSet::<u8>::from_iter(0..20))),
        |ctx| ctx.observe(getrandom::u64().unwrap()),
    ];
    for deed in deeds {
        assert_ne!(run(0, doing(deed)).fingerprint, run(1, doing(deed)).fingerprint);
    }
    let chooser = |sim: &mut Sim<()>| {
        sim.spawn_async("chooser", async |peer| {
            peer.observe(tokio::select! { () = async {} => 0, () = async {} => 1 });
            Ok(())
        });
    };
    assert_eq!(
        HashSet::<_>::from_iter((0..20).map(|seed| run(seed, chooser).fingerprint.to_string()))
            .len(),
        2
    );
}

#[test]
fn every_clock_is_the_peers_own_and_a_check_has_the_true_one() {
    let report = run(0, |sim: &mut Sim<()>| {
        let origin = Instant::now();
        sim.fault(Fault::crash(0).at("1500us").lasting("1s")).fault(Fault::clock(0, 0, 1.0));
        sim.spawn_client("sleeper", "1m", async move |peer| {
            for _ in 0..5 {
                tokio::time::sleep(SECOND).await;
                let own = Duration::from_nanos(peer.now().as_nanos());
                assert_eq!(origin.elapsed(), own);
                assert_eq!(tokio::time::Instant::now().into_std(), Instant::now());
                assert_eq!(UNIX_EPOCH.elapsed()?, own + Duration::from_secs(1_735_689_600));
            }
            Ok(())
        });
        sim.always("true time", move |view| {
            origin.elapsed().as_nanos() == view.now().as_nanos().into()
        });
    });
    report.assert_pass();
}

#[test]
fn a_blocking_wait_passes_as_compute() {
    let deed: fn(&mut Ctx<Doer>) = |ctx| {
        let (start, (_sender, silent)) = (Instant::now(), mpsc::channel::<()>());
        std::thread::sleep(3600 * SECOND);
        assert!(silent.recv_timeout(3600 * SECOND).is_err());
        assert_eq!((start.elapsed(), ctx.now().as_secs_f64()), (7200 * SECOND, 7201.0));
    };
    let report = run(0, doing(deed));
    report.assert_pass();
    assert_eq!(report.simulated.as_secs_f64(), 7201.0);
}

#[test]
fn other_threads_keep_the_real_clock_meanwhile() {
    let (meeting, seen) = (Arc::new(Barrier::new(2)), AtomicU64::new(0));
    let is_first = std::sync::atomic::AtomicBool::new(true);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            meeting.wait();
            seen.store(UNIX_EPOCH.elapsed().unwrap().as_secs(), Ordering::Relaxed);
            meeting.wait();
        });
        let _ = run(0, |_: &mut Sim<()>| {
            let is_sealed = UNIX_EPOCH.elapsed().unwrap().as_secs() == 1_735_689_600;
            if is_sealed && is_first.swap(false, Ordering::Relaxed) {
                meeting.wait();
                meeting.wait();
            }
        });
    });
    assert!(seen.into_inner() > 1_735_689_600 + 86_400);
    assert!(UNIX_EPOCH.elapsed().unwrap().as_secs() > 1_735_689_600 + 86_400);
}

#[test]
fn what_no_seal_can_hold_fails_the_run_and_says_how_to_mend_it() {
    type Deed = fn(&mut Ctx<Doer>);
    let deeds: [(Deed, _); 3] = [
        (|_| std::thread::spawn(|| {}).join().unwrap(), "peer 0 started a thread"),
        (|_| _ = std::net::UdpSocket::bind("127.0.0.1:0").unwrap(), "`sandtable::tasks::net`"),
        (|_| _ = std::fs::File::open(".").unwrap().sync_all(), "the peer's `Files`"),
    ];
    for (deed, words) in deeds {
        let report = run(0, doing(deed));
        assert!(
            report.violation("sealed").is_some_and(|it| it.message.contains(words)),
            "{report}"
        );
    }
}

#[test]
fn a_sealed_failure_is_shrunk_explained_and_replayed() {
    let setup = |sim: &mut Sim<()>| {
        seal(sim);
        restless(sim);
        sim.always("no restart", |view| view.incarnation(0.into()) == 0);
    };
    let failure = Sweep::new(0..50).run(setup).unwrap().failure.unwrap();
    assert!(
        failure.story().contains("peer 0 crashes") && failure.case.strikes().len() == 1,
        "{failure}"
    );
}

#[test]
#[should_panic = "a sealed run needs a thread of its own"]
fn a_run_by_hand_is_not_passed_off_as_sealed() {
    let mut sim = Sim::<()>::new(0);
    seal(&mut sim);
    let _ = sim.run();
}

#[test]
fn a_slow_clock_never_runs_backwards_and_a_sleep_on_it_is_not_short() {
    let report = run(0, |sim: &mut Sim<()>| {
        sim.fault(Fault::clock(0, 0, -0.49).at("1ms"));
        sim.spawn_client("sleeper", "1m", async |peer| {
            tokio::time::sleep(SECOND).await;
            let start = Instant::now();
            std::thread::sleep(SECOND);
            let slept = start.elapsed();
            peer.observe(());
            assert!(SECOND <= slept && slept <= start.elapsed() && slept < SECOND.mul_f64(1.001));
            Ok(())
        });
    });
    report.assert_pass();
}
