//! The battle's flocking rules for one bird at a time, for engines other than Sandtable.
//!
//! A flock is chaotic, so each operation comes in the battle's order and rounds as it does there.

use sandtable::actor::Rng;
use sandtable::apps::battle::Settings;

use super::{Motion, SEED};

const AGILITY: f32 = 0.25;
const NEGLIGIBLE: f32 = 1e-6;

pub struct PlainRules {
    pub perception: f32,
    pub neighbours: usize,
    speed: f32,
    spacing: f32,
    separation: f32,
    alignment: f32,
    cohesion: f32,
    corner: [f32; 2],
}

impl PlainRules {
    pub fn new(rules: &Settings) -> Self {
        Self {
            perception: rules.perception as f32,
            neighbours: rules.neighbours as usize,
            speed: rules.speed as f32,
            spacing: rules.spacing as f32,
            separation: rules.weights.separation as f32,
            alignment: rules.weights.alignment as f32,
            cohesion: rules.weights.cohesion as f32,
            corner: rules.map.map(|side| (side as f32).next_down()),
        }
    }

    /// A bird's next motion, given its neighbours with the nearest first.
    pub fn next(
        &self,
        step: u32,
        id: u32,
        bird: Motion,
        nearest: impl Iterator<Item = Motion>,
    ) -> Motion {
        let ([mut push, mut offsets, mut velocities], mut count) = ([[0.0; 2]; 3], 0.0);
        for other in nearest {
            let offset = plus(other.place, bird.place, -1.0);
            let distance = length(offset);
            if distance <= NEGLIGIBLE {
                let mut luck = Rng::keyed(SEED, "sidestep", [id.into(), step.into()]);
                let aside = [(); 2].map(|()| (luck.unit() - 0.5) as f32);
                push = plus(push, aside, 1.0 / length(aside).max(NEGLIGIBLE));
            } else if distance < self.spacing {
                push = plus(push, offset, 1.0 / self.spacing - 1.0 / distance);
            }
            offsets = plus(offsets, offset, 1.0);
            velocities = plus(velocities, other.velocity, 1.0);
            count += 1.0;
        }
        let mut request = times(push, self.separation);
        if count > 0.0 {
            let mismatch = plus(times(velocities, 1.0 / count), bird.velocity, -1.0);
            request = plus(request, mismatch, self.alignment / self.speed);
            request = plus(request, times(offsets, 1.0 / count), self.cohesion / self.perception);
        }
        let velocity = plus(bird.velocity, request, AGILITY * self.speed);
        let velocity = times(velocity, self.speed / length(velocity).max(self.speed));
        let place = [0, 1].map(|axis| {
            self.stride(bird.place[axis], velocity[axis]).clamp(0.0, self.corner[axis])
        });
        Motion { place, velocity }
    }

    /// A move along one axis, which not even rounding may take beyond `speed`.
    fn stride(&self, from: f32, by: f32) -> f32 {
        let to = from + by.clamp(-self.speed, self.speed);
        match f64::from(to) - f64::from(from) {
            moved if moved > self.speed.into() => to.next_down(),
            moved if -moved > self.speed.into() => to.next_up(),
            _ => to,
        }
    }
}

fn times(vector: [f32; 2], factor: f32) -> [f32; 2] {
    vector.map(|part| part * factor)
}

/// The first vector and a multiple of the second.
fn plus(sum: [f32; 2], vector: [f32; 2], factor: f32) -> [f32; 2] {
    [sum[0] + vector[0] * factor, sum[1] + vector[1] * factor]
}

fn length([x, y]: [f32; 2]) -> f32 {
    (x * x + y * y).sqrt()
}
