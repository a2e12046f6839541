//! Makes a whole kind of scenario of any world.

mod keys;
mod measure;
mod records;
mod table;

pub(crate) use records::InputLines;
use sandtable_protocols::WorldSetup;
use sandtable_protocols::world::World;
use sandtable_sim::actor::Digest;
use sandtable_sim::check::Chaos;
use sandtable_sim::input::InputError;
use serde::de::DeserializeOwned;
#[doc(hidden)]
pub use table::WorldTable;

use crate::{Draws, Keys, Kind, Metrics, ScenarioReport, Stage};

/// A world's own keys, and how it is set up from them. `docs/writing-a-world.md` has an example.
pub trait WorldSettings: DeserializeOwned + Send + Sync + 'static {
    /// Its rules.
    type World: World<Entity: DeserializeOwned>;

    /// The world of a seed. What it chooses are the defaults of the keys that all worlds have, but
    /// the peers and the ring are the scenario's. An error's key is one of the world's table.
    fn setup(&self, seed: u64) -> Result<WorldSetup<Self::World>, InputError>;

    /// Adds metrics of the last entities to those that all worlds have.
    fn measure(_entities: &[&<Self::World as World>::Entity], _metrics: &mut Metrics) {}
}

/// The kind of a world, with the battle's keys, roles, triggers, metrics, records, chaos and live
/// runs. Its table has the kind's name.
pub struct WorldKind<S> {
    name: String,
    table: WorldTable,
    settings: S,
    /// The size of its first state.
    bits: f64,
}

impl<S: WorldSettings> Kind for WorldKind<S> {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let (name, shared) = (keys.common.kind.clone(), WorldTable::names());
        let table = WorldTable::read(keys, &name)?;
        let settings: S = keys.part(&name, shared, |key| !shared.contains(&key))?;
        let setup = settings.setup(keys.common.seed).map_err(|error| error.under(&name))?;
        let (_, regions, steps) = setup.outline();
        let bits = 8.0 * Digest::of(setup.entities()).bytes() as f64;
        Ok(Self { table: table.or(regions, steps, setup.player_count()), name, settings, bits })
    }

    fn is_world() -> bool {
        true
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        self.table.chaos()
    }

    fn draw(&self, draws: &mut Draws, peers: u32) {
        self.table.draw(draws, peers, self.bits);
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let setup = self.settings.setup(stage.seed()).map_err(|error| error.under(&self.name))?;
        self.table.run(setup, stage, S::measure)
    }
}
