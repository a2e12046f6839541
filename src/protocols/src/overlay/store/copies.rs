//! This peer's copies, and who else must hear of them.
//!
//! Two rules bring all replicas into step: whoever has an entry sees that the owner gets it, and
//! the owner sees that the other replicas do.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Instant, Message, mix};

use super::entry::{Content, Entry, REMEMBER_REMOVALS_FOR, Rank, Record};
use super::message::{Body, Timer};
use super::safeguards::{FOLLOW_NEIGHBOURS, REMEMBER_REMOVALS};
use super::{COPIES, Ctx, Store, StoreMessage, StoreTimer};
use crate::overlay::{Endpoint, Key, Node};

/// A peer that is a replica no more drops the key after one or two of these.
const TIDY_INTERVAL: Duration = Duration::from_secs(30);

/// This peer's copy of one key.
pub(super) struct Bucket<V> {
    pub entries: BTreeMap<u64, Entry<V>>,
    /// The replicas, the owner first, as they were when this peer last acted on them.
    pub replicas: Vec<Node>,
    is_to_be_dropped: bool,
}

impl<V: Message> Store<V> {
    /// The version that a new write to an entry must exceed.
    pub(super) fn version(&self, key: Key, name: u64) -> u32 {
        self.entry(key, name).map_or(0, |entry| entry.version).max(self.floor)
    }

    pub(super) fn entry(&self, key: Key, name: u64) -> Option<&Entry<V>> {
        self.buckets.get(&key)?.entries.get(&name)
    }

    pub(super) fn remembered(
        &self,
        key: Key,
        now: Instant,
    ) -> impl Iterator<Item = (u64, &Entry<V>)> {
        let entries = self.buckets.get(&key).into_iter().flat_map(|bucket| &bucket.entries);
        entries.filter(move |(_, entry)| entry.remembered_until > now).map(|(&name, it)| (name, it))
    }

    /// Only new writes ask. Copies are always taken, or the replicas could not come to agree.
    pub(super) fn has_room(&self, key: Key, name: u64, now: Instant) -> bool {
        let held = self.buckets.get(&key).map_or(0, |bucket| bucket.entries.len());
        held < self.most_entries
            || self.entry(key, name).is_some_and(|entry| entry.remembered_until > now)
            || self.remembered(key, now).count() < self.most_entries
    }

    pub(super) fn summary(&self, key: Key, now: Instant) -> u64 {
        let entries = self.remembered(key, now);
        entries.fold(0, |hash, (name, entry)| {
            mix(mix(hash, name), entry.rank().hash ^ u64::from(entry.version))
        })
    }

    /// The names of a key's entries that are worth a copy, for checkers.
    pub(crate) fn names(&self, key: Key, now: Instant) -> impl Iterator<Item = u64> {
        self.remembered(key, now).map(|(name, _)| name)
    }

    /// The rank of such an entry, for checkers. The greater wins.
    pub(crate) fn rank(&self, key: Key, name: u64, now: Instant) -> Option<Rank> {
        self.entry(key, name).filter(|entry| entry.remembered_until > now).map(Entry::rank)
    }

    /// Takes a copy if it wins, and passes it on. `from` is `None` for a client's write, which the
    /// owner takes to the replicas itself.
    pub(super) fn merge(
        &mut self,
        ring: &mut Ctx<V>,
        key: Key,
        record: Record<V>,
        from: Option<Node>,
    ) {
        let (name, now) = (record.name, ring.now());
        let mut copy = Entry::from_record(record, now);
        if !ring.keeps(REMEMBER_REMOVALS) {
            copy.remembered_until = copy.expires;
        }
        let known = self.buckets.get_mut(&key).and_then(|bucket| bucket.entries.get_mut(&name));
        if let Some(known) = known.filter(|known| known.remembered_until > now) {
            let order = copy.compare(known);
            // A new owner numbers what it holds before it has heard from the last one.
            let is_stale = matches!(copy.content, Content::Held(_)) && copy.expires < known.expires;
            if order.is_ge() && is_stale && known.is_held_here && ring.owns(key) {
                known.version = copy.version.saturating_add(1);
                return self.pass_on(ring, key, name, ring.node());
            }
            if order.is_le() {
                return;
            }
        }
        self.insert(ring, key, name, copy);
        from.into_iter().for_each(|from| self.pass_on(ring, key, name, from));
    }

    pub(super) fn insert(&mut self, ring: &mut Ctx<V>, key: Key, name: u64, mut entry: Entry<V>) {
        match self.writes_until_sweep.checked_sub(1) {
            Some(left) => self.writes_until_sweep = left,
            None => self.sweep(ring.now()),
        }
        let bucket = self.buckets.entry(key).or_insert_with(|| Bucket {
            entries: BTreeMap::new(),
            replicas: ring.replica_set(key, COPIES),
            is_to_be_dropped: false,
        });
        if let (Content::Held(_), Some(replaced)) = (&entry.content, bucket.entries.get(&name)) {
            // Copies of what it replaces may outlive it.
            let outlived_until =
                replaced.remembered_until.min(entry.expires + REMEMBER_REMOVALS_FOR);
            entry.remembered_until = entry.remembered_until.max(outlived_until);
        }
        let replaced = bucket.entries.insert(name, entry).map_or(0, |replaced| replaced.version);
        if replaced > bucket.entries[&name].version {
            self.floor = self.floor.max(replaced);
        }
        self.tidy_later_if_stray(ring, key);
    }

    /// Frees forgotten entries, at a cost that the writes since the last sweep have paid for.
    fn sweep(&mut self, now: Instant) {
        self.writes_until_sweep = 64;
        self.buckets.retain(|_, bucket| {
            let forgotten = bucket.entries.values().filter(|entry| entry.remembered_until <= now);
            self.floor = forgotten.map(|entry| entry.version).fold(self.floor, u32::max);
            bucket.entries.retain(|_, entry| entry.remembered_until > now);
            self.writes_until_sweep += bucket.entries.len();
            !bucket.entries.is_empty()
        });
    }

    /// Whom this peer must keep up to date, if these are the replicas.
    fn dependants(replicas: &[Node], me: Node) -> &[Node] {
        match replicas {
            [owner, others @ ..] if *owner == me => others,
            _ => &replicas[..replicas.len().min(1)],
        }
    }

    pub(super) fn pass_on(&mut self, ring: &mut Ctx<V>, key: Key, name: u64, except: Node) {
        let dependants = Self::dependants(&self.buckets[&key].replicas, ring.node()).to_vec();
        for peer in dependants.into_iter().filter(|&peer| peer != except) {
            self.enqueue(ring, peer, key, name);
        }
    }

    pub(super) fn pass_on_all(&mut self, ring: &mut Ctx<V>, key: Key, to: Node) {
        if self.buckets.get(&key).is_some_and(|bucket| bucket.replicas.contains(&to)) {
            let names = Vec::from_iter(self.names(key, ring.now()));
            names.into_iter().for_each(|name| self.enqueue(ring, to, key, name));
        }
    }

    /// Acts on any change in a key's replicas.
    pub(super) fn follow(&mut self, ring: &mut Ctx<V>, key: Key) {
        let Some(bucket) = self.buckets.get_mut(&key) else { return };
        let (replicas, me) = (ring.replica_set(key, COPIES), ring.node());
        let before = std::mem::replace(&mut bucket.replicas, replicas.clone());
        for &peer in Self::dependants(&replicas, me) {
            if !Self::dependants(&before, me).contains(&peer) && ring.keeps(FOLLOW_NEIGHBOURS) {
                self.pass_on_all(ring, key, peer);
            }
        }
        self.tidy_later_if_stray(ring, key);
    }

    /// A peer that has failed may have missed anything, so it is new if it comes back.
    pub(super) fn forget_peer(&mut self, peer: Endpoint) {
        self.feeds.retain(|node, _| node.endpoint != peer);
        for bucket in self.buckets.values_mut() {
            match bucket.replicas.iter().position(|node| node.endpoint == peer) {
                Some(0) => bucket.replicas.clear(),
                Some(place) => _ = bucket.replicas.remove(place),
                None => {}
            }
        }
    }

    fn tidy_later_if_stray(&mut self, ring: &mut Ctx<V>, key: Key) {
        let is_stray = !self.buckets[&key].replicas.contains(&ring.node());
        if is_stray && !std::mem::replace(&mut self.is_tidying, true) {
            ring.set_timer(StoreTimer(Timer::Tidy), TIDY_INTERVAL);
        }
    }

    /// Drops the keys of which this peer has long been no replica, once their owners have them.
    pub(super) fn tidy(&mut self, ring: &mut Ctx<V>) {
        self.is_tidying = false;
        self.buckets.retain(|&key, bucket| {
            let is_stray = !bucket.replicas.contains(&ring.node());
            let was_stray = std::mem::replace(&mut bucket.is_to_be_dropped, is_stray);
            let is_handed_over =
                |owner: &&Node| self.feeds.get(owner).is_none_or(|feed| !feed.has(key));
            match bucket.replicas.first().filter(is_handed_over) {
                Some(&owner) if is_stray && was_stray => {
                    ring.send(owner, StoreMessage(Body::Dropped { key }));
                    false
                }
                _ => {
                    self.is_tidying |= is_stray;
                    true
                }
            }
        });
        if self.is_tidying {
            ring.set_timer(StoreTimer(Timer::Tidy), TIDY_INTERVAL);
        }
    }
}
