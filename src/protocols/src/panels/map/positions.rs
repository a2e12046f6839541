//! Where the entities stood, at as many steps as there is room for.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sandtable_sim::trace::{base64, one_in};

use crate::world::World;

const MOST_ENTITIES: usize = 5000;
/// Over all frames. Each takes four bytes.
const MOST_POSITIONS: usize = 420_000;
const MOST_FRAMES: usize = 2000;
/// So many of the last steps are always kept, since a failure lies in them.
const LAST_STEPS: u32 = 6;
const LARGEST_COORDINATE: f64 = 8191.0;

/// How the map draws an entity.
///
/// ```
/// use sandtable::{apps::battle::Soldier, scenario::Look};
///
/// // For `WorldSetup::looks`.
/// fn look(soldier: &Soldier) -> Look {
///     Look::team(soldier.army).faded(!soldier.is_standing())
/// }
/// assert_ne!(Look::team(0), Look::team(1));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look {
    team: u8,
    faded: bool,
}

impl Look {
    /// Each of the teams from 0 to 3 has its own colour and shape. Higher ones repeat them.
    pub fn team(team: u8) -> Self {
        Self { team: team % 4, faded: false }
    }

    /// Draws it small and faint, as the dead are.
    #[must_use]
    pub fn faded(self, faded: bool) -> Self {
        Self { faded, ..self }
    }
}

pub(super) struct Positions<W: World> {
    size: [f64; 2],
    look: fn(&W::Entity) -> Look,
    /// Each sampled entity's place in a frame, by its id.
    slots: FxHashMap<u64, usize>,
    pub frames: Frames,
}

/// The packed positions of the sampled entities.
pub(super) struct Frames {
    /// How many entities there are, sampled or not.
    total: usize,
    steps: BTreeMap<u32, Vec<u32>>,
    stride: u32,
    newest: u32,
}

impl<W: World> Positions<W> {
    /// The entities to follow.
    pub fn sample(entities: &[W::Entity]) -> Vec<W::Entity> {
        let stride = entities.len().div_ceil(MOST_ENTITIES).max(1);
        entities.iter().step_by(stride).cloned().collect()
    }

    pub fn new(
        size: [f64; 2],
        sample: &[W::Entity],
        total: usize,
        look: fn(&W::Entity) -> Look,
    ) -> Self {
        let slots = sample.iter().map(W::id).zip(0..).collect();
        let frames = Frames { total, steps: BTreeMap::new(), stride: 1, newest: 0 };
        let mut positions = Self { size, look, slots, frames };
        positions.record(0, sample);
        positions
    }

    pub fn record(&mut self, step: u32, entities: &[W::Entity]) {
        let frame = self.frames.steps.entry(step).or_insert_with(|| vec![0; self.slots.len()]);
        for entity in entities {
            if let Some(place) =
                self.slots.get(&W::id(entity)).and_then(|&slot| frame.get_mut(slot))
            {
                *place = pack(self.size, W::position(entity), (self.look)(entity));
            }
        }
        self.frames.thin(step, self.slots.len());
    }
}

impl Frames {
    /// Drops old frames of so many entities each, if there are too many now that `step` has one.
    fn thin(&mut self, step: u32, entities: usize) {
        self.newest = self.newest.max(step);
        let most = (MOST_POSITIONS / entities.max(1)).min(MOST_FRAMES);
        while self.steps.len() > most {
            let (stride, recent) = (self.stride, self.newest.saturating_sub(LAST_STEPS));
            self.steps.retain(|&step, _| step % stride == 0 || step > recent);
            // With little freed, this would have to be done again at every step.
            if self.steps.len() > most - LAST_STEPS as usize {
                self.stride = stride.saturating_mul(2);
            }
        }
    }

    /// Each kept step, with its frame.
    pub fn data(&self) -> Vec<(u32, String)> {
        let bytes = |frame: &[u32]| Vec::from_iter(frame.iter().flat_map(|it| it.to_le_bytes()));
        self.steps.iter().map(|(&step, frame)| (step, base64(&bytes(frame)))).collect()
    }

    pub fn left_out(&self) -> impl Iterator<Item = String> {
        let stride = self.total.div_ceil(MOST_ENTITIES);
        let entities =
            (stride > 1).then(|| format!("The map has {} entities.", one_in(stride as u64)));
        let steps = (self.steps.len() <= self.newest as usize).then(|| {
            format!(
                "The map has positions for at least {} steps, and for the last {LAST_STEPS}. Between \
                 those it draws entities on a straight line.",
                one_in(self.stride.into())
            )
        });
        entities.into_iter().chain(steps)
    }
}

/// From the lowest bit: x and y in 13 bits each, the team in 2, faded, and a 1 for being there.
fn pack(size: [f64; 2], position: [f64; 2], look: Look) -> u32 {
    let scaled = |axis: usize| (position[axis] / size[axis]).clamp(0.0, 1.0) * LARGEST_COORDINATE;
    let [x, y] = [0, 1].map(|axis| scaled(axis).round() as u32);
    x | y << 13 | u32::from(look.team) << 26 | u32::from(look.faded) << 28 | 1 << 29
}
