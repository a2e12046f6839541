//! The one trait that a user implements to put a world on the grid.

use std::fmt::Debug;
use std::time::Duration;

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
/// Entities are never created or destroyed, and each writes only itself. Its next state may depend
/// on the step's number and on the entities within [`perception`](World::perception) of it, but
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

    /// A number that is this entity's alone and never changes.
    fn id(entity: &Self::Entity) -> u64;

    /// Where the entity is.
    fn position(entity: &Self::Entity) -> [f64; 2];

    /// Computes step `step` (from 1) of the entities in `own`, which are in id order, and returns
    /// them in that order. `nearby` holds at least every other entity that they can see.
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
}

impl<E> Stepped<E> {
    /// A step's entities and its cost, which must come from counted work, not from a real clock.
    pub fn new(entities: Vec<E>, cost: Duration) -> Self {
        Self { entities, cost }
    }
}

pub(super) fn is_on_map<W: World>(rules: &W, entity: &W::Entity) -> bool {
    let (position, size) = (W::position(entity), rules.size());
    (0..2).all(|axis| (0.0..=size[axis]).contains(&position[axis]))
}
