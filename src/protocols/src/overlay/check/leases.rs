//! A lease has one holder at a time, who goes on from the last one's state, and it seldom has none.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};

use crate::overlay::lease::LONGEST_PROMISE;
use crate::overlay::lease::facts::{
    LeaseAcquired, LeaseActed, LeaseElected, LeaseLost, LeaseProposed, LeaseSaved, LeaseVoting,
};

const ONE_HOLDER: &str = "one-lease-holder";
const RESUMES: &str = "lease-resumes-saved-state";
const IS_HELD: &str = "lease-is-held";

/// Checks `one-lease-holder`: no peer acts under a lease once another has acquired it.
///
/// Nothing excuses that. The protocol keeps to it while clocks stay within its allowance.
#[derive(Default)]
pub struct OneLeaseHolder {
    holders: BTreeMap<u32, PeerId>,
    handovers: u64,
}

impl OneLeaseHolder {
    /// How many times a lease has passed from one peer to another.
    pub fn handovers(&self) -> u64 {
        self.handovers
    }
}

impl Monitor for OneLeaseHolder {
    fn invariants(&self) -> Vec<&str> {
        vec![ONE_HOLDER]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["LeaseAcquired", "LeaseActed"]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&LeaseAcquired { lease, .. }) = fact.get() {
            let last = self.holders.insert(lease, peer);
            self.handovers += u64::from(last.is_some_and(|last| last != peer));
        } else if let Some(LeaseActed { lease }) = fact.get() {
            check.judged(ONE_HOLDER, 1);
            if self.holders.get(lease) == Some(&peer) {
                return;
            }
            let holder = self.holders.get(lease).map_or("nobody".to_owned(), PeerId::to_string);
            let message =
                format!("{peer} acted under lease {lease} after {holder} had acquired it");
            check.violation(ONE_HOLDER, message);
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(ONE_HOLDER, "no peer acted under a lease");
    }
}

/// Checks `lease-resumes-saved-state`: a new holder goes on from the last state that a majority
/// acknowledged, or from one that was sent after it.
///
/// That is void from when a peer is elected by voters of whom too many have had their disks wiped,
/// until every voter has saved one state.
#[derive(Default)]
pub struct LeaseResumes {
    leases: BTreeMap<u32, States>,
    excused: u64,
}

struct States {
    /// The last that was acknowledged, and those sent since.
    allowed: VecDeque<Option<u64>>,
    holder: Option<PeerId>,
    voters: BTreeSet<PeerId>,
    has_wiped_voter: bool,
    is_void: bool,
}

impl Default for States {
    fn default() -> Self {
        Self {
            allowed: [None].into(),
            holder: None,
            voters: BTreeSet::new(),
            has_wiped_voter: false,
            is_void: false,
        }
    }
}

impl LeaseResumes {
    /// How many times a holder has gone on from an older state, and wiped disks have excused it.
    pub fn excused(&self) -> u64 {
        self.excused
    }

    /// What a peer tells of its tenure counts only until the next begins.
    fn held_by(&mut self, lease: u32, peer: PeerId) -> Option<&mut States> {
        self.leases.get_mut(&lease).filter(|states| states.holder == Some(peer))
    }
}

impl Monitor for LeaseResumes {
    fn invariants(&self) -> Vec<&str> {
        vec![RESUMES]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["LeaseAcquired", "LeaseVoting", "LeaseElected", "LeaseProposed", "LeaseSaved"]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&LeaseVoting { lease, .. }) = fact.get() {
            self.leases.entry(lease).or_default().voters.insert(peer);
        } else if let Some(&LeaseElected { lease, by_intact_voters: false }) = fact.get() {
            let states = self.leases.entry(lease).or_default();
            states.is_void |= states.has_wiped_voter;
        } else if let Some(&LeaseAcquired { lease, state }) = fact.get() {
            let states = self.leases.entry(lease).or_default();
            let is_older = !states.allowed.contains(&state);
            self.excused += u64::from(is_older && states.is_void);
            if check.unless_excused(RESUMES, states.is_void) && is_older {
                let message = format!(
                    "{peer} took lease {lease} with an older state than a majority had saved"
                );
                check.violation(RESUMES, message);
            }
            (states.allowed, states.holder) = ([state].into(), Some(peer));
        } else if let Some(&LeaseProposed { lease, state }) = fact.get() {
            self.held_by(lease, peer).into_iter().for_each(|it| it.allowed.push_back(state));
        } else if let Some(&LeaseSaved { lease, state, by_all }) = fact.get()
            && let Some(states) = self.held_by(lease, peer)
        {
            let older = states.allowed.iter().position(|&allowed| allowed == state);
            states.allowed.drain(..older.unwrap_or(0));
            states.is_void &= !by_all;
        }
    }

    fn on_life(&mut self, _: &mut Check, peer: PeerId, change: Life) {
        for states in self.leases.values_mut().filter(|_| change == Life::Wiped) {
            states.has_wiped_voter |= states.voters.contains(&peer);
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(RESUMES, "no peer acquired a lease");
    }
}

/// Checks `lease-is-held`: while no fault is in force and a majority of its voters is running, a
/// lease is never without a holder for longer than a limit.
pub struct LeaseIsHeld {
    limit: Duration,
    leases: BTreeMap<u32, LeaseStatus>,
    next_check: Instant,
}

#[derive(Default)]
struct LeaseStatus {
    majority: usize,
    voters: BTreeSet<PeerId>,
    holder: Option<PeerId>,
    vacant_since: Instant,
}

impl Default for LeaseIsHeld {
    /// With a limit of 30 s, which suits round trips of up to a second.
    fn default() -> Self {
        Self::within(Duration::from_secs(30))
    }
}

impl LeaseIsHeld {
    /// With another limit.
    pub fn within(limit: Duration) -> Self {
        Self { limit, leases: BTreeMap::new(), next_check: Instant::ZERO }
    }
}

impl LeaseStatus {
    fn vacate(&mut self, peer: PeerId, now: Instant) {
        if self.holder.take_if(|holder| *holder == peer).is_some() {
            self.vacant_since = now;
        }
    }
}

impl Monitor for LeaseIsHeld {
    fn invariants(&self) -> Vec<&str> {
        vec![IS_HELD]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["LeaseAcquired", "LeaseVoting", "LeaseLost"]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&LeaseVoting { lease, voters }) = fact.get() {
            let known = self.leases.entry(lease).or_default();
            (known.majority, known.vacant_since) = (voters as usize / 2 + 1, check.now());
            known.voters.insert(peer);
        } else if let Some(&LeaseAcquired { lease, .. }) = fact.get() {
            self.leases.entry(lease).or_default().holder = Some(peer);
        } else if let Some(&LeaseLost { lease }) = fact.get() {
            self.leases.entry(lease).or_default().vacate(peer, check.now());
        }
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        for known in self.leases.values_mut().filter(|_| change.is_departure()) {
            known.voters.remove(&peer);
            known.vacate(peer, check.now());
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let (now, Some(calm)) = (check.now(), check.calm_since()) else { return Status::Done };
        let mut status = Status::Done;
        for (lease, known) in &self.leases {
            if known.voters.iter().filter(|&&voter| check.is_running(voter)).count()
                < known.majority
            {
                continue;
            }
            check.judged(IS_HELD, 1);
            let since = calm.max(known.vacant_since);
            let due = if known.holder.is_some_and(|holder| check.is_running(holder)) {
                // A holder that the last fault has doomed may not know it yet.
                calm + LONGEST_PROMISE
            } else {
                if now >= since + self.limit {
                    let limit = self.limit.as_secs_f64();
                    let message =
                        format!("after {limit} s without a fault, nobody holds lease {lease}");
                    check.violation(IS_HELD, message);
                }
                since + self.limit
            };
            if now < due {
                status = Status::Waiting;
                if self.next_check <= now {
                    self.next_check = due;
                    check.check_at(due);
                }
            }
        }
        status
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(IS_HELD, "no lease had a majority of its voters running");
    }
}
