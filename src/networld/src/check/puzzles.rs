//! Checks the puzzles, and what players are shown of them.

use std::collections::BTreeMap;

use sandtable_protocols::overlay::Endpoint;
use sandtable_protocols::overlay::recent::Latest;
use sandtable_sim::actor::{Address, Fact, PeerId};
use sandtable_sim::sim::{Check, Monitor};

use crate::Lights;
use crate::facts::{BoardChanged, Entered, Proposed, Saw};

const SOLVABLE: &str = "puzzles-are-solvable";
const ONE_PUZZLE: &str = "one-puzzle-per-room";

/// Pressing either set of cells changes nothing. A board can be solved exactly if it has an even
/// number of lights in each, which owes nothing to the game's own solver.
const QUIET_PATTERNS: [u32; 2] = [0b10101_10101_00000_10101_10101, 0b11011_00000_11011_00000_11011];

/// Minutes of play. A scene that a fault has held back for longer is judged only by its order.
const BOARDS_KEPT: usize = 1024;

/// A board that a room has shown, at a version in one of its lives.
struct Shown {
    life: u32,
    version: u32,
    lights: Lights,
}

/// `puzzles-are-solvable`: a puzzle is accepted exactly if it has lights and a solution.
/// `one-puzzle-per-room`: a room's guests all see its own boards, each in their order.
#[derive(Default)]
pub(crate) struct Puzzles {
    /// Each room's latest boards, in order.
    boards: BTreeMap<Address, Latest<Shown, BOARDS_KEPT>>,
    seen: BTreeMap<PeerId, u32>,
}

impl Puzzles {
    fn may_have_shown(&self, room: Endpoint, version: u32, lights: Lights) -> bool {
        let Some(boards) = self.boards.get(&room.address) else { return false };
        match boards
            .binary_search_by_key(&(room.life, version), |shown| (shown.life, shown.version))
        {
            Ok(place) => boards[place].lights == lights,
            Err(place) => place == 0 && boards.len() == BOARDS_KEPT,
        }
    }
}

impl Monitor for Puzzles {
    fn invariants(&self) -> Vec<&str> {
        vec![SOLVABLE, ONE_PUZZLE]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Proposed { lights: Lights(lit), accepted }) = fact.get() {
            let is_even = |pattern: &u32| (lit & pattern).count_ones().is_multiple_of(2);
            let is_fit =
                (1..1 << Lights::CELLS).contains(&lit) && QUIET_PATTERNS.iter().all(is_even);
            check.judged(SOLVABLE, 1);
            if accepted != is_fit {
                let wrong = if accepted { "accepted an unsolvable" } else { "refused a solvable" };
                check.violation(SOLVABLE, format!("{peer} {wrong} puzzle, {lit:025b}"));
            }
        } else if let Some(&BoardChanged { room, version, lights }) = fact.get() {
            self.boards.entry(room.address).or_default().push(Shown {
                life: room.life,
                version,
                lights,
            });
        } else if fact.get::<Entered>().is_some() {
            self.seen.remove(&peer);
        } else if let Some(&Saw { room, version, lights }) = fact.get() {
            check.judged(ONE_PUZZLE, 1);
            let flaw = match self.seen.insert(peer, version) {
                Some(last) if last > version => format!("after version {last}"),
                _ if self.may_have_shown(room, version, lights) => return,
                _ => "with lights that it never had".to_owned(),
            };
            let text = format!("{peer} saw version {version} of the board at {room:?} {flaw}");
            check.violation(ONE_PUZZLE, text);
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(SOLVABLE, "no puzzle was proposed");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{observe, passive_peers};

    #[test]
    fn it_keeps_a_rooms_latest_boards_and_notices_one_that_was_never_shown() {
        let (mut sim, room) = (passive_peers(), Endpoint { address: PeerId(0).address(), life: 7 });
        sim.monitor(Puzzles::default());
        for version in 1..=3000 {
            observe(&mut sim, 0, BoardChanged { room, version, lights: Lights(version) });
        }
        assert_eq!(sim.monitor_mut::<Puzzles>().unwrap().boards[&room.address].len(), BOARDS_KEPT);
        for (version, lights) in [(5, 5), (2998, 2998), (2999, 1)] {
            observe(&mut sim, 1, Saw { room, version, lights: Lights(lights) });
        }
        let message = &sim.run().violations[0].message;
        assert!(message.contains("version 2999") && message.ends_with("never had"), "{message}");
    }
}
