//! What this peer believes about other peers' entities.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sandtable_sim::actor::{Address, Instant};

use super::Entity;
use crate::event::RawEvent;
use crate::message::{Properties, Stamp, Update};
use crate::{EntityId, Event, Motion, Point, Scene, Settings};

/// Long enough for one of a distant entity's updates to be lost.
const FIRST_HAND_LIFE: Duration = Duration::from_secs(9);
const RUMOUR_LIFE: Duration = Duration::from_secs(4);
const LEAD_LIFE: Duration = Duration::from_secs(6);
/// An entity vanishes a little further off than it appears, so that it does not flicker.
const VANISHING: f32 = 1.1;
const MOST_REPLICAS: usize = 2048;

pub(crate) struct Replica {
    pub scene: Scene,
    motion: Motion,
    /// When it had that motion.
    at: Instant,
    /// `None` for a lead: a place where a cell says that it was. The game is not shown those.
    pub stamp: Option<Stamp>,
    /// About when its owner last spoke of it.
    pub heard: Instant,
    expires: Instant,
    /// What its owner last said to this peer itself, which no rumour can change.
    first_hand: Option<(Stamp, Point)>,
    pub properties: Option<Properties>,
    pub gossips: bool,
    pub hosts: bool,
    pub is_shown: bool,
    is_gone: bool,
}

/// Another peer's entity, as seen from one of this peer's.
#[derive(Clone, Copy)]
pub(crate) struct Near {
    pub id: EntityId,
    pub distance: f32,
    pub at: Point,
    pub is_lead: bool,
}

#[derive(Default)]
pub(crate) struct Replicas(BTreeMap<EntityId, Replica>);

impl Replica {
    pub fn motion(&self, now: Instant) -> Motion {
        self.motion.after(now - self.at)
    }

    pub fn is_first_hand(&self) -> bool {
        self.first_hand.is_some()
    }

    pub fn set_properties(&mut self, new: Option<Properties>) {
        let version = self.properties.as_ref().map(|old| old.version);
        if new.as_ref().map(|new| new.version) > version {
            self.properties = new;
        }
    }
}

impl Replicas {
    pub fn get(&self, id: EntityId) -> Option<&Replica> {
        self.0.get(&id).filter(|replica| !replica.is_gone)
    }

    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut Replica> {
        self.0.get_mut(&id).filter(|replica| !replica.is_gone)
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &Replica)> {
        self.0.iter().filter(|(_, it)| !it.is_gone).map(|(&id, replica)| (id, replica))
    }

    fn entry(&mut self, now: Instant, id: EntityId, scene: Scene) -> Option<&mut Replica> {
        if self.0.len() >= MOST_REPLICAS && !self.0.contains_key(&id) {
            return None;
        }
        let replica = self.0.entry(id).or_insert_with(|| Replica {
            scene,
            motion: Motion::default(),
            at: now,
            stamp: None,
            heard: now,
            expires: now,
            first_hand: None,
            properties: None,
            gossips: false,
            hosts: false,
            is_shown: false,
            is_gone: false,
        });
        Some(replica).filter(|replica| !replica.is_gone)
    }

    /// Takes an update from its owner or the server. Says whether it is a teleport.
    pub fn on_update(&mut self, now: Instant, update: Update, settings: &Settings) -> bool {
        let Update { id, scene, stamp, motion, .. } = update;
        let Some(replica) = self.entry(now, id, scene) else { return false };
        replica.set_properties(update.properties);
        let before = replica.first_hand;
        if before.is_some_and(|(earlier, _)| earlier > stamp) {
            return false;
        }
        (replica.scene, replica.motion, replica.at) = (scene, motion, now);
        (replica.stamp, replica.heard, replica.expires) = (Some(stamp), now, now + FIRST_HAND_LIFE);
        (replica.gossips, replica.hosts) = (update.gossips, update.hosts);
        replica.first_hand = Some((stamp, motion.at));
        before.is_some_and(|(then, at)| then.is_teleport(stamp, [at, motion.at], settings))
    }

    /// Forgets where an entity said it was, since the server passes on reckoned places.
    pub fn forget_first_hand(&mut self, id: EntityId) {
        self.0.entry(id).and_modify(|replica| replica.first_hand = None);
    }

    /// Takes what a third peer says, if it is news.
    pub fn on_rumour(
        &mut self,
        now: Instant,
        id: EntityId,
        scene: Scene,
        stamp: Stamp,
        age: Duration,
        motion: Motion,
    ) -> Option<&mut Replica> {
        let replica = self.entry(now, id, scene)?;
        if replica.stamp < Some(stamp) {
            let heard = Instant::from_nanos(now.as_nanos().saturating_sub(age.as_nanos() as u64));
            (replica.motion, replica.at, replica.stamp) = (motion, now, Some(stamp));
            (replica.heard, replica.expires) = (heard, heard + RUMOUR_LIFE);
        }
        Some(replica)
    }

    pub fn on_lead(&mut self, now: Instant, id: EntityId, scene: Scene, at: Point) {
        if let Some(replica) = self.entry(now, id, scene).filter(|it| it.stamp.is_none()) {
            (replica.motion, replica.expires) = (Motion::still(at), now + LEAD_LIFE);
        }
    }

    /// It is remembered as gone for a while, so that a late update does not bring it back.
    pub fn on_gone(&mut self, now: Instant, id: EntityId) {
        self.0.entry(id).and_modify(|it| (it.is_gone, it.expires) = (true, now + FIRST_HAND_LIFE));
    }

    pub fn forget_those_of(&mut self, owner: Address) {
        let owned = self.0.iter_mut().filter(|(id, _)| id.owner.address == owner);
        owned.for_each(|(_, replica)| replica.is_gone = true);
    }

    /// Those within a distance of a place, nearest first.
    pub fn near(&self, now: Instant, scene: Scene, place: Point, within: f32) -> Vec<Near> {
        let all = self.iter().filter(|(_, replica)| replica.scene == scene).map(|(id, replica)| {
            let at = replica.motion(now).at;
            Near { id, distance: at.distance(place), at, is_lead: replica.stamp.is_none() }
        });
        let mut near = Vec::from_iter(all.filter(|near| near.distance <= within));
        // Distances are not negative, so their bits sort as they do.
        near.sort_by_key(|near| near.distance.to_bits());
        near
    }

    /// Drops those that have expired, and tells the game which have come into view or left it.
    pub fn review<'a>(
        &mut self,
        now: Instant,
        own: impl Iterator<Item = &'a Entity>,
        view: f32,
        events: &mut VecDeque<RawEvent>,
    ) {
        let eyes = Vec::from_iter(own.map(|entity| (entity.scene, entity.motion(now).at)));
        self.0.retain(|&id, replica| {
            let (at, is_kept) = (replica.motion(now).at, now < replica.expires);
            let within = if replica.is_shown { VANISHING * view } else { view };
            let sees = |&(scene, eye): &_| scene == replica.scene && at.distance(eye) <= within;
            let is_shown =
                is_kept && !replica.is_gone && replica.stamp.is_some() && eyes.iter().any(sees);
            if std::mem::replace(&mut replica.is_shown, is_shown) != is_shown {
                events.push_back(if is_shown { Event::Appeared(id) } else { Event::Vanished(id) });
            }
            is_kept
        });
    }
}
