use std::process::Command;
use std::time::Duration;

use sandtable::check::{Call, Linearizable, Model, Return};
use sandtable::tasks::{self, Peer};
use sandtable::{Chaos, Roster, Sim};
use tokio::time::{sleep, timeout};

use crate::first_failure;
use sandtable_hosted::raft::{SYNC_FIRST, Store, Wire};

/// One key. A call is a key and a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Register(u32);

impl Model for Register {
    type Call = (u32, u32);
    type Result = u32;

    fn apply(&mut self, &(_, value): &(u32, u32)) -> u32 {
        let new = if value == 0 { self.0 } else { value };
        std::mem::replace(&mut self.0, new)
    }
}

async fn client(peer: Peer<Wire>, stores: Roster, calls: u32) -> tasks::Result {
    let mut rng = peer.rng();
    for id in 1..=calls {
        let (key, value) = (rng.below(2) as u32, rng.below(2) as u32 * (100 * peer.peer().0 + id));
        peer.observe(Call::new(id.into(), (key, value)));
        let reply = async || loop {
            match peer.recv().await {
                (_, Wire::Reply { id: of, value }) if of == id => break value,
                _ => {}
            }
        };
        let before = loop {
            peer.send(stores.pick(&mut rng).ok_or("no store")?, Wire::Request { id, key, value });
            if let Ok(value) = timeout(Duration::from_millis(300), reply()).await {
                break value;
            }
        };
        peer.observe(Return::new(id.into(), before));
        sleep(rng.duration(Duration::ZERO..Duration::from_millis(400))).await;
    }
    Ok(())
}

fn setup(sim: &mut Sim<Wire>) {
    // `raft` draws its election timeouts from the system.
    sandtable_seal::seal(sim);
    let stores = sim.spawn_many(3, |birth| Store::open(birth).unwrap());
    let calls = sim.size("calls", 1..=20);
    for name in ["ann", "bob", "eve"].into_iter().take(sim.size("clients", 1..=3) as usize) {
        sim.spawn_client(name, "2m", async move |peer| client(peer, stores, calls).await);
    }
    sim.network().latency("2ms..20ms");
    sim.chaos(Chaos::until("6s"));
    sim.monitor(Linearizable::new(Register(0)).by_key(|&(key, _)| key));
}

#[test]
fn the_store_is_linearizable_under_chaos() {
    sandtable::check(2000, setup);
}

#[test]
fn glue_that_sends_before_it_syncs_is_caught() {
    let failure = first_failure(2000, |sim| setup(sim.disable(SYNC_FIRST)));
    assert!(failure.story().contains("crashes in that instant"));
}

#[test]
fn one_seed_gives_one_fingerprint_across_threads_and_processes() {
    let prints = |seeds: &[u64]| {
        let mut prints = Vec::from_iter(
            seeds.iter().map(|&seed| sandtable_seal::run(seed, setup).fingerprint.to_string()),
        );
        prints.sort();
        prints.dedup();
        assert_eq!(prints.len(), seeds.len());
        prints.join(" ")
    };
    if std::env::var_os("IS_CHILD").is_some() {
        return println!("{}", prints(&[5, 4, 3, 2, 1, 0]));
    }
    let here = prints(&[0, 1, 2, 3, 4, 5]);
    assert_eq!(std::thread::spawn(move || prints(&[2, 3, 4, 5, 0, 1])).join().unwrap(), here);
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    let there = child.env("IS_CHILD", "1").output().unwrap().stdout;
    assert!(String::from_utf8(there).unwrap().contains(&here));
}
