//! tokio's timers on a peer's own clock.

use std::cell::Cell;
use std::time::Duration;

use sandtable_sim::trace::Trace;
use sandtable_sim::{Chaos, Fault, Sim};
use tokio::sync::mpsc;
use tokio::time::{Instant, interval, sleep, timeout};

use super::{Diary, ms, quick};

#[test]
fn a_timer_of_any_length_is_one_event_at_its_very_time() {
    for length in [1, 63, 64, 65, 4096, 5000, 262_144, 86_400_000, 200_000_000_000] {
        let mut sim = quick();
        sim.spawn_async("sleeper", async move |_| {
            let start = Instant::now();
            tokio::spawn(sleep(ms(length))).await?;
            assert_eq!(start.elapsed(), ms(length));
            Ok(())
        });
        let report = sim.run();
        report.assert_pass();
        assert_eq!((report.simulated.as_nanos(), report.events), (length * 1_000_000, 2));
    }
}

#[test]
fn a_message_finds_the_clock_at_its_own_time_and_a_cancelled_timer_prolongs_nothing() {
    let mut sim = Sim::<u32>::new(1);
    sim.spawn_client("waiter", "1h", async |peer| {
        let start = Instant::now();
        timeout(ms(60_000), peer.recv()).await?;
        assert_eq!(start.elapsed(), Duration::from_micros(1234));
        Ok(())
    });
    sim.at("1234us", |sim| sim.inject(0, 0));
    sim.run().assert_pass();
}

#[test]
fn a_sleep_for_ever_ends_the_run_and_the_test_can_go_on() {
    let ([diary, notes], mut sim) = (Diary::pair(), Sim::<u32>::new(1));
    sim.spawn_async("waiter", async move |peer| {
        tokio::spawn(sleep(Duration::MAX));
        peer.recv().await;
        sleep(ms(5)).await;
        diary.note(peer.now().as_nanos());
        Ok(())
    });
    assert!(!sim.step());
    sim.inject(0, 0);
    sim.run().assert_pass();
    assert_eq!(notes.read(), [5_000_000]);
}

/// The true milliseconds at which a peer's interval of 100 ms ticks.
fn ticks(fault: Fault) -> Vec<u64> {
    let (mut sim, mut seen) = (quick(), Vec::new());
    sim.spawn_async("ticker", async |peer| {
        let (count, mut ticks) = (peer.share(Cell::new(0_usize)), interval(ms(100)));
        ticks.tick().await;
        loop {
            ticks.tick().await;
            count.set(count.get() + 1);
        }
    });
    sim.fault(fault);
    while seen.len() < 4 {
        assert!(sim.run_until(|view| {
            view.actor::<Cell<usize>>(0).is_some_and(|it| it.get() > seen.len())
        }));
        seen.push(sim.now().as_nanos() / 1_000_000);
    }
    seen
}

#[test]
fn timers_follow_their_peers_clock() {
    assert_eq!(ticks(Fault::clock(0, 0, 1.0).at("100ms")), [100, 150, 200, 250]);
    assert_eq!(ticks(Fault::clock(0, 70_000_000, 0.0).at("150ms")), [100, 150, 230, 330]);
    assert_eq!(ticks(Fault::clock(0, -70_000_000, 0.0).at("150ms")), [100, 270, 370, 470]);
    assert_eq!(ticks(Fault::pause(0).at("150ms").lasting("200ms")), [100, 350, 350, 400]);
}

#[test]
fn blocking_and_compute_move_the_clock_at_once() {
    let mut sim = quick();
    sim.disks().sync_takes("7ms", "7ms");
    sim.spawn_client("worker", "1s", async |peer| {
        let start = Instant::now();
        peer.files().sync("/")?;
        peer.spend(ms(3));
        assert_eq!(start.elapsed(), ms(10));
        sleep(ms(1)).await;
        assert_eq!(start.elapsed(), ms(11));
        Ok(())
    });
    sim.run().assert_pass();
}

#[test]
fn one_seed_gives_one_run_whoever_watches() {
    let run = |seed, is_watched: bool| {
        let mut sim = Sim::<u64>::new(seed);
        sim.spawn_many_async("node", 4, async |peer| {
            let (tell, mut told) = mpsc::unbounded_channel();
            for _ in 0..3 {
                let (tell, mut rng) = (tell.clone(), peer.rng());
                tokio::spawn(async move {
                    let mut timer = Box::pin(sleep(ms(0)));
                    while tell.send(rng.next_u64()).is_ok() {
                        timer.as_mut().reset(Instant::now() + ms(rng.below(4) * 50));
                        let _ = timeout(ms(100), timer.as_mut()).await;
                    }
                });
            }
            loop {
                tokio::select! {
                    biased;
                    Some(number) = told.recv() => peer.send(peer.group().get(number as usize % 4).unwrap(), number),
                    (_, number) = peer.recv() => peer.observe(number),
                }
            }
        });
        if is_watched {
            sim.tap(Trace::new(std::io::sink())).check_every("1700us");
        }
        sim.chaos(Chaos::until("2s").kinds(sandtable_sim::check::FaultKind::ALL.iter().copied()));
        sim.stop_at("3s").run().fingerprint
    };
    for seed in 0..20 {
        assert_eq!(run(seed, false), run(seed, true));
    }
    assert_ne!(run(0, false), run(1, false));
}
