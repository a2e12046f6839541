//! What the store has acknowledged, it keeps.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};

use super::{ClosestOwns, REPAIR_LIMIT};
use crate::overlay::facts::{Arrived, Joined};
use crate::overlay::store::facts::{ReadBegun, ReadEnded, WriteBegun, WriteEnded, WriteKept};
use crate::overlay::store::{COPIES, REMEMBER_REMOVALS_FOR, RequestId};
use crate::overlay::{Key, Ownership};

/// Checks `store-acknowledges-four-copies`, and `store-reads-last-write`: a get finds nothing older
/// than the last write that was acknowledged before it began.
///
/// Neither is demanded of a request within the repair limit of peers being
/// [misled](super). A write binds while one of the peers that held it is
/// among the key's four closest; four that stay the same for the limit all count as holding it.
/// It keeps every write of the run, and knows nothing of [`hold`](crate::overlay::Store::hold).
pub struct WritesLast {
    ring: ClosestOwns,
    limit: Duration,
    keys: BTreeMap<Key, History>,
    /// The requests that are under way.
    writing: BTreeMap<u64, OpenWrite>,
    reading: BTreeMap<(PeerId, RequestId), OpenRead>,
    misled_since: Option<Instant>,
    reads_judged: u64,
}

struct OpenWrite {
    key: Key,
    /// Its place in the key's history.
    place: usize,
}

struct OpenRead {
    key: Key,
    began: Instant,
}

#[derive(Default)]
struct History {
    replicas: Vec<PeerId>,
    replicas_since: Instant,
    writes: Vec<Write>,
}

struct Write {
    asked: WriteBegun,
    began: Instant,
    ended: Option<Instant>,
    fewest_members: usize,
    copies: BTreeSet<PeerId>,
    /// Who has it and can be asked for it. Once it has ended, it binds while anyone does.
    keepers: BTreeSet<PeerId>,
}

impl Write {
    fn binds_by(&self, time: Instant) -> bool {
        !self.keepers.is_empty() && self.ended.is_some_and(|ended| ended < time)
    }
}

impl Default for WritesLast {
    fn default() -> Self {
        Self::within(REPAIR_LIMIT)
    }
}

impl WritesLast {
    /// With another limit than [`REPAIR_LIMIT`].
    pub fn within(limit: Duration) -> Self {
        Self {
            ring: ClosestOwns::within(limit),
            limit,
            keys: BTreeMap::new(),
            writing: BTreeMap::new(),
            reading: BTreeMap::new(),
            misled_since: None,
            reads_judged: 0,
        }
    }

    /// For a DHT with another rule than Pastry's.
    #[must_use]
    pub fn ruled_by(self, ownership: Ownership) -> Self {
        Self { ring: self.ring.ruled_by(ownership), ..self }
    }

    /// How many gets have been held to an acknowledged write.
    pub fn reads_judged(&self) -> u64 {
        self.reads_judged
    }

    fn is_clear_since(&self, check: &Check, time: Instant) -> bool {
        self.ring.last_excuse(check).is_none_or(|excuse| time - excuse > self.limit)
    }

    fn on_new_members(&mut self, check: &Check, departed: Option<PeerId>) {
        let now = check.now();
        let is_clear = self.is_clear_since(check, now);
        let members = self.ring.members();
        for (&key, history) in &mut self.keys {
            let replicas = members.closest_few(key, COPIES);
            let have_settled = is_clear && now - history.replicas_since > self.limit;
            for write in &mut history.writes {
                write.fewest_members = write.fewest_members.min(members.count());
                if have_settled && write.binds_by(history.replicas_since) {
                    write.keepers.extend(&history.replicas);
                }
                let is_out = |peer| write.ended.is_some() && !replicas.contains(&peer);
                write.keepers.retain(|&peer| Some(peer) != departed && !is_out(peer));
            }
            if replicas != history.replicas {
                (history.replicas, history.replicas_since) = (replicas, now);
            }
        }
    }

    fn begin_write(&mut self, now: Instant, asked: WriteBegun) {
        let members = self.ring.members();
        let history = self.keys.entry(asked.key).or_insert_with(|| History {
            replicas: members.closest_few(asked.key, COPIES),
            replicas_since: now,
            writes: Vec::new(),
        });
        self.writing.insert(asked.write, OpenWrite { key: asked.key, place: history.writes.len() });
        history.writes.push(Write {
            asked,
            began: now,
            ended: None,
            fewest_members: members.count(),
            copies: BTreeSet::new(),
            keepers: BTreeSet::new(),
        });
    }

    fn end_write(&mut self, check: &mut Check, key: Key, place: usize) {
        let is_clear = self.is_clear_since(check, self.keys[&key].writes[place].began);
        let Some(History { replicas, writes, .. }) = self.keys.get_mut(&key) else { return };
        let write = &mut writes[place];
        write.ended = Some(check.now());
        write.keepers.retain(|peer| is_clear && replicas.contains(peer));
        let (name, copies) = (write.asked.name, write.copies.len());
        if is_clear && copies < COPIES.min(write.fewest_members) {
            let message = format!(
                "entry {name} of key {key} was acknowledged with only {copies} of its copies"
            );
            check.violation("store-acknowledges-four-copies", message);
        }
    }

    fn judge_read(&mut self, check: &mut Check, key: Key, began: Instant, found: &[(u64, u64)]) {
        let Some(history) = self.keys.get(&key).filter(|_| self.is_clear_since(check, began))
        else {
            return;
        };
        let binding = history.writes.iter().filter(|write| write.binds_by(began));
        let last_begun = BTreeMap::from_iter(binding.map(|write| (write.asked.name, write.began)));
        self.reads_judged += u64::from(!last_begun.is_empty());
        for (name, last_began) in last_begun {
            let value = found.iter().find(|&&(other, _)| other == name).map(|&(_, value)| value);
            // A wrong clock can cut any lifetime short.
            let may_have_expired = |write: &Write| {
                let is_over = |life| check.now() >= write.began + life;
                write.asked.lifetime.is_some_and(|life| {
                    is_over(life) || check.last_deception() >= Some(write.began)
                })
            };
            let explains = |write: &Write| {
                write.asked.name == name
                    && !write.binds_by(last_began)
                    && (write.asked.value == value || value.is_none() && may_have_expired(write))
            };
            if !history.writes.iter().any(explains) {
                let what = if value.is_some() { "an older value" } else { "nothing" };
                let message = format!(
                    "a get found {what} for entry {name} of key {key}, in place of the write that began at {last_began}"
                );
                check.violation("store-reads-last-write", message);
            }
        }
    }
}

impl Monitor for WritesLast {
    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&asked) = fact.get::<WriteBegun>() {
            self.begin_write(check.now(), asked);
        } else if let Some(WriteKept { write }) = fact.get() {
            let Some(&OpenWrite { key, place }) = self.writing.get(write) else { return };
            let Some(history) = self.keys.get_mut(&key) else { return };
            history.writes[place].copies.insert(peer);
            history.writes[place].keepers.insert(peer);
        } else if let Some(WriteEnded { write }) = fact.get() {
            let Some(OpenWrite { key, place }) = self.writing.remove(write) else { return };
            self.end_write(check, key, place);
        } else if let Some(&ReadBegun { request, key }) = fact.get() {
            self.reading.insert((peer, request), OpenRead { key, began: check.now() });
        } else if let Some(ReadEnded { request, found }) = fact.get() {
            let Some(OpenRead { key, began }) = self.reading.remove(&(peer, *request)) else {
                return;
            };
            self.judge_read(check, key, began, found);
        } else if fact.get::<Arrived>().is_none() {
            self.ring.on_fact(check, peer, fact);
            if fact.get::<Joined>().is_some() {
                self.on_new_members(check, None);
            }
        }
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        self.ring.on_life(check, peer, change);
        if change.is_departure() {
            self.on_new_members(check, Some(peer));
        }
    }

    /// A peer that is cut off for longer than removals are remembered can bring anything back.
    fn on_check(&mut self, check: &mut Check) -> Status {
        let now = check.now();
        self.misled_since =
            self.misled_since.or(Some(now)).filter(|_| !self.is_clear_since(check, now));
        if self.misled_since.is_some_and(|since| now - since >= REMEMBER_REMOVALS_FOR) {
            let writes = self.keys.values_mut().flat_map(|history| &mut history.writes);
            writes.for_each(|write| write.keepers.clear());
        }
        Status::Watching
    }
}
