//! Follows every lookup from its start to its end.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_kind::Stage;
use sandtable_protocols::overlay::Ownership;
use sandtable_protocols::overlay::check::Members;
use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};
use sandtable_sim::net::Network;

use super::{Asked, Found};

/// Checks `lookups-arrive`: loss alone loses no lookup. Only a departure or a deception can.
pub(super) struct Ledger {
    members: Members,
    network: Network,
    seed: u64,
    limit: Duration,
    /// Lookups with higher numbers are the warm-up, and stay out of the tally.
    counted: u64,
    to_order: u64,
    is_open: bool,
    /// Lookups that a peer has been told to begin. A live one may die before it does.
    ordered: BTreeMap<u64, PeerId>,
    underway: BTreeMap<u64, (Instant, PeerId)>,
    pub tally: Tally,
}

#[derive(Default)]
pub(super) struct Tally {
    pub asked: u64,
    /// Lookups that were due while no peer was on the ring.
    pub skipped: u64,
    pub wrong: u64,
    pub hops: u64,
    /// In seconds, for each lookup that has ended.
    pub latencies: Vec<f32>,
    pub routed_time: Duration,
    pub direct_time: Duration,
}

impl Ledger {
    pub fn new(stage: &Stage, ownership: Ownership, counted: u64, warm_up: u64) -> Self {
        let (network, seed, limit) = (stage.network().clone(), stage.seed(), stage.repair_limit());
        let (members, to_order) = (Members::ruled_by(ownership), counted + warm_up);
        Self {
            members,
            network,
            seed,
            limit,
            counted,
            to_order,
            is_open: false,
            ordered: BTreeMap::new(),
            underway: BTreeMap::new(),
            tally: Tally::default(),
        }
    }

    pub fn open(&mut self) {
        self.is_open = true;
    }

    /// Notes that a lookup is due, and which peer is told to begin it.
    pub fn order(&mut self, number: u64, peer: Option<PeerId>) {
        self.to_order -= 1;
        self.tally.skipped += u64::from(number < self.counted);
        self.ordered.extend(peer.map(|peer| (number, peer)));
    }
}

impl Monitor for Ledger {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Asked { number, .. }) = fact.get() {
            self.ordered.remove(&number);
            self.underway.insert(number, (check.now(), peer));
            if number < self.counted {
                self.tally.skipped -= 1;
                self.tally.asked += 1;
            }
        } else if let Some(&Found { number, key, from, hops }) = fact.get() {
            let asked = self.underway.remove(&number).filter(|_| number < self.counted);
            let Some((asked, _)) = asked else { return };
            self.tally.wrong += u64::from(self.members.closest(check, key) != Some(peer));
            self.tally.hops += u64::from(hops);
            self.tally.latencies.push((check.now() - asked).as_secs_f32());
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
            self.ordered.retain(|_, &mut ordered| ordered != peer);
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let upset = check.last_fault().max(self.members.last_misled(check));
        let (now, limit) = (check.now(), self.limit);
        let overdue = self.underway.iter().filter(|&(_, &(asked, _))| now - asked >= limit);
        for (number, &(asked, from)) in overdue {
            if upset.is_none_or(|upset| upset + self.limit < asked) {
                let message = format!(
                    "lookup {number}, begun by {from} at {asked}, never ended, though no peer failed"
                );
                check.blame(from);
                check.violation("lookups-arrive", message);
            }
        }
        self.underway.retain(|_, &mut (asked, _)| now - asked < limit);
        let all_begun = self.is_open && self.to_order == 0 && self.ordered.is_empty();
        if all_begun && self.underway.is_empty() { Status::Done } else { Status::Working }
    }

    fn on_end(&mut self, check: &mut Check) {
        let (to_begin, underway) = (self.to_order + self.ordered.len() as u64, self.underway.len());
        if to_begin > 0 || underway > 0 {
            check.stalled(
                "lookups-finish",
                format!("{to_begin} lookups had yet to begin, and {underway} were under way"),
            );
        }
    }
}
