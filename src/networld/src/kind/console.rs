//! Runs a scenario with a person at the controls, and gives the keys that replay the game.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use sandtable_kind::{Keys, Kind, ScenarioReport, Stage};
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::input::{InputError, Span};
use serde_json::{Value, json};

use super::inputs::{Action, Input, MOST_INPUTS, Source};
use super::{NetWorldKind, Sim};
use crate::Game;

/// Where a person sits.
pub trait Console: 'static {
    /// Shows the game as it is at a time, and gives what the person has done since the last call,
    /// or `None` to end it. It may wait. Actions that are not valid are dropped.
    fn tick(&mut self, now: Duration, sight: Value) -> Option<Vec<Action>>;
}

#[derive(Default)]
struct Recording {
    inputs: Vec<Input>,
    cuts: Vec<(u32, u32)>,
    ended: Option<Duration>,
}

impl Recording {
    fn take(&mut self, at: Duration, action: Action) {
        self.inputs.push(Input { at: Span(at), action });
        match action {
            Action::Cut(one, other) => self.cuts.push((one, other)),
            Action::Repair(peer) => self.cuts.retain(|&(one, _)| one != peer),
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

/// Where a person can join a scenario.
pub struct Seat {
    /// The person's peer: by default the first that is no server.
    pub person: u32,
    /// How many peers the person's actions may name.
    pub peers: u32,
}

/// A game that has ended.
pub struct Played {
    pub report: ScenarioReport,
    /// The table `[networld]` that replays it.
    pub table: Value,
}

fn read(keys: &Keys) -> Result<NetWorldKind, InputError> {
    if keys.common.kind != "networld" {
        return Err(InputError::at_key("kind", "only a scenario of `networld` can be played"));
    }
    NetWorldKind::read(keys)
}

pub fn seat(scenario: &Keys) -> Result<Seat, InputError> {
    let NetWorldKind { keys, peers, .. } = read(scenario)?;
    if !keys.inputs.is_empty() {
        return Err(InputError::at_key("networld.inputs", "this game has been played already"));
    }
    let founders = scenario.peers();
    Ok(Seat { person: keys.person.unwrap_or(keys.servers(founders).min(founders - 1)), peers })
}

/// Plays a scenario that has a person, until the console ends it or `limit` is up.
pub fn play(
    scenario: &Keys,
    stage: &mut Stage,
    limit: Duration,
    mut console: Box<dyn Console>,
) -> Result<Played, InputError> {
    let kind = read(scenario)?;
    let (person, peers) = (PeerId(kind.keys.person.unwrap_or(0)), kind.peers);
    let recording = Rc::new(RefCell::new(Recording::default()));
    let shared = Rc::clone(&recording);
    let source: Source = Box::new(move |sim| {
        let (now, recording) = (sim.now() - Instant::ZERO, &mut *shared.borrow_mut());
        let room = MOST_INPUTS - recording.inputs.len();
        let actions = console.tick(now, recording.sight(sim, person));
        let Some(mut actions) = actions.filter(|actions| now < limit && actions.len() < room)
        else {
            recording.ended = Some(now);
            return None;
        };
        actions.retain(|action| action.validate(peers).is_ok());
        actions.iter().for_each(|&action| recording.take(now, action));
        Some(actions)
    });
    let report = kind.run_with(stage, Some(source))?;

    let Recording { inputs, ended, .. } = recording.take();
    let mut table = scenario.document.value()["networld"].clone();
    table["duration"] = json!(Span(ended.unwrap_or(limit)));
    table["inputs"] = json!(inputs);
    Ok(Played { report, table })
}
