//! Generated workloads: squares that roam evenly, or that crowd together.

use sandtable_sim::actor::Rng;

use super::{Entry, Region, Role, Source};

/// Squares on a plane from the origin to `space`. Even ids are updates, and odd ids subscriptions.
///
/// Each travels in a straight line and bounces off the edges. A square that crowds is also drawn
/// towards a hot spot, until all of its roaming fits in a patch there.
///
/// ```
/// use sandtable::interest::{Movement, Source, pairs_among};
///
/// let mut movement = Movement::uniform(1, 200, 30);
/// movement.crowd = 0.9;
/// let [spread, gathered] = [0, 29].map(|step| pairs_among(&movement.all(step)).len());
/// assert!(gathered > 2 * spread);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Movement {
    /// Draws the places, the headings and the hot spots.
    pub seed: u64,
    /// How many squares there are.
    pub regions: u32,
    /// How many steps they take.
    pub steps: u32,
    /// The width and height of the plane.
    pub space: [f64; 2],
    /// The side of an update region, and of a subscription.
    pub sides: [f64; 2],
    /// The longest roaming move in one step.
    pub speed: f64,
    /// The share of squares that crowd, from 0 to 1.
    pub crowd: f64,
    /// How many hot spots there are.
    pub hot_spots: u32,
    /// The side of a hot spot's patch, as a share of the plane's.
    pub patch: f64,
    /// The steps that a crowd takes to gather.
    pub gather: u32,
}

impl Movement {
    /// Squares of side 20 that roam evenly, each matching about two others.
    pub fn uniform(seed: u64, regions: u32, steps: u32) -> Self {
        let space = [20.0 * f64::from(regions.max(1)).sqrt().ceil(); 2];
        Self {
            seed,
            regions,
            steps,
            space,
            sides: [20.0; 2],
            speed: 1.0,
            crowd: 0.0,
            hot_spots: 2,
            patch: 0.3,
            gather: 20,
        }
    }

    /// About how many pairs there are at most, which is when all crowds meet.
    #[doc(hidden)]
    pub fn most_pairs(&self) -> f64 {
        let reach = self.sides[0] + self.sides[1];
        let chance = |shrunk: f64| self.space.map(|it| (reach / (it * shrunk)).min(1.0));
        let [spread, packed] =
            [1.0, self.patch].map(|shrunk| chance(shrunk).iter().product::<f64>());
        (f64::from(self.regions) / 2.0).powi(2) * (spread + self.crowd.powi(2) * packed)
    }

    fn entry(&self, id: u32, step: u32) -> Entry<2> {
        let rng = &mut Rng::keyed(self.seed, "region", [id.into()]);
        let (heading, distance) = (std::f64::consts::TAU * rng.unit(), self.speed * rng.unit());
        let velocity = [libm::cos(heading), libm::sin(heading)].map(|part| part * distance);
        let spot = &mut Rng::keyed(self.seed, "hot spot", [rng.below(self.hot_spots.into())]);
        let gathered = (f64::from(step) / f64::from(self.gather.max(1))).min(1.0);
        let drawn = if rng.chance(self.crowd) { gathered * (1.0 - self.patch) } else { 0.0 };
        let centre = [0, 1].map(|axis| {
            let along = rng.unit() + velocity[axis] * f64::from(step) / self.space[axis];
            let bounced = 1.0 - (along.rem_euclid(2.0) - 1.0).abs();
            (bounced * (1.0 - drawn) + spot.unit() * drawn) * self.space[axis]
        });
        let role = Role::BOTH[id as usize % 2];
        (role, id.into(), Region::around(centre, self.sides[role as usize] / 2.0))
    }
}

impl Source<2> for Movement {
    fn steps(&self) -> u32 {
        self.steps
    }

    fn share(&self, step: u32, share: u32, shares: u32) -> Vec<Entry<2>> {
        (share..self.regions).step_by(shares as usize).map(|id| self.entry(id, step)).collect()
    }
}
