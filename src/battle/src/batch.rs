//! What can be seen of eight soldiers, and how their neighbours look to them.

use fearless_simd::prelude::*;

use super::simd::{Counts, Mask, Vectors};

/// A soldier of a [`Crowd`](super::crowd::Crowd) in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Batch<S: Simd> {
    pub slot: Counts<S>,
    pub place: Vectors<S>,
    pub velocity: Vectors<S>,
    pub army: Counts<S>,
}

/// A neighbour in each lane. A lane that is neither friend nor enemy is empty.
pub(crate) struct Neighbours<S: Simd> {
    pub is_friend: Mask<S>,
    pub is_enemy: Mask<S>,
    /// The way from the soldier to its neighbour.
    pub offset: Vectors<S>,
    pub velocity: Vectors<S>,
}

impl<S: Simd> Batch<S> {
    /// How the others look from here, lane by lane. A soldier is no neighbour of its own.
    #[inline(always)]
    pub fn neighbours(&self, others: &Self) -> Neighbours<S> {
        let is_same_army = others.army.simd_eq(self.army);
        Neighbours {
            is_friend: is_same_army & !others.slot.simd_eq(self.slot),
            is_enemy: !is_same_army,
            offset: others.place - self.place,
            velocity: others.velocity,
        }
    }
}
