//! Builds the server and the players.

use std::rc::Rc;

use sandtable_kind::Stage;
use sandtable_sim::actor::{Address, Birth, Instant, PeerId, Rng};
use sandtable_sim::net::Nat;
use sandtable_sim::sim::Sim;

use super::bot::{Blow, Bot, HARDEST_BLOW, Part};
use super::keys::{MmoKind, SERVER};
use super::walk::Ground;
use crate::{Centre, Cheat, Operator, Packet, Player, Scene, Settings};

const VOTERS: u32 = 5;

/// Picks a share of the numbers, evenly spaced.
fn is_among(share: f64, number: u32) -> bool {
    (f64::from(number) * share).floor() > (f64::from(number - 1) * share).floor()
}

impl MmoKind {
    pub(super) fn spawn(&self, stage: &Stage) -> (Sim<Packet>, Settings) {
        let (seed, peers, network) = (stage.seed(), stage.peers(), stage.network().clone());
        // Whoever knows a seed knows its keys, so a live server makes its own.
        let operator = (!stage.is_live()).then(|| Operator::seeded(seed));
        let mut settings = self.settings(operator.as_ref());
        settings.centre_uplink = network.bandwidth_of(SERVER);
        settings.ring = stage.pastry_among(|peer| peer != SERVER && !self.is_impostor(peer, peers));

        let mut sim = Sim::new(seed);
        let (shared, mode) = (settings.clone(), self.mode);
        let content = Rc::<[u8]>::from(vec![0; self.content as usize]);
        sim.spawn(move |birth| {
            let centre = Centre::new(birth, &shared, operator.clone()).starting_in(mode);
            centre.content(Rc::clone(&content)).rules(|_, blow: Blow| blow.damage <= HARDEST_BLOW)
        });
        let (keys, shared, is_settled) = (self.clone(), settings.clone(), stage.is_settled());
        sim.spawn_many(peers - 1, move |birth| {
            let cheat = keys
                .cheats(peers)
                .find_map(|(peer, cheat)| (peer == birth.peer()).then_some(cheat));
            let part = keys.part(birth, peers, cheat, is_settled);
            Player::new(birth, &shared, Bot::new(part))
                .behind_nat(network.nat_of(seed, birth.peer()) != Nat::Open)
                .cheating(cheat)
        });
        (sim, settings)
    }

    fn is_impostor(&self, peer: PeerId, peers: u32) -> bool {
        self.cheats(peers).any(|cheat| cheat == (peer, Cheat::Impostor))
    }

    fn part(&self, birth: &Birth, peers: u32, cheat: Option<Cheat>, is_settled: bool) -> Part {
        let number = birth.peer().0;
        let is_in_crowd = is_among(self.crowd.0, number);
        let square = Ground::Square { side: self.side(peers) };
        let spot =
            Ground::Spot { radius: self.spot.unwrap_or(self.view / 2.0), approach: self.view };
        let waits = number < peers && !is_settled;
        let controllers = (0..self.controllers).map(|name| (name, self.voters(name, peers)));
        Part {
            number,
            rng: Rng::keyed(birth.seed(), "bot", [number.into(), birth.incarnation().into()]),
            ground: (number > self.operators).then_some(if is_in_crowd { spot } else { square }),
            characters_ground: square,
            scene: Scene(if is_in_crowd { 0 } else { (number % self.scenes) as u16 }),
            speed: self.speed,
            arrives: Instant::ZERO + if waits { self.arrival(number) } else { Default::default() },
            falls_silent: Instant::ZERO + self.ends(peers),
            act_every: self.act_every.0,
            talk_every: self.talk_every.0,
            downloads: self.content > 0,
            // Shifted by one, so that the slow are not simply the crowd.
            capacity: is_among(self.slow.0, number + 1).then_some(self.capacity.0),
            overreaches: cheat == Some(Cheat::Overreach),
            controllers: controllers
                .filter(|(_, voters)| voters.contains(&birth.address()))
                .collect(),
        }
    }

    /// Each controller has the next five honest peers, round and round.
    fn voters(&self, controller: u32, peers: u32) -> Vec<Address> {
        let honest = peers - 1 - self.cheats.len() as u32;
        let places = (0..VOTERS.min(honest)).map(|place| (controller * VOTERS + place) % honest);
        places.map(|place| PeerId(place + 1).address()).collect()
    }
}
