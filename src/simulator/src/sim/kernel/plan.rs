//! Keeps the planned faults, and decides when each fires and at whom.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Event, InFlight, Kernel};
use crate::actor::{Fact, Instant, PeerId, Rng};
use crate::input::InputError;
use crate::net::Firing;
use crate::sim::fault::{Aim, EffectKind};
use crate::sim::messages::Messages;
use crate::sim::{Fault, FaultKind, FaultReport, MOST_PEERS, Strike};

pub(super) struct Planned {
    pub fault: Fault,
    pub firings: u32,
    pub hit: bool,
    pub first_fired: Option<Instant>,
    pub aimed_at: BTreeSet<PeerId>,
    matches: u32,
}

#[derive(Default)]
pub(super) struct Plan {
    pub faults: Vec<Planned>,
    pub beginnings_ahead: u32,
    /// The peers of each firing that has not been undone, by fault and firing.
    pub in_force: BTreeMap<Firing, Vec<PeerId>>,
    /// The faults whose triggers have firings left.
    watching: Vec<usize>,
    /// Faults that fire as soon as the present handler is over.
    triggered: VecDeque<Shot>,
}

/// A triggered fault, with the peers that it is aimed at.
struct Shot {
    fault: usize,
    peers: Vec<PeerId>,
    /// Such a crash has begun already, so it fires first, and the budget is not asked again.
    cuts_handler: bool,
}

/// What the triggers made of a message.
pub(super) struct Triggered {
    pub drops_message: bool,
    pub crashes_sender: bool,
}

impl Triggered {
    pub const NONE: Self = Self { drops_message: false, crashes_sender: false };
}

impl Plan {
    pub fn strike(&self, index: usize) -> &Strike {
        &self.faults[index].fault.strike
    }

    #[inline]
    pub fn is_watching(&self) -> bool {
        !self.watching.is_empty()
    }

    /// Whether a trigger with a time limit may still fire.
    pub fn is_waiting_at(&self, now: Instant) -> bool {
        self.watching.iter().any(|&index| self.strike(index).until() > Some(now))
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
            self.plan.watching.push(index);
            fault.strike.until().into_iter().for_each(|until| self.schedule_check(until));
        } else {
            self.plan.beginnings_ahead += 1;
            self.schedule(fault.strike.start(), Event::FaultBegins(index));
        }
        self.plan.faults.push(Planned {
            fault,
            firings: 0,
            hit: false,
            first_fired: None,
            aimed_at: BTreeSet::new(),
            matches: 0,
        });
    }

    pub fn validate(&self) -> Result<(), InputError> {
        let faults = || self.plan.faults.iter().map(|planned| &planned.fault);
        let joins =
            self.plan.faults.iter().map(|planned| planned.fault.strike.joiners(planned.firings));
        let peers = joins.fold(u64::from(self.totals.population.total), u64::saturating_add);
        let Some(peers) = u32::try_from(peers).ok().filter(|&peers| peers <= MOST_PEERS) else {
            return Err(InputError::at_key("fault", format!("joins make over {MOST_PEERS} peers")));
        };
        self.wire.settings.validate(peers).map_err(|error| error.under("network"))?;
        for (index, fault) in faults().enumerate() {
            let checked = fault.validate(peers, self.message_type);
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

    fn take_aim(&self, index: usize, link: Option<(PeerId, PeerId)>) -> Vec<PeerId> {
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

    pub(super) fn watch_message(&mut self, in_flight: &InFlight) -> Triggered {
        self.watch((in_flight.from, in_flight.to), &|fault, messages| {
            u32::from(fault.matches_effect(in_flight.from, EffectKind::Any))
                + fault.count_messages(&in_flight.envelope(messages))
        })
    }

    /// Says whether the fact triggered a crash of the peer that observed it.
    pub(super) fn watch_fact(&mut self, peer: PeerId, fact: &Fact) -> bool {
        let matches = |fault: &Fault, _: &dyn Messages| {
            u32::from(fault.matches_effect(peer, EffectKind::Any) || fault.matches_fact(peer, fact))
        };
        self.plan.is_watching() && self.watch((peer, peer), &matches).crashes_sender
    }

    /// Likewise for a write or a sync.
    pub(super) fn watch_disk(&mut self, peer: PeerId, kind: EffectKind) -> bool {
        self.plan.is_watching()
            && self
                .watch((peer, peer), &|fault, _| fault.matches_effect(peer, kind).into())
                .crashes_sender
    }

    /// `matches` counts the matches, of which a bundle may hold several. A fault fires once for it.
    fn watch(
        &mut self,
        link: (PeerId, PeerId),
        matches: &dyn Fn(&Fault, &dyn Messages) -> u32,
    ) -> Triggered {
        let (mut triggered, now) = (Triggered::NONE, self.totals.now);
        for place in (0..self.plan.watching.len()).rev() {
            let index = self.plan.watching[place];
            let planned = &mut self.plan.faults[index];
            let strike = &planned.fault.strike;
            let window = strike.start()..strike.until().unwrap_or(Instant::NEVER);
            let armed = window.contains(&now) && self.totals.work_ended.is_none();
            let count = if armed { matches(&planned.fault, &*self.outbox.messages) } else { 0 };
            let Some(on) = strike.on.as_ref().filter(|_| count > 0) else { continue };
            planned.matches = (planned.matches + count).min(on.nth().max(planned.matches + 1));
            let Some(fired_before) = planned.matches.checked_sub(on.nth()) else { continue };
            let (kind, delay) = (strike.kind, on.delay());
            if fired_before + 1 >= strike.times() {
                self.plan.watching.remove(place);
            }
            if delay.is_zero() {
                let peers = self.take_aim(index, Some(link));
                triggered.drops_message |= kind == FaultKind::Drop;
                let cuts_handler = kind == FaultKind::Crash
                    && peers.contains(&link.0)
                    && !triggered.crashes_sender;
                triggered.crashes_sender |= cuts_handler;
                self.plan.triggered.push_back(Shot { fault: index, peers, cuts_handler });
            } else {
                self.plan.beginnings_ahead += 1;
                self.schedule(now + delay, Event::FaultTriggered { fault: index, link });
            }
        }
        self.plan.triggered.make_contiguous().sort_by_key(|shot| (!shot.cuts_handler, shot.fault));
        triggered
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
