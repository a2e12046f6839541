//! What the store has acknowledged, it keeps.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};

use super::{Misled, REPAIR_LIMIT};
use crate::overlay::facts::{Arrived, Joined};
use crate::overlay::store::facts::{ReadBegun, ReadEnded, WriteBegun, WriteEnded, WriteKept};
use crate::overlay::store::{COPIES, REMEMBER_REMOVALS_FOR, RequestId};
use crate::overlay::{Key, Ownership};

const FOUR_COPIES: &str = "store-acknowledges-four-copies";
const LAST_WRITE: &str = "store-reads-last-write";

/// Checks `store-acknowledges-four-copies`, and `store-reads-last-write`: a get finds nothing older
/// than the last write that was acknowledged before it began.
///
/// Neither is demanded of a request if one of the key's closest peers, or a peer that served it, was
/// [misled](super) within the repair limit. A write binds while one of the peers that held it is
/// among the key's four closest; four that stay the same for the limit all count as holding it.
/// It keeps every write of the run, and knows nothing of [`hold`](crate::overlay::Store::hold).
pub struct WritesLast {
    ring: Misled,
    limit: Duration,
    keys: BTreeMap<Key, History>,
    /// The requests that are under way.
    writing: BTreeMap<u64, OpenWrite>,
    reading: BTreeMap<(PeerId, RequestId), OpenRead>,
    misled_since: Option<Instant>,
    reads_judged: u64,
    has_been_read: bool,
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
    /// When each peer last took a message for the key as its owner, or kept a write.
    servers: BTreeMap<PeerId, Instant>,
    writes: Vec<Write>,
}

impl History {
    /// Whether all who have had a say in the key since a time knew the ring as it was.
    fn is_clear_since(&self, ring: &Misled, check: &Check, since: Instant) -> bool {
        let servers = self.servers.iter().filter(|&(_, &at)| at >= since).map(|(peer, _)| peer);
        !servers.chain(&self.replicas).any(|&peer| ring.excuses(check, peer, since))
    }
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
            ring: Misled::new(limit, Ownership::default()),
            limit,
            keys: BTreeMap::new(),
            writing: BTreeMap::new(),
            reading: BTreeMap::new(),
            misled_since: None,
            reads_judged: 0,
            has_been_read: false,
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

    fn on_new_members(&mut self, check: &Check, departed: Option<PeerId>) {
        let now = check.now();
        let members = &self.ring.members;
        for (&key, history) in &mut self.keys {
            let replicas = members.closest_few(key, COPIES);
            let have_settled = now - history.replicas_since > self.limit
                && history.is_clear_since(&self.ring, check, now);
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
        let members = &self.ring.members;
        let history = self.keys.entry(asked.key).or_insert_with(|| History {
            replicas: members.closest_few(asked.key, COPIES),
            replicas_since: now,
            servers: BTreeMap::new(),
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
        let history = &self.keys[&key];
        let is_clear = history.is_clear_since(&self.ring, check, history.writes[place].began);
        let Some(History { replicas, writes, .. }) = self.keys.get_mut(&key) else { return };
        let write = &mut writes[place];
        write.ended = Some(check.now());
        write.keepers.retain(|peer| is_clear && replicas.contains(peer));
        let (name, copies) = (write.asked.name, write.copies.len());
        if check.unless_excused(FOUR_COPIES, !is_clear) && copies < COPIES.min(write.fewest_members)
        {
            let message = format!(
                "entry {name} of key {key} was acknowledged with only {copies} of its copies"
            );
            check.violation(FOUR_COPIES, message);
        }
    }

    fn judge_read(&mut self, check: &mut Check, key: Key, began: Instant, found: &[(u64, u64)]) {
        let Some(history) = self.keys.get(&key) else { return };
        if !history.is_clear_since(&self.ring, check, began) {
            return check.excused(LAST_WRITE, 1);
        }
        let binding = history.writes.iter().filter(|write| write.binds_by(began));
        let last_begun = BTreeMap::from_iter(binding.map(|write| (write.asked.name, write.began)));
        self.reads_judged += u64::from(!last_begun.is_empty());
        check.judged(LAST_WRITE, u64::from(!last_begun.is_empty()));
        for (name, last_began) in last_begun {
            let value = found.iter().find(|&&(other, _)| other == name).map(|&(_, value)| value);
            // Each wrong clock that a copy has passed may have cut its lifetime short.
            let may_have_expired = |write: &Write| {
                let errors =
                    || check.peers().map(|peer| check.clock_error(peer, write.began)).sum();
                write
                    .asked
                    .lifetime
                    .is_some_and(|life| check.now() + errors() >= write.began + life)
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
                check.violation(LAST_WRITE, message);
            }
        }
    }
}

impl Monitor for WritesLast {
    fn invariants(&self) -> Vec<&str> {
        vec![FOUR_COPIES, LAST_WRITE]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        let own = ["WriteBegun", "WriteKept", "WriteEnded", "ReadBegun", "ReadEnded", "Arrived"];
        [&own[..], &Misled::FACTS].concat()
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&asked) = fact.get::<WriteBegun>() {
            self.begin_write(check.now(), asked);
        } else if let Some(WriteKept { write }) = fact.get() {
            let Some(&OpenWrite { key, place }) = self.writing.get(write) else { return };
            let Some(history) = self.keys.get_mut(&key) else { return };
            history.servers.insert(peer, check.now());
            history.writes[place].copies.insert(peer);
            history.writes[place].keepers.insert(peer);
        } else if let Some(WriteEnded { write }) = fact.get() {
            let Some(OpenWrite { key, place }) = self.writing.remove(write) else { return };
            self.end_write(check, key, place);
        } else if let Some(&ReadBegun { request, key }) = fact.get() {
            self.has_been_read = true;
            self.reading.insert((peer, request), OpenRead { key, began: check.now() });
        } else if let Some(ReadEnded { request, found }) = fact.get() {
            let Some(OpenRead { key, began }) = self.reading.remove(&(peer, *request)) else {
                return;
            };
            self.judge_read(check, key, began, found);
        } else if let Some(Arrived { key }) = fact.get() {
            self.keys.get_mut(key).map(|history| history.servers.insert(peer, check.now()));
        } else {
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
        let is_paused = |peer| check.is_up(peer) && !check.is_running(peer);
        let is_anyone_cut_off = self.ring.excuses_anyone(check, now)
            || check.last_deception() == Some(now) && check.peers().any(is_paused);
        self.misled_since = self.misled_since.or(Some(now)).filter(|_| is_anyone_cut_off);
        if self.misled_since.is_some_and(|since| now - since >= REMEMBER_REMOVALS_FOR) {
            let writes = self.keys.values_mut().flat_map(|history| &mut history.writes);
            writes.for_each(|write| write.keepers.clear());
        }
        Status::Watching
    }

    fn on_end(&mut self, check: &mut Check) {
        if !self.has_been_read {
            check.skip(LAST_WRITE, "nothing was read");
        }
    }
}
