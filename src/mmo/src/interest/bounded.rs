//! Dynamic bounded regions. A host registers the entities round it as one, and shares the answers.
//!
//! Members are in the host's view, so it knows where they are without being told.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Address, Instant};

use super::{Finder, FinderCtx, Listing, Matches, Tier};
use crate::EntityId;
use crate::message::Message;
use crate::objects::{Entity, Near};

const MOST_MEMBERS: usize = 12;
/// How near its host an entity must be to join, and to stay, in views.
const JOIN_WITHIN: f32 = 1.0;
const STAY_WITHIN: f32 = 1.3;
/// The chance that an entity with no host in view becomes one, in a round.
const FOUNDING_CHANCE: f64 = 0.3;
/// How long a host gathers its cells' answers.
const COLLECTION_TIME: Duration = Duration::from_millis(900);
const MOST_SHARED: usize = 32;

pub(super) enum Role {
    Alone,
    /// It goes on registering itself until its host has served it.
    Member {
        host: EntityId,
        served: Option<Instant>,
    },
    Host {
        members: BTreeMap<EntityId, Instant>,
        finds: Vec<Listing>,
        share_at: Instant,
    },
}

impl Role {
    pub fn note_finds(&mut self, listings: &[Listing]) {
        if let Self::Host { finds, share_at, .. } = self
            && *share_at != Instant::NEVER
        {
            finds.extend(listings);
        }
    }

    pub fn is_served(&self) -> bool {
        matches!(self, Self::Member { served: Some(_), .. })
    }

    pub fn note_service(&mut self, now: Instant, by: Address) {
        if let Self::Member { host, served } = self
            && host.owner.address == by
        {
            *served = Some(now);
        }
    }
}

impl Finder {
    pub fn hosts(&self) -> bool {
        matches!(self.role, Role::Host { .. })
    }

    pub fn on_enrol(&mut self, now: Instant, member: EntityId) {
        if let Role::Host { members, .. } = &mut self.role
            && (members.len() < MOST_MEMBERS || members.contains_key(&member))
        {
            members.insert(member, now);
        }
    }

    /// Joins, leaves or founds a region, and gives the entities for which this one must register.
    pub(super) fn maintain_region(
        &mut self,
        ctx: &mut FinderCtx,
        entity: &Entity,
        near: &[Near],
    ) -> Vec<Listing> {
        let (now, round) = (ctx.turn.now(), ctx.settings.round());
        let mut listings = vec![Listing { id: entity.id, at: entity.motion(now).at }];
        self.choose_role(ctx, entity, near);
        match &mut self.role {
            Role::Alone => {}
            Role::Member { host, served } => {
                let enrol = Message::Enrol { host: host.number, member: entity.id.number };
                ctx.net.send(ctx.turn, host.owner.address, enrol);
                if served.is_some_and(|at| now - at <= round + COLLECTION_TIME) {
                    listings.clear();
                }
            }
            Role::Host { members, finds, share_at } => {
                members.retain(|_, enrolled| now - *enrolled <= round * 3 / 2);
                let present = near.iter().filter(|it| !it.is_lead && members.contains_key(&it.id));
                listings.extend(present.map(|member| Listing { id: member.id, at: member.at }));
                (*finds, *share_at) = (listings.clone(), now + COLLECTION_TIME);
            }
        }
        listings
    }

    fn choose_role(&mut self, ctx: &mut FinderCtx, entity: &Entity, near: &[Near]) {
        let [candidates, in_sight] = [JOIN_WITHIN, STAY_WITHIN].map(|views| {
            let within = near.iter().take_while(|it| it.distance <= views * ctx.settings.view);
            let hosts = |&id: &EntityId| ctx.replicas.get(id).is_some_and(|it| it.hosts);
            Vec::from_iter(within.map(|it| it.id).filter(hosts))
        });
        let is_settled = match &self.role {
            Role::Alone => false,
            Role::Member { host, served } => served.is_some() && in_sight.contains(host),
            // Of two hosts with no members, the one with the greater id gives way.
            Role::Host { members, .. } => {
                !members.is_empty() || candidates.iter().all(|&host| host > entity.id)
            }
        };
        if self.tier() != Tier::Bounded {
            self.role = Role::Alone;
        } else if !is_settled {
            let was_turned_away = matches!(self.role, Role::Member { served: None, .. });
            let rng = ctx.turn.rng();
            let founds = (candidates.is_empty() || was_turned_away) && rng.chance(FOUNDING_CHANCE);
            self.role = match rng.pick(&candidates) {
                _ if founds => Role::Host {
                    members: BTreeMap::new(),
                    finds: Vec::new(),
                    share_at: Instant::NEVER,
                },
                Some(&host) => Role::Member { host, served: None },
                None => Role::Alone,
            };
        }
    }

    pub(super) fn share_finds(&mut self, ctx: &mut FinderCtx, entity: &Entity) {
        let Role::Host { members, finds, share_at } = &mut self.role else { return };
        if ctx.turn.now() < *share_at {
            return;
        }
        *share_at = Instant::NEVER;
        finds.sort_by_key(|listing| listing.id);
        finds.dedup_by_key(|listing| listing.id);
        let is_member = |it: &&Listing| it.id != entity.id && members.contains_key(&it.id);
        for member in finds.iter().filter(is_member) {
            let distance = |other: &Listing| other.at.distance(member.at);
            let is_near =
                |it: &&Listing| it.id != member.id && distance(it) <= ctx.settings.reach();
            let mut listings = Vec::from_iter(finds.iter().filter(is_near).copied());
            let crowd = self.crowd.max(listings.len() as u32);
            listings.sort_by_key(|other| distance(other).to_bits());
            listings.truncate(MOST_SHARED);
            let matches = Matches { entity: member.id.number, cell: None, crowd, listings };
            ctx.net.send(ctx.turn, member.id.owner.address, Message::Matches(matches));
        }
    }
}
