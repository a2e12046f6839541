//! Where entities are, and what they are called.

use std::ops::{Add, Mul, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::overlay::Endpoint;

/// Beyond this, an `f32` no longer tells one step from the next.
const FURTHEST: f32 = 1e6;

/// A place on a scene's ground, or a velocity in units a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// East.
    pub x: f32,
    /// North.
    pub y: f32,
}

impl Point {
    /// The point with these coordinates, each within ±1,000,000.
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    /// Its distance from the origin.
    pub fn length(self) -> f32 {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    /// Its distance from another.
    pub fn distance(self, other: Self) -> f32 {
        (self - other).length()
    }

    pub(super) fn is_sound(self) -> bool {
        self.x.abs() <= FURTHEST && self.y.abs() <= FURTHEST
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Point {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

/// A place and a velocity, from which others reckon where an entity has got to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// Where it is.
    pub at: Point,
    /// How far it goes in a second.
    pub velocity: Point,
}

impl Motion {
    /// Standing still.
    pub fn still(at: Point) -> Self {
        Self { at, velocity: Point::default() }
    }

    /// The same motion, a time later.
    #[must_use]
    pub fn after(self, time: Duration) -> Self {
        Self { at: self.at + self.velocity * time.as_secs_f32(), ..self }
    }

    pub(super) fn is_sound(self) -> bool {
        self.at.is_sound() && self.velocity.is_sound()
    }
}

/// A separate space. Entities see only those in their own scene.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Scene(pub u16);

/// Names an entity for as long as the peer that published it stays up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId {
    /// The peer that published it, to which private chat can be sent.
    pub owner: Endpoint,
    /// How many entities that peer had published before it.
    pub number: u32,
}
