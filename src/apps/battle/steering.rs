//! The six behaviours, and their weighted sum.

use super::settings::Settings;
use super::soldier::Soldier;
use super::vector::{NEGLIGIBLE, Vector};
use crate::actor::Rng;

/// The share of top speed that a full request of weight 1 adds in a step.
const AGILITY: f32 = 0.25;

/// Turns what a soldier sees into its next velocity.
#[derive(Clone, Debug)]
pub(super) struct Steering {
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

    /// Whether a soldier is near enough to its post to make for the next checkpoint.
    #[inline]
    pub fn has_reached(&self, soldier: &Soldier, post: Vector) -> bool {
        // Wide enough that it can neither be jostled out of the circle nor stride across it.
        let radius = 2.0 * self.spacing.max(self.speed);
        (post - soldier.place()).length_squared() < radius * radius
    }

    /// The next velocity. `neighbours` are nearest first, which fixes the order of every sum.
    #[inline]
    pub fn velocity(
        &self,
        step: u32,
        soldier: &Soldier,
        post: Vector,
        neighbours: &[&Soldier],
    ) -> Vector {
        let mut request = self.seek(soldier, post) * self.seeking;
        request += self.separate(step, soldier, neighbours) * self.separation;
        if let Some((offset, velocity)) = mean_of_friends(soldier, neighbours) {
            request += (velocity - soldier.velocity()) * (self.alignment / self.speed);
            request += offset * (self.cohesion / self.perception);
        }
        if let Some(enemy) = neighbours.iter().find(|other| other.army != soldier.army) {
            let offset = enemy.place() - soldier.place();
            request += if soldier.health >= self.fit_health {
                (offset + enemy.velocity()).direction() * self.pursuit
            } else {
                offset.direction() * -self.fleeing
            };
        }
        (soldier.velocity() + request * (AGILITY * self.speed)).at_most(self.speed)
    }

    /// Asks for the difference from full speed towards the post, so that nobody orbits it.
    #[inline]
    fn seek(&self, soldier: &Soldier, post: Vector) -> Vector {
        let wanted = (post - soldier.place()).at_most(self.speed);
        (wanted - soldier.velocity()) * (1.0 / self.speed)
    }

    /// A push from each neighbour, from nothing at `spacing` up to 1 on contact.
    #[inline]
    fn separate(&self, step: u32, soldier: &Soldier, neighbours: &[&Soldier]) -> Vector {
        let mut push = Vector::ZERO;
        for other in neighbours {
            let away = soldier.place() - other.place();
            let distance = away.length();
            if distance >= self.spacing {
                break;
            }
            push += if distance > NEGLIGIBLE {
                away * (1.0 / distance - 1.0 / self.spacing)
            } else {
                self.any_direction(step, soldier)
            };
        }
        push
    }

    /// Parts soldiers who stand on one spot, and so have no direction away from each other.
    #[cold]
    fn any_direction(&self, step: u32, soldier: &Soldier) -> Vector {
        let mut luck = Rng::keyed(self.seed, "sidestep", [soldier.id.into(), step.into()]);
        Vector::from([luck.unit() - 0.5, luck.unit() - 0.5]).direction()
    }
}

/// The mean offset and the mean velocity of the friends among the neighbours, if there are any.
#[inline]
fn mean_of_friends(soldier: &Soldier, neighbours: &[&Soldier]) -> Option<(Vector, Vector)> {
    let (mut offset, mut velocity, mut friends) = (Vector::ZERO, Vector::ZERO, 0.0);
    for friend in neighbours.iter().filter(|other| other.army == soldier.army) {
        offset += friend.place() - soldier.place();
        velocity += friend.velocity();
        friends += 1.0;
    }
    (friends > 0.0).then(|| (offset * (1.0 / friends), velocity * (1.0 / friends)))
}
