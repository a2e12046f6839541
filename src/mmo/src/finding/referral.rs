//! A cell server in a crowd hands newcomers to those who are there already.
//!
//! An answer and its handshake cost the server about 600 bytes, and a referral about 30.

use sandtable_protocols::overlay::recent::Latest;
use sandtable_sim::actor::{Address, Turn};
use serde::{Deserialize, Serialize};

use super::{Cell, Listing, Matches, Registration, Surroundings};
use crate::message::Message;
use crate::objects::Entity;
use crate::transport::{Lane, Transport};
use crate::{Interest, Scene, Settings};

const MOST_GREETERS: usize = 32;
const MOST_REFERRED: usize = 3;
/// A server with this many handshakes under way begins no more for a crowd.
const MOST_CALLS: usize = 2;
const MOST_NAMED: usize = 12;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Referral {
    scene: Scene,
    crowd: u32,
    askers: Vec<Listing>,
}

/// The peers in crowds that this one has lately answered itself, with their cells.
#[derive(Default)]
pub(crate) struct Greeters(Latest<(Address, Cell), MOST_GREETERS>);

impl Greeters {
    pub fn deliver(
        &mut self,
        turn: &mut Turn,
        net: &mut Transport,
        settings: &Settings,
        answers: Vec<(Registration, Matches)>,
    ) {
        let may_refer = matches!(settings.interest, Interest::Auto | Interest::Gossip);
        let mut referred = Vec::new();
        for (asker, matches) in answers {
            let (to, is_crowd) =
                (asker.by.owner.address, matches.crowd >= settings.bounded_from / 2);
            let is_busy =
                !net.has_room(Lane::Cells) || !net.is_ready(turn, to) && net.calls() >= MOST_CALLS;
            let has_greeter =
                self.0.iter().any(|&(it, cell)| cell == asker.cell && net.is_ready(turn, it));
            if may_refer && is_crowd && is_busy && has_greeter {
                referred.push((asker.cell, matches.crowd, asker.listings[0]));
                continue;
            }
            if is_crowd && !self.0.contains(&(to, asker.cell)) {
                self.0.push((to, asker.cell));
            }
            net.send(turn, to, Message::Matches(matches));
        }
        let by_cell = referred.chunk_by(|one, other| one.0 == other.0);
        for batch in by_cell.flat_map(|all| all.chunks(MOST_REFERRED)) {
            let (cell, crowd, _) = batch[0];
            let fit = self.0.iter().rev().filter(|&&(it, of)| of == cell && net.is_ready(turn, it));
            let fit = Vec::from_iter(fit.map(|&(greeter, _)| greeter));
            if let Some(&greeter) = turn.rng().pick(&fit) {
                let askers = batch.iter().map(|&(.., asker)| asker).collect();
                let referral = Referral { scene: cell.scene(), crowd, askers };
                net.send(turn, greeter, Message::Referral(referral));
            }
        }
    }
}

impl Referral {
    pub fn answer<'a>(self, around: &mut Surroundings, own: impl Iterator<Item = &'a Entity>) {
        let (now, reach) = (around.turn.now(), around.settings.reach());
        let own = own.filter(|entity| entity.scene == self.scene);
        let own = Vec::from_iter(own.map(|it| Listing { id: it.id, at: it.motion(now).at }));
        for Listing { id, at } in self.askers.into_iter().take(MOST_REFERRED) {
            let near = around.replicas.near(now, self.scene, at, reach).into_iter();
            let others = near.map(|other| Listing { id: other.id, at: other.at }).take(MOST_NAMED);
            let listings = own.iter().copied().chain(others).collect();
            let matches = Matches { entity: id.number, cell: None, crowd: self.crowd, listings };
            around.net.send(around.turn, id.owner.address, Message::Matches(matches));
        }
    }
}
