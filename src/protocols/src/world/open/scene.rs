//! What one entity sees and does in one step.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sandtable_sim::actor::Rng;

use super::cells::Cells;
use super::{OpenWorld, Order, Pending, Piece, PieceOf};
use crate::world::{Space, newborn_id};

/// What an entity leaves behind it, in the order made.
pub(super) type Deeds<R> = Vec<PieceOf<R>>;

/// All that one region's step can see, in orders that do not depend on regions.
pub(super) struct Stage<'a, R: OpenWorld> {
    step: u32,
    space: Space,
    sight: f64,
    cells: Cells<&'a R::Entity>,
    by_id: FxHashMap<u64, &'a R::Entity>,
    /// By target, and then by their own ids.
    effects: BTreeMap<(u64, u64), &'a Pending<R::Effect>>,
    orders: Vec<&'a Order<R::Command>>,
}

impl<'a, R: OpenWorld> Stage<'a, R> {
    pub fn new(rules: &R, step: u32, pieces: impl Iterator<Item = &'a PieceOf<R>>) -> Self {
        let (mut entities, mut effects, mut orders) = (Vec::new(), BTreeMap::new(), Vec::new());
        for piece in pieces {
            match piece {
                Piece::Entity(entity) => entities.push(entity),
                Piece::Effect(pending) => _ = effects.insert((pending.to, pending.id), pending),
                Piece::Order(order) => orders.push(order),
            }
        }
        orders.sort_unstable_by_key(|order| (order.player, order.number));
        let (space, sight) = (Space::new(rules.size(), rules.wraps()), rules.perception());
        let cells = Cells::new(space, sight, entities.iter().map(|&it| (R::position(it), it)));
        let by_id = entities.into_iter().map(|entity| (R::id(entity), entity)).collect();
        Self { step, space, sight, cells, by_id, effects, orders }
    }

    pub fn has(&self, id: u64) -> bool {
        self.by_id.contains_key(&id)
    }
}

/// What an entity sees of the step before, and its way to act on others. Whatever it gives is in an
/// order that is the same on any grid.
pub struct Scene<'a, R: OpenWorld> {
    stage: &'a Stage<'a, R>,
    id: u64,
    position: [f64; 2],
    deeds: &'a mut Deeds<R>,
}

impl<'a, R: OpenWorld> Scene<'a, R> {
    pub(super) fn new(
        stage: &'a Stage<'a, R>,
        id: u64,
        position: [f64; 2],
        deeds: &'a mut Deeds<R>,
    ) -> Self {
        Self { stage, id, position, deeds }
    }

    /// The step that is being taken, from 1.
    pub fn step(&self) -> u32 {
        self.stage.step
    }

    /// Where the entity, the order or the effect is.
    pub fn position(&self) -> [f64; 2] {
        self.position
    }

    /// A random stream for this entity and this step. Equal seeds give equal streams.
    pub fn rng(&self, seed: u64) -> Rng {
        Rng::keyed(seed, "scene", [self.id, self.stage.step.into()])
    }

    /// The shortest way from here to a point, which on a torus may cross an edge.
    pub fn offset_to(&self, point: [f64; 2]) -> [f64; 2] {
        self.stage.space.offset(self.position, point)
    }

    /// Where a move from here ends: at the edge of a plane, or beyond that of a torus.
    pub fn moved_by(&self, offset: [f64; 2]) -> [f64; 2] {
        self.stage.space.moved(self.position, offset)
    }

    fn sees(&self, point: [f64; 2]) -> bool {
        self.offset_to(point).iter().all(|it| it.abs() <= self.stage.sight)
    }

    /// The other entities within the perception, in id order.
    pub fn neighbours(&self) -> Vec<&'a R::Entity> {
        let near = self.stage.cells.around(self.position).copied();
        let mut seen =
            Vec::from_iter(near.filter(|it| R::id(it) != self.id && self.sees(R::position(it))));
        seen.sort_unstable_by_key(|entity| R::id(entity));
        seen
    }

    /// The effects that were left for this entity at the step before, each with its maker's id. No
    /// maker comes first more often than another.
    pub fn effects(&self) -> impl Iterator<Item = (u64, &'a R::Effect)> + use<'a, R> {
        let effects = self.stage.effects.range((self.id, 0)..=(self.id, u64::MAX));
        effects.map(|(_, pending)| (pending.from, &pending.effect))
    }

    /// The players' orders that take effect at this step within the perception, by player.
    pub fn orders(&self) -> Vec<&'a Order<R::Command>> {
        self.stage.orders.iter().copied().filter(|order| self.sees(order.at)).collect()
    }

    /// Leaves an effect, which the entity with this id reads at the next step, exactly once. Says
    /// whether it could: the target must be a [neighbour](Self::neighbours), or itself.
    #[must_use = "an effect on an entity that is out of sight, or gone, is not made"]
    pub fn affect(&mut self, target: u64, effect: R::Effect) -> bool {
        let is_in_reach =
            self.stage.by_id.get(&target).is_some_and(|it| self.sees(R::position(it)));
        if is_in_reach {
            let (id, from, at) = (self.next_id(), self.id, self.position);
            self.deeds.push(Piece::Effect(Pending { id, from, to: target, at, effect }));
        }
        is_in_reach
    }

    /// Gives birth to the entity that `make` builds from its id, at most a move from here.
    pub fn spawn(&mut self, make: impl FnOnce(u64) -> R::Entity) {
        self.deeds.push(Piece::Entity(make(self.next_id())));
    }

    fn next_id(&self) -> u64 {
        newborn_id(self.id, self.stage.step, self.deeds.len() as u32)
    }
}
