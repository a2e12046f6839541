//! The one trait that a user implements to put a world on the grid.

use std::fmt::Debug;
use std::time::Duration;

use sandtable_sim::actor::scramble;
use serde::Serialize;

/// What an entity must be, so that it can be sent, compared and recorded.
///
/// ```
/// #[derive(Clone, Debug, PartialEq, serde::Serialize)]
/// struct Bird {
///     id: u64,
/// }
///
/// fn flock<E: sandtable::world::Entity>(leader: E) -> Vec<E> {
///     vec![leader; 2]
/// }
/// assert_eq!(flock(Bird { id: 1 }).len(), 2);
/// ```
pub trait Entity: Clone + Debug + PartialEq + Serialize + Send + Sync + 'static {}

impl<E: Clone + Debug + PartialEq + Serialize + Send + Sync + 'static> Entity for E {}

/// The rules of a world whose entities advance in steps.
///
/// [`OpenWorld`](super::OpenWorld) is an easier way to write one, an entity at a time.
///
/// Each entity writes only itself. Its next state, its death and its newborns may depend on the
/// step's number and on the entities within [`perception`](World::perception) of it, but
/// not on which of them are in `own` and which in `nearby`, nor on their order there. The
/// reference check fails a world that breaks these rules. It may call them from a second thread.
pub trait World: Send + Sync + 'static {
    /// A soldier, a cell, a bird.
    type Entity: Entity;

    /// The width and height of the map. Positions run from 0 to these.
    fn size(&self) -> [f64; 2];

    /// How far an entity sees along either axis.
    fn perception(&self) -> f64;

    /// The furthest that an entity moves in one step along either axis.
    fn longest_move(&self) -> f64;

    /// Whether opposite edges are joined, so that entities see and move across them; by default not.
    fn wraps(&self) -> bool {
        false
    }

    /// Whether it is a mere message, such as an order, which maps and counts leave out.
    fn is_passing(_entity: &Self::Entity) -> bool {
        false
    }

    /// Whether a file of recorded inputs may add this entity; by default it may add any.
    fn is_input(_entity: &Self::Entity) -> bool {
        true
    }

    /// A number that is this entity's alone and never changes.
    fn id(entity: &Self::Entity) -> u64;

    /// Where the entity is.
    fn position(entity: &Self::Entity) -> [f64; 2];

    /// Computes step `step` (from 1) of the entities in `own`, which are in id order, and returns
    /// those that live on in that order. `nearby` holds at least every other entity that they can see.
    fn step(
        &self,
        step: u32,
        own: &[Self::Entity],
        nearby: &[Self::Entity],
    ) -> Stepped<Self::Entity>;
}

/// The result of [`World::step`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stepped<E> {
    /// The entities after the step.
    pub entities: Vec<E>,
    /// The simulated time that the step takes a peer.
    pub cost: Duration,
    /// The newborns, each with its parent's id. A newborn is at most a move from where its parent
    /// was, and has an id such as [`newborn_id`] gives.
    pub born: Vec<(u64, E)>,
    /// The ids of those that are not among `entities`.
    pub died: Vec<u64>,
}

impl<E> Stepped<E> {
    /// A step's entities and its cost, which must come from counted work, not from a real clock.
    pub fn new(entities: Vec<E>, cost: Duration) -> Self {
        Self { entities, cost, born: Vec::new(), died: Vec::new() }
    }
}

/// An id for a parent's `rank`th newborn of a step, which is the same on any grid. It is a hash with
/// the highest bit set, so number the first entities below 2⁶².
pub fn newborn_id(parent: u64, step: u32, rank: u32) -> u64 {
    scramble(scramble(parent) ^ (u64::from(step) << 32 | u64::from(rank))) | 1 << 63
}

/// An id for the entity that a player's input adds, from 2⁶² up.
pub fn input_id(player: u32, number: u32) -> u64 {
    1 << 62 | u64::from(player) << 32 | u64::from(number)
}

pub(super) fn is_on_map<W: World>(rules: &W, entity: &W::Entity) -> bool {
    let (position, size) = (W::position(entity), rules.size());
    (0..2).all(|axis| (0.0..=size[axis]).contains(&position[axis]))
}
