//! Worlds whose entities are born, die, act on each other and obey players.

mod cells;
mod scene;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use scene::Scene;
use scene::{Deeds, Stage};

use super::{Entity, Seat, Stepped, World, input_id};

/// The rules of a world, one entity at a time. [`Open`] makes a [`World`] of them, which gives the
/// same result on any grid. `docs/writing-a-world.md` has an example.
pub trait OpenWorld: Sized + Send + Sync + 'static {
    /// A wolf, a unit, a coin.
    type Entity: Entity;
    /// What one entity does to another; `()` if there is no such thing.
    type Effect: Entity;
    /// What a player asks for; `()` if there are no players.
    type Command: Entity;

    /// The width and height of the map. Positions run from 0 to these.
    fn size(&self) -> [f64; 2];

    /// How far an entity sees along either axis.
    fn perception(&self) -> f64;

    /// The furthest that an entity moves in one step along either axis, or puts a newborn.
    fn longest_move(&self) -> f64;

    /// Whether opposite edges are joined; by default not.
    fn wraps(&self) -> bool {
        false
    }

    /// The simulated time that a step takes for each entity; by default 10 µs.
    fn cost(&self) -> Duration {
        Duration::from_micros(10)
    }

    /// A number that is this entity's alone and never changes.
    fn id(entity: &Self::Entity) -> u64;

    /// Where the entity is.
    fn position(entity: &Self::Entity) -> [f64; 2];

    /// An entity after one more step, or `None` if it dies.
    fn act(&self, entity: &Self::Entity, scene: &mut Scene<Self>) -> Option<Self::Entity>;

    /// A command takes effect. It can do what an entity can, from its position.
    fn obey(&self, _order: &Order<Self::Command>, _scene: &mut Scene<Self>) {}

    /// An effect's target died in the step in which the effect was made. What it carried can be put
    /// back into the world here.
    fn undelivered(&self, _effect: &Self::Effect, _scene: &mut Scene<Self>) {}
}

/// An [`OpenWorld`] as a [`World`], whose entities are [`Piece`]s.
#[derive(Clone, Debug)]
pub struct Open<R>(pub R);

/// A player's command, at a place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Order<C> {
    /// The number of the player's peer.
    pub player: u32,
    /// Each player counts up.
    pub number: u32,
    /// Where it is given.
    pub at: [f64; 2],
    /// What it asks for.
    pub command: C,
}

/// An effect, between the step that makes it and the step that reads it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pending<F> {
    id: u64,
    from: u64,
    to: u64,
    /// Where its maker stood.
    at: [f64; 2],
    effect: F,
}

/// What the states of an [`Open`] world hold. Effects and orders live for one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Piece<E, F, C> {
    /// An entity.
    Entity(E),
    /// An effect that its target has yet to read.
    Effect(Pending<F>),
    /// A command that takes effect at the next step.
    Order(Order<C>),
}

/// The pieces of some rules.
pub type PieceOf<R> =
    Piece<<R as OpenWorld>::Entity, <R as OpenWorld>::Effect, <R as OpenWorld>::Command>;

impl<E, F, C> Piece<E, F, C> {
    /// The entity, if it is one.
    pub fn entity(&self) -> Option<&E> {
        if let Self::Entity(entity) = self { Some(entity) } else { None }
    }

    /// The effect, if it is one.
    pub fn effect(&self) -> Option<&F> {
        if let Self::Effect(pending) = self { Some(&pending.effect) } else { None }
    }
}

impl<R: OpenWorld> World for Open<R> {
    type Entity = PieceOf<R>;

    fn size(&self) -> [f64; 2] {
        self.0.size()
    }

    /// An effect lies where its maker stood, and its target has moved since it was seen from there.
    fn perception(&self) -> f64 {
        (self.0.perception() + self.0.longest_move()) * (1.0 + 1e-8)
    }

    fn longest_move(&self) -> f64 {
        self.0.longest_move()
    }

    fn wraps(&self) -> bool {
        self.0.wraps()
    }

    fn id(piece: &PieceOf<R>) -> u64 {
        match piece {
            Piece::Entity(entity) => R::id(entity),
            Piece::Effect(pending) => pending.id,
            Piece::Order(order) => input_id(order.player, order.number),
        }
    }

    fn position(piece: &PieceOf<R>) -> [f64; 2] {
        match piece {
            Piece::Entity(entity) => R::position(entity),
            Piece::Effect(Pending { at, .. }) | Piece::Order(Order { at, .. }) => *at,
        }
    }

    fn is_passing(piece: &PieceOf<R>) -> bool {
        piece.entity().is_none()
    }

    fn step(&self, step: u32, own: &[PieceOf<R>], nearby: &[PieceOf<R>]) -> Stepped<PieceOf<R>> {
        let stage = Stage::new(&self.0, step, own.iter().chain(nearby));
        let mut stepped = Stepped::new(
            Vec::with_capacity(own.len()),
            self.0.cost().saturating_mul(own.len() as u32),
        );
        for piece in own {
            let (id, deeds) = (Self::id(piece), &mut Deeds::<R>::new());
            let scene = &mut Scene::new(&stage, id, Self::position(piece), deeds);
            let mut next = None;
            match piece {
                Piece::Entity(entity) => next = self.0.act(entity, scene),
                Piece::Order(order) => self.0.obey(order, scene),
                Piece::Effect(pending) if !stage.has(pending.to) => {
                    self.0.undelivered(&pending.effect, scene)
                }
                Piece::Effect(_) => {}
            }
            match next {
                Some(entity) => stepped.entities.push(Piece::Entity(entity)),
                None => stepped.died.push(id),
            }
            stepped.born.extend(deeds.drain(..).map(|newborn| (id, newborn)));
        }
        stepped
    }
}

impl<R: OpenWorld> Seat<'_, Open<R>> {
    /// Gives a command at a place on the map, and returns its number.
    pub fn give(&mut self, at: [f64; 2], command: R::Command) -> u32 {
        let player = self.player();
        self.add(|number| Piece::Order(Order { player, number, at, command }))
    }
}
