//! The same flock as a krabmaga model: scheduled agents on a `Field2D`.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};

use krabmaga::engine::agent::Agent;
use krabmaga::engine::fields::field::Field;
use krabmaga::engine::fields::field_2d::{Field2D, Location2D};
use krabmaga::engine::location::Real2D;
use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;
use sandtable::apps::battle::Settings;

use super::plain_rules::PlainRules;
use super::{Motion, STEPS};

/// The field finds everyone in sight only if this is a whole number. 1 is the fastest.
const CELLS_PER_RADIUS: f32 = 1.0;

pub fn fly(rules: &Settings, start: &[Motion]) -> Vec<Motion> {
    let ([width, height], rules) = (rules.map.map(|side| side as f32), PlainRules::new(rules));
    // With `true`, a search stops at the map's edges.
    let field = Field2D::new(width, height, rules.perception / CELLS_PER_RADIUS, true);
    let mut sky = Sky { rules, field, start: start.to_vec(), step: 0, seen: Vec::new() };
    let mut schedule = Schedule::new();
    sky.init(&mut schedule);
    for _ in 0..STEPS {
        schedule.step(&mut sky);
    }
    let mut end = sky.start;
    for agent in schedule.get_all_events() {
        let bird = agent.downcast_ref::<Bird>().expect("every agent is a bird");
        end[bird.id as usize] = bird.motion;
    }
    end
}

struct Sky {
    rules: PlainRules,
    field: Field2D<Bird>,
    start: Vec<Motion>,
    step: u32,
    /// A squared distance's bits above an id, and a place in the field's answer. Kept for reuse.
    seen: Vec<(u64, usize)>,
}

impl State for Sky {
    fn init(&mut self, schedule: &mut Schedule) {
        for (id, &motion) in (0..).zip(&self.start) {
            let bird = Bird { id, motion };
            self.field.set_object_location(bird, bird.get_location());
            schedule.schedule_repeating(Box::new(bird), 0.0, 0);
        }
    }

    fn before_step(&mut self, _schedule: &mut Schedule) {
        self.step += 1;
    }

    fn update(&mut self, _step: u64) {
        self.field.lazy_update();
    }

    fn reset(&mut self) {
        let Field2D { width, height, discretization, toroidal, .. } = self.field;
        (self.field, self.step) = (Field2D::new(width, height, discretization, toroidal), 0);
    }

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn as_state(&self) -> &dyn State {
        self
    }

    fn as_state_mut(&mut self) -> &mut dyn State {
        self
    }
}

#[derive(Clone, Copy)]
struct Bird {
    id: u32,
    motion: Motion,
}

impl Agent for Bird {
    fn step(&mut self, state: &mut dyn State) {
        let Sky { rules, field, step, seen, .. } =
            state.as_any_mut().downcast_mut().expect("the state is the sky");
        // The field's exact search is slower, and skips a cell whose corners are all out of sight.
        let around =
            field.get_neighbors_within_relax_distance(self.get_location(), rules.perception);
        seen.resize(around.len(), (0, 0));
        let mut count = 0;
        for (index, other) in around.iter().enumerate() {
            let [x, y] = [0, 1].map(|axis| other.motion.place[axis] - self.motion.place[axis]);
            let squared = x * x + y * y;
            // Written whether or not it is kept, as a branch could not be predicted.
            seen[count] = (u64::from(squared.to_bits()) << 32 | u64::from(other.id), index);
            count += usize::from((squared < rules.perception.powi(2)) & (other.id != self.id));
        }
        seen.truncate(count);
        if seen.len() > rules.neighbours {
            seen.select_nth_unstable_by_key(rules.neighbours, |&(key, _)| key);
            seen.truncate(rules.neighbours);
        }
        seen.sort_unstable_by_key(|&(key, _)| key);
        let nearest = seen.iter().map(|&(_, index)| around[index].motion);
        self.motion = rules.next(*step, self.id, self.motion, nearest);
        field.set_object_location(*self, self.get_location());
    }
}

impl Location2D<Real2D> for Bird {
    fn get_location(self) -> Real2D {
        let [x, y] = self.motion.place;
        Real2D { x, y }
    }

    fn set_location(&mut self, Real2D { x, y }: Real2D) {
        self.motion.place = [x, y];
    }
}

impl PartialEq for Bird {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Bird {}

impl Hash for Bird {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

impl fmt::Display for Bird {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bird {}", self.id)
    }
}
