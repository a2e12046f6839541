//! Decides who is sent an update, and when: dead reckoning, priorities and flow control.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sandtable_sim::actor::{Address, Instant, Turn};

use super::Entity;
use crate::Motion;
use crate::safeguards::HEED_CAPACITY;
use crate::transport::Bucket;

/// How wrong a listener's reckoning may get, in views, and how long it may go without an update.
struct Tolerance {
    error: f32,
    silence: Duration,
}

/// For those that can see the entity or are about to, and for the rest.
const CLOSE: Tolerance = Tolerance { error: 0.03, silence: Duration::from_millis(1500) };
const DISTANT: Tolerance = Tolerance { error: 0.1, silence: Duration::from_secs(4) };
const CLOSE_WITHIN: f32 = 1.2;
/// New properties go in so many updates in a row, and then in one now and again.
const PROPERTY_REPEATS: u8 = 2;
const PROPERTY_INTERVAL: Duration = Duration::from_secs(5);
/// An entity that has not asked for so long loses its place.
const PLACE_KEPT: Duration = Duration::from_secs(1);
const FORGET: Duration = Duration::from_secs(20);

/// A peer that may be sent updates, and how many views away its nearest entity is.
#[derive(Clone, Copy)]
pub(crate) struct Listener {
    pub peer: Address,
    pub views: f32,
}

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
        let urgencies = Vec::from_iter(listeners.map(|listener @ Listener { peer, views }| {
            let Tolerance { error, silence } = if views <= CLOSE_WITHIN { CLOSE } else { DISTANT };
            let urgency = self.0.get(&peer).map(|told| {
                let wrong = told.motion.after(now - told.at).at.distance(truth) / (error * view);
                let outdated = f32::from(told.version != entity.properties.version);
                wrong.max((now - told.at).div_duration_f32(silence)).max(outdated)
            });
            (listener, urgency)
        }));
        // On a full uplink the others grow ever more urgent, and would starve one that knows nothing.
        let untold = urgencies.iter().filter_map(|&(_, urgency)| urgency).fold(2.0, f32::max);
        let mut due = Vec::from_iter(urgencies.into_iter().filter_map(|(listener, urgency)| {
            let urgency = urgency.unwrap_or(untold);
            (urgency >= 1.0).then_some((urgency / (listener.views + 0.25), listener.peer))
        }));
        due.sort_by(|(one, _), (other, _)| other.total_cmp(one));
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
pub(crate) struct Allowances(BTreeMap<Address, Allowance>);

struct Allowance {
    bytes_per_second: u32,
    bucket: Bucket,
    heard: Instant,
    /// The entities that wait for it, by number, each with when it last asked.
    waiting: VecDeque<(u32, Instant)>,
}

impl Allowances {
    pub fn set(&mut self, now: Instant, peer: Address, bytes_per_second: Option<u32>) {
        let Some(rate) = bytes_per_second else {
            self.0.remove(&peer);
            return;
        };
        if !self.0.contains_key(&peer) {
            self.0.retain(|_, allowance| now - allowance.heard < FORGET);
        }
        let known = self.0.remove(&peer).map(|known| (known.bucket, known.waiting));
        let (bucket, waiting) = known.unwrap_or((Bucket::holding(0.0, now), VecDeque::new()));
        self.0.insert(peer, Allowance { bytes_per_second: rate, bucket, heard: now, waiting });
    }

    pub fn is_limited(&self, peer: Address) -> bool {
        self.0.contains_key(&peer)
    }

    /// A peer may be sent one more update of any size once the last has been paid off.
    pub fn permit(&mut self, turn: &Turn, peer: Address) -> bool {
        self.0.get_mut(&peer).filter(|_| turn.keeps(HEED_CAPACITY)).is_none_or(|allowance| {
            let rate = f64::from(allowance.bytes_per_second);
            allowance.bucket.fill(turn.now(), rate, rate) >= 0.0
        })
    }

    /// The same, for entities that take turns, so that none goes unheard of.
    pub fn permit_in_turn(&mut self, turn: &Turn, peer: Address, entity: u32) -> bool {
        let is_paid_off = self.permit(turn, peer);
        let limited = self.0.get_mut(&peer).filter(|_| turn.keeps(HEED_CAPACITY));
        let (Some(Allowance { waiting, .. }), now) = (limited, turn.now()) else { return true };
        match waiting.iter_mut().find(|(number, _)| *number == entity) {
            Some((_, asked)) => *asked = now,
            None => waiting.push_back((entity, now)),
        }
        waiting.retain(|&(_, asked)| now - asked < PLACE_KEPT);
        let is_next = is_paid_off && waiting.front().is_some_and(|&(number, _)| number == entity);
        is_next && waiting.pop_front().is_some()
    }

    pub fn charge(&mut self, peer: Address, bytes: u64) {
        self.0.entry(peer).and_modify(|allowance| allowance.bucket.take(bytes as f64));
    }
}

#[cfg(test)]
mod tests {
    use sandtable_sim::actor::PeerId;

    use sandtable_protocols::overlay::Endpoint;

    use super::*;
    use crate::message::Properties;
    use crate::{EntityId, Point, Scene};

    fn at(millis: u64) -> Instant {
        Instant::ZERO + Duration::from_millis(millis)
    }

    #[test]
    fn a_straight_walk_needs_no_update_and_a_turn_reaches_the_nearest_first() {
        let mut entity = Entity {
            id: EntityId { owner: Endpoint { address: PeerId(0).address(), life: 0 }, number: 0 },
            scene: Scene(0),
            motion: Motion { at: Point::default(), velocity: Point::new(5.0, 0.0) },
            at: at(0),
            properties: Properties { version: 0, bytes: Default::default() },
        };
        let (far, middle, near) = (PeerId(1).address(), PeerId(2).address(), PeerId(3).address());
        let listeners =
            [(far, 1.4), (middle, 0.9), (near, 0.1)].map(|(peer, views)| Listener { peer, views });
        let mut audience = Audience::default();
        assert!(listeners.iter().all(|it| audience.tell(at(0), &entity, it.peer)));
        let mut due = |ms, entity: &_| audience.due(at(ms), entity, 100.0, listeners.into_iter());
        assert_eq!(due(1400, &entity), []);
        assert_eq!(due(1500, &entity), [near, middle]);
        entity.motion.velocity = Point::new(-5.0, 0.0);
        assert_eq!(due(200, &entity), []);
        assert_eq!(due(400, &entity), [near, middle]);
        assert_eq!(due(1100, &entity), [near, middle, far]);
        audience.0.remove(&near);
        let starved = audience.due(at(19_000), &entity, 100.0, listeners.into_iter());
        assert_eq!(starved, [near, middle, far], "one that was never told is not left last");
    }
}
