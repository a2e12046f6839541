//! One entry, in memory and on the wire.

use std::cmp::Ordering;
use std::time::Duration;

use sandtable_sim::actor::{Digest, Instant, Message};
use serde::{Deserialize, Serialize};

/// How long a removed or expired put still beats older copies.
pub(crate) const REMEMBER_REMOVALS_FOR: Duration = Duration::from_secs(600);
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Content<V> {
    Held(V),
    /// A put, or with no value a removal. `write` is a random number that names it.
    Put {
        write: u64,
        value: Option<V>,
    },
}

pub(super) struct Entry<V> {
    pub version: u32,
    pub content: Content<V>,
    pub expires: Instant,
    /// Until then it keeps out older copies, even if it has expired.
    pub remembered_until: Instant,
    pub is_held_here: bool,
}

/// Of two copies of an entry, the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    pub version: u32,
    pub hash: u64,
}

/// An entry on the wire, which weighs 17 bytes more than a held value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record<V> {
    pub name: u64,
    version: u32,
    /// Ticks until it expires, since peers share no clock. The most stands for never.
    life_left: i32,
    pub content: Content<V>,
}

impl<V: Message> Entry<V> {
    pub fn new(version: u32, content: Content<V>, expires: Instant) -> Self {
        let remembered_until = match content {
            Content::Held(_) => expires,
            Content::Put { .. } => expires + REMEMBER_REMOVALS_FOR,
        };
        Self { version, content, expires, remembered_until, is_held_here: false }
    }

    pub fn value(&self, now: Instant) -> Option<&V> {
        match &self.content {
            _ if now >= self.expires => None,
            Content::Held(value) => Some(value),
            Content::Put { value, .. } => value.as_ref(),
        }
    }

    pub fn rank(&self) -> Rank {
        Rank { version: self.version, hash: Digest::of(&self.content).hash() }
    }

    /// Compares ranks, and hashes only if it must.
    pub fn compare(&self, other: &Self) -> Ordering {
        self.version.cmp(&other.version).then_with(|| self.rank().cmp(&other.rank()))
    }

    pub fn to_record(&self, name: u64, now: Instant) -> Record<V> {
        let ticks = |time: Duration| {
            i32::try_from(time.as_nanos().div_ceil(TICK.as_nanos())).unwrap_or(i32::MAX)
        };
        let life_left = ticks(self.expires - now) - ticks(now - self.expires);
        Record { name, version: self.version, life_left, content: self.content.clone() }
    }

    pub fn from_record(record: Record<V>, now: Instant) -> Self {
        let length = TICK * record.life_left.unsigned_abs();
        let expires = match record.life_left {
            i32::MAX => Instant::NEVER,
            0.. => now + length,
            _ => Instant::ZERO + (now - Instant::ZERO).saturating_sub(length),
        };
        Self::new(record.version, record.content, expires)
    }
}
