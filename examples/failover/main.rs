//! Chaos finds a timing bug in ordinary actix actors, and the mended ones then run under actix.
//!
//! `cargo run --example failover`

mod service;

use std::time::Duration;

use actix::prelude::*;
use sandtable::check::{Failure, Sweep};
use sandtable::host::Mail;
use sandtable::{Chaos, Sim};
use service::{AreYouServed, Client, LeaseFrom, Node};

fn simulate(sim: &mut Sim<Mail>, lease_from: LeaseFrom) {
    let count = sim.size("nodes", 3..=5);
    let nodes = sim.spawn_many_actix(count, move |site| {
        Node::new(site.peer().0, site.recipients::<Node, _>(site.group()), lease_from)
    });
    sim.spawn_actix(move |site| Client::new(site.recipients::<Node, _>(nodes)));

    sim.network().latency("5ms..40ms");
    sim.chaos(Chaos::until("15s")).check_every("10ms");
    sim.always("one primary", |view| {
        view.actors::<Node>().filter(|it| it.is_primary()).count() < 2
    });
    sim.eventually("jobs are taken", "1m", |view| view.actors::<Client>().all(Client::is_served));
}

fn find_the_bug() -> Option<Failure> {
    let findings = Sweep::new(0..1000).run(|sim| simulate(sim, LeaseFrom::Answer));
    findings.expect("the set-up is valid").failure
}

/// Runs the same actors on the real clock, and says whether the client comes to be served.
fn run_under_actix() -> bool {
    System::new().block_on(async {
        let contexts = [(); 3].map(|()| Context::<Node>::new());
        let addresses = contexts.each_ref().map(Context::address);
        for (rank, context) in (0..).zip(contexts) {
            let nodes = addresses.clone().map(Addr::recipient).into();
            context.run(Node::new(rank, nodes, LeaseFrom::Heartbeat));
        }
        let client = Client::new(addresses.map(Addr::recipient).into()).start();
        for _ in 0..600 {
            actix::clock::sleep(Duration::from_millis(100)).await;
            if client.send(AreYouServed).await == Ok(true) {
                return true;
            }
        }
        false
    })
}

fn main() {
    find_the_bug().into_iter().for_each(|failure| println!("{failure}\n"));
    sandtable::check(1000, |sim| simulate(sim, LeaseFrom::Heartbeat));
    println!("\nunder a plain actix system, the client is served: {}", run_under_actix());
}

#[test]
#[ignore = "many runs"]
fn slow_chaos_finds_two_primaries_and_shrinks_the_run() {
    let failure = find_the_bug().expect("the bug is found");
    assert_eq!(failure.invariant(), "one primary");
    assert_eq!(failure.case.size("nodes"), Some(3));
    assert!(failure.report.faults.len() <= 3, "{failure}");
    assert!(failure.chain.iter().any(|line| line.contains("Heartbeat")), "{failure}");
}

#[test]
#[ignore = "many runs"]
fn slow_a_lease_from_the_heartbeat_passes_1000_seeds() {
    sandtable::check(1000, |sim| simulate(sim, LeaseFrom::Heartbeat));
}

#[test]
fn the_same_actors_run_under_a_plain_system() {
    assert!(run_under_actix());
}
