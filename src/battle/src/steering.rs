//! The six behaviours, and their weighted sum.

use fearless_simd::prelude::*;
use sandtable_sim::actor::Rng;

use super::batch::{Batch, Neighbours};
use super::crowd::Crowd;
use super::settings::Settings;
use super::simd::{Counts, Floats, Mask, NEGLIGIBLE, Vectors, flagged};
use super::vector::Vector;

/// The share of top speed that a full request of weight 1 adds in a step.
const AGILITY: f32 = 0.25;

/// Turns what a soldier sees into its next velocity.
#[derive(Clone, Debug)]
pub(crate) struct Steering {
    seed: u64,
    speed: f32,
    spacing: f32,
    perception: f32,
    /// The least health at which a soldier still pursues.
    fit_health: u16,
    separation: f32,
    alignment: f32,
    cohesion: f32,
    seeking: f32,
    pursuit: f32,
    fleeing: f32,
}

impl Steering {
    pub fn new(settings: &Settings, seed: u64) -> Self {
        let weights = &settings.weights;
        Self {
            seed,
            speed: settings.speed as f32,
            spacing: settings.spacing as f32,
            perception: settings.perception as f32,
            fit_health: (settings.flee_below * f64::from(settings.health)).ceil() as u16,
            separation: weights.separation as f32,
            alignment: weights.alignment as f32,
            cohesion: weights.cohesion as f32,
            seeking: weights.seeking as f32,
            pursuit: weights.pursuit as f32,
            fleeing: weights.fleeing as f32,
        }
    }

    /// Whether soldiers are near enough to their posts to make for the next checkpoint.
    #[inline(always)]
    pub fn have_reached<S: Simd>(&self, soldiers: &Batch<S>, post: Vectors<S>) -> Mask<S> {
        // Wide enough that one can neither be jostled out of the circle nor stride across it.
        let radius = 2.0 * self.spacing.max(self.speed);
        (post - soldiers.place).length_squared().simd_lt(radius * radius)
    }

    /// Adds a neighbour to what each soldier has seen. They must come nearest first, which fixes
    /// the order of every sum.
    #[inline(always)]
    pub fn add_neighbour<S: Simd>(
        &self,
        step: u32,
        crowd: &Crowd,
        soldiers: &Batch<S>,
        other: &Neighbours<S>,
        seen: &mut NeighbourSums<S>,
    ) {
        // A push from each neighbour, from nothing at `spacing` up to 1 on contact.
        let distance = other.offset.length();
        let mut push = other.offset * (1.0 / self.spacing - 1.0 / distance);
        let is_there = other.is_friend | other.is_enemy;
        let is_on_the_spot = is_there & distance.simd_le(NEGLIGIBLE);
        if is_on_the_spot.any_true() {
            let sidesteps = self.sidesteps(step, crowd, soldiers, is_on_the_spot);
            push = push.replaced(is_on_the_spot, sidesteps.direction());
        }
        seen.push.add_where(is_there & distance.simd_lt(self.spacing), push);

        seen.friends = other.is_friend.select(seen.friends + 1.0, seen.friends);
        seen.friends_offset.add_where(other.is_friend, other.offset);
        seen.friends_velocity.add_where(other.is_friend, other.velocity);

        let is_nearest_enemy = other.is_enemy & !seen.has_enemy;
        seen.enemy_offset = seen.enemy_offset.replaced(is_nearest_enemy, other.offset);
        seen.enemy_velocity = seen.enemy_velocity.replaced(is_nearest_enemy, other.velocity);
        seen.has_enemy |= other.is_enemy;
    }

    /// The next velocities.
    #[inline(always)]
    pub fn velocity<S: Simd>(
        &self,
        soldiers: &Batch<S>,
        health: Counts<S>,
        post: Vectors<S>,
        seen: &NeighbourSums<S>,
    ) -> Vectors<S> {
        // The difference from full speed towards the post, so that nobody orbits it.
        let seek = (post - soldiers.place).at_most(self.speed) - soldiers.velocity;
        let mut request = seek * (1.0 / self.speed) * self.seeking + seen.push * self.separation;

        let (has_friends, each) = (seen.friends.simd_gt(0.0), 1.0 / seen.friends);
        let align = seen.friends_velocity * each - soldiers.velocity;
        request.add_where(has_friends, align * (self.alignment / self.speed));
        let cohere = seen.friends_offset * each;
        request.add_where(has_friends, cohere * (self.cohesion / self.perception));

        if seen.has_enemy.any_true() {
            let pursue = (seen.enemy_offset + seen.enemy_velocity).direction() * self.pursuit;
            let flee = seen.enemy_offset.direction() * -self.fleeing;
            let is_fit = health.simd_ge(u32::from(self.fit_health));
            request.add_where(seen.has_enemy, flee.replaced(is_fit, pursue));
        }
        (soldiers.velocity + request * (AGILITY * self.speed)).at_most(self.speed)
    }

    /// Parts soldiers who stand on one spot, and so have no direction away from each other.
    #[cold]
    fn sidesteps<S: Simd>(
        &self,
        step: u32,
        crowd: &Crowd,
        soldiers: &Batch<S>,
        wanted: Mask<S>,
    ) -> Vectors<S> {
        let mut sidesteps = Vectors::splat(soldiers.slot.simd, Vector::ZERO);
        for lane in flagged(wanted) {
            let id = crowd.soldier(soldiers.slot[lane] as usize).id;
            let mut rng = Rng::keyed(self.seed, "sidestep", [id.into(), step.into()]);
            sidesteps.set_lane(lane, Vector::from([rng.unit() - 0.5, rng.unit() - 0.5]));
        }
        sidesteps
    }
}

/// For each soldier, sums over the neighbours added so far, and its nearest enemy among them.
pub(crate) struct NeighbourSums<S: Simd> {
    push: Vectors<S>,
    friends: Floats<S>,
    friends_offset: Vectors<S>,
    friends_velocity: Vectors<S>,
    has_enemy: Mask<S>,
    enemy_offset: Vectors<S>,
    enemy_velocity: Vectors<S>,
}

impl<S: Simd> NeighbourSums<S> {
    #[inline(always)]
    pub fn none(simd: S) -> Self {
        let zero = Vectors::splat(simd, Vector::ZERO);
        Self {
            push: zero,
            friends: zero.x,
            friends_offset: zero,
            friends_velocity: zero,
            has_enemy: Mask::splat(simd, false),
            enemy_offset: zero,
            enemy_velocity: zero,
        }
    }
}
