//! A world just rich enough to need handovers: walkers pace up and down a corridor.

use std::time::Duration;

use sandtable::world::{Stepped, World};
use serde::Serialize;

const REGION_LENGTH: u32 = 4;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Walker {
    id: u64,
    place: u32,
    eastward: bool,
}

pub struct Corridor {
    pub regions: u16,
}

impl Corridor {
    fn length(&self) -> u32 {
        u32::from(self.regions) * REGION_LENGTH
    }

    pub fn walkers(&self) -> Vec<Walker> {
        let walker = |place: u32| Walker { id: place.into(), place, eastward: place % 4 == 1 };
        (1..self.length()).step_by(2).map(walker).collect()
    }
}

impl World for Corridor {
    type Entity = Walker;

    fn size(&self) -> [f64; 2] {
        [self.length().into(), 1.0]
    }

    fn perception(&self) -> f64 {
        0.0
    }

    fn longest_move(&self) -> f64 {
        1.0
    }

    fn id(walker: &Walker) -> u64 {
        walker.id
    }

    fn position(walker: &Walker) -> [f64; 2] {
        [walker.place.into(), 0.0]
    }

    fn step(&self, _step: u32, own: &[Walker], _nearby: &[Walker]) -> Stepped<Walker> {
        let walk = |&Walker { id, place, eastward }: &Walker| {
            let eastward = place == 0 || eastward && place < self.length();
            Walker { id, place: if eastward { place + 1 } else { place - 1 }, eastward }
        };
        Stepped::new(own.iter().map(walk).collect(), Duration::from_millis(400))
    }
}
