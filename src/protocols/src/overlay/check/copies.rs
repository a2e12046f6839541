//! The store's copies reach the peers that should keep them.

use std::marker::PhantomData;
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, Message, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};

use super::{Members, REPAIR_LIMIT};
use crate::overlay::store::{COPIES, Rank};
use crate::overlay::{Key, Ownership, Store};

const INVARIANT: &str = "store-keeps-four-copies";
/// The least time between two looks at every entry.
const SURVEY_INTERVAL: Duration = Duration::from_secs(10);

/// Checks `store-keeps-four-copies`: once faults stop, whatever any peer keeps, or something
/// later, comes to be kept by the key's four closest peers.
///
/// It reads each peer's [`Store<V>`], which the application must show in its `parts`.
pub struct CopiesConverge<V> {
    members: Members,
    limit: Duration,
    surveyed: Option<Instant>,
    /// The copies that the last survey found, and that have yet to reach all their replicas.
    awaited: Vec<FoundCopy>,
    next_check: Instant,
    values: PhantomData<V>,
}

struct FoundCopy {
    peer: PeerId,
    key: Key,
    name: u64,
    rank: Rank,
}

impl<V> Default for CopiesConverge<V> {
    fn default() -> Self {
        Self::within(REPAIR_LIMIT)
    }
}

impl<V> CopiesConverge<V> {
    /// With another limit than [`REPAIR_LIMIT`].
    pub fn within(limit: Duration) -> Self {
        Self {
            members: Members::default(),
            limit,
            surveyed: None,
            awaited: Vec::new(),
            next_check: Instant::ZERO,
            values: PhantomData,
        }
    }

    /// For a DHT with another rule than Pastry's.
    #[must_use]
    pub fn ruled_by(self, ownership: Ownership) -> Self {
        Self { members: Members::ruled_by(ownership), ..self }
    }
}

impl<V: Message> CopiesConverge<V> {
    fn survey(&mut self, check: &Check) {
        let now = check.now();
        self.surveyed = Some(now);
        self.awaited.clear();
        for (peer, store) in check.actors_by_peer::<Store<V>>() {
            let names =
                store.keys().flat_map(|key| store.names(key, now).map(move |name| (key, name)));
            self.awaited.extend(names.filter_map(|(key, name)| {
                Some(FoundCopy { peer, key, name, rank: store.rank(key, name, now)? })
            }));
        }
    }

    /// A replica that lacks a copy, unless the peer that had it has it no more.
    fn lacking(members: &Members, check: &Check, copy: &FoundCopy) -> Option<PeerId> {
        let rank = |peer| check.actor::<Store<V>>(peer)?.rank(copy.key, copy.name, check.now());
        rank(copy.peer).filter(|_| check.is_running(copy.peer))?;
        let mut replicas = members.closest_few(copy.key, COPIES).into_iter();
        replicas.find(|&peer| check.is_running(peer) && rank(peer) < Some(copy.rank))
    }
}

impl<V: Message> Monitor for CopiesConverge<V> {
    fn invariants(&self) -> Vec<&str> {
        vec![INVARIANT]
    }

    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        self.members.on_fact(check, peer, fact);
    }

    fn on_life(&mut self, _: &mut Check, peer: PeerId, change: Life) {
        self.members.on_life(peer, change);
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let (now, Some(calm)) = (check.now(), check.calm_since()) else { return Status::Done };
        let calm = calm.max(self.members.last_disturbed(check).unwrap_or(calm));
        let is_fresh = |at: Instant| !self.awaited.is_empty() || now - at < SURVEY_INTERVAL;
        if !self.surveyed.is_some_and(|at| at >= calm && is_fresh(at)) {
            self.survey(check);
        }
        let awaited = self.awaited.len();
        self.awaited.retain(|copy| Self::lacking(&self.members, check, copy).is_some());
        check.judged(INVARIANT, (awaited - self.awaited.len()) as u64);
        let first = self.awaited.first();
        let Some((copy, peer)) =
            first.and_then(|copy| Some((copy, Self::lacking(&self.members, check, copy)?)))
        else {
            return Status::Done;
        };
        let due = self.surveyed.unwrap_or(now) + self.limit;
        if now >= due {
            let FoundCopy { peer: keeper, key, name, .. } = copy;
            let limit = self.limit.as_secs_f64();
            let message = format!(
                "after {limit} s without a fault, {peer} lacks {keeper}'s entry {name} of key {key}"
            );
            check.blame(peer);
            check.violation(INVARIANT, message);
        } else if self.next_check <= now {
            self.next_check = due;
            check.check_at(due);
        }
        Status::Waiting
    }
}
