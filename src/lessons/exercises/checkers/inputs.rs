//! Exercise 5: players run one game in lockstep on their inputs.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable::actor::{Fact, Rng, Turn};
use sandtable::check::Failure;
use sandtable::{Address, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What a player is told at its start.
pub struct Brief {
    /// Every player, this one too, in the order in which the game takes their inputs.
    pub players: Vec<Address>,
    /// How many frames to play. They count from 0.
    pub frames: u32,
    /// This player's copy of the game.
    pub game: Game,
}

/// The only message: the sender's buttons for a frame. None is lost or repeated.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Input {
    /// The frame in which they count.
    pub frame: u32,
    /// What was pressed.
    pub buttons: u16,
}

/// One player's copy of the game, with that player's pad.
pub struct Game {
    seed: u64,
    player: PeerId,
    frame: u32,
}

impl Game {
    /// The frame that is to be played next.
    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// What this player presses for that frame.
    pub fn read_pad(&self) -> u16 {
        pressed(self.seed, self.player, self.frame)
    }

    /// Plays that frame, with each player's buttons for it.
    pub fn play(&mut self, ctx: &mut Turn, buttons: &[u16]) {
        ctx.observe(Played { frame: self.frame, buttons: buttons.to_vec() });
        self.frame += 1;
    }
}

type Note = Input;

#[derive(Debug, Serialize)]
struct Played {
    frame: u32,
    buttons: Vec<u16>,
}

fn pressed(seed: u64, player: PeerId, frame: u32) -> u16 {
    Rng::keyed(seed, "pad", [player.0.into(), frame.into()]).below(1000) as u16
}

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Input>, answer: &Answer<Brief, Input>) {
    let (players, frames) = (sim.size("players", 2..=4), sim.size("frames", 1..=15));
    answer.spawn(sim, players, move |birth| Brief {
        players: birth.group().iter().collect(),
        frames,
        game: Game { seed: birth.seed(), player: birth.peer(), frame: 0 },
    });
    sim.network().latency("5ms..150ms");
    let judge = SameGame { seed: sim.seed(), players, frames, played: BTreeMap::new() };
    judge.preside(sim, Duration::from_secs(30));
}

struct SameGame {
    seed: u64,
    players: u32,
    frames: u32,
    played: BTreeMap<PeerId, u32>,
}

impl Judge for SameGame {
    fn on_fact(&mut self, _now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        let Some(&Played { frame, ref buttons }) = fact.get() else { return Ok(()) };
        require!(
            frame < self.frames,
            "stops-at-the-end",
            "{peer} played frame {frame}, but the last is frame {}.",
            self.frames - 1
        );
        let truth =
            Vec::from_iter((0..self.players).map(|it| pressed(self.seed, PeerId(it), frame)));
        let hint = if buttons.len() != truth.len() {
            "A frame must wait for one input from every player."
        } else if truth.iter().all(|it| buttons.contains(it)) {
            "Give them in the order of `players`, and not in the order in which they came."
        } else {
            "Another player can be a frame ahead, so keep inputs by frame and by player."
        };
        require!(
            *buttons == truth,
            "no-desync",
            "{peer} played frame {frame} with {buttons:?}, but the players pressed {truth:?}. {hint}"
        );
        self.played.insert(peer, frame + 1);
        Ok(())
    }

    fn on_end(&self, view: &View) -> Ruling {
        let progress = view.peers().map(|it| (self.played.get(&it).copied().unwrap_or(0), it));
        let Some((frame, peer)) = progress.min() else { return Ok(()) };
        view.blame(peer);
        require!(
            frame == self.frames,
            "the-game-ends",
            "{peer} never played frame {frame}. Send your input for every frame, keep inputs that \
             come early, and after playing a frame see whether the next is ready too."
        );
        Ok(())
    }
}
