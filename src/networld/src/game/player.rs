//! A player, whose own peer decides where it is.

use std::collections::VecDeque;
use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Instant};
use serde::Serialize;

use super::message::{GameMessage, Scene, Visit};
use super::{Door, GameServices, GameTimer, Pose, Shape, Talk, send_once};
use crate::Listing;
use crate::facts::{Departed, Entered, Saw};
use crate::safeguards::{SKIP_STALE_SCENES, WAIT_OUT_SEATS};

const BEATS_PER_SEAT: u32 = 8;
const MOST_NEWS: usize = 6;

#[derive(Serialize)]
pub(super) struct Player {
    pub place: Place,
    pub visit: Visit,
    #[serde(skip)]
    pub pose: Pose,
    #[serde(skip)]
    pub seat: Duration,
    /// When the room that it is in, or is leaving, last spoke.
    pub heard: Instant,
    news: VecDeque<(Instant, News)>,
}

#[derive(Serialize)]
#[serde(tag = "in", rename_all = "lowercase")]
pub(super) enum Place {
    /// Its peer has just started.
    Nowhere,
    Room(Stay),
    Corridor(Walk),
}

#[derive(Serialize)]
pub(super) struct Stay {
    pub room: Address,
    pub from: Address,
    pub shape: Shape,
    pub scene: Box<Scene>,
    pub mural: Option<Vec<u8>>,
    /// The neighbour that it has asked to leave for.
    pub exit: Option<Address>,
}

#[derive(Serialize)]
pub(super) struct Walk {
    pub from: Address,
    pub door: Option<Door>,
    /// At the corridor's end: the room that it is asking for, and since when.
    pub knock: Option<(Address, Instant)>,
    pub tried: Vec<Address>,
    pub ways: Vec<Address>,
}

/// What a person at the keyboard is told.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "what", rename_all = "lowercase")]
pub(super) enum News {
    Scored { room: Address, points: u32 },
    Barred { room: Address },
    Diverted { room: Address, to: Address },
    Collapsed { room: Address },
    Proposed { accepted: bool, waits: bool },
}

impl Player {
    pub fn new(seat: Duration) -> Self {
        let (place, news) = (Place::Nowhere, VecDeque::new());
        Self { place, visit: 0, pose: Pose::MIDDLE, seat, heard: Instant::ZERO, news }
    }

    pub fn on_start(&mut self, services: &mut GameServices) {
        (self.visit, self.heard) = (u64::from(services.endpoint().life) << 32, services.now());
        let first_beat = services.rng().duration(self.beat() / 2..self.beat());
        services.set_timer(GameTimer::Beat, first_beat);
    }

    fn beat(&self) -> Duration {
        self.seat / BEATS_PER_SEAT
    }

    pub fn note(&mut self, now: Instant, news: News) {
        self.news.push_front((now, news));
        self.news.truncate(MOST_NEWS);
    }

    /// Whether no room can still hold its seat, though clocks run 20% fast or slow.
    fn is_surely_unseated(&self, services: &GameServices) -> bool {
        let wait = if services.keeps(WAIT_OUT_SEATS) { self.seat * 8 / 5 } else { self.seat / 2 };
        services.now() - self.heard > wait
    }

    /// Says again whatever it is waiting to have answered.
    pub fn on_beat(&mut self, services: &mut GameServices) {
        services.set_timer(GameTimer::Beat, self.beat());
        let (visit, home) = (self.visit, services.me());
        let is_free = self.is_surely_unseated(services);
        match &self.place {
            Place::Nowhere if is_free || services.endpoint().life == 0 => {
                self.walk(services, home, None);
            }
            Place::Nowhere => {}
            &Place::Room(Stay { room, .. }) if is_free && room != home => {
                services.reach("networld: a room falls silent round a player");
                self.note(services.now(), News::Collapsed { room });
                self.walk(services, room, None);
            }
            Place::Room(Stay { room, scene, exit, .. }) => {
                send_once(
                    services,
                    *room,
                    GameMessage::Here { visit, stamp: scene.stamp, pose: self.pose },
                );
                exit.iter()
                    .for_each(|&to| send_once(services, *room, GameMessage::Exit { visit, to }));
            }
            Place::Corridor(_) => self.keep_knocking(services),
        }
    }

    /// With no door, the corridor leads straight home.
    fn walk(&mut self, services: &mut GameServices, from: Address, door: Option<Door>) {
        let to = door.map_or(services.me(), |door| door.link.to);
        services.observe(Departed { from, to });
        let (tried, ways) = (Vec::new(), Vec::new());
        self.place = Place::Corridor(Walk { from, door, knock: None, tried, ways });
        if door.is_none() {
            self.arrive(services);
        }
    }

    pub fn go(&mut self, services: &mut GameServices, to: Address) {
        if let Place::Room(Stay { room, exit: exit @ None, .. }) = &mut self.place {
            *exit = Some(to);
            send_once(services, *room, GameMessage::Exit { visit: self.visit, to });
        }
    }

    pub fn press(&mut self, services: &mut GameServices, cell: u8) {
        if let Place::Room(Stay { room, scene, .. }) = &self.place {
            let (visit, round) = (self.visit, scene.board.round);
            services.send(*room, Talk(GameMessage::Press { visit, round, cell }));
        }
    }

    pub fn on_message(&mut self, services: &mut GameServices, from: Address, message: GameMessage) {
        let (now, current) = (services.now(), self.visit);
        match (message, &mut self.place) {
            (GameMessage::Scored { points }, _) => {
                self.note(now, News::Scored { room: from, points })
            }
            (GameMessage::Ways { visit, open }, _) if visit == current => {
                self.on_ways(services, open)
            }
            (GameMessage::Offer { visit, shape, mural, scene }, Place::Corridor(walk))
                if visit == current && walk.knock.is_some_and(|(room, _)| room == from) =>
            {
                let stay =
                    Stay { room: from, from: walk.from, shape, scene, mural: None, exit: None };
                self.enter(services, stay, mural);
            }
            (GameMessage::Scene { visit, scene }, Place::Room(stay)) if visit == current => {
                if scene.serial <= stay.scene.serial && services.keeps(SKIP_STALE_SCENES) {
                    return;
                }
                if scene.board.version != stay.scene.board.version {
                    see(services, from, &scene);
                }
                (stay.scene, self.heard) = (scene, now);
            }
            (GameMessage::Exited { visit, door }, Place::Room(_)) if visit == current => {
                self.walk(services, from, Some(door));
            }
            (GameMessage::Barred { visit }, Place::Room(stay)) if visit == current => {
                if let Some(room) = stay.exit.take() {
                    self.note(now, News::Barred { room });
                }
            }
            _ => {}
        }
    }

    fn enter(&mut self, services: &mut GameServices, stay: Stay, mural: Option<Listing>) {
        services.observe(Entered { room: stay.room });
        see(services, stay.room, &stay.scene);
        let door = stay.scene.doors.iter().find(|door| door.link.to == stay.from);
        let (x, y) = door.map_or((128, 128), Door::place);
        (self.pose, self.heard) = (Pose(x, y, Pose::NORTH), services.now());
        self.place = Place::Room(stay);
        self.on_beat(services);
        mural.into_iter().for_each(|listing| _ = services.fetch(listing));
    }

    pub fn on_fetched(&mut self, listing: &Listing, content: Vec<u8>) {
        if let Place::Room(stay) = &mut self.place
            && stay.room == listing.holder
        {
            stay.mural = Some(content);
        }
    }
}

fn see(services: &mut GameServices, address: Address, scene: &Scene) {
    let room = Endpoint { address, life: scene.stamp.life };
    services.observe(Saw { room, version: scene.board.version, lights: scene.board.lights });
}
