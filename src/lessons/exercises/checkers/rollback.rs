//! Exercise 18: a player draws each frame at once, and mends its wrong guesses.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// The player is told nothing at its start.
pub struct Brief {}

/// The messages. Frames count from 1, and none of these is lost or repeated.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// It is time to draw the next frame.
    Tick {
        /// Its number.
        frame: usize,
        /// This player's input for it.
        pull: u32,
    },
    /// From the other player.
    Input {
        /// It may be drawn already, or not yet.
        frame: usize,
        /// That player's input for it.
        pull: u32,
    },
}

/// Observe this at each tick, with the state after its frame.
#[derive(Debug, Serialize)]
pub struct Drawn(pub u32);

/// The state after a frame, from the one before it and both players' inputs.
pub fn advance(state: u32, own: u32, other: u32) -> u32 {
    (7 * state + 3 * own + other) % 10_007
}

const FRAME: Duration = Duration::from_millis(20);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let frames = sim.size("frames", 1..=20);
    answer.spawn(sim, 1, |_| Brief {});
    let (mut rng, mut other) = (Rng::keyed(sim.seed(), "pulls", []), 0);
    for number in 1..=frames {
        let (frame, pull) = (number as usize, rng.below(3) as u32);
        other = if rng.chance(0.5) { rng.below(3) as u32 } else { other };
        sim.at(FRAME * number, move |sim| sim.inject(0, Note::Tick { frame, pull }));
        let comes = FRAME * (number - 1) + rng.duration(FRAME / 2..6 * FRAME);
        sim.at(comes, move |sim| sim.inject(0, Note::Input { frame, pull: other }));
    }
    Referee::default().preside(sim, Duration::from_secs(1));
}

#[derive(Default)]
struct Referee {
    own: Vec<u32>,
    other: BTreeMap<usize, u32>,
    ticked: Instant,
    drawn: usize,
}

impl Judge for Referee {
    fn on_fact(&mut self, now: Instant, _peer: PeerId, fact: &Fact) -> Ruling {
        match fact.get::<Got<Note>>().map(|got| got.message) {
            Some(Note::Tick { pull, .. }) => {
                self.ticked = now;
                self.own.push(pull);
            }
            Some(Note::Input { frame, pull }) => _ = self.other.insert(frame, pull),
            None => {}
        }
        let Some(&Drawn(state)) = fact.get() else { return Ok(()) };
        self.drawn += 1;
        require!(
            self.drawn == self.own.len() && now == self.ticked,
            "drawn-at-once",
            "Draw once at each tick, and at no other time."
        );
        let mut guess = 0;
        let others = Vec::from_iter((1..=self.drawn).map(|frame| {
            guess = self.other.get(&frame).copied().unwrap_or(guess);
            guess
        }));
        let due = self
            .own
            .iter()
            .zip(&others)
            .fold(0, |state, (&own, &other)| advance(state, own, other));
        require!(
            state == due,
            "drawn-as-known",
            "Frame {} was drawn as {state}, but is {due}: the other's pulls, known or guessed, are \
             {others:?}. A late input changes its own frame and the guesses after it, so play all \
             of those again.",
            self.drawn
        );
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        require!(self.drawn == self.own.len(), "drawn-at-once", "Not every frame was drawn.");
        Ok(())
    }
}
