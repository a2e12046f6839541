use std::collections::BTreeSet;

use sandtable::socket::Packet;
use sandtable::{Chaos, Sim};

use crate::first_failure;
use sandtable_hosted::http::{Credited, IDEMPOTENT, bank, client};

fn setup(sim: &mut Sim<Packet>) {
    // hyper puts the time of day into each response.
    sandtable_seal::seal(sim);
    let deposits = sim.size("deposits", 1..=10);
    sim.spawn_async("bank", bank);
    sim.spawn_client("client", "2m", async move |_| client(deposits).await);
    sim.network().latency("10ms..50ms");
    sim.chaos(Chaos::until("5s"));

    let mut credits = BTreeSet::new();
    sim.invariant("credited-once", move |_, credit: &Credited| {
        if credits.insert(*credit) { Ok(()) } else { Err(format!("{credit:?} came twice")) }
    });
}

#[test]
fn a_bank_that_remembers_deposits_credits_each_once() {
    sandtable::check(1000, setup);
}

#[test]
fn a_retry_that_is_not_idempotent_is_found_shrunk_and_explained() {
    let failure = first_failure(200, |sim| setup(sim.disable(IDEMPOTENT)));
    assert_eq!(failure.invariant(), "credited-once");
    assert!(failure.case.size("deposits") == Some(1) && failure.case.strikes().len() <= 2);
    assert_eq!(failure.story().matches("observes Credited(0)").count(), 2);
    assert!(failure.story().contains("POST /deposit/0"));
}
