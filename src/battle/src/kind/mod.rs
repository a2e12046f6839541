//! The kind `battle`: two armies in the lockstep world.

mod keys;

pub use keys::BattleKind;
use sandtable_kind::registry::Registry;
use sandtable_kind::{Draws, Keys, Kind, Metrics, Play, ScenarioReport, Stage, metrics};
use sandtable_protocols::overlay::Dht;
use sandtable_protocols::panels::Look;
use sandtable_protocols::{WorldSetup, WorldWire};
use sandtable_sim::check::Chaos;
use sandtable_sim::input::InputError;

use crate::{Battle, Campaign, Settings, Soldier, Unit, standing_per_army};

const BITS_PER_SOLDIER: f64 = 400.0;
/// With its orders, and its share of the reinforcements and of the agreement on them.
const BITS_PER_UNIT: f64 = 1600.0;

/// An experiment on the built-in battle: its summary, the battle's keys, and its own.
macro_rules! on_battle {
    ($name:literal, $summary:literal) => {
        concat!(
            concat!("# ", $summary, "\n"),
            concat!(include_str!("scenarios/battle.toml"), "\n"),
            include_str!(concat!("experiments/", $name, ".toml"))
        )
    };
}

pub fn add_to(registry: Registry) -> Registry {
    registry
        .kind::<BattleKind>("battle")
        .scenario("battle", include_str!("scenarios/battle.toml"))
        .scenario("skirmish", include_str!("scenarios/skirmish.toml"))
        .scenario("waterloo", include_str!("scenarios/waterloo.toml"))
        .experiment("scalability", on_battle!("scalability", "Speed-up on 1 to 16 peers"))
        .experiment(
            "time-distribution",
            on_battle!("time-distribution", "How 16 peers spend their time"),
        )
        .experiment(
            "granularity",
            on_battle!("granularity", "Whether regions should grow with peers"),
        )
        .experiment(
            "balancing",
            on_battle!("balancing", "The battle with and without the balancer"),
        )
        .with_safeguards(sandtable_protocols::overlay::safeguards::ALL)
        .with_safeguards(sandtable_protocols::world::safeguards::ALL)
        .with_safeguards(sandtable_protocols::world::inputs::safeguards::ALL)
}

impl Kind for BattleKind {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        keys::read(keys)
    }

    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        let Settings { platoons, soldiers, .. } = self.rules;
        vec![
            ("battle.steps", self.world.steps),
            ("battle.soldiers", soldiers),
            ("battle.platoons", platoons),
        ]
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        self.world.chaos()
    }

    fn draw(&self, draws: &mut Draws, peers: u32) {
        let soldiers = f64::from(self.rules.platoons) * f64::from(self.rules.soldiers);
        let bits = if self.is_campaign() { BITS_PER_UNIT } else { BITS_PER_SOLDIER };
        self.world.draw(draws, peers, soldiers * bits);
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        if self.is_campaign() {
            self.world.run(self.campaign(stage.seed())?, stage, count_units)
        } else {
            self.world.run(self.plain(stage.seed())?, stage, count_soldiers)
        }
    }
}

impl BattleKind {
    /// Whether it has players, recorded inputs or a torus, and so is a [`Campaign`].
    pub fn is_campaign(&self) -> bool {
        self.own.wrap || self.world.has_inputs()
    }

    /// The battle on a DHT, with its checkers, metrics and records. It refuses a campaign.
    pub fn play<D: Dht>(
        &self,
        stage: &Stage,
        dht: D,
    ) -> Result<Play<WorldWire<Battle, D>>, InputError> {
        if self.is_campaign() {
            let cause = "this kind plays the battle without `players`, `inputs` or `wrap`";
            return Err(InputError::at_key("battle", cause));
        }
        self.world.play(self.plain(stage.seed())?, stage, dht, count_soldiers)
    }

    /// As [`play`](Self::play), for a campaign.
    pub fn play_campaign<D: Dht>(
        &self,
        stage: &Stage,
        dht: D,
    ) -> Result<Play<WorldWire<Campaign, D>>, InputError> {
        self.world.play(self.campaign(stage.seed())?, stage, dht, count_units)
    }

    fn plain(&self, seed: u64) -> Result<WorldSetup<Battle>, InputError> {
        let battle = self.battle(seed)?;
        let soldiers = battle.muster();
        Ok(WorldSetup::new(battle, soldiers).looks(look))
    }

    fn campaign(&self, seed: u64) -> Result<WorldSetup<Campaign>, InputError> {
        let campaign = Campaign::new(self.battle(seed)?, self.own.wrap);
        let campaign = campaign.map_err(|error| error.under("battle"))?;
        let units = campaign.muster();
        let setup = WorldSetup::new(campaign, units).players(0);
        let setup = setup.script("1s", Campaign::command).click(Campaign::march);
        Ok(setup.looks(|unit| unit.soldier().map(look).unwrap_or_default()))
    }
}

fn look(soldier: &Soldier) -> Look {
    Look::team(soldier.army).faded(!soldier.is_standing())
}

fn count_soldiers(soldiers: &[&Soldier], all: &mut Metrics) {
    all.extend(metrics! { standing: standing_per_army(soldiers.iter().copied()) });
}

fn count_units(units: &[&Unit], all: &mut Metrics) {
    count_soldiers(&Vec::from_iter(units.iter().filter_map(|unit| unit.soldier())), all);
}
