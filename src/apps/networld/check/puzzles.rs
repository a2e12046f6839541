//! Checks the puzzles, and what players are shown of them.

use std::collections::BTreeMap;

use crate::actor::{Fact, PeerId};
use crate::apps::networld::Lights;
use crate::apps::networld::facts::{BoardChanged, Entered, Proposed, Saw};
use crate::overlay::Endpoint;
use crate::sim::{Check, Monitor};

/// Pressing either set of cells changes nothing. A board can be solved exactly if it has an even
/// number of lights in each, which owes nothing to the game's own solver.
const QUIET_PATTERNS: [u32; 2] = [0b10101_10101_00000_10101_10101, 0b11011_00000_11011_00000_11011];

/// `puzzles-are-solvable`: a puzzle is accepted exactly if it has lights and a solution.
/// `one-puzzle-per-room`: a room's guests all see its own boards, each in their order.
#[derive(Default)]
pub struct Puzzles {
    boards: BTreeMap<(Endpoint, u32), Lights>,
    seen: BTreeMap<PeerId, u32>,
}

impl Monitor for Puzzles {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Proposed { lights: Lights(lit), accepted }) = fact.get() {
            let is_even = |pattern: &u32| (lit & pattern).count_ones().is_multiple_of(2);
            let is_fit =
                (1..1 << Lights::CELLS).contains(&lit) && QUIET_PATTERNS.iter().all(is_even);
            if accepted != is_fit {
                let wrong = if accepted { "accepted an unsolvable" } else { "refused a solvable" };
                check.violation(
                    "puzzles-are-solvable",
                    format!("{peer} {wrong} puzzle, {lit:025b}"),
                );
            }
        } else if let Some(&BoardChanged { room, version, lights }) = fact.get() {
            self.boards.insert((room, version), lights);
        } else if fact.get::<Entered>().is_some() {
            self.seen.remove(&peer);
        } else if let Some(&Saw { room, version, lights }) = fact.get() {
            let flaw = match self.seen.insert(peer, version) {
                Some(last) if last > version => format!("after version {last}"),
                _ if self.boards.get(&(room, version)) == Some(&lights) => return,
                _ => "with lights that it never had".to_owned(),
            };
            let text = format!("{peer} saw version {version} of the board at {room:?} {flaw}");
            check.violation("one-puzzle-per-room", text);
        }
    }
}
