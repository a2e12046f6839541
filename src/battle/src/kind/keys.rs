//! The `[battle]` table.

use sandtable_kind::schema::fields_of;
use sandtable_kind::{Keys, WorldTable};
use sandtable_sim::input::{InputError, Span};
use serde::Deserialize;

use crate::{Battle, Settings};

/// The kind `battle`. A kind of your own can [play](Self::play) it on another DHT.
///
/// ```
/// # use sandtable::scenario::{Catalogue, Keys, Kind, BattleKind, ScenarioReport, Stage};
/// # use sandtable::InputError;
/// struct Mine(BattleKind);
///
/// impl Kind for Mine {
///     fn read(keys: &Keys) -> Result<Self, InputError> {
///         BattleKind::read(keys).map(Self)
///     }
///
///     fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
///         let dht = stage.pastry(); // or any other `Dht`
///         let play = self.0.play(stage, dht)?;
///         stage.perform(play)
///     }
/// }
///
/// let catalogue = Catalogue::default().kind::<Mine>("battle");
/// let scenario = catalogue.load("battle", &["peers=3", "battle={steps=2,platoons=2,soldiers=3,regions=[2,2]}"])?;
/// assert_eq!(scenario.run()?.metrics["steps"], 2);
/// # Ok::<(), sandtable::InputError>(())
/// ```
pub struct BattleKind {
    pub(super) world: WorldTable,
    pub(super) own: OwnKeys,
    pub(super) rules: Settings,
}

/// The keys that are neither every world's nor the rules' [`Settings`].
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OwnKeys {
    pub wrap: bool,
    cost: CostKeys,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CostKeys {
    soldier: Span,
    neighbour: Span,
}

impl Default for CostKeys {
    fn default() -> Self {
        Self {
            soldier: Span(Battle::COST_PER_SOLDIER),
            neighbour: Span(Battle::COST_PER_NEIGHBOUR),
        }
    }
}

pub(super) fn read(keys: &Keys) -> Result<BattleKind, InputError> {
    let world = WorldTable::read(keys, "battle")?.or([8, 8], 500, 0);
    let own = keys.part("battle", &[], |key| fields_of::<OwnKeys>().contains(&key))?;
    let others = [WorldTable::names(), fields_of::<OwnKeys>()].concat();
    let rules = keys.part("battle", &others, |key| !others.contains(&key))?;
    Ok(BattleKind { world, own, rules })
}

impl BattleKind {
    pub(super) fn battle(&self, seed: u64) -> Result<Battle, InputError> {
        let CostKeys { soldier, neighbour } = self.own.cost;
        let battle = Battle::new(&self.rules, seed).map_err(|error| error.under("battle"))?;
        Ok(battle.with_cost(soldier.0, neighbour.0))
    }
}
