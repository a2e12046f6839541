//! What the kinds of all worlds share: keys, chaos, roles, triggers, metrics, records and live runs.

use sandtable_protocols::overlay::Dht;
use sandtable_protocols::overlay::check::UplinksKeepUp;
use sandtable_protocols::world::facts::Computed;
use sandtable_protocols::world::inputs::Shelved;
use sandtable_protocols::world::{
    Entity, InputMessage, LoanMessage, Outbox, State, World, WorldMessage,
};
use sandtable_protocols::{WorldSetup, WorldWire};
use sandtable_sim::check::Chaos;
use sandtable_sim::host::Portable;
use sandtable_sim::input::InputError;
use serde::de::DeserializeOwned;

use super::keys::WorldKeys;
use super::measure::{OwnMetrics, measure};
use super::records::{InputLines, recorder};
use crate::keys::Role;
use crate::ring::{
    BACKLOG, LONGEST_FAULT, OPENING, overlay_observations, pastry_messages, scribe_messages,
};
use crate::schema::fields_of;
use crate::{Draws, Keys, Play, ScenarioReport, Stage, Vocabulary};

/// The part of a world's table that is not its rules'.
pub struct WorldTable {
    name: String,
    keys: WorldKeys,
    inputs: Option<InputLines>,
    regions: [u16; 2],
    /// The last step.
    pub steps: u32,
    players: u32,
}

impl WorldTable {
    /// The keys that it reads.
    pub fn names() -> &'static [&'static str] {
        fields_of::<WorldKeys>()
    }

    /// Reads them from the table of this name.
    pub fn read(keys: &Keys, name: &str) -> Result<Self, InputError> {
        let own: WorldKeys = keys.part(name, &[], |key| Self::names().contains(&key))?;
        own.check(keys.common.peers_with_joiners() as u32).map_err(|error| error.under(name))?;
        let inputs = keys.files.inputs.clone();
        Ok(Self { name: name.to_owned(), keys: own, inputs, regions: [1, 1], steps: 1, players: 0 })
    }

    /// Fills in the keys that were not given.
    pub fn or(self, regions: [u16; 2], steps: u32, players: u32) -> Self {
        let players = if self.inputs.is_some() { 0 } else { self.keys.players.unwrap_or(players) };
        Self {
            regions: self.keys.regions.unwrap_or(regions),
            steps: self.keys.steps.unwrap_or(steps),
            players,
            ..self
        }
    }

    /// Whether it has players, or recorded inputs.
    pub fn has_inputs(&self) -> bool {
        self.players > 0 || self.inputs.is_some()
    }

    /// Chaos that aims at the moments of the world's protocol.
    pub fn chaos(&self) -> Chaos {
        let regions = u32::from(self.regions[0]) * u32::from(self.regions[1]);
        let states = regions.saturating_mul(self.steps);
        let chaos = Chaos::during_work(OPENING, LONGEST_FAULT).aimed_at("Mastery", 2 * regions);
        // Only a small share of steps is lent, and a trigger that is never reached strikes nothing.
        let loans = ["Lent", "Borrowed"].into_iter().filter(|_| self.keys.balance == Some(true));
        let chaos = loans.fold(chaos, |chaos, trigger| chaos.aimed_at(trigger, states / 16));
        let moves = [("Agreed", states / 4), ("Gave", self.steps / 4)]
            .into_iter()
            .filter(|_| self.players > 0);
        let chaos = moves.fold(chaos, |chaos, (trigger, times)| chaos.aimed_at(trigger, times));
        chaos.aimed_at("Computed", states).aimed_at("Published", states).aimed_at("Began", states)
    }

    /// `bits` is the size of the whole world's state.
    pub fn draw(&self, draws: &mut Draws, peers: u32, bits: f64) {
        // The scenario's own faults may need all of the default replicas.
        let fewest = if draws.has_any(&["fault", "churn"]) { 3 } else { 2 };
        let key = format!("{}.replicas", self.name);
        let replicas = draws.pick(&key, &Vec::from_iter(fewest..=4.min(peers / 2)));
        // A step may take a while, but the busiest master's states must not wait for minutes.
        let copies = f64::from(replicas.unwrap_or(3) + 8.min(peers));
        let share = (4.0 / f64::from(peers)).min(1.0);
        draws.network((bits * share * copies / BACKLOG) as u64);
        draws.overlay();
    }

    /// Runs a world on Pastry.
    pub fn run<W: World<Entity: DeserializeOwned>>(
        &self,
        setup: WorldSetup<W>,
        stage: &mut Stage,
        own: OwnMetrics<W>,
    ) -> Result<ScenarioReport, InputError> {
        let play = self.play(setup, stage, stage.pastry(), own)?.vocabulary(pastry_messages());
        stage.perform(play.portable(|| {
            let portable = Portable::new().stored::<Vec<State<W::Entity>>>().stored::<u32>();
            portable.stored::<Shelved<W::Entity>>().stored::<Outbox<W::Entity>>()
        }))
    }

    /// A world on any DHT, with its checkers, metrics and records.
    pub fn play<W: World<Entity: DeserializeOwned>, D: Dht>(
        &self,
        setup: WorldSetup<W>,
        stage: &Stage,
        dht: D,
        own: OwnMetrics<W>,
    ) -> Result<Play<WorldWire<W, D>>, InputError> {
        let inputs = self.inputs.as_ref().map(InputLines::read).transpose()?;
        let recorded = Vec::from_iter(inputs.iter().flatten().map(|&(step, _)| step));
        let setup = inputs
            .into_iter()
            .fold(setup.regions(self.regions).steps(self.steps), WorldSetup::recorded);
        let sim = self.keys.apply(setup, stage).and_then(|it| it.ring(dht).build(stage.seed()));
        let mut sim = sim.map_err(|error| error.under(&self.name))?;
        stage.fit_budget(sim.monitor(UplinksKeepUp::only_explaining()));
        let [columns, rows] = self.regions;
        let role = move |role| {
            let (region, target) = match role {
                Role::Master(region) => (region, WorldSetup::<W>::master_of(region)),
                Role::Holders(region) => (region, WorldSetup::<W>::holders_of(region)),
                Role::Root(_) => return None,
            };
            let missing =
                || format!("there is no {region}: the grid is {columns} by {rows}, counted from 0");
            Some((region.x < columns && region.y < rows).then_some(target).ok_or_else(missing))
        };
        let states = u64::from(columns) * u64::from(rows) * u64::from(self.steps);
        let play = Play::new(sim).vocabulary(overlay_observations()).vocabulary(scribe_messages());
        let play =
            play.vocabulary(vocabulary::<W::Entity>()).roles(role).records(recorder::<W::Entity>());
        let play = play.progress(states, |fact| fact.get::<Computed<W::Entity>>().is_some());
        Ok(play.measure(move |sim, report, metrics| {
            metrics.extend(measure::<W, _>(sim, report, own, &recorded).unwrap_or_default())
        }))
    }
}

fn vocabulary<E: Entity + DeserializeOwned>() -> Vocabulary {
    use sandtable_protocols::world::facts::*;
    Vocabulary::default()
        .message::<WorldMessage<()>>()
        .message::<LoanMessage<()>>()
        .message::<InputMessage<()>>()
        .observation::<Mastery>()
        .observation::<Held>()
        .observation::<Released>()
        .observation::<Lent>()
        .observation::<Borrowed>()
        .observation::<Began>()
        .observation::<Lives>()
        .observation::<Computed<E>>()
        .observation::<Published>()
        .observation::<Looking>()
        .observation::<Saw<E>>()
        .observation::<Gave>()
        .observation::<Received>()
        .observation::<Answered>()
        .observation::<Closed<E>>()
        .observation::<Enrolled>()
        .observation::<Kept>()
        .observation::<Agreed>()
}
