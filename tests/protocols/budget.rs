//! Without any one rule of replication, a single crash destroys a world that has two replicas.
//!
//! Random seeds seldom find these cases, so they are scripted. Peer 0 masters both regions of a
//! strip; peer 1 is the replica of the left one and peer 2 of the right one. Some copies of the
//! right region never reach peer 2, and then peer 0 crashes for good.

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use sandtable::actor::Safeguard;
use sandtable::overlay::check::REPAIR_LIMIT;
use sandtable::overlay::{Key, OnRing, OnScribe, Ownership, Pastry, PastryConfig};
use sandtable::world::check::Survival;
use sandtable::world::facts::Began;
use sandtable::world::safeguards::{
    REPLICAS_KEEP_BOTH, REPLICATE_BEFORE_PUBLISHING, SHARE_ONLY_REPLICATED,
    STEP_ONLY_FROM_REPLICATED,
};
use sandtable::world::{Handout, Lockstep, Plan, WorldMessage};
use sandtable::{Fault, Outcome, PeerId, Sim, Trigger};

use crate::protocols::strip::{Strip, Wire, payload, region, walkers};
use crate::support::{assert_survived, failure};

/// Peer 0 sits midway between the two keys, and each other peer a little further beyond one.
fn id_of(peer: PeerId) -> Key {
    let (left, right) = (region(0).key().0, region(1).key().0);
    let half = right.wrapping_sub(left).cast_signed() / 2;
    let beyond = half + half.signum() * 4;
    let (key, offset) = [(left, half), (left, -beyond), (right, beyond)][peer.index()];
    Key(key.wrapping_add_signed(offset))
}

/// Only `Survival` watches, since `Custody` would end the run before the crash.
fn crash_after_losing_copies_of(steps: RangeInclusive<u32>) -> Sim<Wire> {
    let plan = Rc::new(Plan::new(Strip, [2, 1], 30, 2).unwrap());
    let founders = [0, 1, 2].map(|peer| (PeerId(peer), id_of(PeerId(peer))));
    let handout =
        Handout::new(&plan, &walkers(), &founders, Ownership::CLOSEST, Duration::from_secs(1))
            .unwrap();
    let ring = PastryConfig::default().ids(id_of);
    let mut sim = Sim::new(1);
    sim.network().latency("10ms");
    sim.monitor(Survival::new(&plan, REPAIR_LIMIT));
    sim.spawn_many(3, move |birth| {
        let lockstep = Lockstep::new(Rc::clone(&plan), handout.take(birth));
        OnRing::new(Pastry::with_config(birth, &ring), OnScribe::new(lockstep))
    });
    let first = *steps.start();
    let copy = Trigger::message(move |wire: &Wire| {
        matches!(payload(wire), Some(WorldMessage::Copy { state, .. })
            if state.region == region(1) && steps.contains(&state.step))
    });
    let began =
        Trigger::observation(move |began: &Began| (began.region, began.step) == (region(1), first));
    sim.fault(Fault::drop_message(copy.from(0)).times(1000));
    sim.fault(Fault::crash(0).on(began.after("1s")));
    sim
}

/// Gives the complaint about the run without the safeguard.
fn prove(safeguard: Safeguard, lost_copies: RangeInclusive<u32>) -> String {
    assert_survived(&crash_after_losing_copies_of(lost_copies.clone()).run());
    let report = crash_after_losing_copies_of(lost_copies).disable(safeguard).run();
    let message = failure(&report, Outcome::Violation, "survives-within-budget");
    assert!(message.ends_with("with only 1 crashes owed and 2 replicas"), "{message}");
    message
}

#[test]
fn publishing_before_replicating_lets_one_replica_run_far_ahead_of_the_other() {
    let message = prove(REPLICATE_BEFORE_PUBLISHING, 10..=30);
    assert!(message.contains("of region 1,0 is gone"), "{message}");
}

#[test]
fn sharing_an_unreplicated_state_lets_the_neighbour_delete_what_would_rebuild_it() {
    let message = prove(SHARE_ONLY_REPLICATED, 10..=30);
    assert!(message.contains("step 9 of region 0,0 is gone"), "{message}");
}

#[test]
fn stepping_from_an_unreplicated_state_leaves_the_replica_with_a_gap() {
    let message = prove(STEP_ONLY_FROM_REPLICATED, 10..=10);
    assert!(message.contains("step 10 of region 1,0 is gone"), "{message}");
}

#[test]
fn a_replica_that_keeps_one_state_drops_what_the_slower_neighbour_needs() {
    let message = prove(REPLICAS_KEEP_BOTH, 10..=30);
    assert!(message.contains("step 9 of region 0,0 is gone"), "{message}");
}
