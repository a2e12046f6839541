//! Sends each peer the entries that it is owed, in small batches.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use sandtable_sim::actor::{Digest, Instant, Message};

use super::entry::Record;
use super::message::{Body, Timer};
use super::{Ctx, Store, StoreMessage, StoreTimer};
use crate::overlay::{Key, Node};

const FLUSH_INTERVAL: Duration = Duration::from_secs(1);
/// An entry that is larger goes alone.
const MOST_BATCH_BYTES: u64 = 1000;
/// A tag, a number and a length; and for each key, itself and a length.
const BATCH_HEADER: u64 = 9;
const BUCKET_HEADER: u64 = 20;
/// A receiver that has given this peer up sends no answer, and no failure is reported here.
const ANSWER_WITHIN: Duration = Duration::from_secs(30);

/// Names, not values, wait here, so it is no longer than the store and sends what is newest.
#[derive(Default)]
pub(super) struct Feed {
    queue: VecDeque<(Key, u64)>,
    queued: BTreeSet<(Key, u64)>,
    /// One at a time, so that resends to a dead peer cannot fill the uplink.
    unanswered: Option<Batch>,
}

struct Batch {
    number: u32,
    sent: Instant,
    names: Vec<(Key, u64)>,
}

impl Feed {
    fn push(&mut self, name: (Key, u64)) {
        if self.queued.insert(name) {
            self.queue.push_back(name);
        }
    }

    pub fn has(&self, key: Key) -> bool {
        let mut unanswered = self.unanswered.iter().flat_map(|batch| &batch.names);
        self.queued.range((key, 0)..=(key, u64::MAX)).next().is_some()
            || unanswered.any(|&(other, _)| other == key)
    }

    fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.unanswered.is_none()
    }
}

impl<V: Message> Store<V> {
    pub(super) fn enqueue(&mut self, ring: &mut Ctx<V>, peer: Node, key: Key, name: u64) {
        self.feeds.entry(peer).or_default().push((key, name));
        if !std::mem::replace(&mut self.is_flushing, true) {
            ring.set_timer(StoreTimer(Timer::Flush), FLUSH_INTERVAL);
        }
    }

    pub(super) fn flush(&mut self, ring: &mut Ctx<V>) {
        let (mut feeds, now) = (std::mem::take(&mut self.feeds), ring.now());
        for (&peer, feed) in &mut feeds {
            let overdue = feed.unanswered.take_if(|batch| now - batch.sent >= ANSWER_WITHIN);
            overdue.into_iter().flat_map(|batch| batch.names).for_each(|name| feed.push(name));
            if feed.unanswered.is_none() {
                self.send_batch(ring, peer, feed);
            }
        }
        feeds.retain(|_, feed| !feed.is_idle());
        (self.is_flushing, self.feeds) = (!feeds.is_empty(), feeds);
        if self.is_flushing {
            ring.set_timer(StoreTimer(Timer::Flush), FLUSH_INTERVAL);
        }
    }

    fn send_batch(&mut self, ring: &mut Ctx<V>, peer: Node, feed: &mut Feed) {
        let mut shelves: BTreeMap<Key, Vec<Record<V>>> = BTreeMap::new();
        let mut names = Vec::new();
        let mut bytes = BATCH_HEADER;
        let now = ring.now();
        while let Some(&(key, name)) = feed.queue.front() {
            let bucket = self.buckets.get(&key).filter(|bucket| bucket.replicas.contains(&peer));
            let entry = bucket.and_then(|bucket| bucket.entries.get(&name));
            if let Some(entry) = entry.filter(|entry| entry.remembered_until > now) {
                let record = entry.to_record(name, now);
                bytes += Digest::of(&record).bytes();
                bytes += if shelves.contains_key(&key) { 0 } else { BUCKET_HEADER };
                if bytes > MOST_BATCH_BYTES && !names.is_empty() {
                    break;
                }
                shelves.entry(key).or_default().push(record);
                names.push((key, name));
            }
            feed.queue.pop_front();
            feed.queued.remove(&(key, name));
        }
        if !names.is_empty() {
            let (batch, shelves) = (self.next_serial(), shelves.into_iter().collect());
            ring.send(peer, StoreMessage(Body::Copies { batch, shelves }));
            feed.unanswered = Some(Batch { number: batch, sent: now, names });
        }
    }

    pub(super) fn on_copies(
        &mut self,
        ring: &mut Ctx<V>,
        from: Node,
        batch: u32,
        shelves: Vec<(Key, Vec<Record<V>>)>,
    ) {
        for (key, records) in shelves {
            records.into_iter().for_each(|record| self.merge(ring, key, record, Some(from)));
        }
        ring.send(from, StoreMessage(Body::Copied { batch }));
    }

    pub(super) fn on_copied(&mut self, from: Node, number: u32) {
        if let Some(feed) = self.feeds.get_mut(&from) {
            feed.unanswered.take_if(|batch| batch.number == number);
        }
    }
}
