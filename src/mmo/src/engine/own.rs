//! One of this peer's entities, and the updates that it sends.

use std::collections::BTreeMap;

use sandtable_sim::actor::{Address, Instant};

use crate::Mode;
use crate::interest::{Finder, FinderCtx};
use crate::message::{Message, Stamp, Update};
use crate::objects::{Audience, Entity, Listener, Near};
use crate::tier::Tier;
use crate::transport::Lane;

/// How many of the nearest peers are sent an entity's updates, and how many while it gossips.
const MOST_LISTENERS: usize = 48;
const MOST_LISTENERS_IN_GOSSIP: usize = 12;
/// A peer of limited capacity shares out this much of it, since the number of senders changes.
const SHARED_CAPACITY: f32 = 0.8;
/// It also keeps shares for so many that have yet to come, since a smaller share is slow to be heard.
const NEWCOMERS: usize = 2;

pub(super) struct Own {
    pub entity: Entity,
    pub finder: Finder,
    pub audience: Audience,
    /// The peers that it last had to keep informed, and so probably hears from.
    pub listeners: Vec<Address>,
    pub last_update: Instant,
}

/// The nearest entity of each of the nearest peers.
pub(super) fn nearest_owners(near: &[Near], tier: Tier) -> Vec<Near> {
    let most = if tier == Tier::Gossip { MOST_LISTENERS_IN_GOSSIP } else { MOST_LISTENERS };
    let mut owners = Vec::<Near>::with_capacity(most);
    for other in near {
        if owners.iter().all(|known| known.id.owner != other.id.owner) {
            owners.push(*other);
        }
        if owners.len() == most {
            break;
        }
    }
    owners
}

impl Own {
    pub fn send_updates(
        &mut self,
        ctx: &mut FinderCtx,
        near: &[Near],
        shares: &BTreeMap<Address, usize>,
    ) {
        let now = ctx.turn.now();
        let view = ctx.settings.view;
        let tier = self.finder.tier();
        let is_served = ctx.mode == Mode::Server;
        let listeners: Vec<Listener> = if is_served {
            vec![Listener { peer: ctx.settings.centre, views: 0.0 }]
        } else {
            let owners = nearest_owners(near, tier).into_iter();
            owners
                .map(|other| Listener {
                    peer: other.id.owner.address,
                    views: other.distance / view,
                })
                .collect()
        };
        // Gossip has half of a limited capacity.
        let gossips = tier == Tier::Gossip && !is_served;
        self.listeners.clear();
        self.listeners.extend(listeners.iter().map(|listener| listener.peer));
        let all_shares = shares.values().sum::<usize>().max(listeners.len()) + NEWCOMERS;
        let all_shares = all_shares * if gossips { 2 } else { 1 };
        let capacity = ctx.capacity;
        let allowance = |peer| {
            let share = shares.get(&peer).map_or(1, |&it| it.max(1)) as f32 / all_shares as f32;
            Some((SHARED_CAPACITY * capacity? as f32 * if is_served { 1.0 } else { share }) as u32)
        };
        for peer in self.audience.due(now, &self.entity, view, listeners.into_iter()) {
            if !ctx.net.has_room(Lane::Game) {
                break;
            } else if !ctx.net.is_ready(ctx.turn, peer) {
                // In a crowd, handshakes with every passer-by would take the whole uplink.
                if !gossips {
                    ctx.net.call(ctx.turn, peer);
                }
            } else if ctx.allowances.permit_in_turn(ctx.turn, peer, self.entity.id.number) {
                let entity = &self.entity;
                let with_properties = self.audience.tell(now, entity, peer);
                let update = Update {
                    id: entity.id,
                    scene: entity.scene,
                    stamp: Stamp::at(now),
                    motion: entity.motion(now),
                    properties: with_properties.then(|| entity.properties.clone()),
                    gossips,
                    hosts: self.finder.hosts(),
                    allowance: allowance(peer),
                };
                let bytes = ctx.net.send(ctx.turn, peer, Message::Updates(vec![update]));
                ctx.allowances.charge(peer, bytes);
                self.last_update = now;
            }
        }
    }
}
