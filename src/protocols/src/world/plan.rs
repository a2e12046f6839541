//! What every peer knows about a world beforehand. Its entities are no part of that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use sandtable_sim::input::InputError;

use super::rules::is_on_map;
use super::{Grid, Input, Region, World};
use crate::overlay::Key;

/// The most copies that a state can be asked to have; a leaf set knows no more peers near a key.
const MOST_REPLICAS: u32 = 16;
const MOST_REGIONS_PER_AXIS: u16 = 256;

/// A world's rules, its grid, its length and its degree of replication.
///
/// ```
/// use sandtable::world::{Plan, World};
/// # use sandtable::apps::battle::{Battle, Settings};
/// # let mut settings = Settings::default();
/// # (settings.platoons, settings.soldiers, settings.map) = (2, 4, [60.0, 40.0]);
/// # let battle = Battle::new(&settings, 1)?;
///
/// let plan = Plan::new(battle.clone(), [3, 2], 100, 2)?;
/// assert_eq!((plan.grid().count(), plan.steps(), plan.replicas()), (6, 100, 2));
/// assert_eq!(plan.rules().size(), [60.0, 40.0]);
///
/// // A soldier could see past a region this narrow.
/// assert!(Plan::new(battle, [30, 2], 100, 2).is_err());
/// # Ok::<(), sandtable::InputError>(())
/// ```
pub struct Plan<W: World> {
    /// Shared with the thread that steps the reference world.
    pub(super) rules: Arc<W>,
    pub(super) grid: Grid,
    pub(super) steps: u32,
    pub(super) replicas: u32,
    pub(super) inputs: Inputs<W::Entity>,
    pub(super) tick: Option<Duration>,
    keys: Vec<Key>,
}

/// Where a world's inputs come from.
pub(super) enum Inputs<E> {
    None,
    /// Players give them as it runs.
    Agreed,
    /// By the step at which they take effect, and their region.
    Recorded(BTreeMap<(u32, Region), Vec<Input<E>>>),
}

impl<W: World> Plan<W> {
    /// Checks that the world can be cut into this many columns and rows, from 1 to 256 each.
    /// `steps` is the last step, and `replicas` is from 1 to 16.
    pub fn new(rules: W, regions: [u16; 2], steps: u32, replicas: u32) -> Result<Self, InputError> {
        let grid = cut(rules.size(), rules.perception(), rules.longest_move(), regions)?;
        let grid = Grid { wraps: rules.wraps(), ..grid };
        check_counts(steps, replicas)?;
        let (rules, keys) = (Arc::new(rules), keys_of(grid));
        Ok(Self { rules, grid, steps, replicas, inputs: Inputs::None, tick: None, keys })
    }

    /// Lets players give inputs as the world runs, so that its peers must agree on them.
    #[must_use]
    pub fn with_inputs(self) -> Self {
        Self { inputs: Inputs::Agreed, ..self }
    }

    /// Has every peer know the inputs beforehand, each with the step at which it takes effect.
    /// Those after the last step never do.
    pub fn with_recorded(self, inputs: Vec<(u32, Input<W::Entity>)>) -> Result<Self, InputError> {
        let mut lists = BTreeMap::<_, Vec<_>>::new();
        let (mut names, mut ids) = (BTreeSet::new(), BTreeSet::new());
        for (step, input) in inputs {
            let Input { player, number, ref entity } = input;
            let refusal = |why| {
                InputError::at_key("inputs", format!("input {number} of player {player} {why}"))
            };
            if step < 2 {
                return Err(refusal("cannot take effect before step 2"));
            } else if !names.insert((player, number)) {
                return Err(refusal("is listed twice"));
            } else if !W::is_input(entity) {
                return Err(refusal("adds what no player can"));
            } else if !ids.insert((step, W::id(entity))) {
                return Err(refusal("has the id of another of its step"));
            } else if !is_on_map(&*self.rules, entity) {
                return Err(refusal("is off the map"));
            }
            lists.entry((step, self.grid.region_at(W::position(entity)))).or_default().push(input);
        }
        Ok(Self { inputs: Inputs::Recorded(lists), ..self })
    }

    /// Has each step begin no sooner than a tick for each step before it, after the first.
    pub fn with_tick(self, tick: Duration) -> Result<Self, InputError> {
        if tick.is_zero() {
            return Err(InputError::at_key("tick", "must be above zero"));
        }
        Ok(Self { tick: Some(tick), ..self })
    }
}

fn cut(
    size: [f64; 2],
    perception: f64,
    longest_move: f64,
    regions: [u16; 2],
) -> Result<Grid, InputError> {
    let reach = perception + longest_move;
    let side = [0, 1].map(|axis| size[axis] / f64::from(regions[axis]));
    let narrowest =
        (0..2).filter(|&axis| regions[axis] > 1).map(|axis| side[axis]).reduce(f64::min);
    if !size.iter().all(|length| length.is_normal() && *length > 0.0) {
        Err(InputError::at_key("map", format!("its sides must be above zero, not {size:?}")))
    } else if !(perception >= 0.0 && longest_move >= 0.0) {
        Err(InputError::at_key("perception", "it and the longest move must be zero or more"))
    } else if !regions.iter().all(|count| (1..=MOST_REGIONS_PER_AXIS).contains(count)) {
        let cause = format!("each count must be from 1 to {MOST_REGIONS_PER_AXIS}");
        Err(InputError::at_key("regions", cause))
    } else if let Some(side) = narrowest.filter(|&side| side < reach) {
        let [columns, rows] = size.map(|length| ((length / reach) as u16).max(1));
        let cause = format!(
            "a region's side is {side}, so what an entity sees and where it moves could reach past \
             the neighbouring regions; this map has room for at most {columns} by {rows}"
        );
        Err(InputError::at_key("regions", cause))
    } else {
        Ok(Grid { regions, side, wraps: false })
    }
}

fn check_counts(steps: u32, replicas: u32) -> Result<(), InputError> {
    if !(1..u32::MAX - 2).contains(&steps) {
        Err(InputError::at_key("steps", format!("must be from 1 to {}", u32::MAX - 3)))
    } else if !(1..=MOST_REPLICAS).contains(&replicas) {
        Err(InputError::at_key("replicas", format!("must be from 1 to {MOST_REPLICAS}")))
    } else {
        Ok(())
    }
}

fn keys_of(grid: Grid) -> Vec<Key> {
    grid.regions().map(Region::key).collect()
}

impl<W: World> Plan<W> {
    /// The rules.
    pub fn rules(&self) -> &W {
        &self.rules
    }

    /// The grid.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The last step.
    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// How many peers hold a state before anyone uses it.
    pub fn replicas(&self) -> u32 {
        self.replicas
    }

    /// Whether its peers agree on inputs as it runs.
    pub(crate) fn takes_inputs(&self) -> bool {
        matches!(self.inputs, Inputs::Agreed)
    }

    pub(super) fn key(&self, region: Region) -> Key {
        self.keys[self.grid.index(region)]
    }
}
