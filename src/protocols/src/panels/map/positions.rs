//! Where the entities stood, at as many steps as there is room for.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use sandtable_sim::trace::{base64, one_in};

use crate::world::facts::Lives;
use crate::world::{Region, World};

const MOST_ENTITIES: usize = 5000;
/// Over all frames. Each takes four bytes.
const MOST_POSITIONS: usize = 420_000;
const MOST_FRAMES: usize = 2000;
/// So many of the last steps are always kept, since a failure lies in them.
const LAST_STEPS: u32 = 6;
const LARGEST_COORDINATE: f64 = 8191.0;
/// Marks the place where a slot's entity has died.
const GONE: u32 = 1 << 30;
/// Flips each time that a slot passes to a newborn, so that no line is drawn from the one to the other.
const HEIR: u32 = 1 << 31;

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
    /// For each slot, what was last packed into it.
    latest: Vec<u32>,
    /// The slots of the dead, each with the step of the death.
    vacant: VecDeque<(u32, usize)>,
    /// Those whose first state has yet to be heard of.
    newborns: FxHashSet<u64>,
    /// The last step whose births and deaths each region has told of.
    told: BTreeMap<Region, u32>,
    pub frames: Frames,
}

/// The packed positions of the sampled entities.
pub(super) struct Frames {
    /// How many entities there are, sampled or not.
    total: usize,
    steps: BTreeMap<u32, Vec<u32>>,
    stride: u32,
    newest: u32,
    has_missed_births: bool,
}

impl<W: World> Positions<W> {
    /// The entities to follow.
    pub fn sample(entities: &[W::Entity]) -> Vec<W::Entity> {
        let stride = entities.len().div_ceil(MOST_ENTITIES).max(1);
        entities.iter().step_by(stride).filter(|it| !W::is_passing(it)).cloned().collect()
    }

    pub fn new(
        size: [f64; 2],
        sample: &[W::Entity],
        total: usize,
        look: fn(&W::Entity) -> Look,
    ) -> Self {
        let slots = sample.iter().map(W::id).zip(0..).collect();
        let frames = Frames {
            total,
            steps: BTreeMap::new(),
            stride: 1,
            newest: 0,
            has_missed_births: false,
        };
        let mut positions = Self {
            size,
            look,
            slots,
            latest: vec![0; sample.len()],
            vacant: VecDeque::new(),
            newborns: FxHashSet::default(),
            told: BTreeMap::new(),
            frames,
        };
        positions.record(0, sample);
        positions
    }

    pub fn on_lives(&mut self, &Lives { region, step, ref born, ref died }: &Lives) {
        let told = self.told.entry(region).or_default();
        if *told >= step {
            return;
        }
        *told = step;
        self.newborns.extend(born);
        for slot in died.iter().filter_map(|id| self.slots.remove(id)) {
            self.latest[slot] |= GONE;
            self.vacant.push_back((step, slot));
            for frame in self.frames.steps.range_mut(step..).map(|(_, frame)| frame) {
                put(frame, slot, self.latest[slot]);
            }
        }
    }

    fn admit(&mut self, id: u64, step: u32) {
        if let Some(&(_, slot)) = self.vacant.front().filter(|&&(died, _)| died < step) {
            self.vacant.pop_front();
            self.latest[slot] = !self.latest[slot] & HEIR;
            self.slots.insert(id, slot);
            let later = self.frames.steps.range_mut(step..);
            later.for_each(|(_, frame)| put(frame, slot, 0));
        } else if self.latest.len() < MOST_ENTITIES {
            self.slots.insert(id, self.latest.len());
            self.latest.push(0);
        } else {
            self.frames.has_missed_births = true;
        }
    }

    pub fn record(&mut self, step: u32, entities: &[W::Entity]) {
        for entity in entities {
            if !self.newborns.is_empty()
                && self.newborns.remove(&W::id(entity))
                && !W::is_passing(entity)
            {
                self.admit(W::id(entity), step);
            }
        }
        let graves =
            || self.latest.iter().map(|&bits| if bits & GONE == 0 { 0 } else { bits }).collect();
        let frame = self.frames.steps.entry(step).or_insert_with(graves);
        for entity in entities {
            if let Some(&slot) = self.slots.get(&W::id(entity)) {
                let latest = &mut self.latest[slot];
                *latest =
                    *latest & HEIR | pack(self.size, W::position(entity), (self.look)(entity));
                put(frame, slot, *latest);
            }
        }
        self.frames.thin(step, self.latest.len());
    }
}

fn put(frame: &mut Vec<u32>, slot: usize, bits: u32) {
    frame.resize(frame.len().max(slot + 1), 0);
    frame[slot] = bits;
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
        let births = self.has_missed_births.then(|| {
            format!("The map has at most {MOST_ENTITIES} entities, and lacks some newborns.")
        });
        entities.into_iter().chain(steps).chain(births)
    }
}

/// From the lowest bit: x and y in 13 bits each, the team in 2, faded, and a 1 for being there.
fn pack(size: [f64; 2], position: [f64; 2], look: Look) -> u32 {
    let scaled = |axis: usize| (position[axis] / size[axis]).clamp(0.0, 1.0) * LARGEST_COORDINATE;
    let [x, y] = [0, 1].map(|axis| scaled(axis).round() as u32);
    x | y << 13 | u32::from(look.team) << 26 | u32::from(look.faded) << 28 | 1 << 29
}
