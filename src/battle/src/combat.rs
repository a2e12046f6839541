//! The blows that a soldier takes. It deals none: its enemies work out their own wounds.

use fearless_simd::prelude::*;
use sandtable_sim::actor::Rng;

use super::batch::Neighbours;
use super::settings::Settings;
use super::simd::Mask;
use super::soldier::Soldier;

#[derive(Clone, Debug)]
pub(crate) struct Combat {
    seed: u64,
    reach_squared: f32,
    hit_chance: f64,
    damage: u16,
}

impl Combat {
    pub fn new(settings: &Settings, seed: u64) -> Self {
        Self {
            seed,
            reach_squared: (settings.reach * settings.reach) as f32,
            hit_chance: settings.hit_chance,
            damage: settings.damage as u16,
        }
    }

    /// Which of these neighbours strike a blow.
    #[inline(always)]
    pub fn strike<S: Simd>(&self, others: &Neighbours<S>) -> Mask<S> {
        others.is_enemy & others.offset.length_squared().simd_lt(self.reach_squared)
    }

    /// The soldier's health once this many blows have been struck at it.
    #[inline]
    pub fn health_after(&self, step: u32, soldier: &Soldier, blows: u32) -> u16 {
        if blows == 0 {
            return soldier.health;
        }
        let mut rng = Rng::keyed(self.seed, "blows", [soldier.id.into(), step.into()]);
        let hits = (0..blows).filter(|_| rng.chance(self.hit_chance));
        hits.fold(soldier.health, |health, _| health.saturating_sub(self.damage))
    }
}
