//! The battle with players, on a plane or a torus.

mod orders;
mod unit;

use fearless_simd::Level;
use orders::Voices;
use sandtable_protocols::world::{Space, Stepped, World, input_id, newborn_id};
use sandtable_sim::input::InputError;
pub use unit::{Command, Trooper, Unit};

use crate::vector::Vector;
use crate::{Battle, Soldier};

const REINFORCEMENTS: u32 = 2;

/// A [`Battle`] whose platoons take orders. With none, on a plane, its soldiers do just the same.
///
/// ```
/// use sandtable::apps::battle::{Battle, Campaign, Command, Settings, Unit};
/// use sandtable::scenario::WorldSetup;
/// use sandtable::world::check::Census;
///
/// let mut settings = Settings::default();
/// (settings.platoons, settings.soldiers) = (2, 4);
/// let campaign = Campaign::new(Battle::new(&settings, 1)?, false)?;
/// let units = campaign.muster();
/// let mut sim = WorldSetup::new(campaign, units).peers(3).steps(20).with_inputs().build(1)?;
///
/// WorldSetup::<Campaign>::play(&mut sim, 2, |seat| {
///     let (at, command) = ([500.0, 500.0], Command::Reinforce);
///     seat.add(|number| Unit::Order { player: 2, number, at, platoon: 1, command })
/// });
/// sim.run().assert_pass();
/// assert_eq!(sim.monitor_mut::<Census<Campaign>>().unwrap().tally().births, 2);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Campaign {
    battle: Battle,
    space: Space,
    wraps: bool,
    /// More than rounding to a soldier's floats can add to a distance.
    rounding: f64,
}

impl Campaign {
    /// With `wraps`, opposite edges of the map are joined.
    pub fn new(battle: Battle, wraps: bool) -> Result<Self, InputError> {
        let [width, height] = battle.size();
        let least = 2.0 * battle.perception.max(battle.longest_move());
        if wraps && width.min(height) <= least {
            let cause = format!(
                "each side of the map must be over {least}, or a soldier would see another twice"
            );
            return Err(InputError::at_key("wrap", cause));
        }
        let rounding = if wraps { 4.0 * f64::from(f32::EPSILON) * width.max(height) } else { 0.0 };
        Ok(Self { space: Space::new([width, height], wraps), battle, wraps, rounding })
    }

    /// Step 0, in id order.
    pub fn muster(&self) -> Vec<Unit> {
        let enlist = |soldier: Soldier| Trooper {
            id: soldier.id.into(),
            soldier,
            post: soldier.id,
            goal: None,
        };
        self.battle.muster().into_iter().map(enlist).map(Unit::Trooper).collect()
    }

    /// Where a soldier makes for. On a torus that may be beyond an edge.
    fn post(&self, &Trooper { soldier, post, goal, .. }: &Trooper) -> Vector {
        let platoon = &self.battle.platoons[soldier.platoon as usize];
        let post = match goal {
            Some(goal) => platoon.post_around(goal.to, post, self.size()),
            None => platoon.post_at(soldier.checkpoint, post),
        };
        if !self.wraps {
            return post;
        }
        let from = Battle::position(&soldier);
        let by = self.space.offset(from, [post.x, post.y].map(f64::from));
        Vector::from([from[0] + by[0], from[1] + by[1]])
    }

    /// How a soldier near an edge looks from beyond the opposite one.
    fn images(&self, soldier: Soldier) -> impl Iterator<Item = Soldier> {
        let (place, size, sight) = (Battle::position(&soldier), self.size(), self.perception());
        let shifted = move |axis: usize| {
            let places = [0.0, -size[axis], size[axis]].map(|shift| place[axis] + shift);
            places.into_iter().filter(move |at| (-sight..=size[axis] + sight).contains(at))
        };
        let images = shifted(0).flat_map(move |x| {
            shifted(1).map(move |y| Soldier { x: x as f32, y: y as f32, ..soldier })
        });
        images.skip(1)
    }

    /// The battle's own rules stop a soldier at an edge.
    fn carry_across(&self, before: &Soldier, after: &mut Soldier) {
        let longest = self.battle.longest_move();
        let by = [after.vx, after.vy].map(|length| f64::from(length).clamp(-longest, longest));
        let to = self.space.moved(Battle::position(before), by);
        Vector { x: after.x, y: after.y } = self.battle.terrain.confine(to.into());
    }

    fn reinforcements(&self, step: u32, order: &Unit) -> Vec<(u64, Unit)> {
        let &Unit::Order { at, platoon: number, command: Command::Reinforce, .. } = order else {
            return Vec::new();
        };
        let Some(platoon) = self.battle.platoons.get(number as usize) else { return Vec::new() };
        let Vector { x, y } = self.battle.terrain.confine(at.into());
        let recruit = |rank| {
            let (id, army, health) =
                (newborn_id(Self::id(order), step, rank), platoon.army, self.battle.health);
            let soldier = Soldier {
                id: (id >> 32) as u32,
                x,
                y,
                vx: 0.0,
                vy: 0.0,
                army,
                platoon: number,
                checkpoint: 0,
                health,
            };
            let post = platoon.ids.start + id as u32 % platoon.ids.len() as u32;
            (Self::id(order), Unit::Trooper(Trooper { id, soldier, post, goal: None }))
        };
        (0..REINFORCEMENTS).map(recruit).collect()
    }
}

impl World for Campaign {
    type Entity = Unit;

    fn size(&self) -> [f64; 2] {
        self.battle.size()
    }

    fn perception(&self) -> f64 {
        self.battle.perception + self.rounding
    }

    fn longest_move(&self) -> f64 {
        self.battle.longest_move() + self.rounding
    }

    fn wraps(&self) -> bool {
        self.wraps
    }

    fn is_passing(unit: &Unit) -> bool {
        unit.trooper().is_none()
    }

    fn is_input(unit: &Unit) -> bool {
        Self::is_passing(unit)
    }

    fn id(unit: &Unit) -> u64 {
        match *unit {
            Unit::Trooper(trooper) => trooper.id,
            Unit::Order { player, number, .. } => input_id(player, number),
        }
    }

    fn position(unit: &Unit) -> [f64; 2] {
        match unit {
            Unit::Trooper(trooper) => Battle::position(&trooper.soldier),
            Unit::Order { at, .. } => *at,
        }
    }

    fn step(&self, step: u32, own: &[Unit], nearby: &[Unit]) -> Stepped<Unit> {
        let voices = Voices::of(step, own.iter().chain(nearby));
        let briefed =
            |trooper: &Trooper| Trooper { goal: voices.heard_by(self, trooper), ..*trooper };
        let troopers = Vec::from_iter(own.iter().filter_map(Unit::trooper).map(briefed));
        let (soldiers, posts): (Vec<_>, Vec<_>) =
            troopers.iter().map(|it| (it.soldier, self.post(it))).unzip();
        let mut others = Vec::from_iter(nearby.iter().filter_map(Unit::soldier).copied());
        if self.wraps {
            let all = own.iter().chain(nearby).filter_map(Unit::soldier);
            others.extend(all.flat_map(|&soldier| self.images(soldier)));
        }
        let moved = self.battle.step_towards(Level::new(), step, &soldiers, &others, Some(&posts));
        let advance = |(trooper, mut soldier): (Trooper, Soldier)| {
            if self.wraps && soldier.is_standing() {
                self.carry_across(&trooper.soldier, &mut soldier);
            }
            Unit::Trooper(Trooper { soldier, ..trooper })
        };
        let mut stepped = Stepped::new(
            troopers.into_iter().zip(moved.entities).map(advance).collect(),
            moved.cost,
        );
        for order in own.iter().filter(|unit| Self::is_passing(unit)) {
            stepped.died.push(Self::id(order));
            stepped.born.extend(self.reinforcements(step, order));
        }
        stepped
    }
}
