//! How scripted players and characters move: at top speed, turning every few seconds.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::time::Duration;

use sandtable_sim::actor::{Instant, Rng};

use crate::{Motion, Point};

const TURN_EVERY: std::ops::Range<Duration> = Duration::from_secs(1)..Duration::from_secs(5);

/// Where a walker stays. Both are centred on the origin.
#[derive(Clone, Copy)]
pub(super) enum Ground {
    Square {
        side: f32,
    },
    /// A walker appears up to `approach` outside it, and heads in.
    Spot {
        radius: f32,
        approach: f32,
    },
}

pub(super) struct Walk {
    ground: Ground,
    speed: f32,
    heading: f32,
    next_turn: Instant,
    rng: Rng,
}

fn towards(heading: f32) -> Point {
    Point::new(libm::cosf(heading), libm::sinf(heading))
}

impl Walk {
    pub fn new(ground: Ground, speed: f32, rng: &mut Rng) -> Self {
        let (heading, rng) = (TAU * rng.unit() as f32, Rng::keyed(rng.next_u64(), "walk", []));
        Self { ground, speed, heading, next_turn: Instant::ZERO, rng }
    }

    pub fn start(&mut self) -> Point {
        let mut unit = || self.rng.unit() as f32;
        match self.ground {
            Ground::Square { side } => Point::new(unit() - 0.5, unit() - 0.5) * side,
            Ground::Spot { radius, approach } => {
                towards(TAU * unit()) * (unit().sqrt() * (radius + approach))
            }
        }
    }

    /// The new motion, if it is time to turn or the walker is leaving its ground.
    pub fn turn(&mut self, now: Instant, at: Point) -> Option<Motion> {
        let is_outside = match self.ground {
            Ground::Square { side } => at.x.abs().max(at.y.abs()) > side / 2.0,
            Ground::Spot { radius, .. } => at.length() > radius,
        };
        let ahead = towards(self.heading);
        let is_leaving = is_outside && (at + ahead * 0.01 * self.speed).length() > at.length();
        if now < self.next_turn && !is_leaving {
            return None;
        }
        let swerve = FRAC_PI_2 * (2.0 * self.rng.unit() as f32 - 1.0);
        self.heading = match is_outside {
            true => libm::atan2f(at.y, at.x) + PI + swerve * 0.75,
            false => (self.heading + swerve) % TAU,
        };
        self.next_turn = now + self.rng.duration(TURN_EVERY);
        Some(Motion { at, velocity: towards(self.heading) * self.speed })
    }
}
