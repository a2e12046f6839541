//! The kind `battle`: two armies in the lockstep world.

mod keys;
mod measure;

pub use keys::BattleKind;
use measure::measure;
use sandtable_kind::keys::Role;
use sandtable_kind::registry::Registry;
use sandtable_kind::ring::{
    BACKLOG, LONGEST_FAULT, OPENING, overlay_observations, pastry_messages, scribe_messages,
};
use sandtable_kind::{Draws, Keys, Kind, Play, Records, ScenarioReport, Stage, Vocabulary};
use sandtable_protocols::overlay::Dht;
use sandtable_protocols::overlay::check::UplinksKeepUp;
use sandtable_protocols::panels::Look;
use sandtable_protocols::world::facts::Computed;
use sandtable_protocols::world::{LoanMessage, Region, State, WorldMessage};
use sandtable_protocols::{WorldSetup, WorldWire};
use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::Chaos;
use sandtable_sim::host::Portable;
use sandtable_sim::input::InputError;
use serde::Serialize;

use crate::{Battle, Settings, Soldier};

const BITS_PER_SOLDIER: f64 = 400.0;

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
        let regions = u32::from(self.world.regions[0]) * u32::from(self.world.regions[1]);
        let states = regions.saturating_mul(self.world.steps);
        let chaos = Chaos::during_work(OPENING, LONGEST_FAULT).aimed_at("Mastery", 2 * regions);
        // Only a small share of steps is lent, and a trigger that is never reached strikes nothing.
        let loans = ["Lent", "Borrowed"].into_iter().filter(|_| self.world.balance);
        let chaos = loans.fold(chaos, |chaos, trigger| chaos.aimed_at(trigger, states / 16));
        chaos.aimed_at("Computed", states).aimed_at("Published", states).aimed_at("Began", states)
    }

    fn draw(&self, draws: &mut Draws, peers: u32) {
        // The scenario's own faults may need all of the default replicas.
        let fewest = if draws.has_any(&["fault", "churn"]) { 3 } else { 2 };
        let replicas = draws.pick("battle.replicas", &Vec::from_iter(fewest..=4.min(peers / 2)));
        // A step may take a while, but the busiest master's states must not wait for minutes.
        let soldiers = f64::from(self.rules.platoons) * f64::from(self.rules.soldiers);
        let copies = f64::from(replicas.unwrap_or(3) + 8.min(peers));
        let share = (4.0 / f64::from(peers)).min(1.0);
        draws.network((soldiers * share * copies * BITS_PER_SOLDIER / BACKLOG) as u64);
        draws.overlay();
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let play = self.play(stage, stage.pastry())?;
        stage.perform(
            play.vocabulary(pastry_messages())
                .portable(|| Portable::new().stored::<Vec<State<Soldier>>>()),
        )
    }
}

impl BattleKind {
    /// The battle on a DHT, with its checkers, metrics and records.
    pub fn play<D: Dht>(
        &self,
        stage: &Stage,
        dht: D,
    ) -> Result<Play<WorldWire<Battle, D>>, InputError> {
        let look = |soldier: &Soldier| Look::team(soldier.army).faded(!soldier.is_standing());
        let sim =
            self.setup(stage).and_then(|setup| setup.looks(look).ring(dht).build(stage.seed()));
        let mut sim = sim.map_err(|error| error.under("battle"))?;
        stage.fit_budget(sim.monitor(UplinksKeepUp::only_explaining()));
        let [columns, rows] = self.world.regions;
        let role = move |role| {
            let (region, target) = match role {
                Role::Master(region) => (region, WorldSetup::<Battle>::master_of(region)),
                Role::Holders(region) => (region, WorldSetup::<Battle>::holders_of(region)),
                Role::Root(_) => return None,
            };
            let missing =
                || format!("there is no {region}: the grid is {columns} by {rows}, counted from 0");
            Some((region.x < columns && region.y < rows).then_some(target).ok_or_else(missing))
        };
        let states = u64::from(columns) * u64::from(rows) * u64::from(self.world.steps);
        let play = Play::new(sim).vocabulary(overlay_observations()).vocabulary(scribe_messages());
        let play = play.vocabulary(vocabulary()).roles(role).records(record);
        let play = play.progress(states, |fact| fact.get::<Computed<Soldier>>().is_some());
        Ok(play.measure(|sim, report, metrics| {
            metrics.extend(measure(sim, report).unwrap_or_default())
        }))
    }
}

fn vocabulary() -> Vocabulary {
    use sandtable_protocols::world::facts::*;
    Vocabulary::default()
        .message::<WorldMessage<()>>()
        .message::<LoanMessage<()>>()
        .observation::<Mastery>()
        .observation::<Held>()
        .observation::<Released>()
        .observation::<Lent>()
        .observation::<Borrowed>()
        .observation::<Began>()
        .observation::<Computed<Soldier>>()
        .observation::<Published>()
        .observation::<Looking>()
        .observation::<Saw<Soldier>>()
}

#[derive(Serialize)]
#[serde(tag = "record", rename = "step")]
struct StepRecord<'a> {
    peer: PeerId,
    region: Region,
    step: u32,
    entities: &'a [Soldier],
}

fn record(records: &mut Records, peer: PeerId, fact: &Fact) {
    if let Some(&Computed { region, step, ref entities, .. }) = fact.get() {
        records.write(StepRecord { peer, region, step, entities });
    }
}
