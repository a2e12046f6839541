//! Every routed message ends at the closest peer.

use std::collections::VecDeque;
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor};

use super::{Members, REPAIR_LIMIT};
use crate::overlay::facts::Arrived;
use crate::overlay::pastry::LEAVES_PER_SIDE;
use crate::overlay::{Key, Ownership};

/// Checks `closest-peer-owns`: a message is delivered by the closest member to its key.
///
/// It holds through joins, crashes and leaves. It cannot hold while peers are [misled](super), or
/// after a whole side of a leaf set may have gone at once; for the repair limit after those, wrong
/// deliveries are excused.
pub struct ClosestOwns {
    members: Members,
    limit: Duration,
    departed: VecDeque<Departure>,
    last_overwhelmed: Option<Instant>,
}

struct Departure {
    at: Instant,
    id: Key,
}

impl Default for ClosestOwns {
    fn default() -> Self {
        Self::within(REPAIR_LIMIT)
    }
}

impl ClosestOwns {
    /// With another limit than [`REPAIR_LIMIT`].
    pub fn within(limit: Duration) -> Self {
        Self {
            members: Members::default(),
            limit,
            departed: VecDeque::new(),
            last_overwhelmed: None,
        }
    }

    /// For a DHT with another rule than Pastry's.
    #[must_use]
    pub fn ruled_by(self, ownership: Ownership) -> Self {
        Self { members: Members::ruled_by(ownership), ..self }
    }

    /// Who is on the ring, and how often a running peer has been taken for dead.
    pub fn members(&self) -> &Members {
        &self.members
    }

    /// When peers last had cause to be wrong about who owns a key.
    pub(super) fn last_excuse(&self, check: &Check) -> Option<Instant> {
        self.members.last_misled(check).max(self.last_overwhelmed)
    }

    /// Whether as many of a departed peer's neighbours have lately gone as a leaf set has a side.
    fn is_overwhelming(&self, id: Key) -> bool {
        let ring = || self.members.clockwise_from(id).map(|(id, _)| id);
        let (first, last) = (ring().nth_back(LEAVES_PER_SIDE / 2), ring().nth(LEAVES_PER_SIDE / 2));
        let near = |gone: Key| match first.zip(last) {
            Some((first, last)) if self.members.count() > LEAVES_PER_SIDE + 2 => {
                first.clockwise_to(gone) < first.clockwise_to(last)
            }
            _ => true,
        };
        let gone_nearby = self.departed.iter().filter(|gone| near(gone.id));
        self.members.count() == 0 || gone_nearby.take(LEAVES_PER_SIDE).count() == LEAVES_PER_SIDE
    }
}

impl Monitor for ClosestOwns {
    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(&Arrived { key }) = fact.get() else {
            return self.members.on_fact(check, peer, fact);
        };
        let Some(closest) = self.members.closest(check, key).filter(|&closest| closest != peer)
        else {
            return;
        };
        if self.last_excuse(check).is_none_or(|since| check.now() - since > self.limit) {
            let message = format!("{peer} took a message for key {key}, but {closest} is closer");
            check.violation("closest-peer-owns", message);
        }
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        let Some(node) = self.members.on_life(peer, change) else { return };
        let now = check.now();
        while self.departed.front().is_some_and(|oldest| now - oldest.at > self.limit) {
            self.departed.pop_front();
        }
        self.departed.push_back(Departure { at: now, id: node.id });
        if self.last_overwhelmed != Some(now) && self.is_overwhelming(node.id) {
            self.last_overwhelmed = Some(now);
        }
    }
}
