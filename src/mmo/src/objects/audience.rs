//! Decides who is sent an update, and when: dead reckoning, priorities and flow control.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Address, Instant, Turn};

use super::Entity;
use crate::Motion;
use crate::safeguards::HEED_CAPACITY;
use crate::transport::Bucket;

/// For those that can see the entity or are about to, and for the rest: how wrong their reckoning
/// may get, in views, and how long they may go without an update.
const CLOSE: (f32, Duration) = (0.03, Duration::from_millis(1500));
const DISTANT: (f32, Duration) = (0.1, Duration::from_secs(4));
const CLOSE_WITHIN: f32 = 1.2;
/// New properties go in so many updates in a row, and then in one now and again.
const PROPERTY_REPEATS: u8 = 2;
const PROPERTY_INTERVAL: Duration = Duration::from_secs(5);
const FORGET: Duration = Duration::from_secs(20);

/// A peer that may be sent updates, and how many views away its nearest entity is.
pub(crate) type Listener = (Address, f32);

struct Told {
    motion: Motion,
    at: Instant,
    version: u32,
    repeats_left: u8,
    properties_at: Instant,
}

/// What each peer was last told of one entity.
#[derive(Default)]
pub(crate) struct Audience(BTreeMap<Address, Told>);

impl Audience {
    /// The listeners that are due an update, the most pressing first.
    pub fn due(
        &mut self,
        now: Instant,
        entity: &Entity,
        view: f32,
        listeners: impl Iterator<Item = Listener>,
    ) -> Vec<Address> {
        self.0.retain(|_, told| now - told.at < FORGET);
        let truth = entity.motion(now).at;
        let mut due = Vec::from_iter(listeners.filter_map(|(peer, views)| {
            let (error, silence) = if views <= CLOSE_WITHIN { CLOSE } else { DISTANT };
            let urgency = self.0.get(&peer).map_or(2.0, |told| {
                let wrong = told.motion.after(now - told.at).at.distance(truth) / (error * view);
                let outdated = f32::from(told.version != entity.properties.version);
                wrong.max((now - told.at).div_duration_f32(silence)).max(outdated)
            });
            (urgency >= 1.0).then_some((urgency / (views + 0.25), peer))
        }));
        due.sort_by(|one, other| other.0.total_cmp(&one.0));
        due.into_iter().map(|(_, peer)| peer).collect()
    }

    /// Notes that a peer is being sent an update, and says whether it should have the properties.
    pub fn tell(&mut self, now: Instant, entity: &Entity, peer: Address) -> bool {
        let (motion, version) = (entity.motion(now), entity.properties.version);
        let fresh =
            Told { motion, at: now, version, repeats_left: PROPERTY_REPEATS, properties_at: now };
        let told = match self.0.remove(&peer).filter(|told| told.version == version) {
            Some(told) => Told { motion, at: now, ..told },
            None => fresh,
        };
        let told = self.0.entry(peer).or_insert(told);
        let with_properties =
            told.repeats_left > 0 || now - told.properties_at >= PROPERTY_INTERVAL;
        if with_properties {
            (told.repeats_left, told.properties_at) = (told.repeats_left.saturating_sub(1), now);
        }
        with_properties
    }

    pub fn peers(&self) -> impl Iterator<Item = Address> {
        self.0.keys().copied()
    }
}

/// The rates at which peers of limited capacity will take this one's updates.
#[derive(Default)]
pub(crate) struct Allowances(BTreeMap<Address, (u32, Bucket, Instant)>);

impl Allowances {
    pub fn set(&mut self, now: Instant, peer: Address, bytes_per_second: Option<u32>) {
        let Some(rate) = bytes_per_second else {
            self.0.remove(&peer);
            return;
        };
        if !self.0.contains_key(&peer) {
            self.0.retain(|_, (.., heard)| now - *heard < FORGET);
        }
        let known = self.0.entry(peer).or_insert((rate, Bucket::holding(0.0, now), now));
        (known.0, known.2) = (rate, now);
    }

    pub fn has_any(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_limited(&self, peer: Address) -> bool {
        self.0.contains_key(&peer)
    }

    /// A peer may be sent one more update of any size once the last has been paid off.
    pub fn permit(&mut self, turn: &Turn, peer: Address) -> bool {
        self.0.get_mut(&peer).filter(|_| turn.keeps(HEED_CAPACITY)).is_none_or(
            |(rate, bucket, _)| bucket.fill(turn.now(), f64::from(*rate), f64::from(*rate)) >= 0.0,
        )
    }

    pub fn charge(&mut self, peer: Address, bytes: u64) {
        self.0.entry(peer).and_modify(|(_, bucket, _)| bucket.take(bytes as f64));
    }
}

#[cfg(test)]
mod tests {
    use sandtable_protocols::overlay::Endpoint;

    use super::super::Properties;
    use super::*;
    use crate::{EntityId, Point, Scene};

    fn at(millis: u64) -> Instant {
        Instant::ZERO + Duration::from_millis(millis)
    }

    #[test]
    fn a_straight_walk_needs_no_update_and_a_turn_reaches_the_nearest_first() {
        let mut entity = Entity {
            id: EntityId {
                owner: Endpoint { address: sandtable_sim::PeerId(0).address(), life: 0 },
                number: 0,
            },
            scene: Scene(0),
            motion: Motion { at: Point::default(), velocity: Point::new(5.0, 0.0) },
            at: at(0),
            properties: Properties { version: 0, bytes: Default::default() },
        };
        let (far, middle, near) = (
            sandtable_sim::PeerId(1).address(),
            sandtable_sim::PeerId(2).address(),
            sandtable_sim::PeerId(3).address(),
        );
        let listeners = [(far, 1.4), (middle, 0.9), (near, 0.1)];
        let mut audience = Audience::default();
        assert!(listeners.iter().all(|&(peer, _)| audience.tell(at(0), &entity, peer)));
        let mut due = |ms, entity: &_| audience.due(at(ms), entity, 100.0, listeners.into_iter());
        assert_eq!(due(1400, &entity), []);
        assert_eq!(due(1500, &entity), [near, middle]);
        entity.motion.velocity = Point::new(-5.0, 0.0);
        assert_eq!(due(200, &entity), []);
        assert_eq!(due(400, &entity), [near, middle]);
        assert_eq!(due(1100, &entity), [near, middle, far]);
    }
}
