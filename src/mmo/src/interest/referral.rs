//! A cell server in a crowd hands newcomers to those who are there already.
//!
//! An answer and its handshake cost the server about 600 bytes, and a referral about 30.

use sandtable_protocols::overlay::recent::Latest;
use sandtable_sim::actor::{Address, Turn};

use super::FinderCtx;
use crate::message::{Cell, Listing, Matches, Message, Referral, Registration};
use crate::objects::Entity;
use crate::transport::{Lane, Transport};
use crate::{Interest, Settings};

const MOST_GREETERS: usize = 32;
const MOST_REFERRED: usize = 3;
/// A server with this many handshakes under way begins no more for a crowd.
const MOST_CALLS: usize = 2;
const MOST_NAMED: usize = 12;

/// The peers in crowds that this one has lately answered itself, with their cells.
#[derive(Default)]
pub(crate) struct Greeters(Latest<Greeter, MOST_GREETERS>);

#[derive(PartialEq)]
struct Greeter {
    peer: Address,
    cell: Cell,
}

/// An asker that a greeter is to answer.
struct Referred {
    cell: Cell,
    crowd: u32,
    asker: Listing,
}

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
                self.0.iter().any(|it| it.cell == asker.cell && net.is_ready(turn, it.peer));
            if may_refer && is_crowd && is_busy && has_greeter {
                referred.push(Referred {
                    cell: asker.cell,
                    crowd: matches.crowd,
                    asker: asker.listings[0],
                });
                continue;
            }
            let greeter = Greeter { peer: to, cell: asker.cell };
            if is_crowd && !self.0.contains(&greeter) {
                self.0.push(greeter);
            }
            net.send(turn, to, Message::Matches(matches));
        }
        let by_cell = referred.chunk_by(|one, other| one.cell == other.cell);
        for batch in by_cell.flat_map(|all| all.chunks(MOST_REFERRED)) {
            let Referred { cell, crowd, .. } = batch[0];
            let fit =
                self.0.iter().rev().filter(|it| it.cell == cell && net.is_ready(turn, it.peer));
            let fit = Vec::from_iter(fit.map(|greeter| greeter.peer));
            if let Some(&greeter) = turn.rng().pick(&fit) {
                let askers = batch.iter().map(|referred| referred.asker).collect();
                let referral = Referral { scene: cell.scene(), crowd, askers };
                net.send(turn, greeter, Message::Referral(referral));
            }
        }
    }
}

impl Referral {
    pub fn answer<'a>(self, ctx: &mut FinderCtx, own: impl Iterator<Item = &'a Entity>) {
        let (now, reach) = (ctx.turn.now(), ctx.settings.reach());
        let own = own.filter(|entity| entity.scene == self.scene);
        let own = Vec::from_iter(own.map(|it| Listing { id: it.id, at: it.motion(now).at }));
        for Listing { id, at } in self.askers.into_iter().take(MOST_REFERRED) {
            let near = ctx.replicas.near(now, self.scene, at, reach).into_iter();
            let others = near.map(|other| Listing { id: other.id, at: other.at }).take(MOST_NAMED);
            let listings = own.iter().copied().chain(others).collect();
            let matches = Matches { entity: id.number, cell: None, crowd: self.crowd, listings };
            ctx.net.send(ctx.turn, id.owner.address, Message::Matches(matches));
        }
    }
}
