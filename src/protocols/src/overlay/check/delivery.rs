//! Each member of a group gets each message once.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};

use super::REPAIR_LIMIT;
use super::forest::Forest;
use super::uplinks::{KEEP_UP, LEAST_BACKLOG};
use crate::overlay::Key;
use crate::overlay::facts::{
    Arrived, Attached, Heard, Joined, Member, Multicast, MulticastId, Overloaded, Promised, Relayed,
};

const AT_MOST_ONCE: &str = "multicast-at-most-once";
const REACHES_ALL: &str = "multicast-reaches-all";
/// With no fault and no loss, a message has arrived or is gone after this part of the limit.
const CALM_JOURNEYS_IN_LIMIT: u32 = 8;

/// Checks `multicast-at-most-once` always, and `multicast-reaches-all` where no fault touched.
///
/// A message is expected at the members that were attached when it was published, and that stay.
/// A miss is excused only if the ring was disturbed within the repair limit before it or while it
/// travelled, and that shows on its own way: on its route to the root, or on the line of parents
/// from there to the member.
pub struct MulticastDelivery {
    forest: Forest,
    limit: Duration,
    attached: BTreeMap<Key, BTreeSet<PeerId>>,
    underway: BTreeMap<MulticastId, Underway>,
    routes: BTreeMap<Key, Routes>,
    /// Whether the DHT tells of every peer that relays a message.
    knows_relays: bool,
    /// When each peer last went down or froze.
    stopped: BTreeMap<PeerId, Instant>,
    /// The last join other than those that built the ring.
    last_join: Option<Instant>,
    /// The last peer to say that its uplink is full, and when.
    overloaded: Option<(PeerId, Instant)>,
    tally: MulticastTally,
    /// `None` unless somebody takes them.
    settled: Option<Vec<Delivery>>,
}

/// A message that a member has got, or will never get.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Delivery {
    pub id: MulticastId,
    pub member: PeerId,
    pub published: Instant,
    /// Whether the tally counts it.
    pub is_expected: bool,
    pub is_lost: bool,
}

/// When each peer last had a message for a group's key, to pass on or as its owner.
#[derive(Default)]
struct Routes {
    relayed: BTreeMap<PeerId, Instant>,
    arrived: BTreeMap<PeerId, Instant>,
}

/// Counts of deliveries to members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MulticastTally {
    /// Deliveries that were due: one for each message and each member that stayed for it.
    pub expected: u64,
    /// Those of them that were made.
    pub delivered: u64,
    /// Deliveries of a message to a member that had it already.
    pub duplicates: u64,
    /// The time from publication to delivery, summed over `delivered`.
    pub total_delay: Duration,
}

struct Underway {
    group: Key,
    published: Instant,
    waiting: BTreeSet<PeerId>,
    reached: BTreeSet<PeerId>,
    has_passed_root: bool,
    /// It had a calm journey, so no later fault excuses it.
    is_owed: bool,
}

impl Default for MulticastDelivery {
    fn default() -> Self {
        Self::within(REPAIR_LIMIT)
    }
}

impl MulticastDelivery {
    /// With another limit than [`REPAIR_LIMIT`], which is also how long a message may take.
    pub fn within(limit: Duration) -> Self {
        Self {
            forest: Forest::default(),
            limit,
            attached: BTreeMap::new(),
            underway: BTreeMap::new(),
            routes: BTreeMap::new(),
            knows_relays: false,
            stopped: BTreeMap::new(),
            last_join: None,
            overloaded: None,
            settled: None,
            tally: MulticastTally::default(),
        }
    }

    /// Calls groups by these names, in place of their keys.
    #[must_use]
    pub fn naming(mut self, names: impl IntoIterator<Item = (Key, String)>) -> Self {
        self.forest.names.extend(names);
        self
    }

    /// The counts so far.
    pub fn tally(&self) -> MulticastTally {
        self.tally
    }

    /// The deliveries that have been settled since the last call. Before the first, none are kept.
    #[doc(hidden)]
    pub fn take_settled(&mut self) -> Vec<Delivery> {
        self.settled.replace(Vec::new()).unwrap_or_default()
    }

    /// Stops waiting for the messages that were published so long ago.
    fn give_up_after(&mut self, now: Instant, wait: Duration) {
        self.underway.retain(|&id, &mut Underway { published, ref waiting, .. }| {
            let is_over = now - published >= wait;
            if let Some(settled) = self.settled.as_mut().filter(|_| is_over) {
                let lost =
                    |&member| Delivery { id, member, published, is_expected: true, is_lost: true };
                settled.extend(waiting.iter().map(lost));
            }
            !is_over
        });
    }

    fn on_published(&mut self, check: &mut Check, group: Key, id: MulticastId) {
        let waiting = self.attached.get(&group).cloned().unwrap_or_default();
        self.tally.expected += waiting.len() as u64;
        let (published, reached) = (check.now(), BTreeSet::new());
        let message =
            Underway { group, published, waiting, reached, has_passed_root: false, is_owed: false };
        self.underway.insert(id, message);
        self.routes.entry(group).or_default();
        check.check_at(published + self.limit);
    }

    fn on_heard(&mut self, check: &mut Check, peer: PeerId, id: MulticastId) {
        let Some(message) = self.underway.get_mut(&id) else { return };
        message.has_passed_root = true;
        check.judged(AT_MOST_ONCE, 1);
        if !message.reached.insert(peer) {
            self.tally.duplicates += 1;
            let text =
                format!("{peer} got {} twice", describe(id, &self.forest.name(message.group)));
            check.violation(AT_MOST_ONCE, text);
        }
        let (published, is_expected) = (message.published, message.waiting.remove(&peer));
        if let Some(settled) = &mut self.settled {
            settled.push(Delivery { id, member: peer, published, is_expected, is_lost: false });
        }
        if is_expected {
            self.tally.delivered += 1;
            self.tally.total_delay += check.now() - published;
            let is_excused = self.is_excused(check, id, peer);
            check.unless_excused(REACHES_ALL, is_excused);
        }
    }

    fn note_route(&mut self, now: Instant, peer: PeerId, fact: &Fact) {
        if let Some(Relayed { key }) = fact.get() {
            self.routes.get_mut(key).map(|routes| routes.relayed.insert(peer, now));
        } else if let Some(Arrived { key }) = fact.get() {
            self.routes.get_mut(key).map(|routes| routes.arrived.insert(peer, now));
        }
    }

    /// Whether anything has happened to the ring since a limit before a time.
    fn is_disturbed(&self, check: &Check, at: Instant) -> bool {
        let misled = self.forest.members.last_misled(check);
        self.last_join
            .max(check.last_fault())
            .max(misled)
            .is_some_and(|last| last + self.limit >= at)
    }

    fn is_excused(&self, check: &Check, id: MulticastId, member: PeerId) -> bool {
        let message = &self.underway[&id];
        let Underway { group, published, .. } = *message;
        if message.is_owed || !self.is_disturbed(check, published) {
            return false;
        }
        let Some(root) = self.forest.root_since(check, member, group, published) else {
            return true;
        };
        let Routes { relayed, arrived } = &self.routes[&group];
        let since = |(&peer, &at): (&PeerId, &Instant)| (at >= published).then_some(peer);
        if arrived.iter().filter_map(since).any(|owner| owner != root) {
            return true;
        }
        let may_have_lost_it = |peer: PeerId| {
            self.stopped.get(&peer) >= Some(&published) || self.forest.members.node(peer).is_none()
        };
        let mut holders = relayed.iter().filter_map(since).chain([PeerId::at(id.origin.address)]);
        !message.has_passed_root && (!self.knows_relays || holders.any(may_have_lost_it))
    }

    /// Judges the members that a message has not reached within the limit.
    fn judge_misses(&self, check: &mut Check, id: MulticastId) {
        let message = &self.underway[&id];
        let overloaded = self.overloaded.filter(|&(_, at)| at >= message.published);
        // Several slow hops may outlast the limit, though none waits long enough to complain.
        let is_still_sending = |peer: &PeerId| check.uplink_backlog(*peer) >= LEAST_BACKLOG;
        let overloaded = overloaded
            .map(|(peer, _)| peer)
            .or_else(|| message.reached.iter().copied().find(is_still_sending));
        for &peer in &message.waiting {
            let is_excused = self.is_excused(check, id, peer);
            if check.unless_excused(REACHES_ALL, is_excused) {
                let miss = format!(
                    "{} never got {}",
                    check.blame(peer),
                    describe(id, &self.forest.name(message.group))
                );
                match overloaded {
                    Some(full) => {
                        check.stalled(KEEP_UP, format!("{full}'s uplink is full, and {miss}"))
                    }
                    None => check.violation(
                        REACHES_ALL,
                        format!("{miss}, though nothing failed on its way"),
                    ),
                }
            }
        }
    }

    fn stop_expecting(&mut self, peer: PeerId, from_group: impl Fn(Key) -> bool) {
        for (_, members) in self.attached.iter_mut().filter(|&(&group, _)| from_group(group)) {
            members.remove(&peer);
        }
        for message in self.underway.values_mut().filter(|message| from_group(message.group)) {
            self.tally.expected -= u64::from(message.waiting.remove(&peer));
        }
    }
}

fn describe(id: MulticastId, group: &str) -> String {
    format!("message {} of {} in {group}", id.serial, PeerId::at(id.origin.address))
}

impl Monitor for MulticastDelivery {
    fn invariants(&self) -> Vec<&str> {
        vec![AT_MOST_ONCE, REACHES_ALL]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Multicast", "Heard", "Attached"]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Heard { id, .. }) = fact.get() {
            return self.on_heard(check, peer, id);
        } else if let Some(&Multicast { group, id }) = fact.get() {
            return self.on_published(check, group, id);
        } else if let Some(&Attached { group }) = fact.get().filter(|_| check.is_up(peer)) {
            self.attached.entry(group).or_default().insert(peer);
        } else if let Some(&Member { group, subscribed: false }) = fact.get() {
            self.stop_expecting(peer, |left| left == group);
        } else if fact.get::<Joined>().is_some() && !self.attached.is_empty() {
            self.last_join = Some(check.now());
        } else if fact.get::<Overloaded>().is_some() {
            self.overloaded = Some((peer, check.now()));
        }
        self.knows_relays |= fact.get::<Promised>().is_some();
        self.note_route(check.now(), peer, fact);
        self.forest.on_fact(check, peer, fact);
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        self.forest.on_life(peer, change);
        if change.is_departure() || change == Life::Paused {
            self.stopped.insert(peer, check.now());
        }
        if change.is_departure() {
            check.cut_off(peer).iter().for_each(|fact| self.note_route(check.now(), peer, fact));
            self.stop_expecting(peer, |_| true);
            self.underway.values_mut().for_each(|message| _ = message.reached.remove(&peer));
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let (now, limit) = (check.now(), self.limit);
        let awaited = self.underway.iter().filter(|(_, message)| !message.waiting.is_empty());
        let awaited = Vec::from_iter(awaited.map(|(&id, message)| (id, message.published)));
        for &(id, published) in &awaited {
            if now - published >= limit {
                self.judge_misses(check, id);
            } else if now - published >= limit / CALM_JOURNEYS_IN_LIMIT
                && !check.has_lost_messages()
                && !self.is_disturbed(check, published)
            {
                self.underway.entry(id).and_modify(|message| message.is_owed = true);
            }
        }
        self.give_up_after(now, limit);
        let is_waiting = awaited.iter().any(|&(_, published)| now - published < limit);
        if is_waiting { Status::Waiting } else { Status::Done }
    }

    fn on_end(&mut self, check: &mut Check) {
        self.give_up_after(check.now(), Duration::ZERO);
    }
}
