//! Publishes this peer's entities, and keeps replicas of those near them.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::Address;
use serde_bytes::ByteBuf;

use super::own::{Own, nearest_owners};
use super::{Ctx, Engine};
use crate::facts::{Steered, Withdrawn};
use crate::interest::{Finder, FinderCtx};
use crate::message::{Gossip, Matches, Message, Properties, Referral, Update};
use crate::objects::Entity;
use crate::safeguards::{SPOT_FORGERIES, SPOT_TELEPORTS};
use crate::transport::Lane;
use crate::{EntityId, Mode, Motion, Offence, Point, Refusal, Scene, Tier};

/// Peers stay in touch a little beyond the reach at which they are introduced.
const KEEP_WITHIN: f32 = 1.1;

/// One of this peer's entities, as it was at the last frame.
#[derive(Clone, Copy)]
pub(crate) struct OwnEntity {
    pub id: EntityId,
    pub scene: Scene,
    pub at: Point,
    pub tier: Tier,
}

/// What this peer believed about another's entity at the last frame.
#[derive(Clone, Copy)]
pub(crate) struct Belief {
    pub at: Point,
    pub has_properties: bool,
}

/// With a small share, updates come seconds apart.
const SENDER_KEPT: Duration = Duration::from_secs(10);

impl Engine {
    pub fn entities(&self) -> impl Iterator<Item = OwnEntity> {
        self.own.values().map(|Own { entity, finder, .. }| OwnEntity {
            id: entity.id,
            scene: entity.scene,
            at: entity.motion(self.clock).at,
            tier: finder.tier(),
        })
    }

    /// `None` if it has not heard of the entity.
    pub fn belief_about(&self, entity: EntityId) -> Option<Belief> {
        let replica = self.replicas.get(entity).filter(|replica| replica.stamp.is_some())?;
        Some(Belief {
            at: replica.motion(self.clock).at,
            has_properties: replica.properties.is_some(),
        })
    }

    pub(crate) fn publish(
        &mut self,
        ctx: &mut Ctx,
        motion: Motion,
        bytes: ByteBuf,
    ) -> Result<EntityId, Refusal> {
        Refusal::unless_small(&bytes)?;
        motion.is_sound().then_some(()).ok_or(Refusal::OutOfBounds)?;
        let (id, at) = (EntityId { owner: self.me(), number: self.published }, ctx.now());
        let properties = Properties { version: 0, bytes };
        let entity = Entity { id, scene: self.scene, motion, at, properties };
        let finder = Finder::new(at, &self.settings);
        let (audience, listeners, last_update) = Default::default();
        self.own.insert(id.number, Own { entity, finder, audience, listeners, last_update });
        self.published += 1;
        ctx.observe(Steered { entity: id, scene: self.scene, motion });
        Ok(id)
    }

    pub(crate) fn entity(&mut self, id: EntityId) -> Result<&mut Entity, Refusal> {
        let entity = self.own.get_mut(&id.number).map(|own| &mut own.entity);
        entity.filter(|entity| entity.id == id).ok_or(Refusal::NotOwned(id))
    }

    pub(crate) fn withdraw(&mut self, ctx: &mut Ctx, id: EntityId) -> Result<(), Refusal> {
        self.entity(id)?;
        ctx.observe(Withdrawn { entity: id });
        for peer in self.own.remove(&id.number).iter().flat_map(|own| own.audience.peers()) {
            self.net.send(ctx, peer, Message::Gone(id));
        }
        Ok(())
    }

    /// The peers that are sent an entity's reliable updates, actions and speech.
    pub(super) fn in_earshot(&mut self, ctx: &Ctx, id: EntityId) -> Result<Vec<Endpoint>, Refusal> {
        let entity = self.entity(id)?;
        let (scene, at) = (entity.scene, entity.motion(ctx.now()).at);
        let mut near = self.replicas.near(ctx.now(), scene, at, self.settings.view);
        near.retain(|other| !other.is_lead);
        let owners = nearest_owners(&near, self.own[&id.number].finder.tier());
        Ok(owners.into_iter().map(|other| other.id.owner).collect())
    }

    fn split<'a>(&'a mut self, ctx: &'a mut Ctx) -> (FinderCtx<'a>, &'a mut BTreeMap<u32, Own>) {
        let finder_ctx = FinderCtx {
            mode: self.login.notice.mode,
            capacity: self.capacity,
            turn: ctx,
            net: &mut self.net,
            settings: &self.settings,
            replicas: &mut self.replicas,
            allowances: &mut self.allowances,
            cells: &mut self.cells,
        };
        (finder_ctx, &mut self.own)
    }

    /// Whether updates are being held back for want of room.
    pub(crate) fn is_uplink_full(&self) -> bool {
        !self.net.has_room(Lane::Game)
    }

    pub(super) fn have_all_been_answered(&self) -> bool {
        self.mode() == Mode::Server || self.own.values().all(|own| own.finder.has_been_answered)
    }

    pub(super) fn update_entities(&mut self, ctx: &mut Ctx) {
        let (now, entities) = (ctx.now(), self.own.values().map(|own| &own.entity));
        // The game is shown nothing until it is online.
        let entities = entities.filter(|_| self.login.is_online);
        self.replicas.review(now, entities, self.settings.view, &mut self.events);
        // A limited capacity is shared among the peers by how many entities each has to tell of.
        // In a crowd, many that it has stopped telling still use the share that they were given.
        self.senders.retain(|_, &mut heard| now - heard < SENDER_KEPT);
        let mut shares = BTreeMap::from_iter(self.senders.keys().map(|&peer| (peer, 0)));
        let (mut finder_ctx, own) = self.split(ctx);
        let within = KEEP_WITHIN * finder_ctx.settings.reach();
        if finder_ctx.capacity.is_some() {
            shares.extend(own.values().flat_map(|own| &own.listeners).map(|&peer| (peer, 0)));
            for (id, _) in finder_ctx.replicas.iter() {
                shares.entry(id.owner.address).and_modify(|entities| *entities += 1);
            }
        }
        // On a full uplink only the first gets room, so they take turns.
        let mut own = Vec::from_iter(own.values_mut());
        own.sort_by_key(|own| own.last_update);
        for own in own {
            let near =
                finder_ctx.replicas.near(now, own.entity.scene, own.entity.motion(now).at, within);
            own.finder.on_frame(&mut finder_ctx, &own.entity, &near);
            own.send_updates(&mut finder_ctx, &near, &shares);
        }
    }

    pub(super) fn on_updates(&mut self, ctx: &mut Ctx, from: Endpoint, updates: Vec<Update>) {
        let (now, sender) = (ctx.now(), from.address);
        for update in updates.into_iter().filter(|update| update.motion.is_sound()) {
            let id = update.id;
            if sender == self.settings.centre {
                self.replicas.on_update(now, update, &self.settings);
                self.replicas.forget_first_hand(id);
                continue;
            }
            if id.owner != from && ctx.keeps(SPOT_FORGERIES) {
                return self.net.accuse(ctx, sender, Offence::Forgery);
            }
            self.allowances.set(now, sender, update.allowance);
            self.senders.extend(self.capacity.map(|_| (sender, now)));
            let is_teleport = self.replicas.on_update(now, update, &self.settings);
            if is_teleport && id.owner == from && ctx.keeps(SPOT_TELEPORTS) {
                return self.net.accuse(ctx, sender, Offence::Teleport);
            }
        }
    }

    pub(super) fn on_gossip(&mut self, ctx: &mut Ctx, from: Address, gossip: Gossip) {
        let (mut finder_ctx, own) = self.split(ctx);
        gossip.hear(&mut finder_ctx, own.values().map(|own| &own.entity), from);
    }

    pub(super) fn on_referral(&mut self, ctx: &mut Ctx, referral: Referral) {
        let (mut finder_ctx, own) = self.split(ctx);
        referral.answer(&mut finder_ctx, own.values().map(|own| &own.entity));
    }

    pub(super) fn on_matches(&mut self, ctx: &mut Ctx, from: Address, matches: Matches) {
        let (mut finder_ctx, own) = self.split(ctx);
        if let Some(Own { entity, finder, .. }) = own.get_mut(&matches.entity) {
            finder.on_matches(&mut finder_ctx, entity, from, matches);
        }
    }

    pub(super) fn on_enrol(&mut self, ctx: &mut Ctx, owner: Endpoint, host: u32, number: u32) {
        if let Some(own) = self.own.get_mut(&host) {
            own.finder.on_enrol(ctx.now(), EntityId { owner, number });
        }
    }
}
