//! A message that names a region or a step outside the world is ignored.

use sandtable::scenario::WorldPeer;
use sandtable::world::{Lockstep, Region, WorldMessage};
use serde_json::{Value, json};

use crate::protocols::strip::{Strip, Walker, assert_true_ending, region, setup};

/// One message of each sort that names a state, decoded as it would be off a socket.
fn naming(region: Region, step: u32) -> Vec<WorldMessage<Walker>> {
    let state = json!({"region": region, "step": step, "entities": []});
    let time = json!({"secs": u64::MAX, "nanos": 0});
    let load = json!({"pace": u32::MAX, "busy_for": time});
    let lend = |region: Region, step: u32, inputs: Value| {
        let loan = json!({"region": region, "step": step, "inputs": inputs, "given": [], "pace": 1000, "stamp": 0});
        json!({"Loan": {"Lend": loan}})
    };
    let repay =
        json!({"state": state, "cost": time, "took": time, "stamp": u64::MAX, "load": load});
    let messages = json!([
        {"State": state},
        {"Copy": {"state": state, "replicated": true}},
        {"Holding": {"region": region, "step": step}},
        {"Ask": {"region": region, "step": step}},
        {"Look": {"region": region, "step": step}},
        {"Offer": {"region": region, "steps": [[step, true]]}},
        {"Want": {"region": region, "steps": [], "newest": step}},
        {"Hurry": {"step": step}},
        {"Inputs": {"Need": {"region": region, "first": step, "last": step, "reached": 0}}},
        lend(region, step, json!([])),
        lend(Region { x: 0, y: 0 }, 1, json!([state])),
        lend(Region { x: 0, y: 0 }, 0, json!([])),
        {"Loan": {"Refuse": {"stamp": u64::MAX, "load": load}}},
        {"Loan": {"Repay": repay}},
    ]);
    serde_json::from_value(messages).unwrap()
}

#[test]
fn the_world_goes_on_as_if_they_had_not_come() {
    let mut sim = setup(2, 3, 30).balance(true).build(1).unwrap();
    assert!(sim.run_for("2s"));
    let beyond =
        [(region(2), 1), (Region { x: 0, y: 1 }, 1), (region(0), 31), (region(0), u32::MAX)];
    for message in beyond.into_iter().flat_map(|(region, step)| naming(region, step)) {
        let sent = sim.call(1, |peer: &mut WorldPeer<Strip>, ctx| {
            peer.with_app(ctx, |scribe, ring| {
                scribe.with_app(ring, |_, groups| {
                    groups.route(region(0).key(), message.clone());
                    groups.publish(region(1).key(), message);
                });
            });
        });
        assert!(sent.is_some());
    }
    sim.run().assert_pass();
    assert_true_ending(&mut sim, 30);
    for peer in sim.view().actors::<Lockstep<Strip>>() {
        assert!(peer.held(region(2)).next().is_none());
        assert!(peer.held(region(0)).all(|state| state.step <= 30));
    }
}
