//! Follows every lookup from its start to its end.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Asked, Found};
use crate::actor::{Fact, Instant, PeerId};
use crate::check::{Check, Life, Monitor, Status};
use crate::net::Network;
use crate::overlay::check::Members;
use crate::scenario::stage::Stage;

/// Checks `lookups-arrive`: loss alone loses no lookup. Only a departure or a deception can.
pub(super) struct Ledger {
    members: Members,
    network: Network,
    seed: u64,
    limit: Duration,
    planned: u64,
    is_open: bool,
    ordered: BTreeMap<u64, PeerId>,
    underway: BTreeMap<u64, (Instant, PeerId)>,
    pub tally: Tally,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub asked: u64,
    /// Lookups that were due while no peer was on the ring.
    pub skipped: u64,
    pub found: u64,
    pub wrong: u64,
    pub hops: u64,
    pub routed_time: Duration,
    pub direct_time: Duration,
}

impl Ledger {
    pub fn new(stage: &Stage, planned: u64) -> Self {
        let (members, is_open, ordered, underway, tally) = Default::default();
        let (network, seed, limit) = (stage.network.clone(), stage.seed, stage.repair_limit);
        Self { members, network, seed, limit, planned, is_open, ordered, underway, tally }
    }

    pub fn open(&mut self) {
        self.is_open = true;
    }

    pub fn skip(&mut self) {
        self.tally.skipped += 1;
    }

    /// Notes that a peer has been told to begin a lookup. A live one may die before it does.
    pub fn order(&mut self, number: u64, peer: PeerId) {
        self.ordered.insert(number, peer);
    }
}

impl Monitor for Ledger {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Asked { number, .. }) = fact.get() {
            // A lookup that was written off as its peer died may have begun after all.
            self.tally.skipped -= u64::from(self.ordered.remove(&number).is_none());
            self.tally.asked += 1;
            self.underway.insert(number, (check.now(), peer));
        } else if let Some(&Found { number, key, from, hops }) = fact.get() {
            let Some((asked, _)) = self.underway.remove(&number) else { return };
            self.tally.found += 1;
            self.tally.wrong += u64::from(self.members.closest(check, key) != Some(peer));
            self.tally.hops += u64::from(hops);
            self.tally.routed_time += check.now() - asked;
            if from != peer {
                self.tally.direct_time += self.network.median_latency(self.seed, from, peer);
            }
        } else {
            self.members.on_fact(check, peer, fact);
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        self.members.on_life(peer, change);
        if change.is_departure() {
            let before = self.ordered.len();
            self.ordered.retain(|_, &mut ordered| ordered != peer);
            self.tally.skipped += (before - self.ordered.len()) as u64;
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let upset = check.last_fault().max(self.members.last_misled(check));
        while let Some(oldest) = self.underway.first_entry()
            && check.now() - oldest.get().0 >= self.limit
        {
            let (number, (asked, from)) = oldest.remove_entry();
            if upset.is_none_or(|upset| upset + self.limit < asked) {
                let message = format!(
                    "lookup {number}, begun by {from} at {asked}, never ended, though no peer failed"
                );
                check.violation("lookups-arrive", message);
            }
        }
        let all_begun = self.is_open && self.tally.asked + self.tally.skipped == self.planned;
        if all_begun && self.underway.is_empty() { Status::Done } else { Status::Working }
    }

    fn on_end(&mut self, check: &mut Check) {
        let (to_begin, underway) =
            (self.planned - self.tally.asked - self.tally.skipped, self.underway.len());
        if to_begin > 0 || underway > 0 {
            check.stalled(
                "lookups-finish",
                format!("{to_begin} lookups had yet to begin, and {underway} were under way"),
            );
        }
    }
}
