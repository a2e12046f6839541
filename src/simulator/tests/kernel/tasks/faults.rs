//! Crashes, leaves and upgrades of async peers.

use std::collections::BTreeSet;

use sandtable_sim::check::Sweep;
use sandtable_sim::tasks::{Peer, fs};
use sandtable_sim::{Fault, Sim};
use tokio::io::AsyncWriteExt;
use tokio::time::sleep;

use super::{Diary, ms, quick};

/// Speaks up when it is dropped.
struct Goodbye(Peer<u32>);

impl Drop for Goodbye {
    fn drop(&mut self) {
        self.0.observe(());
        self.0.send(self.0.address(), 0);
    }
}

/// How many observations three kinds of task make, which each wait for 100 ms.
fn observations(fault: Fault) -> usize {
    let mut sim = Sim::<u32>::new(1);
    sim.spawn_async("peer", async |peer| {
        let task = async move || {
            let _goodbye = Goodbye(peer);
            sleep(ms(100)).await;
        };
        tokio::spawn(async move { task().await });
        tokio::task::spawn_local(async move { task().await });
        tokio::spawn(async move {
            peer.leaving().await;
            (0..10).for_each(|_| peer.observe(()));
        });
        task().await;
        Ok(())
    });
    let [diary, notes] = Diary::pair();
    sim.invariant("heard", move |_, (): &()| {
        diary.note(());
        Ok(())
    });
    sim.fault(fault).run().assert_pass();
    notes.read().len()
}

#[test]
fn a_crash_ends_every_task_in_silence_and_a_leave_is_announced() {
    assert_eq!(observations(Fault::crash(0).at("1s")), 3);
    assert_eq!(observations(Fault::crash(0).at("50ms")), 0);
    assert_eq!(observations(Fault::crash(0).at("50ms").lasting("1s")), 3);
    assert_eq!(observations(Fault::leave(0).at("50ms")), 13);
}

#[test]
fn a_crash_during_a_sync_finds_it_undone() {
    let sizes = |crash: &'static str| {
        let size = |seed| {
            let ([diary, notes], mut sim) = (Diary::pair(), Sim::<()>::new(seed));
            sim.disks().sync_takes("10ms", "10ms");
            sim.spawn_async("writer", async move |peer| {
                let mut file = fs::File::options().append(true).create(true).open("a").await?;
                diary.note(file.metadata().await?.len());
                peer.files().sync("/")?;
                file.write_all(b"x").await?;
                // What is written while a sync is under way is not its to save.
                let late =
                    async { peer.files().options().append(true).open("a")?.write_at(b"y", 1) };
                Ok(tokio::join!(biased; file.sync_all(), late).0?)
            });
            sim.fault(Fault::crash(0).at(crash).lasting("1s")).run().assert_pass();
            notes.read()[1]
        };
        Vec::from_iter(BTreeSet::from_iter((0..50).map(size)))
    };
    assert_eq!([sizes("15ms"), sizes("25ms")], [vec![0, 1, 2], vec![1, 2]]);
}

#[test]
fn an_upgrade_finds_the_old_versions_files() {
    let ([diary, notes], mut sim) = (Diary::pair(), quick());
    let peer = sim.spawn_async("store", async |_| Ok(fs::write("format", "1").await?));
    sim.upgrade_async(peer, "1s", async move |_| {
        diary.note(fs::read_to_string("format").await?);
        Ok(())
    });
    sim.run().assert_pass();
    assert_eq!(notes.read(), ["1"]);
}

#[test]
fn the_story_of_a_new_versions_bug_keeps_the_upgrade() {
    let findings = Sweep::new(0..5).run(|sim: &mut Sim<()>| {
        let peer = sim.spawn_async("node", async |_| Ok(()));
        sim.upgrade_async(peer, "1s", async |_| {
            sleep(ms(5000)).await;
            Err("a bug of version 2".into())
        });
        sim.fault(Fault::crash(0).at("3s").lasting("1s"));
    });
    let story = findings.unwrap().failure.unwrap().to_string();
    assert!(story.contains("leaves for an upgrade") && !story.contains("crashes"), "{story}");
}

#[test]
fn a_destructor_at_a_crash_has_a_clock_and_may_spawn() {
    struct Last(Peer<()>);
    impl Drop for Last {
        fn drop(&mut self) {
            assert_eq!(self.0.now().as_secs_f64(), 0.5);
            tokio::task::spawn_local(async {});
        }
    }
    let mut sim = Sim::<()>::new(1);
    sim.spawn_async("peer", async |peer| {
        tokio::spawn(async move {
            let _last = Last(peer);
            sleep(ms(500)).await;
            sleep(ms(9000)).await;
        });
        Ok(())
    });
    sim.fault(Fault::crash(0).at("1s")).run().assert_pass();
}

#[test]
fn a_peer_that_joins_a_group_has_its_name() {
    let mut sim = Sim::<()>::new(1);
    sim.spawn_many_async("node", 2, async |peer| {
        let found =
            sandtable_sim::tasks::net::lookup_host(format!("node-{}:1", peer.rank())).await?;
        assert!(found.map(|it| it.ip()).eq([sandtable_sim::tasks::net::ip_of(peer.peer())]));
        Ok(())
    });
    sim.fault(Fault::join(1).at("1s")).fault(Fault::crash(2).at("2s").lasting("1s"));
    sim.run().assert_pass();
    assert!(sim.view().has_returned(2));
}
