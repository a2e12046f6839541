//! Runs a scenario with a person at the controls, and gives the scenario that replays the game.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::inputs::{Deed, Input, MOST_INPUTS, Source};
use super::{NetWorldKind, Sim};
use crate::actor::{Instant, PeerId};
use crate::apps::networld::Game;
use crate::input::{InputError, Span};
use crate::scenario::venue::Venue;
use crate::scenario::{Keys, Kind, Outputs, Scenario, ScenarioReport, Stage};

/// Where a person sits.
pub(crate) trait Console: 'static {
    /// Shows the game as it is at a time, and gives what the person has done since the last call,
    /// or `None` to end it. It may wait. Deeds that are not valid are dropped.
    fn tick(&mut self, now: Duration, sight: Value) -> Option<Vec<Deed>>;
}

#[derive(Default)]
struct Recording {
    inputs: Vec<Input>,
    cuts: Vec<(u32, u32)>,
    ended: Option<Duration>,
}

impl Recording {
    fn take(&mut self, at: Duration, deed: Deed) {
        self.inputs.push(Input { at: Span(at), deed });
        match deed {
            Deed::Cut(one, other) => self.cuts.push((one, other)),
            Deed::Repair(peer) => self.cuts.retain(|&(one, _)| one != peer),
            _ => {}
        }
    }

    /// What the player knows, and beside it the faults in force, which no peer knows.
    fn sight(&self, sim: &Sim, person: PeerId) -> Value {
        let view = sim.view();
        let down = Vec::from_iter(view.peers().filter(|&peer| !view.is_up(peer)));
        let game = view.actor(person).map(Game::sight);
        json!({ "now": sim.now(), "me": person, "down": down, "cuts": self.cuts, "game": game })
    }
}

impl Scenario {
    fn networld(&self) -> Result<NetWorldKind, InputError> {
        if self.common.kind != "networld" {
            return Err(InputError::at_key("kind", "only a scenario of `networld` can be played"));
        }
        let Self { document, common, files, .. } = self;
        NetWorldKind::read(&Keys { document, common, files, tables: &Default::default() })
    }

    /// The same with a person, by default at the first peer that is no server, and how many peers
    /// its deeds may name.
    pub(crate) fn playable(&self) -> Result<(Self, u32), InputError> {
        let NetWorldKind { keys, peers, .. } =
            self.networld().map_err(|it| self.document.locate(it))?;
        if !keys.inputs.is_empty() {
            let error = InputError::at_key("networld.inputs", "this game has been played already");
            return Err(self.document.locate(error));
        }
        let person =
            keys.person.unwrap_or(keys.servers(self.common.peers).min(self.common.peers - 1));
        let scenario = self.with(&[&format!("networld.person={person}")])?;
        scenario.validate().map(|()| (scenario, peers))
    }

    /// Plays a [playable](Self::playable) scenario until the console ends it or `limit` is up.
    pub(crate) fn play(
        &self,
        limit: Duration,
        mut console: impl Console,
    ) -> Result<(Self, ScenarioReport), InputError> {
        let kind = self.networld()?;
        let (person, peers) = (PeerId(kind.keys.person.unwrap_or(0)), kind.peers);
        let recording = Rc::new(RefCell::new(Recording::default()));
        let shared = Rc::clone(&recording);
        let source: Source = Box::new(move |sim| {
            let (now, recording) = (sim.now() - Instant::ZERO, &mut *shared.borrow_mut());
            let room = MOST_INPUTS - recording.inputs.len();
            let deeds = console.tick(now, recording.sight(sim, person));
            let Some(mut deeds) = deeds.filter(|deeds| now < limit && deeds.len() < room) else {
                recording.ended = Some(now);
                return None;
            };
            deeds.retain(|deed| deed.validate(peers).is_ok());
            deeds.iter().for_each(|&deed| recording.take(now, deed));
            Some(deeds)
        });
        let stage = &mut Stage::new(self, Venue::Simulation(self.host), Outputs::default())?;
        let result = kind.run_with(stage, Some(source))?;

        let (Recording { inputs, ended, .. }, mut document) =
            (recording.take(), self.document.clone());
        let mut table = document.value()["networld"].clone();
        table["duration"] = json!(Span(ended.unwrap_or(limit)));
        table["inputs"] = json!(inputs);
        document.insert("networld", table);
        Ok((Self::read(&self.catalogue, &document, Some(&self.files))?, result))
    }
}
