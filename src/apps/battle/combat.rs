//! The blows that a soldier takes. It deals none: its enemies work out their own wounds.

use super::settings::Settings;
use super::soldier::Soldier;
use crate::actor::Rng;

#[derive(Clone, Debug)]
pub(super) struct Combat {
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

    /// The soldier's health once every enemy in reach among its neighbours has struck at it.
    #[inline]
    pub fn health_after(&self, step: u32, soldier: &Soldier, neighbours: &[&Soldier]) -> u16 {
        let strikes = |other: &Soldier| {
            other.army != soldier.army
                && (other.place() - soldier.place()).length_squared() < self.reach_squared
        };
        let blows = neighbours.iter().filter(|other| strikes(other)).count();
        if blows == 0 {
            return soldier.health;
        }
        let mut luck = Rng::keyed(self.seed, "blows", [soldier.id.into(), step.into()]);
        let hits = (0..blows).filter(|_| luck.chance(self.hit_chance));
        hits.fold(soldier.health, |health, _| health.saturating_sub(self.damage))
    }
}
