//! A room's puzzle, and the one board on which all its guests play it.

use std::time::Duration;

use sandtable_sim::actor::{Address, Rng};

use super::message::Board;
use super::{GameServices, GameTimer, Lights};
use crate::Listing;
use crate::facts::{Attempted, BoardChanged, Proposed};
use crate::safeguards::REFUSE_UNSOLVABLE;

const ON_DISK: &str = "networld puzzle";
const SPARE_PRESSES: u8 = 6;
const POINTS_PER_PRESS: u32 = 10;
const POINTS_FOR_OWNER: u32 = 5;
/// How long a finished board stays on show.
const REST: Duration = Duration::from_secs(2);
/// A mural has a byte for each of its pixels, and is mirrored down the middle.
const MURAL_SIDE: usize = 32;

/// The name under which a peer shares its puzzle and its mural.
pub(super) fn resource_of(owner: Address) -> String {
    format!("puzzle {owner:?}")
}

pub(super) struct Puzzle {
    pub board: Board,
    pub listing: Option<Listing>,
    /// What the next round starts from.
    design: Design,
    par: u8,
    /// The guests that have pressed in this round.
    trying: Vec<Address>,
}

struct Design {
    lights: Lights,
    /// The fewest presses that solve it.
    par: u8,
}

impl Puzzle {
    pub fn new() -> Self {
        let board =
            Board { round: 0, version: 0, lights: Lights(0), presses_left: 0, solver: None };
        Self {
            board,
            listing: None,
            design: Design { lights: Lights(0), par: 0 },
            par: 0,
            trying: Vec::new(),
        }
    }

    pub fn on_start(&mut self, services: &mut GameServices) {
        let kept = services.disk().read(ON_DISK);
        let lights = kept.unwrap_or_else(|| Lights::scrambled(services.rng()));
        self.propose(services, lights);
    }

    /// Says whether it is accepted. A round that somebody is trying keeps the old one.
    pub fn propose(&mut self, services: &mut GameServices, lights: Lights) -> bool {
        let par = lights.solution().map_or(0, |presses| presses.len() as u8);
        let accepted = par > 0 || !services.keeps(REFUSE_UNSOLVABLE);
        services.observe(Proposed { lights, accepted });
        if accepted {
            self.design = Design { lights, par };
            services.disk().write(ON_DISK, lights);
            services.disk().sync();
            let (name, content) = (resource_of(services.me()), paint(services.me(), lights));
            self.listing = services.share(name, content);
            if !self.is_being_tried() {
                self.begin_round(services);
            }
        }
        accepted
    }

    pub fn is_being_tried(&self) -> bool {
        !self.trying.is_empty()
    }

    pub fn begin_round(&mut self, services: &mut GameServices) {
        services.cancel_timer(GameTimer::Round);
        self.trying.clear();
        self.board.round += 1;
        self.par = self.design.par;
        self.show(services, self.design.lights, self.par + SPARE_PRESSES);
    }

    fn show(&mut self, services: &mut GameServices, lights: Lights, presses_left: u8) {
        let version = self.board.version + 1;
        self.board = Board { version, lights, presses_left, solver: None, ..self.board };
        let room = services.endpoint();
        services.observe(BoardChanged { room, version, lights });
    }

    /// Gives the points that the board is worth, if this press solved it.
    pub fn press(&mut self, services: &mut GameServices, player: Address, cell: u8) -> Option<u32> {
        self.trying.extend((!self.trying.contains(&player)).then_some(player));
        self.show(services, self.board.lights.pressed(cell.into()), self.board.presses_left - 1);
        if self.board.is_in_play() {
            return None;
        }
        services.set_timer(GameTimer::Round, REST);
        let trying = std::mem::take(&mut self.trying);
        if self.board.lights.0 != 0 {
            trying.into_iter().for_each(|player| fail(services, player));
            return None;
        }
        services.observe(Attempted { player, solved: true });
        Some(POINTS_PER_PRESS * u32::from(self.par))
    }

    /// A guest that leaves in the middle of a try has failed.
    pub fn on_gone(&mut self, services: &mut GameServices, player: Address) {
        let Some(place) = self.trying.iter().position(|&it| it == player) else { return };
        fail(services, self.trying.remove(place));
        if self.trying.is_empty() {
            self.begin_round(services);
        }
    }
}

fn fail(services: &mut GameServices, player: Address) {
    services.observe(Attempted { player, solved: false });
    if player != services.me() {
        services.award(services.me(), POINTS_FOR_OWNER);
    }
}

/// The puzzle's four bytes, and then an emblem of its own in blocks of four pixels.
fn paint(owner: Address, lights: Lights) -> Vec<u8> {
    let rng = &mut Rng::keyed(lights.0.into(), "mural", [owner.to_bits().into()]);
    let inks = [0, 0, 1 + rng.below(255) as u8, 1 + rng.below(255) as u8];
    let blocks = [(); MURAL_SIDE].map(|()| inks[rng.below(4) as usize]);
    let pixel = |place: usize| {
        let (row, column) = (place / MURAL_SIDE, place % MURAL_SIDE);
        blocks[row / 4 * 4 + column.min(MURAL_SIDE - 1 - column) / 4]
    };
    lights.0.to_le_bytes().into_iter().chain((0..MURAL_SIDE * MURAL_SIDE).map(pixel)).collect()
}
