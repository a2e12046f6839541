//! A game that each player runs whole, as they exchange only their inputs: in lockstep, or with
//! prediction and rollback.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::notebook::{Notebook, gather};
use super::{PEERS, ROLL_BACK, WAIT_FOR_INPUTS, lateness, within};
use crate::actor::{Actor, Address, Ctx, Instant, PeerId, Rng, Roster};
use crate::check::Chaos;
use crate::input::{InputError, Span};
use crate::scenario::{Keys, Kind, Play, ScenarioReport, Stage, Vocabulary};
use crate::sim::{Sim, View};

const MOST_WAITS_TOLD: usize = 3;

/// The `[tug-of-war]` table.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TugOfWar {
    frames: u32,
    /// The least time from one frame to the next.
    frame_time: Span,
    /// How many frames before its effect an input is sent.
    input_delay: u32,
    /// How many frames a player may show on guessed inputs.
    prediction: u32,
    /// For how many frames a hand keeps its pull.
    hold: u32,
}

impl Default for TugOfWar {
    fn default() -> Self {
        let frame_time = Span(Duration::from_millis(20));
        Self { frames: 100, frame_time, input_delay: 1, prediction: 0, hold: 1 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Note {
    Input { frame: u32, pull: i64 },
}

/// A frame is final.
#[derive(Debug, Serialize, Deserialize)]
struct Played {
    frame: u32,
    rope: i64,
}

/// A frame is shown before it is final.
#[derive(Debug, Serialize, Deserialize)]
struct Guessed {
    frame: u32,
}

/// So many frames are played again, from this one on.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct RolledBack {
    frame: u32,
    frames: u32,
}

#[derive(Debug)]
struct Player {
    game: TugOfWar,
    players: Roster,
    /// The player's hand on the pad, which no other peer can read.
    hand: Rng,
    pull: i64,
    /// The inputs for the last final frame, and those after it.
    pulls: BTreeMap<u32, BTreeMap<Address, i64>>,
    /// What each frame that is shown, but not final, has added to the rope.
    shown: VecDeque<i64>,
    played: u32,
    played_at: Instant,
    is_frame_due: bool,
    rope: i64,
}

impl Player {
    fn send_input(&mut self, ctx: &mut Ctx<Self>, frame: u32) {
        if frame > self.game.frames {
            return;
        }
        if (frame - 1).is_multiple_of(self.game.hold) {
            self.pull = self.hand.below(19) as i64 - 9;
        }
        let (me, pull) = (ctx.me(), self.pull);
        self.pulls.entry(frame).or_default().insert(me, pull);
        for other in self.players.iter().filter(|&player| player != me) {
            ctx.send(other, Note::Input { frame, pull });
        }
    }

    fn wait(&self) -> String {
        let frame = self.played + 1;
        let has_come = |from| self.pulls.get(&frame).is_some_and(|it| it.contains_key(&from));
        let missing = self.players.iter().filter(|&player| !has_come(player));
        match Vec::from_iter(missing.map(|it| PeerId::at(it).to_string())).join(" and ") {
            nobody if nobody.is_empty() => format!("has yet to play frame {frame}"),
            others => format!("waits for the input for frame {frame} from {others}"),
        }
    }

    fn has_all(&self, frame: u32) -> bool {
        self.pulls.get(&frame).is_some_and(|it| it.len() >= self.players.len())
    }

    /// With prediction, a player whose input is missing is taken to pull as before.
    fn total_pull(&self, frame: u32) -> i64 {
        let since = if self.game.prediction > 0 { 0 } else { frame };
        let latest =
            |player| self.pulls.range(since..=frame).rev().find_map(|(_, it)| it.get(&player));
        self.players.iter().filter_map(latest).sum()
    }

    /// Plays the shown frames again, from the first that an input has proved wrong.
    fn roll_back(&mut self, ctx: &mut Ctx<Self>) {
        let frames = (self.played + 1..).take(self.shown.len());
        let again = VecDeque::from_iter(frames.map(|frame| self.total_pull(frame)));
        if let Some(right) = again.iter().zip(&self.shown).position(|(new, old)| new != old)
            && ctx.keeps(ROLL_BACK)
        {
            let (frame, frames) = (self.played + 1 + right as u32, (again.len() - right) as u32);
            ctx.observe(RolledBack { frame, frames });
            self.shown = again;
        }
    }

    fn finalise(&mut self, ctx: &mut Ctx<Self>) {
        while (self.has_all(self.played + 1) || self.shown.len() > self.game.prediction as usize)
            && let Some(pull) = self.shown.pop_front()
        {
            self.pulls.remove(&self.played);
            (self.played, self.played_at, self.rope) =
                (self.played + 1, ctx.now(), self.rope + pull);
            ctx.observe(Played { frame: self.played, rope: self.rope });
        }
    }

    fn play_if_ready(&mut self, ctx: &mut Ctx<Self>) {
        let frame = self.played + self.shown.len() as u32 + 1;
        let may_guess = self.shown.len() < self.game.prediction as usize;
        if !self.is_frame_due
            || !may_guess && !self.has_all(self.played + 1) && ctx.keeps(WAIT_FOR_INPUTS)
        {
            return;
        }
        self.shown.push_back(self.total_pull(frame));
        self.is_frame_due = false;
        self.finalise(ctx);
        if self.played < frame {
            ctx.observe(Guessed { frame });
        }
        self.send_input(ctx, frame + self.game.input_delay);
        if frame < self.game.frames {
            ctx.set_timer((), self.game.frame_time.0);
        }
    }
}

/// If not, says who waits for what, from the player that is furthest behind.
fn all_have_finished(view: &View) -> Result<(), String> {
    let players = view.actors_by_peer::<Player>();
    let mut behind = Vec::from_iter(players.filter(|(_, it)| it.played < it.game.frames));
    behind.sort_by_key(|(_, player)| player.played);
    let Some(&(last, _)) = behind.first() else { return Ok(()) };
    view.blame(last);
    let waits = behind.iter().map(|(peer, player)| format!("{peer} {}", player.wait()));
    let more = behind.len().saturating_sub(MOST_WAITS_TOLD);
    let more = (more > 0).then(|| format!("and {more} more"));
    Err(Vec::from_iter(waits.take(MOST_WAITS_TOLD).chain(more)).join("; "))
}

impl Actor for Player {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        (1..=self.game.input_delay).for_each(|frame| self.send_input(ctx, frame));
        ctx.set_timer((), self.game.frame_time.0.saturating_mul(self.game.input_delay));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        self.is_frame_due = true;
        self.play_if_ready(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let Note::Input { frame, pull } = note;
        if frame > self.played {
            self.pulls.entry(frame).or_default().insert(from, pull);
            self.roll_back(ctx);
            self.finalise(ctx);
            self.play_if_ready(ctx);
        }
    }
}

impl Kind for TugOfWar {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let game: Self = keys.table("tug-of-war")?;
        within("peers", keys.peers(), PEERS)?;
        within("tug-of-war.frames", game.frames, 1..=100_000)?;
        within("tug-of-war.prediction", game.prediction, 0..=100)?;
        within("tug-of-war.hold", game.hold, 1..=100_000)?;
        within("tug-of-war.input_delay", game.input_delay, 1..=100).map(|()| game)
    }

    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        vec![("tug-of-war.frames", self.frames)]
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        lateness()
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let (mut sim, game) = (Sim::new(stage.seed()), *self);
        sim.inspect::<Player>().spawn_many(stage.peers(), move |birth| Player {
            game,
            players: birth.group(),
            hand: Rng::keyed(birth.seed(), "hand", [birth.peer().0.into()]),
            pull: 0,
            pulls: BTreeMap::new(),
            shown: VecDeque::new(),
            played: 0,
            played_at: Instant::ZERO,
            is_frame_due: false,
            rope: 0,
        });
        let mut first_seen = BTreeMap::new();
        sim.invariant("no-desync", move |peer, &Played { frame, rope }| {
            let (other, theirs) = *first_seen.entry(frame).or_insert((peer, rope));
            if rope == theirs {
                return Ok(());
            }
            Err(format!("after frame {frame} {peer} has the rope at {rope}, {other} at {theirs}"))
        });
        sim.eventually("the-game-ends", "30d", all_have_finished);
        let vocabulary = Vocabulary::default().message::<Note>().observation::<Played>();
        let rollbacks = gather::<RolledBack, _>(&mut sim);
        let play = Play::new(sim)
            .vocabulary(vocabulary.observation::<Guessed>().observation::<RolledBack>());
        let play = play.panel(|| {
            let notebook = Notebook::new(include_str!("pictures/frames.js"));
            notebook.facts::<Played>().facts::<Guessed>().facts::<RolledBack>()
        });
        stage.perform(play.measure(move |sim, _report, metrics| {
            let depths = Vec::from_iter(rollbacks.take().into_iter().map(|(.., it)| it.frames));
            metrics.insert("rollbacks".into(), depths.len().into());
            metrics.insert("frames_replayed".into(), depths.iter().sum::<u32>().into());
            let players = Vec::from_iter(sim.view().actors::<Player>());
            let rates = players.iter().filter(|player| player.played_at > Instant::ZERO);
            let rates = rates.map(|it| f64::from(it.played) / it.played_at.as_secs_f64());
            metrics.insert("frames".into(), players.iter().map(|it| it.played).collect());
            metrics.insert("frames_per_s".into(), rates.reduce(f64::min).into());
            metrics.insert("ropes".into(), players.iter().map(|it| it.rope).collect());
        }))
    }
}
