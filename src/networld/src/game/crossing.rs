//! Gets a player from the end of a corridor into a room.
//!
//! It asks for the room ahead, then for the closest others that the room behind can reach, then
//! for that room itself. If that is silent too, it goes home.

use sandtable_sim::actor::Address;

use super::message::GameMessage;
use super::player::{News, Place, Player, Walk};
use super::{GameServices, send_once};
use crate::facts::Knocked;
use crate::safeguards::{CROSS_BY_LINK, DIVERT_PLAYERS};

const MOST_NEIGHBOURS_TRIED: usize = 3;

impl Player {
    /// It has reached the corridor's end.
    pub fn arrive(&mut self, services: &mut GameServices) {
        if let Place::Corridor(Walk { knock: None, door, .. }) = self.place {
            self.heard = services.now();
            self.knock(services, door.map(|door| door.link.to));
        }
    }

    /// With no room, it goes home, which needs no network.
    fn knock(&mut self, services: &mut GameServices, room: Option<Address>) {
        let Place::Corridor(walk) = &mut self.place else { return };
        let (now, via) = (services.now(), room.map(|_| walk.from));
        let (room, failed) = (room.unwrap_or(services.me()), walk.knock.map(|(room, _)| room));
        services.observe(Knocked { room, via, diverted: failed.is_some() });
        (walk.knock, self.visit) = (Some((room, now)), self.visit + 1);
        walk.tried.push(room);
        if let Some(failed) = failed {
            services.reach("networld: a player is diverted");
            self.note(now, News::Diverted { room: failed, to: room });
        }
        self.ask(services, via, room);
    }

    fn ask(&self, services: &mut GameServices, via: Option<Address>, to: Address) {
        let (visit, player) = (self.visit, services.me());
        match via.filter(|_| services.keeps(CROSS_BY_LINK)) {
            Some(via) => send_once(services, via, GameMessage::Cross { visit, to }),
            None => send_once(services, to, GameMessage::Pass { visit, player }),
        }
    }

    pub fn keep_knocking(&mut self, services: &mut GameServices) {
        let Place::Corridor(Walk { from, knock: Some((room, since)), .. }) = self.place else {
            return;
        };
        let now = services.now();
        if now - since < self.seat || !services.keeps(DIVERT_PLAYERS) {
            self.ask(services, Some(from), room);
        } else if self.heard <= since {
            self.knock(services, None);
        } else {
            self.divert(services);
        }
    }

    pub fn on_ways(&mut self, services: &mut GameServices, open: Vec<Address>) {
        let Place::Corridor(Walk { from, knock: Some((room, _)), ways, .. }) = &mut self.place
        else {
            return;
        };
        let is_shut = room != from && !open.contains(room);
        (*ways, self.heard) = (open, services.now());
        if is_shut && services.keeps(DIVERT_PLAYERS) {
            self.divert(services);
        }
    }

    fn divert(&mut self, services: &mut GameServices) {
        let Place::Corridor(Walk { from, ways, tried, .. }) = &self.place else { return };
        let neighbours = ways.iter().filter(|_| tried.len() < MOST_NEIGHBOURS_TRIED);
        let next = neighbours.chain([from]).find(|room| !tried.contains(room)).copied();
        self.knock(services, next);
    }
}
