//! What an async peer must not do fails the run, and says why.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use sandtable_sim::check::Sweep;
use sandtable_sim::tasks::net::TcpListener;
use sandtable_sim::tasks::{self, Peer};
use sandtable_sim::{Outcome, Sim};
use tokio::sync::Notify;
use tokio::time::sleep;

use super::{ms, quick};

#[track_caller]
fn assert_fails(count: u32, main: impl AsyncFn(Peer) -> tasks::Result + 'static, words: &str) {
    let mut sim = quick();
    sim.spawn_many_async("node", count, main);
    let report = sandtable_sim::sim::panics::hushed(|| sim.run());
    assert!(report.outcome == Outcome::Violation && report.to_string().contains(words), "{report}");
}

#[test]
fn an_error_or_a_panic_in_any_task_fails_the_run() {
    assert_fails(1, async |_| Err("boom".into()), "peer 0 returned an error: boom");
    assert_fails(1, async |_| panic!("boom"), "peer 0 panicked: boom");
    let in_a_task = async |_| {
        tokio::spawn(async {
            sleep(ms(5)).await;
            panic!("boom")
        });
        Ok(())
    };
    assert_fails(1, in_a_task, "peer 0 panicked: boom");
}

#[test]
fn what_would_escape_the_simulation_fails_the_run() {
    assert_fails(1, async |_| Ok(tokio::task::spawn_blocking(|| {}).await?), "started a thread");
    let real = async |_| Ok(tokio::net::TcpListener::bind("127.0.0.1:0").await.map(drop)?);
    assert_fails(1, real, "use those of `sandtable::tasks::net`");
}

#[test]
fn a_way_round_the_network_fails_the_run() {
    for spawns in [false, true] {
        let bell = Arc::new(Notify::new());
        let main = async move |peer: Peer| {
            let bell = Arc::clone(&bell);
            match (peer.rank(), spawns) {
                (0, false) => bell.notified().await,
                (0, true) => tokio::spawn(async move { bell.notified().await }).await?,
                _ => bell.notify_one(),
            }
            Ok(())
        };
        assert_fails(2, main, "without the network");
    }
    let kept = Rc::new(RefCell::new(None));
    let borrower = async move |_| {
        let listener = TcpListener::bind("0.0.0.0:1").await?;
        let Some(other) = kept.replace(Some(listener)) else { return Ok(()) };
        Ok(other.accept().await.map(drop)?)
    };
    assert_fails(2, borrower, "it used a socket or a `Peer` of life 0 of peer 0");
}

#[test]
fn sockets_in_a_simulation_of_other_messages_say_what_they_need() {
    let mut sim = Sim::<u32>::new(1);
    sim.spawn_async("caller", async |_| {
        Ok(tasks::net::TcpStream::connect("caller:1").await.map(drop)?)
    });
    assert!(sim.run().to_string().contains("`sim.carry_packets`"));
}

#[test]
fn a_client_that_never_returns_and_a_task_that_never_rests_stall() {
    let mut sim = quick();
    sim.spawn_client("client", "1s", async |_| std::future::pending().await);
    assert!(sim.run().violation("client returns").is_some());

    let mut sim = quick();
    sim.spawn_async("busy", async |_| {
        loop {
            tokio::spawn(tokio::task::yield_now()).await?;
        }
    });
    assert!(sim.event_budget(100).run().violation("event-budget").is_some());
}

#[test]
#[cfg(not(tokio_unstable))]
fn an_unbiased_select_is_caught_and_told_how_to_mend() {
    let findings = Sweep::new(0..1).run(|sim: &mut Sim<()>| {
        sim.spawn_async("chooser", async |peer| {
            for _ in 0..50 {
                peer.observe(tokio::select! { () = async {} => 0, () = async {} => 1 });
            }
            Ok(())
        });
    });
    assert!(findings.unwrap().failure.unwrap().to_string().contains("`sandtable_seal::seal`"));
}

#[test]
#[should_panic = "the host name `Node-1` is taken"]
fn no_two_peers_have_one_name() {
    let mut sim = quick();
    sim.spawn_many_async("node", 2, async |_| Ok(()));
    sim.name(0, "Node-1");
}
