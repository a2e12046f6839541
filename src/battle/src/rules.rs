//! The battle as a [`World`].

use std::time::Duration;

use fearless_simd::Level;
use sandtable_protocols::world::{Stepped, World};
use sandtable_sim::actor::Rng;
use sandtable_sim::input::InputError;

use super::combat::Combat;
use super::platoon::Platoon;
use super::settings::Settings;
use super::soldier::Soldier;
use super::steering::Steering;
use super::terrain::Terrain;
use super::vector::Vector;
use super::{deployment, limits};

/// The rules and routes of one battle. It holds no soldiers, and steps only those that it
/// [mustered](Battle::muster) and their later states.
#[derive(Clone, Debug)]
pub struct Battle {
    seed: u64,
    map: [f64; 2],
    pub(crate) perception: f64,
    speed: f64,
    pub(crate) neighbours: usize,
    pub(crate) health: u16,
    pub(crate) platoons: Vec<Platoon>,
    pub(crate) terrain: Terrain,
    pub(crate) steering: Steering,
    pub(crate) combat: Combat,
    cost_per_soldier: Duration,
    cost_per_neighbour: Duration,
}

impl Battle {
    /// The default simulated time to move one standing soldier.
    ///
    /// With [`COST_PER_NEIGHBOUR`](Self::COST_PER_NEIGHBOUR), it makes the default battle's first
    /// 1,000 steps cost about 2,820 s, which is what Caponigri et al. measured on one PC.
    pub(crate) const COST_PER_SOLDIER: Duration = Duration::from_micros(840);

    /// The default simulated time for each standing soldier that a standing soldier sees.
    pub(crate) const COST_PER_NEIGHBOUR: Duration = Duration::from_micros(166);

    /// Checks the settings and lays out the platoons. An error's key is relative to the table
    /// that holds the settings.
    pub fn new(settings: &Settings, seed: u64) -> Result<Self, InputError> {
        limits::check(settings)?;
        Ok(Self {
            seed,
            map: settings.map,
            perception: settings.perception,
            speed: settings.speed,
            neighbours: settings.neighbours as usize,
            health: settings.health as u16,
            platoons: match &settings.platoon {
                Some(plans) => Platoon::listed(plans, settings),
                None => deployment::deploy(settings),
            },
            terrain: Terrain::new(settings),
            steering: Steering::new(settings, seed),
            combat: Combat::new(settings, seed),
            cost_per_soldier: Self::COST_PER_SOLDIER,
            cost_per_neighbour: Self::COST_PER_NEIGHBOUR,
        })
    }

    /// Sets the simulated time that a step costs for each standing soldier, and for each standing
    /// soldier that one sees; by default 840 µs and 166 µs. What soldiers do is unchanged.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use sandtable::world::World;
    /// # use sandtable::apps::battle::{Battle, Settings};
    /// # let mut settings = Settings::default();
    /// # (settings.platoons, settings.soldiers, settings.map) = (2, 4, [60.0, 40.0]);
    /// # let battle = Battle::new(&settings, 1)?;
    ///
    /// let battle = battle.with_cost(Duration::from_millis(1), Duration::ZERO);
    /// let soldiers = battle.muster();
    /// assert_eq!(battle.step(1, &soldiers, &[]).cost.as_millis(), soldiers.len() as u128);
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    #[must_use]
    pub fn with_cost(self, per_soldier: Duration, per_neighbour: Duration) -> Self {
        Self { cost_per_soldier: per_soldier, cost_per_neighbour: per_neighbour, ..self }
    }

    /// Step 0, in id order: every soldier at rest, a little way from its post.
    pub fn muster(&self) -> Vec<Soldier> {
        let total = self.platoons.last().map_or(0, |platoon| platoon.ids.end);
        let mut soldiers = Vec::with_capacity(total as usize);
        for (platoon, number) in self.platoons.iter().zip(0..) {
            soldiers.extend(platoon.ids.clone().map(|id| self.recruit(id, platoon, number)));
        }
        soldiers
    }

    fn recruit(&self, id: u32, platoon: &Platoon, number: u32) -> Soldier {
        let mut rng = Rng::keyed(self.seed, "muster", [id.into(), 0]);
        let mut stray = |gap: f32| (rng.unit() as f32 - 0.5) * gap / 2.0;
        let pitch = platoon.formation.pitch;
        let jitter = Vector::new(stray(pitch.x), stray(pitch.y));
        let Vector { x, y } = self.terrain.confine(platoon.starting_post(id) + jitter);
        let (army, health) = (platoon.army, self.health);
        Soldier { id, x, y, vx: 0.0, vy: 0.0, army, platoon: number, checkpoint: 0, health }
    }

    /// Whole nanoseconds, so that the regions' costs add up to exactly the whole map's.
    pub(crate) fn cost(&self, soldiers: u64, neighbours: u64) -> Duration {
        let times = |each: Duration, count: u64| each.as_nanos().saturating_mul(count.into());
        let nanos = times(self.cost_per_soldier, soldiers)
            .saturating_add(times(self.cost_per_neighbour, neighbours));
        Duration::from_nanos(u64::try_from(nanos).unwrap_or(u64::MAX))
    }
}

impl World for Battle {
    type Entity = Soldier;

    fn size(&self) -> [f64; 2] {
        self.map
    }

    fn perception(&self) -> f64 {
        self.perception
    }

    fn longest_move(&self) -> f64 {
        self.speed
    }

    #[inline]
    fn id(soldier: &Soldier) -> u64 {
        soldier.id.into()
    }

    #[inline]
    fn position(soldier: &Soldier) -> [f64; 2] {
        [soldier.x.into(), soldier.y.into()]
    }

    fn step(&self, step: u32, own: &[Soldier], nearby: &[Soldier]) -> Stepped<Soldier> {
        self.step_on(Level::new(), step, own, nearby)
    }
}
