//! The world survives faults unchanged, or the report says what was lost or who waits for what.

use sandtable::scenario::{ScenarioReport, WorldSetup};
use sandtable::world::facts::{Computed, Published};
use sandtable::world::{WorldMessage, safeguards};
use sandtable::{Fault, Outcome, Target, Trigger};

use crate::protocols::strip::{Strip, Walker, Wire, assert_true_ending, payload, region, setup};
use crate::protocols::world::skirmish_hash;
use crate::support::{assert_survived, failure, metric, passing};

#[track_caller]
fn unchanged(keys: &[&str]) -> ScenarioReport {
    let result = passing("skirmish", keys);
    assert_eq!(result.metrics["world_hash"], skirmish_hash(), "{keys:?}");
    result
}

fn on_publishing(x: u16, step: u32) -> Trigger {
    Trigger::observation(move |fact: &Published| (fact.region, fact.step) == (region(x), step))
}

#[test]
fn a_crashed_masters_regions_pass_on() {
    let result = unchanged(&["fault=[{at=5s,do=crash,master_of=[1,1]}]"]);
    assert!(metric(&result, "master_changes") >= 1.0);
    assert_eq!(metric(&result, "most_crashes_owed"), 1.0);
}

#[test]
fn either_side_may_crash_at_any_message_while_mastery_passes_to_a_joiner() {
    for message in ["Offer", "Want", "Copy", "Holding"] {
        for role in ["sender", "receiver"] {
            let mut sim = setup(1, 3, 60).replicas(2).build(1).unwrap();
            // The master goes and comes back empty, so the region is handed to it.
            sim.fault(Fault::leave(0).at("1s").lasting("2s").wiping());
            let trigger = Trigger::message_named(message);
            let trigger =
                if ["Offer", "Copy"].contains(&message) { trigger.to(0) } else { trigger.from(0) };
            let victim = if role == "sender" { Target::sender() } else { Target::receiver() };
            sim.fault(Fault::crash(victim).at("3s").on(trigger));
            assert_survived(&sim.run());
            assert_true_ending(&mut sim, 60);
        }
    }
}

#[test]
fn either_master_may_crash_while_an_entity_crosses_between_them() {
    for (victim, delay) in [0, 1].into_iter().flat_map(|peer| [0, 15, 45, 90].map(|ms| (peer, ms)))
    {
        let crossing = Trigger::observation(|fact: &Computed<Walker>| {
            fact.region == region(0) && fact.entities.iter().any(|walker| walker.x >= 20.0)
        });
        let mut sim = setup(2, 4, 30).replicas(2).build(1).unwrap();
        sim.network().latency("10ms");
        sim.fault(Fault::crash(victim).on(crossing.after(format!("{delay}ms").as_str())));
        assert_survived(&sim.run());
        assert_true_ending(&mut sim, 30);
    }
}

#[test]
fn with_one_replica_a_leave_keeps_the_world_and_a_crash_loses_it() {
    let run = |fault: Fault| {
        let mut sim = setup(1, 2, 30).replicas(1).build(1).unwrap();
        sim.fault(fault.on(on_publishing(0, 12).after("50ms")));
        (sim.run(), sim)
    };
    let (report, mut sim) = run(Fault::leave(0));
    assert_survived(&report);
    assert_true_ending(&mut sim, 30);
    failure(&run(Fault::crash(0)).0, Outcome::Lost, "world-survives");
}

#[test]
fn a_busy_master_can_leave_a_battle_that_has_one_replica() {
    let result = unchanged(&["battle.replicas=1", "fault=[{at=5s,do=leave,master_of=[1,1]}]"]);
    assert!(metric(&result, "master_changes") >= 1.0);
}

#[test]
fn all_peers_can_restart_from_their_disks() {
    let result = unchanged(&["fault=[{at=5s,do=crash,role=everyone,for=10s}]"]);
    assert_eq!(metric(&result, "largest_departure"), 8.0);
}

#[test]
fn no_peer_can_rebuild_the_world_once_all_disks_are_wiped() {
    let mut sim = setup(2, 3, 30).build(1).unwrap();
    sim.fault(Fault::crash(Target::everyone()).on(on_publishing(0, 5)).lasting("1s").wiping());
    failure(&sim.run(), Outcome::Lost, "world-survives");
}

#[test]
fn the_world_outlasts_a_split_and_a_paused_master() {
    let split = unchanged(&["fault=[{at=5s,do=partition,peers=[0,1,2,3],for=1m}]"]);
    assert!(metric(&split, "wrong_suspicions") > 0.0);
    let paused = unchanged(&["fault=[{at=5s,do=pause,master_of=[1,1],for=15s}]"]);
    assert!(metric(&paused, "master_changes") >= 2.0);
}

#[test]
fn a_loss_names_the_region_and_the_step() {
    let mut sim = setup(4, 6, 30).replicas(2).build(1).unwrap();
    sim.fault(Fault::crash(WorldSetup::<Strip>::holders_of(region(0))).on(on_publishing(0, 12)));
    let message = failure(&sim.run(), Outcome::Lost, "world-survives");
    assert!(message.starts_with("every copy of step 12 of region 0,0 is gone"), "{message}");
}

#[test]
fn a_stall_says_which_state_a_master_waits_for_and_who_has_it() {
    let mut sim = setup(2, 2, 30).replicas(1).build(1).unwrap();
    let seventh = Trigger::message(|wire: &Wire| {
        matches!(payload(wire), Some(WorldMessage::State(state))
            if (state.region, state.step) == (region(1), 7))
    });
    sim.fault(Fault::drop_message(seventh).times(u32::MAX)).deadline("1m");
    let message = failure(&sim.run(), Outcome::Stalled, "world-finishes");
    let wait = "region 0,0 on peer 0 waits for step 7 of region 1,0, held by peer 1";
    assert_eq!(message, format!("the world stopped at step 7 of 30: {wait}"));
}

#[test]
fn a_stall_says_when_a_new_master_lacks_its_own_state() {
    let mut sim = setup(1, 2, 30).replicas(1).build(1).unwrap();
    sim.disable(safeguards::KEEP_OFFERING);
    sim.fault(Fault::leave(0).on(on_publishing(0, 5).after("50ms")).lasting("1s").wiping());
    let message = failure(&sim.run(), Outcome::Stalled, "world-finishes");
    assert!(message.contains("region 0,0 on peer 0 waits for its own step"), "{message}");
    assert!(message.ends_with("held by peer 1"), "{message}");
}

#[test]
fn a_stall_says_when_too_few_peers_are_left() {
    let mut sim = setup(1, 3, 30).build(1).unwrap();
    sim.fault(Fault::crash(2).on(on_publishing(0, 5)));
    let message = failure(&sim.run(), Outcome::Stalled, "world-finishes");
    assert!(message.contains("region 0,0 on peer 0 waits for 3 copies of its step 6"), "{message}");
    assert!(message.ends_with("only 2 peers run, and a step needs 3 replicas"), "{message}");
}

#[test]
fn a_stall_says_when_the_copies_exist_and_only_their_confirmation_is_missing() {
    let mut sim = setup(1, 2, 30).build(1).unwrap();
    let confirmation = Trigger::message(|wire: &Wire| {
        matches!(payload(wire), Some(WorldMessage::Holding { step: 7, .. }))
    });
    sim.fault(Fault::drop_message(confirmation).times(u32::MAX)).deadline("1m");
    let message = failure(&sim.run(), Outcome::Stalled, "world-finishes");
    let wait = "peer 0 waits for word of 2 copies of its step 7, held by peers [0, 1]";
    assert!(message.ends_with(wait), "{message}");
}
