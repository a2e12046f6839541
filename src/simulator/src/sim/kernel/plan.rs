//! Keeps the planned faults, and decides when each fires and at whom.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};

use super::{Event, Kernel, Nemesis};
use crate::actor::{Instant, PeerId, Rng};
use crate::input::InputError;
use crate::net::Firing;
use crate::sim::fault::Aim;
use crate::sim::{Fault, FaultKind, FaultReport, MOST_PEERS, Strike};

pub(super) struct Planned {
    pub fault: Fault,
    pub firings: u32,
    pub hit: bool,
    pub first_fired: Option<Instant>,
    pub aimed_at: BTreeSet<PeerId>,
    pub matches: u32,
}

#[derive(Default)]
pub(super) struct Plan {
    pub faults: Vec<Planned>,
    pub beginnings_ahead: u32,
    /// The peers of each firing that has not been undone, by fault and firing.
    pub in_force: BTreeMap<Firing, Vec<PeerId>>,
    /// In order, the faults whose triggers are counting, and have firings left.
    pub watching: Vec<usize>,
    /// Those whose triggers have yet to count, with when they will.
    pub dormant: BinaryHeap<Reverse<(Instant, usize)>>,
    pub nemesis: Option<Box<dyn Nemesis>>,
    /// Whether a case is choosing the order of events.
    pub is_steered: bool,
    /// The faults that it has planned.
    pub improvised: Vec<usize>,
    /// Until then, the run goes on as if a fault were still to come.
    pub calm_from: Instant,
    /// Faults that fire as soon as the present handler is over.
    pub triggered: VecDeque<Shot>,
}

/// A triggered fault, with the peers that it is aimed at.
pub(super) struct Shot {
    pub fault: usize,
    pub peers: Vec<PeerId>,
    /// Such a crash has begun already, so it fires first, and the budget is not asked again.
    pub cuts_handler: bool,
}

impl Plan {
    pub fn strike(&self, index: usize) -> &Strike {
        &self.faults[index].fault.strike
    }

    #[inline]
    pub fn is_watching(&self) -> bool {
        !self.watching.is_empty()
            || !self.dormant.is_empty()
            || self.nemesis.is_some()
            || self.is_steered
    }

    /// Whether a trigger with a time limit may still fire.
    pub fn is_waiting_at(&self, now: Instant) -> bool {
        let mut unfired =
            self.watching.iter().chain(self.dormant.iter().map(|Reverse((_, it))| it));
        now < self.calm_from || unfired.any(|&index| self.strike(index).until() > Some(now))
    }

    pub fn has_endings_ahead(&self) -> bool {
        self.in_force.keys().any(|&(fault, _)| self.strike(fault).lasting.is_some())
    }

    pub fn may_restart(&self, peer: PeerId) -> bool {
        self.may_yet(peer, |strike| strike.kind == FaultKind::Restart && !strike.wipe)
    }

    pub fn may_resume(&self, peer: PeerId) -> bool {
        let mut pauses = self.in_force.iter().filter(|&(&(fault, _), peers)| {
            self.faults[fault].fault.strike.kind == FaultKind::Pause && peers.contains(&peer)
        });
        pauses.all(|(&(fault, _), _)| self.strike(fault).lasting.is_some())
            || self.may_yet(peer, |strike| strike.kind == FaultKind::Resume)
    }

    /// A pause ends with the life that it froze.
    pub fn forget_pauses_of(&mut self, peer: PeerId) {
        for (&(fault, _), peers) in &mut self.in_force {
            if self.faults[fault].fault.strike.kind == FaultKind::Pause {
                peers.retain(|&paused| paused != peer);
            }
        }
    }

    fn may_yet(&self, peer: PeerId, wanted: fn(&Strike) -> bool) -> bool {
        self.faults.iter().any(|Planned { fault: Fault { strike, .. }, firings, .. }| {
            let aimed = strike.peers.as_ref().is_none_or(|peers| peers.contains(&peer.0));
            wanted(strike) && *firings < strike.times() && aimed
        })
    }
}

impl Kernel {
    pub fn plan_fault(&mut self, fault: Fault) {
        let index = self.plan.faults.len();
        if fault.strike.on.is_some() {
            self.plan.dormant.push(Reverse((fault.strike.start(), index)));
            fault.strike.until().into_iter().for_each(|until| self.schedule_check(until));
        } else {
            self.plan.beginnings_ahead += 1;
            self.schedule(fault.strike.start(), Event::FaultBegins(index));
        }
        self.enlist(fault);
    }

    /// Gives a fault its number, and its line in the report.
    pub(super) fn enlist(&mut self, fault: Fault) -> usize {
        self.plan.faults.push(Planned {
            fault,
            firings: 0,
            hit: false,
            first_fired: None,
            aimed_at: BTreeSet::new(),
            matches: 0,
        });
        self.plan.faults.len() - 1
    }

    pub fn await_calm(&mut self, from: Instant) {
        self.plan.calm_from = from;
        self.schedule_check(from);
    }

    pub fn peers_with_joiners(&self) -> u64 {
        let joins = self.plan.faults.iter().map(|it| it.fault.strike.joiners(it.firings));
        joins.fold(u64::from(self.totals.population.total), u64::saturating_add)
    }

    pub fn validate(&self) -> Result<(), InputError> {
        let faults = || self.plan.faults.iter().map(|planned| &planned.fault);
        let peers = self.peers_with_joiners();
        let Some(peers) = u32::try_from(peers).ok().filter(|&peers| peers <= MOST_PEERS) else {
            return Err(InputError::at_key("fault", format!("joins make over {MOST_PEERS} peers")));
        };
        self.wire.settings.validate(peers).map_err(|error| error.under("network"))?;
        for (index, fault) in faults().enumerate() {
            let checked = fault.validate(peers, self.message_type, self.wire.settings.is_fifo());
            checked.map_err(|error| error.under(&format!("fault[{index}]")))?;
        }
        match &self.churn.model {
            Some(churn) if !self.started => {
                churn.validate(self.totals.population.total).map_err(|error| error.under("churn"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn begin_timed_fault(&mut self, index: usize) {
        let Planned { fault, firings, .. } = &self.plan.faults[index];
        match fault.strike.every.filter(|_| firings + 1 < fault.strike.times()) {
            Some(period) => self.schedule(self.totals.now + period.0, Event::FaultBegins(index)),
            None => self.plan.beginnings_ahead -= 1,
        }
        let peers = self.take_aim(index, None);
        self.fire(index, peers);
    }

    pub(super) fn begin_delayed_fault(&mut self, index: usize, link: (PeerId, PeerId)) {
        self.plan.beginnings_ahead -= 1;
        let peers = self.take_aim(index, Some(link));
        self.fire(index, peers);
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        !self.news.is_empty() || !self.plan.triggered.is_empty()
    }

    /// Fires one of the faults that the last handler triggered, and says whether there was one.
    pub fn fire_triggered_fault(&mut self) -> bool {
        let Some(Shot { fault, mut peers, cuts_handler }) = self.plan.triggered.pop_front() else {
            return false;
        };
        if !cuts_handler {
            // Faults that fire together were all aimed before any had struck.
            self.budget.trim(self.plan.strike(fault), &self.view(), &mut peers);
        }
        self.fire(fault, peers);
        true
    }

    pub(super) fn take_aim(&self, index: usize, link: Option<(PeerId, PeerId)>) -> Vec<PeerId> {
        let (planned, view) = (&self.plan.faults[index], self.view());
        let mut peers = match planned.fault.aim().unwrap_or(Aim::Peers(Vec::new())) {
            Aim::Peers(peers) => peers,
            Aim::Everyone => view.peers().collect(),
            Aim::Sender => Vec::from_iter(link.map(|link| link.0)),
            Aim::Receiver => Vec::from_iter(link.map(|link| link.1)),
            Aim::Role(role) => role(&view),
            Aim::Random(count) => {
                let mut running: Vec<_> = view.peers().filter(|&p| view.is_running(p)).collect();
                let firing = [index as u64, planned.firings.into()];
                Rng::keyed(self.seed, "fault", firing).shuffle(&mut running);
                running.truncate(count as usize);
                running
            }
        };
        // A cut may name a peer that has yet to join; nothing else can touch one.
        if !planned.fault.strike.kind.is_on_network() {
            peers.retain(|peer| peer.0 < self.launched);
        }
        peers.sort_unstable();
        peers.dedup();
        self.budget.trim(&planned.fault.strike, &view, &mut peers);
        peers
    }

    pub fn fault_reports(&self) -> Vec<FaultReport> {
        let reports = self.plan.faults.iter().enumerate().map(|(index, planned)| {
            let Planned { fault: Fault { strike, .. }, first_fired, aimed_at, .. } = planned;
            let hit = planned.hit || self.wire.has_been_hit_by(index);
            let miss = match first_fired {
                None if strike.on.is_some() => "its trigger never came",
                None => "the run, or its work, had ended by then",
                Some(_) if aimed_at.is_empty() && strike.within_budget => {
                    "the budget spared its peers"
                }
                Some(_) if aimed_at.is_empty() => "no peer fitted its target then",
                Some(_) => strike.kind.why_it_can_miss(),
            };
            FaultReport {
                verb: strike.kind.verb(),
                at: first_fired.or(strike.on.is_none().then(|| strike.start())),
                hit,
                peers: aimed_at.iter().copied().collect(),
                missed_because: (!hit).then_some(miss),
            }
        });
        reports.collect()
    }
}
