//! Makes requests, and repeats them until they are answered.
//!
//! A write first learns its version and then is sent with it, so that no repeat of it, however
//! late, can undo a later write.

use std::time::Duration;

use sandtable_sim::actor::{Digest, Instant, Message};

use super::entry::{Content, Entry};
use super::facts::{ReadBegun, ReadEnded, WriteBegun, WriteEnded};
use super::message::{Body, Query, Reply, Timer};
use super::{Ctx, RequestId, Store, StoreEvent, StoreMessage, StoreTimer};
use crate::overlay::Key;

const RETRY_INTERVAL: Duration = Duration::from_secs(5);
const MOST_RETRIES: u32 = 36;
const MOST_PENDING: usize = 1024;

pub(super) struct Pending<V> {
    key: Key,
    /// `None` for a read.
    write: Option<Write<V>>,
    retries: u32,
}

struct Write<V> {
    id: u64,
    name: u64,
    /// Its version is 0 until the owner has given one.
    entry: Entry<V>,
}

impl<V> Pending<V> {
    fn target(&self) -> Option<(Key, u64)> {
        Some((self.key, self.write.as_ref()?.name))
    }
}

impl<V: Message> Store<V> {
    pub(super) fn begin_write(
        &mut self,
        ring: &mut Ctx<V>,
        key: Key,
        name: u64,
        value: Option<V>,
        lifetime: Option<Duration>,
    ) -> RequestId {
        let (write, digest) = (ring.rng().next_u64(), value.as_ref().map(hash));
        ring.observe(WriteBegun { write, key, name, value: digest, lifetime });
        let expires = lifetime.map_or(Instant::NEVER, |lifetime| ring.now() + lifetime);
        let entry = Entry::new(0, Content::Put { write, value }, expires);
        self.begin(ring, key, Some(Write { id: write, name, entry }))
    }

    pub(super) fn begin_read(&mut self, ring: &mut Ctx<V>, key: Key) -> RequestId {
        let request = self.begin(ring, key, None);
        ring.observe(ReadBegun { request, key });
        request
    }

    fn begin(&mut self, ring: &mut Ctx<V>, key: Key, write: Option<Write<V>>) -> RequestId {
        let (id, pending) = (RequestId(self.next_serial()), Pending { key, write, retries: 0 });
        if self.pending.len() >= MOST_PENDING {
            self.events.push_back(StoreEvent::GaveUp(id));
            return id;
        }
        // One peer's writes to one entry go in turn, so that its last one wins.
        let must_wait = self.next_write_to(pending.target()).is_some();
        self.pending.insert(id, pending);
        if !must_wait {
            self.ask(ring, id);
        }
        id
    }

    fn next_write_to(&self, target: Option<(Key, u64)>) -> Option<RequestId> {
        let target = Some(target?);
        self.pending.iter().find(|(_, pending)| pending.target() == target).map(|(&id, _)| id)
    }

    fn ask(&self, ring: &mut Ctx<V>, id: RequestId) {
        let Pending { key, write, .. } = &self.pending[&id];
        let query = match write {
            None => Query::Read { summary: 0 },
            Some(write) if write.entry.version == 0 => Query::Version { name: write.name },
            Some(write) => Query::Write(write.entry.to_record(write.name, ring.now())),
        };
        ring.route(*key, StoreMessage(Body::Request { id, query }));
        ring.set_timer(StoreTimer(Timer::Retry(id)), RETRY_INTERVAL);
    }

    pub(super) fn retry(&mut self, ring: &mut Ctx<V>, id: RequestId) {
        let Some(pending) = self.pending.get_mut(&id) else { return };
        pending.retries += 1;
        if pending.retries < MOST_RETRIES {
            self.ask(ring, id);
        } else {
            self.finish(ring, id, StoreEvent::GaveUp(id));
        }
    }

    pub(super) fn on_answer(&mut self, ring: &mut Ctx<V>, id: RequestId, reply: Reply<V>) {
        let Some(pending) = self.pending.get_mut(&id) else { return };
        match (reply, &mut pending.write) {
            (Reply::Version(highest), Some(write)) if write.entry.version == 0 => {
                write.entry.version = highest.saturating_add(1);
                self.ask(ring, id);
            }
            (Reply::Written, Some(write)) => {
                ring.observe(WriteEnded { write: write.id });
                self.finish(ring, id, StoreEvent::Written(id));
            }
            (Reply::Full, Some(_)) => self.finish(ring, id, StoreEvent::Full(id)),
            (Reply::Entries(entries), None) => {
                let found = entries.iter().map(|(name, value)| (*name, hash(value))).collect();
                ring.observe(ReadEnded { request: id, found });
                self.finish(ring, id, StoreEvent::Entries(id, entries));
            }
            _ => {}
        }
    }

    fn finish(&mut self, ring: &mut Ctx<V>, id: RequestId, event: StoreEvent<V>) {
        ring.cancel_timer(StoreTimer(Timer::Retry(id)));
        self.events.push_back(event);
        let target = self.pending.remove(&id).and_then(|pending| pending.target());
        if let Some(next) = self.next_write_to(target) {
            self.ask(ring, next);
        }
    }
}

fn hash<V: Message>(value: &V) -> u64 {
    Digest::of(value).hash()
}
