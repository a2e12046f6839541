//! Which peers have had cause to be wrong about who is on the ring, and when.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life};

use super::Members;
use crate::overlay::facts::{Doubted, Founded, Joined, LeafSetSize, Promised, Suspected};
use crate::overlay::pastry::LEAVES_PER_SIDE;
use crate::overlay::{Endpoint, Key, Ownership};

/// A detector that keeps its promise gives up on no peer for fewer lost messages.
const LOSSES_TO_MISLEAD: u32 = 3;
/// It gives up within this many times its patience, so older troubles explain nothing.
const PATIENCES_TO_GIVE_UP: u32 = 8;
const SHORTEST_LOOK_BACK: Duration = Duration::from_secs(4);

/// The ring's members, and those of them that are excused for a repair limit.
///
/// A peer is misled when it wrongly suspects another or is wrongly suspected, if something came
/// between the two for long enough; when it founds a second ring; when a whole side of its leaf set
/// may have gone at once; and when it joins while another is misled.
pub(crate) struct Misled {
    pub members: Members,
    limit: Duration,
    /// The least that any peer has promised; `None` if the DHT makes no promise.
    patience: Option<Duration>,
    /// The most that any peer has said it keeps on a side, since fewer would excuse more.
    per_side: Option<usize>,
    misled_at: BTreeMap<PeerId, Instant>,
    latest: Option<Instant>,
    /// When each peer last began to doubt each other one.
    doubts: BTreeMap<(PeerId, PeerId), Instant>,
    /// Those within the limit, oldest first.
    departed: VecDeque<Departure>,
}

struct Departure {
    at: Instant,
    id: Key,
}

impl Misled {
    /// The observations that it needs.
    pub const FACTS: [&str; 3] = ["Joined", "Founded", "Suspected"];
    /// All that it reads.
    pub const READS: [&str; 6] =
        ["Joined", "Founded", "Suspected", "Doubted", "Promised", "LeafSetSize"];

    pub fn new(limit: Duration, ownership: Ownership) -> Self {
        Self {
            members: Members::ruled_by(ownership),
            limit,
            patience: None,
            per_side: None,
            misled_at: BTreeMap::new(),
            latest: None,
            doubts: BTreeMap::new(),
            departed: VecDeque::new(),
        }
    }

    pub fn ruled_by(self, ownership: Ownership) -> Self {
        Self::new(self.limit, ownership)
    }

    /// Whether the DHT has promised what the narrow excuses rest on.
    pub fn is_strict(&self) -> bool {
        self.patience.is_some()
    }

    /// Whether a peer may have been wrong about the ring at any moment from `since` on.
    pub fn excuses(&self, check: &Check, peer: PeerId, since: Instant) -> bool {
        match self.is_strict() {
            true => self.misled_at.get(&peer).is_some_and(|&at| self.lingers(check, at, since)),
            false => self.excuses_anyone(check, since),
        }
    }

    /// Likewise, for any peer.
    pub fn excuses_anyone(&self, check: &Check, since: Instant) -> bool {
        let assumed = self.members.last_misled(check).filter(|_| !self.is_strict());
        self.latest.max(assumed).is_some_and(|at| self.lingers(check, at, since))
    }

    /// Whether the ring may not yet have repaired, by `then`, what happened `at` a time.
    pub fn lingers(&self, check: &Check, at: Instant, then: Instant) -> bool {
        at + self.limit >= then || check.hindered_until(at, self.limit) + self.limit >= then
    }

    pub fn on_fact(&mut self, check: &Check, peer: PeerId, fact: &Fact) {
        let now = check.now();
        if let Some(&Suspected { endpoint }) = fact.get() {
            self.on_suspicion(check, peer, endpoint);
        } else if let Some(&Doubted { endpoint }) = fact.get() {
            self.doubts.insert((peer, PeerId::at(endpoint.address)), now);
        } else if let Some(&Promised { patience, .. }) = fact.get() {
            self.patience = Some(self.patience.map_or(patience, |least| least.min(patience)));
        } else if let Some(&LeafSetSize { per_side }) = fact.get() {
            self.per_side = self.per_side.max(Some(per_side as usize));
        } else if fact.get::<Founded>().is_some() && self.members.count() > 0 {
            self.mislead(peer, now);
        } else if fact.get::<Joined>().is_some()
            && let Some(at) = self.latest.filter(|&at| self.lingers(check, at, now))
        {
            self.mislead(peer, at);
        }
        self.members.on_fact(check, peer, fact);
    }

    pub fn on_life(&mut self, check: &Check, peer: PeerId, change: Life) {
        let Some(node) = self.members.on_life(peer, change) else { return };
        let now = check.now();
        while self.departed.front().is_some_and(|oldest| now - oldest.at > self.limit) {
            self.departed.pop_front();
        }
        // A peer that goes again and again takes only one place in a leaf set.
        self.departed.retain(|gone| gone.id != node.id);
        self.departed.push_back(Departure { at: now, id: node.id });
        if self.is_overwhelming(node.id) {
            let ring = || self.members.clockwise_from(node.id).map(|(_, peer)| peer);
            let sides = ring().take(self.side()).chain(ring().rev().take(self.side()));
            Vec::from_iter(sides).into_iter().for_each(|peer| self.mislead(peer, now));
            self.latest = Some(now);
        }
    }

    fn side(&self) -> usize {
        self.per_side.unwrap_or(LEAVES_PER_SIDE)
    }

    fn mislead(&mut self, peer: PeerId, at: Instant) {
        self.misled_at.entry(peer).and_modify(|last| *last = at.max(*last)).or_insert(at);
        self.latest = self.latest.max(Some(at));
    }

    fn on_suspicion(&mut self, check: &Check, peer: PeerId, endpoint: Endpoint) {
        let (suspect, now) = (PeerId::at(endpoint.address), check.now());
        let doubted = self.doubts.remove(&(peer, suspect));
        let is_wrong = check.is_up(suspect) && check.incarnation(suspect) == endpoint.life;
        let Some(patience) = self.patience.filter(|_| is_wrong) else { return };
        let look_back = patience.saturating_mul(PATIENCES_TO_GIVE_UP).max(SHORTEST_LOOK_BACK);
        let since = Instant::ZERO + (now - Instant::ZERO).saturating_sub(look_back);
        let between = check.interference(peer, suspect, since);
        // Loss is common, and excuses no verdict that was rushed.
        let has_waited = doubted.is_some_and(|at| now - at >= patience / 4);
        let is_cut_off = between.lost >= LOSSES_TO_MISLEAD && has_waited;
        // Nobody sees what a real network or a real scheduler has done.
        if check.is_live() || is_cut_off || between.delay > patience / 4 {
            self.mislead(peer, now);
            self.mislead(suspect, now);
        }
    }

    /// Whether as many of a departed peer's neighbours have lately gone as a leaf set has a side.
    fn is_overwhelming(&self, id: Key) -> bool {
        let side = self.side();
        let ring = || self.members.clockwise_from(id).map(|(id, _)| id);
        let (first, last) = (ring().nth_back(side / 2), ring().nth(side / 2));
        let near = |gone: Key| match first.zip(last) {
            Some((first, last)) if self.members.count() > side + 2 => {
                first.clockwise_to(gone) < first.clockwise_to(last)
            }
            _ => true,
        };
        let gone_nearby = self.departed.iter().filter(|gone| near(gone.id));
        self.members.count() == 0 || gone_nearby.take(side).count() == side
    }
}
