//! In a crowd, neighbours swap what they know of the entities round each other.
//!
//! A rumour takes about 13 bytes where an update of its own takes 90, and needs no handshake with
//! the entity's owner. Rumours are not signed, so nobody is ever accused on their evidence.

use std::time::Duration;

use sandtable_sim::actor::{Address, Instant};

use super::{Finder, FinderCtx, Tier};
use crate::message::{Gossip, Message, Properties, Rumour, Stamp};
use crate::objects::{Entity, Near};
use crate::transport::Lane;
use crate::{EntityId, Interest, Motion, Path, Point, Settings};

/// Between exchanges in a crowd, and at its edge.
const CROWD_INTERVAL: Duration = Duration::from_millis(300);
const EDGE_INTERVAL: Duration = Duration::from_millis(600);
const CALL_INTERVAL: Duration = Duration::from_millis(700);
const MOST_RUMOURS: usize = 44;
/// A partner is one of so many nearest, if any of them has a session.
const PARTNERS: usize = 32;
const MANY_UNMET: usize = 4;
const OLDEST: Duration = Duration::from_secs(3);
const AGE_UNIT: Duration = Duration::from_millis(100);
/// One rumour in so many carries its entity's properties, if they are this small.
const PROPERTIES_ONE_IN: u64 = 10;
const MOST_PROPERTY_BYTES: usize = 48;
/// About what an answer weighs.
const ANSWER_BYTES: f32 = 900.0;

/// What this peer could tell of an entity.
struct Known<'a> {
    id: EntityId,
    stamp: Stamp,
    heard: Instant,
    motion: Motion,
    properties: Option<&'a Properties>,
}

/// The units of a rumour's offset and of its velocity.
fn units(settings: &Settings) -> (f32, f32) {
    (settings.view / 256.0, settings.top_speed / 100.0)
}

fn first_allowance(ctx: &FinderCtx) -> Option<u32> {
    ctx.capacity.map(|rate| rate.div_ceil(PARTNERS as u32))
}

impl Finder {
    pub(super) fn gossip(&mut self, ctx: &mut FinderCtx, entity: &Entity, near: &[Near]) {
        let now = ctx.turn.now();
        if now < self.next_gossip || !ctx.net.has_room(Lane::Game) {
            return;
        }
        // Those in a crowd send few updates, so whoever stands at its edge must ask too.
        let is_inside = self.tier() == Tier::Gossip;
        let gossips = |other: &&Near| ctx.replicas.get(other.id).is_some_and(|it| it.gossips);
        // One exchange also tells a newcomer more than a second of handshakes would.
        let unmet =
            near.iter().filter(|other| other.is_lead && other.distance <= ctx.settings.view);
        let is_catching_up = ctx.settings.interest == Interest::Auto && unmet.count() >= MANY_UNMET;
        let suits = |other: &&Near| is_inside || is_catching_up || gossips(other);
        let partners = Vec::from_iter(near.iter().filter(suits));
        let affordable = ctx.capacity.map_or(0.0, |rate| 2.0 * ANSWER_BYTES / rate as f32);
        let interval = if is_inside { CROWD_INTERVAL } else { EDGE_INTERVAL };
        let interval = interval.max(Duration::from_secs_f32(affordable)) * 9 / 10;

        let is_ready = |other: &&Near| ctx.net.is_ready(ctx.turn, other.id.owner.address);
        let (close, further) = partners.split_at(partners.len().min(PARTNERS));
        let (mut ready, strangers): (Vec<&Near>, Vec<_>) =
            close.iter().copied().partition(is_ready);
        if ready.is_empty() {
            ready.extend(further.iter().copied().find(is_ready));
        }
        let stranger = strangers.iter().find(|it| !ctx.net.is_calling(it.id.owner.address));
        if let Some(stranger) =
            stranger.filter(|_| now >= self.next_call || ready.len() + ctx.net.calls() < 3)
        {
            self.next_call = now + CALL_INTERVAL;
            ctx.net.call(ctx.turn, stranger.id.owner.address);
        }
        // A tunnel spends a third peer's uplink, so it is the last resort, and used sparingly.
        let is_tunnelled =
            |other: &Near| matches!(ctx.net.path_to(other.id.owner.address), Some(Path::Tunnel(_)));
        if ready.iter().all(|other| is_tunnelled(other)) && !ready.is_empty() {
            self.next_gossip = now + interval + EDGE_INTERVAL;
        } else if !ready.is_empty() {
            self.next_gossip = now + interval;
            ready.retain(|other| !is_tunnelled(other));
        }
        let Some(partner) = ctx.turn.rng().pick(&ready) else { return };
        let (to, asking) = (partner.id.owner.address, Some(entity.motion(now).at));
        let mut gossip = Gossip {
            scene: entity.scene,
            about: partner.at,
            rumours: vec![],
            asking,
            allowance: first_allowance(ctx),
        };
        if !ctx.allowances.is_limited(to) {
            gossip.fill(ctx, std::iter::once(entity), to, &[]);
        }
        if ctx.allowances.permit(ctx.turn, to) {
            let bytes = ctx.net.send(ctx.turn, to, Message::Gossip(gossip));
            ctx.allowances.charge(to, bytes);
        }
    }
}

impl Gossip {
    /// Adds this peer's own entities and those nearest the receiver, unless it has as fresh news.
    fn fill<'a>(
        &mut self,
        ctx: &mut FinderCtx,
        own: impl Iterator<Item = &'a Entity>,
        to: Address,
        theirs: &[Rumour],
    ) {
        let (now, reach) = (ctx.turn.now(), ctx.settings.reach());
        let own = own.filter(|it| it.scene == self.scene);
        let own = own.map(|it| Known {
            id: it.id,
            stamp: Stamp::at(now),
            heard: now,
            motion: it.motion(now),
            properties: Some(&it.properties),
        });
        let near = ctx.replicas.near(now, self.scene, self.about, reach);
        let others = near.iter().filter(|other| other.id.owner.address != to).filter_map(|other| {
            let it = ctx.replicas.get(other.id).filter(|it| now - it.heard < OLDEST)?;
            Some(Known {
                id: other.id,
                stamp: it.stamp?,
                heard: it.heard,
                motion: it.motion(now),
                properties: it.properties.as_ref(),
            })
        });
        let known = own.filter(|own| own.motion.at.distance(self.about) <= reach).chain(others);
        let (step, speed) = units(ctx.settings);
        for Known { id, stamp, heard, motion, properties } in known.take(MOST_RUMOURS) {
            if theirs.iter().any(|rumour| rumour.id == id && rumour.stamp >= stamp) {
                continue;
            }
            let (offset, velocity) = (motion.at - self.about, motion.velocity);
            let is_drawn = ctx.turn.rng().below(PROPERTIES_ONE_IN) == 0;
            self.rumours.push(Rumour {
                id,
                stamp,
                // Each hop counts for something, so that no rumour goes round for ever.
                age: (now - heard).div_duration_f32(AGE_UNIT) as u8 + 1,
                offset: [offset.x, offset.y].map(|it| (it / step).round() as i16),
                velocity: [velocity.x, velocity.y].map(|it| (it / speed).round() as i8),
                properties: properties
                    .filter(|it| is_drawn && it.bytes.len() <= MOST_PROPERTY_BYTES)
                    .cloned(),
            });
        }
    }

    pub fn hear<'a>(
        self,
        ctx: &mut FinderCtx,
        own: impl Iterator<Item = &'a Entity>,
        from: Address,
    ) {
        let Self { scene, about, rumours, asking, allowance } = self;
        if allowance.is_some() && !ctx.allowances.is_limited(from) {
            ctx.allowances.set(ctx.turn.now(), from, allowance);
        }
        if let Some(about) = asking.filter(|at| at.is_sound() && ctx.net.has_room(Lane::Game)) {
            let mut answer = Self {
                scene,
                about,
                rumours: Vec::new(),
                asking: None,
                allowance: first_allowance(ctx),
            };
            answer.fill(ctx, own, from, &rumours);
            ctx.net.send(ctx.turn, from, Message::Gossip(answer));
        }
        let ((step, speed), now) = (units(ctx.settings), ctx.turn.now());
        for Rumour { id, stamp, age, offset, velocity, properties } in rumours {
            let owner = id.owner.address;
            if owner == ctx.turn.me() || ctx.net.has_banned(owner) || !about.is_sound() {
                continue;
            }
            let at = about + Point::new(offset[0].into(), offset[1].into()) * step;
            let velocity = Point::new(velocity[0].into(), velocity[1].into()) * speed;
            let (age, motion) = (AGE_UNIT * age.into(), Motion { at, velocity });
            if let Some(replica) = ctx.replicas.on_rumour(now, id, scene, stamp, age, motion) {
                // Its owner's own word outranks any version that a third peer may claim.
                if !replica.is_first_hand() {
                    replica.set_properties(properties);
                }
            }
        }
    }
}
