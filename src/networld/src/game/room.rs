//! The room that a peer hosts: it seats guests, shows them one scene, and passes them on.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Address, Instant};

use super::message::{GameMessage, Prize, Scene, Stamp, Visit};
use super::puzzle::Puzzle;
use super::{Door, GameServices, Lights, Pose, Shape, Talk, send_once};
use crate::Status;
use crate::facts::{Passed, Reshaped, Seated, Unseated};
use crate::maze::Doors;
use crate::safeguards::FREEZE_SHAPES;

const MOST_GUESTS: usize = 256;
const MOST_GUESTS_SHOWN: usize = 16;

pub(super) struct Room {
    pub puzzle: Puzzle,
    /// How long a seat lasts, from the scene that its guest last saw.
    seat: Duration,
    shape: Shape,
    /// Until then somebody may be inside.
    in_use_until: Instant,
    doors: Doors,
    guests: BTreeMap<Address, Guest>,
    scenes: u32,
}

struct Guest {
    visit: Visit,
    until: Instant,
    pose: Pose,
    has_scored: bool,
    /// One that has left is remembered for as long as a late `Here` could seat it again.
    left_by: Option<Door>,
}

impl Room {
    pub fn new(seat: Duration) -> Self {
        Self {
            puzzle: Puzzle::new(),
            seat,
            shape: Shape::of(Status::default()),
            in_use_until: Instant::ZERO,
            doors: Doors::default(),
            guests: BTreeMap::new(),
            scenes: 0,
        }
    }

    pub fn on_message(&mut self, services: &mut GameServices, from: Address, message: GameMessage) {
        let now = services.now();
        self.guests.retain(|&player, guest| {
            if guest.until <= now {
                self.puzzle.on_gone(services, player);
            }
            guest.until > now
        });
        self.doors.follow(services.monitoring().links());
        match message {
            GameMessage::Cross { visit, to } => self.on_cross(services, from, visit, to),
            GameMessage::Pass { visit, player } if self.guests.len() < MOST_GUESTS => {
                let (scene, mural) = (self.scene(services), self.puzzle.listing.clone());
                send_once(
                    services,
                    player,
                    GameMessage::Offer { visit, shape: self.shape, mural, scene },
                );
            }
            GameMessage::Here { visit, stamp, pose } => {
                self.on_here(services, from, visit, stamp, pose)
            }
            GameMessage::Press { visit, round, cell } => {
                self.on_press(services, from, visit, round, cell)
            }
            GameMessage::Exit { visit, to } => self.on_exit(services, from, visit, to),
            _ => {}
        }
    }

    fn on_cross(&self, services: &mut GameServices, player: Address, visit: Visit, to: Address) {
        if to == services.me() || self.doors.open_to(to).is_some() {
            services.observe(Passed { to });
            send_once(services, to, GameMessage::Pass { visit, player });
        }
        send_once(services, player, GameMessage::Ways { visit, open: self.doors.closest_first() });
    }

    fn on_here(
        &mut self,
        it: &mut GameServices,
        player: Address,
        visit: Visit,
        stamp: Stamp,
        pose: Pose,
    ) {
        let (until, known) = (stamp.at + self.seat, self.guests.get(&player));
        if stamp.life != it.endpoint().life || known.is_some_and(|guest| guest.visit > visit) {
            return;
        }
        let known = known.filter(|guest| guest.visit == visit);
        if let Some(door) = known.and_then(|guest| guest.left_by) {
            return send_once(it, player, GameMessage::Exited { visit, door });
        }
        // A stamp that is too old seats nobody, but the answer brings a fresh one.
        if until > it.now() && known.is_none_or(|guest| guest.until <= until) {
            let has_scored = known.is_some_and(|guest| guest.has_scored);
            self.guests.insert(player, Guest { visit, until, pose, has_scored, left_by: None });
            let lasts = until - it.now();
            it.observe(Seated { player, lasts });
        }
        let scene = self.scene(it);
        send_once(it, player, GameMessage::Scene { visit, scene });
    }

    fn on_press(
        &mut self,
        it: &mut GameServices,
        player: Address,
        visit: Visit,
        round: u32,
        cell: u8,
    ) {
        let is_seated = |guest: &&mut Guest| guest.visit == visit && guest.left_by.is_none();
        let Some(guest) = self.guests.get_mut(&player).filter(is_seated) else { return };
        let board = self.puzzle.board;
        if board.round != round || !board.is_in_play() || u32::from(cell) >= Lights::CELLS {
            return;
        }
        if let Some(points) = self.puzzle.press(it, player, cell) {
            let prize = if player == it.me() {
                Prize::NoneAtHome
            } else if std::mem::replace(&mut guest.has_scored, true) {
                Prize::NoneTwice
            } else {
                it.award(player, points);
                Prize::Points
            };
            self.puzzle.board.solver = Some((player, prize));
        }
        self.show_all(it);
    }

    fn on_exit(&mut self, services: &mut GameServices, player: Address, visit: Visit, to: Address) {
        let known = self.guests.get(&player);
        if known.is_some_and(|guest| guest.visit > visit) {
            return;
        }
        let taken = known.filter(|guest| guest.visit == visit).and_then(|guest| guest.left_by);
        let Some(door) = taken.or(self.doors.open_to(to)) else {
            return send_once(services, player, GameMessage::Barred { visit });
        };
        let (until, left_by) = (services.now() + self.seat, Some(door));
        let gone = Guest { visit, until, pose: Pose::MIDDLE, has_scored: true, left_by };
        self.guests.insert(player, gone);
        services.observe(Unseated { player });
        self.puzzle.on_gone(services, player);
        send_once(services, player, GameMessage::Exited { visit, door });
    }

    fn seated(&self, now: Instant) -> impl Iterator<Item = (Address, &Guest)> {
        let guests = self.guests.iter().map(|(&player, guest)| (player, guest));
        guests.filter(move |(_, guest)| guest.left_by.is_none() && guest.until > now)
    }

    pub fn show_all(&mut self, services: &mut GameServices) {
        let seated = self.seated(services.now()).map(|(player, guest)| (player, guest.visit));
        for (player, visit) in Vec::from_iter(seated) {
            let scene = self.scene(services);
            send_once(services, player, GameMessage::Scene { visit, scene });
        }
    }

    pub fn tell_score(services: &mut GameServices, player: Address, points: u32) {
        services.send(player, Talk(GameMessage::Scored { points }));
    }

    fn scene(&mut self, services: &mut GameServices) -> Box<Scene> {
        let (now, status) = (services.now(), services.monitoring().status());
        let is_free = now >= self.in_use_until || !services.keeps(FREEZE_SHAPES);
        if let Some(shape) = is_free.then(|| Shape::of(status)).filter(|&new| new != self.shape) {
            self.shape = shape;
            services.observe(Reshaped { shape });
        }
        (self.in_use_until, self.scenes) = (now + self.seat * 2, self.scenes + 1);
        let guests = self.seated(now).map(|(player, guest)| (player, guest.pose));
        Box::new(Scene {
            serial: self.scenes,
            stamp: Stamp { life: services.endpoint().life, at: now },
            mips: u16::try_from(status.mips).unwrap_or(u16::MAX),
            board: self.puzzle.board,
            doors: self.doors.0.clone(),
            guests: guests.take(MOST_GUESTS_SHOWN).collect(),
        })
    }
}
