//! Where entities are, and what they are called.

use std::ops::{Add, Mul, Sub};
use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use serde::{Deserialize, Serialize};

/// Beyond this, an `f32` no longer tells one step from the next.
const FURTHEST: f32 = 1e6;

/// A place on a scene's ground, or a velocity in units a second.
///
/// ```
/// use sandtable::apps::mmo::Point;
///
/// let step = Point::new(3.0, 4.0);
/// assert_eq!((step.length(), step.distance(step * 3.0)), (5.0, 10.0));
/// ```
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
    #[inline]
    pub fn length(self) -> f32 {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    /// Its distance from another.
    #[inline]
    pub fn distance(self, other: Self) -> f32 {
        (self - other).length()
    }

    pub(crate) fn is_sound(self) -> bool {
        self.x.abs() <= FURTHEST && self.y.abs() <= FURTHEST
    }
}

impl Add for Point {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Point {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

/// A place and a velocity, from which others reckon where an entity has got to.
///
/// ```
/// use sandtable::apps::mmo::{Motion, Point};
///
/// let (gate, time) = (Point::new(10.0, 0.0), std::time::Duration::from_secs(2));
/// assert_eq!(Motion::new(gate, Point::new(0.0, 5.0)).after(time).at, Point::new(10.0, 10.0));
/// assert_eq!(Motion::still(gate).after(time).at, gate);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Motion {
    /// Where it is.
    pub at: Point,
    /// How far it goes in a second.
    pub velocity: Point,
}

impl Motion {
    /// From this place, so far a second.
    pub const fn new(at: Point, velocity: Point) -> Self {
        Self { at, velocity }
    }

    /// Standing still.
    pub const fn still(at: Point) -> Self {
        Self::new(at, Point::new(0.0, 0.0))
    }

    /// The same motion, a time later.
    #[must_use]
    #[inline]
    pub fn after(self, time: Duration) -> Self {
        Self { at: self.at + self.velocity * time.as_secs_f32(), ..self }
    }

    pub(crate) fn is_sound(self) -> bool {
        self.at.is_sound() && self.velocity.is_sound()
    }
}

/// A separate space. Entities see only those in their own scene.
///
/// ```
#[doc = example!(online)]
/// // `with` acts as a player. Both stand at the origin, each of another scene.
/// for peer in [1, 2] {
///     with(&mut sim, peer, |world| {
///         world.join_scene(Scene(peer as u16));
///         world.publish(Motion::default(), &String::new()).unwrap();
///     });
/// }
/// sim.run_for("3s");
/// assert_eq!(with(&mut sim, 1, |world| world.others().count()), 0);
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Scene(pub u16);

/// Names an entity for as long as the peer that published it stays up.
///
/// ```
#[doc = example!(online)]
/// // `with` acts as a player.
/// with(&mut sim, 1, |world| {
///     let knight: EntityId = world.publish(Motion::default(), &String::new()).unwrap();
///     assert_eq!((knight.owner, knight.number), (world.me(), 0));
/// });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntityId {
    /// The peer that published it, to which private chat can be sent.
    pub owner: Endpoint,
    /// How many entities that peer had published before it.
    pub number: u32,
}
