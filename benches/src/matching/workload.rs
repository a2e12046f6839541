//! Squares that travel to and fro in straight lines, by up to 1% of their side in a step.

use sandtable::actor::Rng;

/// The most that a square travels along one axis before it turns, in its own sides.
const RANGE: f64 = 8.0;
const SPEED: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Sides of 1, and one square to each unit of area, so that each matches two others.
    Uniform,
    /// Half of the squares are in eight crowds, some twenty times as dense at their middles.
    Crowded,
    /// Sides from 0.25 to 32, with the same area in each octave.
    Mixed,
}

/// Even ids are update regions, and odd ids are subscriptions.
pub struct Workload(Vec<Square>);

struct Square {
    home: [f32; 2],
    phase: [f32; 2],
    pace: [f32; 2],
    side: f32,
}

impl Workload {
    pub fn new(shape: Shape, regions: u32) -> Self {
        let (rng, world) = (&mut Rng::keyed(1, "squares", []), f64::from(regions).sqrt());
        let crowds = [(); 8].map(|()| [(); 2].map(|()| world * rng.unit()));
        let square = |_| {
            let mut home = [(); 2].map(|()| world * rng.unit());
            if shape == Shape::Crowded && rng.chance(0.5) {
                home = crowds[rng.below(8) as usize].map(|at| at + 0.02 * world * rng.normal());
            }
            let side = match shape {
                Shape::Mixed => 0.25 / (1.0 - rng.unit() * (1.0 - 1.0 / 16384.0)).sqrt(),
                _ => 1.0,
            };
            let (speed, (sin, cos)) =
                (SPEED * rng.unit(), (std::f64::consts::TAU * rng.unit()).sin_cos());
            Square {
                home: home.map(|at| at as f32),
                phase: [(); 2].map(|()| rng.unit() as f32),
                pace: [cos, sin].map(|part| (part * speed / (2.0 * RANGE)) as f32),
                side: side as f32,
            }
        };
        Self((0..regions).map(square).collect())
    }

    pub fn ids(&self) -> std::ops::Range<u32> {
        0..self.0.len() as u32
    }

    /// A square's low and high corners. Every engine calls this for every square at every step.
    #[inline(always)]
    pub fn corners(&self, id: u32, step: u32) -> [[f64; 2]; 2] {
        // Adding and taking away this rounds to a whole number, with no call to the maths library.
        const ROUND: f64 = 1.5 * (1_u64 << 52) as f64;
        let square = &self.0[id as usize];
        let side = f64::from(square.side);
        let low = |axis: usize| {
            let laps =
                f64::from(square.phase[axis]) + f64::from(square.pace[axis]) * f64::from(step);
            let out = (laps - ((laps + ROUND) - ROUND)).abs();
            f64::from(square.home[axis]) + (out - 0.25) * 2.0 * RANGE * side
        };
        let (x, y) = (low(0), low(1));
        [[x, y], [x + side, y + side]]
    }
}
