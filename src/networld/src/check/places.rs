//! Checks where players are, by their own word and by the rooms'.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::Convergence;
use sandtable_sim::sim::{Check, Life, Monitor, Status};

use crate::Game;
use crate::facts::{Departed, Entered, Reshaped, Seated, Unseated};

const KEEPS_SHAPE: &str = "room-keeps-its-shape";
const ONE_PLACE: &str = "player-in-one-place";

/// `player-in-one-place`: a player is in one room or one corridor, and no other room seats it.
/// `room-keeps-its-shape`: no room changes while it seats a player.
/// `players-arrive`: once faults stop, every player gets a seat in the room that it is in.
pub(crate) struct Places {
    places: BTreeMap<PeerId, Place>,
    seats: BTreeMap<PeerId, Seat>,
    /// When each player was last given a seat.
    seated: BTreeMap<PeerId, Instant>,
    /// Players that have restarted, whose last life's seat may linger until they enter the game.
    absent: BTreeSet<PeerId>,
    convergence: Convergence,
}

struct Seat {
    room: PeerId,
    /// The latest that it can lapse, on a clock that runs 20% slow.
    until: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Room(PeerId),
    Corridor,
}

impl Places {
    /// Demands seats within `limit` of the last fault.
    pub fn new(limit: Duration) -> Self {
        Self {
            places: BTreeMap::new(),
            seats: BTreeMap::new(),
            seated: BTreeMap::new(),
            absent: BTreeSet::new(),
            convergence: Convergence::new("players-arrive", limit),
        }
    }

    fn check_seat(&self, check: &mut Check, player: PeerId) {
        check.judged(ONE_PLACE, 1);
        let seat = self.seats.get(&player).filter(|seat| seat.until > check.now());
        let Some(&Seat { room, .. }) = seat.filter(|_| !self.absent.contains(&player)) else {
            return;
        };
        let place = match self.places.get(&player) {
            Some(&Place::Room(own)) if own == room => return,
            Some(Place::Room(own)) => format!("in the room of {own}"),
            Some(Place::Corridor) => "in a corridor".to_owned(),
            None => "not in the game".to_owned(),
        };
        let text = format!("the player of {player} is {place}, but {room} seats it");
        check.violation(ONE_PLACE, text);
    }

    fn on_move(&mut self, check: &mut Check, player: PeerId, from: Place, to: Place) {
        self.absent.remove(&player);
        if self.places.insert(player, to).is_some_and(|was| was != from) {
            check.violation(ONE_PLACE, format!("the player of {player} left where it was not"));
        }
        self.check_seat(check, player);
    }
}

impl Monitor for Places {
    fn invariants(&self) -> Vec<&str> {
        vec![ONE_PLACE, KEEPS_SHAPE, self.convergence.invariant()]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let now = check.now();
        if let Some(&Seated { player, lasts }) = fact.get() {
            let player = PeerId::at(player);
            self.seats.insert(player, Seat { room: peer, until: now + lasts * 5 / 4 });
            self.seated.insert(player, now);
            self.check_seat(check, player);
        } else if let Some(&Unseated { player }) = fact.get() {
            let player = PeerId::at(player);
            if self.seats.get(&player).is_some_and(|seat| seat.room == peer) {
                self.seats.remove(&player);
            }
        } else if let Some(&Departed { from, .. }) = fact.get() {
            self.on_move(check, peer, Place::Room(PeerId::at(from)), Place::Corridor);
        } else if let Some(&Entered { room }) = fact.get() {
            self.on_move(check, peer, Place::Corridor, Place::Room(PeerId::at(room)));
        } else if let Some(Reshaped { shape }) = fact.get() {
            check.judged(KEEPS_SHAPE, 1);
            let seated = self.seats.iter().find(|(_, seat)| seat.room == peer && seat.until > now);
            let Some((player, _)) = seated else { return };
            let text = format!("the room of {peer} became {shape:?} round the player of {player}");
            check.violation(KEEPS_SHAPE, text);
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        if change.is_departure() {
            self.places.remove(&peer);
            self.absent.insert(peer);
            self.seats.retain(|_, seat| seat.room != peer);
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.convergence.judge(check, |check| {
            let since = check.calm_since().max(check.work_ended());
            let is_lost = |&peer: &PeerId| {
                let waits = check.actor::<Game>(peer).is_some_and(Game::wants_seat);
                waits && check.is_running(peer) && self.seated.get(&peer).copied() < since
            };
            check
                .peers()
                .find(is_lost)
                .map(|peer| format!("no room has seated the player of {}", check.blame(peer)))
        })
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(KEEPS_SHAPE, "no room changed");
    }
}
