//! Each member of a group gets each message once.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};

use super::{Members, REPAIR_LIMIT};
use crate::overlay::Key;
use crate::overlay::facts::{Attached, Heard, Member, Multicast, MulticastId};

/// Checks `multicast-at-most-once` always, and `multicast-reaches-all` while the ring is sound.
///
/// A message is expected at the members that were attached when it was published, and that stay.
/// A miss is excused if the ring was disturbed within the repair limit of the publication.
pub struct MulticastDelivery {
    members: Members,
    limit: Duration,
    attached: BTreeMap<Key, BTreeSet<PeerId>>,
    underway: BTreeMap<MulticastId, Underway>,
    /// The last disturbance other than the joins that built the ring.
    last_disturbed: Option<Instant>,
    tally: MulticastTally,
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
            members: Members::default(),
            limit,
            attached: BTreeMap::new(),
            underway: BTreeMap::new(),
            last_disturbed: None,
            tally: MulticastTally::default(),
        }
    }

    /// The counts so far.
    pub fn tally(&self) -> MulticastTally {
        self.tally
    }

    fn on_heard(&mut self, check: &mut Check, peer: PeerId, id: MulticastId) {
        let Some(message) = self.underway.get_mut(&id) else { return };
        if message.waiting.remove(&peer) {
            self.tally.delivered += 1;
            self.tally.total_delay += check.now() - message.published;
        }
        if !message.reached.insert(peer) {
            self.tally.duplicates += 1;
            let text = format!("{peer} got {} twice", describe(id, message.group));
            check.violation("multicast-at-most-once", text);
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

fn describe(id: MulticastId, group: Key) -> String {
    format!("message {} of {} in group {group}", id.serial, PeerId::at(id.origin.address))
}

impl Monitor for MulticastDelivery {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Heard { id, .. }) = fact.get() {
            self.on_heard(check, peer, id);
        } else if let Some(&Multicast { group, id }) = fact.get() {
            let waiting = self.attached.get(&group).cloned().unwrap_or_default();
            self.tally.expected += waiting.len() as u64;
            let (published, reached) = (check.now(), BTreeSet::new());
            self.underway.insert(id, Underway { group, published, waiting, reached });
            check.check_at(published + self.limit);
        } else if let Some(&Attached { group }) = fact.get() {
            self.attached.entry(group).or_default().insert(peer);
        } else if let Some(&Member { group, subscribed: false }) = fact.get() {
            self.stop_expecting(peer, |left| left == group);
        } else {
            self.members.on_fact(check, peer, fact);
            if fact.get::<crate::overlay::facts::Joined>().is_some() && !self.attached.is_empty() {
                self.last_disturbed = Some(check.now());
            }
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        self.members.on_life(peer, change);
        if change.is_departure() {
            self.stop_expecting(peer, |_| true);
            self.underway.values_mut().for_each(|message| _ = message.reached.remove(&peer));
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let disturbed =
            self.last_disturbed.max(check.last_fault()).max(self.members.last_misled(check));
        let (now, limit) = (check.now(), self.limit);
        self.underway.retain(|&id, message| {
            let overdue = now - message.published >= limit;
            let sound = disturbed.is_none_or(|disturbed| disturbed + limit < message.published);
            if let Some(peer) = message.waiting.first().filter(|_| overdue && sound) {
                let text = format!(
                    "{peer} never got {}, though nothing failed",
                    describe(id, message.group)
                );
                check.blame(*peer);
                check.violation("multicast-reaches-all", text);
            }
            !overdue
        });
        let awaited = self.underway.values().any(|message| !message.waiting.is_empty());
        if awaited { Status::Waiting } else { Status::Done }
    }
}
