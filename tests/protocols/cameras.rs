//! A camera gets what it looks at, and nothing else.

use std::collections::BTreeSet;

use sandtable::sim::{Happening, Tap};
use sandtable::world::facts::Published;
use sandtable::world::{Camera, Lockstep, WorldMessage};
use sandtable::{Fault, Instant, PeerId, Sim, Trigger};

use crate::protocols::strip::{Strip, Wire, payload, setup};
use crate::support::assert_survived;

/// It masters nothing and is nobody's replica, so every state that it gets is for its camera.
const VIEWER: PeerId = PeerId(4);

/// The regions whose states the network has brought to the viewer.
#[derive(Default)]
struct Received(BTreeSet<u16>);

impl Tap for Received {
    fn on_happening(&mut self, _: Instant, happening: &Happening) {
        if let Happening::Deliver { envelope, .. } = happening
            && envelope.to == VIEWER
            && let Some(WorldMessage::State(state) | WorldMessage::Copy { state, .. }) =
                envelope.get().and_then(payload)
        {
            self.0.insert(state.region.x);
        }
    }
}

/// Four regions, each 10 wide, and a view 4 wide that goes round these points at 1 a second.
fn watched(peers: u32, steps: u32, route: &[f64]) -> Sim<Wire> {
    let camera = Camera::new([4.0, 1.0], route.iter().map(|&x| [x, 0.5]).collect(), 1.0).unwrap();
    let mut sim = setup(4, peers, steps).replicas(1).camera(VIEWER, camera).build(1).unwrap();
    sim.tap(Received::default());
    sim
}

fn take_received(sim: &mut Sim<Wire>) -> Vec<u16> {
    Vec::from_iter(std::mem::take(&mut sim.tap_mut::<Received>().unwrap().0))
}

/// Each region on show, with its step.
fn picture(sim: &Sim<Wire>) -> Vec<(u16, u32)> {
    let viewer = sim.view().actor::<Lockstep<Strip>>(VIEWER).unwrap();
    viewer.in_view().map(|state| (state.region.x, state.step)).collect()
}

#[test]
fn a_camera_receives_just_the_regions_that_its_view_overlaps() {
    let mut sim = watched(5, 30, &[20.0]);
    sim.run().assert_pass();
    assert_eq!(take_received(&mut sim), [1, 2]);
    assert_eq!(picture(&sim), [(1, 30), (2, 30)]);
}

#[test]
fn a_moving_camera_stops_receiving_what_it_has_left_behind() {
    let mut sim = watched(5, 400, &[2.0, 38.0]);
    assert!(sim.run_for("5s"));
    assert_eq!(take_received(&mut sim), [0]);
    assert!(sim.run_for("16s"));
    assert_eq!(take_received(&mut sim), [0, 1, 2]);
    assert!(sim.run_for("4s"));
    assert_eq!(take_received(&mut sim), [2]);
    sim.run().assert_pass();
}

#[test]
fn a_camera_that_joins_after_the_last_publication_catches_up() {
    let mut sim = watched(4, 10, &[20.0]);
    let last_publication = Trigger::observation(|fact: &Published| fact.step == 10).nth(4);
    sim.fault(Fault::join(1).on(last_publication));
    assert!(sim.run_for("10s"));
    assert_eq!(picture(&sim), [(1, 10), (2, 10)]);
}

#[test]
fn a_camera_that_joins_midway_follows_to_the_end() {
    let mut sim = watched(4, 100, &[35.0]);
    sim.fault(Fault::join(1).at("5s"));
    assert_survived(&sim.run());
    assert_eq!(picture(&sim), [(3, 100)]);
}
