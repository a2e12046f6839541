//! One of this peer's entities, and the updates that it sends.

use crate::Mode;
use crate::finding::{Finder, Surroundings, Tier};
use crate::message::Message;
use crate::objects::{Audience, Entity, Listener, Near, Stamp, Update};
use crate::transport::Lane;

/// How many of the nearest peers are sent an entity's updates, and how many while it gossips.
const MOST_LISTENERS: (usize, usize) = (48, 12);
/// A peer of limited capacity shares out this much of it, since the number of senders changes.
const SHARED_CAPACITY: f32 = 0.8;

pub(super) struct Own {
    pub entity: Entity,
    pub finder: Finder,
    pub audience: Audience,
    /// Among how many its peer's capacity is shared on its account.
    pub shares: usize,
}

/// The nearest entity of each of the nearest peers.
pub(super) fn nearest_owners(near: &[Near], tier: Tier) -> Vec<Near> {
    let most = if tier == Tier::Gossip { MOST_LISTENERS.1 } else { MOST_LISTENERS.0 };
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
    pub fn send_updates(&mut self, around: &mut Surroundings, near: &[Near], all_shares: usize) {
        let (now, view, tier) = (around.turn.now(), around.settings.view, self.finder.tier());
        let is_served = around.mode == Mode::Server;
        let listeners: Vec<Listener> = if is_served {
            vec![(around.settings.centre, 0.0)]
        } else {
            let owners = nearest_owners(near, tier).into_iter();
            owners.map(|other| (other.id.owner.address, other.distance / view)).collect()
        };
        // Gossip has half of a limited capacity.
        let gossips = tier == Tier::Gossip && !is_served;
        self.shares = listeners.len().max(1) * if gossips { 2 } else { 1 };
        let senders = if is_served { 1 } else { all_shares.max(self.shares) };
        let allowance =
            around.capacity.map(|it| (SHARED_CAPACITY * it as f32) as u32 / senders as u32);
        for peer in self.audience.due(now, &self.entity, view, listeners.into_iter()) {
            if !around.net.has_room(Lane::Game) {
                break;
            } else if !around.net.is_ready(around.turn, peer) {
                // In a crowd, handshakes with every passer-by would take the whole uplink.
                if !gossips {
                    around.net.call(around.turn, peer);
                }
            } else if around.allowances.permit(around.turn, peer) {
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
                    allowance,
                };
                let bytes = around.net.send(around.turn, peer, Message::Updates(vec![update]));
                around.allowances.charge(peer, bytes);
            }
        }
    }
}
