//! A world small enough to script: walkers who pace a strip and remember whom they meet.

use std::time::Duration;

use sandtable::overlay::{Key, PastryConfig};
use sandtable::scenario::{WorldSetup, WorldWire};
use sandtable::world::check::Census;
use sandtable::world::{Region, Stepped, World, WorldMessage};
use sandtable::{PeerId, Sim};
use serde::{Deserialize, Serialize};

pub type Wire = WorldWire<Strip>;

const LENGTH: f64 = 40.0;

pub struct Strip;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Walker {
    pub id: u64,
    pub x: f64,
    pub pace: f64,
    pub met: u64,
}

impl World for Strip {
    type Entity = Walker;

    fn size(&self) -> [f64; 2] {
        [LENGTH, 1.0]
    }

    fn perception(&self) -> f64 {
        2.0
    }

    fn longest_move(&self) -> f64 {
        1.0
    }

    fn id(walker: &Walker) -> u64 {
        walker.id
    }

    fn position(walker: &Walker) -> [f64; 2] {
        [walker.x, 0.0]
    }

    fn step(&self, _step: u32, own: &[Walker], nearby: &[Walker]) -> Stepped<Walker> {
        let walk = |&Walker { id, x, pace, met }: &Walker| {
            let seen = own.iter().chain(nearby).filter(|other| (other.x - x).abs() <= 2.0);
            let pace = if (0.0..LENGTH).contains(&(x + pace)) { pace } else { -pace };
            Walker { id, x: x + pace, pace, met: met + seen.map(|other| other.id).sum::<u64>() }
        };
        Stepped::new(own.iter().map(walk).collect(), Duration::from_millis(100))
    }
}

/// Walkers 1 and 3 go right from 7 and 21, and 2 and 4 go left from 14 and 28.
pub fn walkers() -> Vec<Walker> {
    let pace = |id| if id % 2 == 1 { 1.0 } else { -1.0 };
    (1..=4).map(|id| Walker { id, x: 7.0 * id as f64, pace: pace(id), met: 0 }).collect()
}

pub fn region(x: u16) -> Region {
    Region { x, y: 0 }
}

/// A strip in which peer p masters region p. Any further peers are next in line for region 0.
pub fn setup(regions: u16, peers: u32, steps: u32) -> WorldSetup<Strip> {
    let id_of = move |PeerId(peer)| match peer as u16 {
        x if x < regions => region(x).key(),
        spare => Key(region(0).key().0 + u128::from(spare)),
    };
    let ring = PastryConfig::default().ids(id_of);
    WorldSetup::new(Strip, walkers()).regions([regions, 1]).peers(peers).steps(steps).ring(ring)
}

/// Checks a finished run against the rules, stepped here with no simulator.
#[track_caller]
pub fn assert_true_ending(sim: &mut Sim<Wire>, steps: u32) {
    let expected = (1..=steps).fold(walkers(), |all, step| Strip.step(step, &all, &[]).entities);
    let mut found = Vec::from_iter(sim.monitor_mut::<Census<Strip>>().unwrap().entities().copied());
    found.sort_by_key(Strip::id);
    assert_eq!(found, expected);
}

/// The world's message inside a frame, however it travels.
pub fn payload(wire: &Wire) -> Option<&WorldMessage<Walker>> {
    wire.payload()?.payload()
}
