//! Keeps the planned faults, and decides when each fires and at whom.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Event, Kernel, Letter};
use crate::actor::{Fact, Instant, PeerId, Rng};
use crate::input::InputError;
use crate::sim::fault::{Action, Aim};
use crate::sim::messages::Messages;
use crate::sim::{Fault, FaultReport, MOST_PEERS, Trigger};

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
    pub in_force: BTreeMap<(usize, u32), Vec<PeerId>>,
    /// The faults whose triggers have firings left.
    watching: Vec<usize>,
    /// Faults that fire as soon as the present handler is over.
    triggered: VecDeque<(usize, Vec<PeerId>)>,
}

/// What the triggers made of a message.
pub(super) struct Snag {
    pub drops_message: bool,
    pub crashes_sender: bool,
}

impl Snag {
    pub const NONE: Self = Self { drops_message: false, crashes_sender: false };
}

impl Plan {
    #[inline]
    pub fn is_watching(&self) -> bool {
        !self.watching.is_empty()
    }

    /// Whether a trigger with a time limit may still fire.
    pub fn is_waiting_at(&self, now: Instant) -> bool {
        self.watching.iter().any(|&index| self.faults[index].fault.until > Some(now))
    }

    pub fn has_endings_ahead(&self) -> bool {
        self.in_force.keys().any(|&(fault, _)| self.faults[fault].fault.lasts.is_some())
    }

    pub fn may_restart(&self, peer: PeerId) -> bool {
        self.may_yet(peer, |action| matches!(action, Action::Restart { wipe: false }))
    }

    pub fn may_resume(&self, peer: PeerId) -> bool {
        let mut pauses = self.in_force.iter().filter(|&(&(fault, _), peers)| {
            matches!(self.faults[fault].fault.action, Action::Pause) && peers.contains(&peer)
        });
        pauses.all(|(&(fault, _), _)| self.faults[fault].fault.lasts.is_some())
            || self.may_yet(peer, |action| matches!(action, Action::Resume))
    }

    /// A pause ends with the life that it froze.
    pub fn forget_pauses_of(&mut self, peer: PeerId) {
        for (&(fault, _), peers) in &mut self.in_force {
            if matches!(self.faults[fault].fault.action, Action::Pause) {
                peers.retain(|&paused| paused != peer);
            }
        }
    }

    fn may_yet(&self, peer: PeerId, wanted: impl Fn(&Action) -> bool) -> bool {
        self.faults.iter().any(|Planned { fault, firings, .. }| {
            let aimed = fault.target.named().is_none_or(|peers| peers.contains(&peer));
            wanted(&fault.action) && *firings < fault.times && aimed
        })
    }

    /// Slowness hits only a peer that computes.
    pub fn note_compute(&mut self, peer: PeerId) {
        for (&(fault, _), peers) in &self.in_force {
            let planned = &mut self.faults[fault];
            planned.hit |=
                matches!(planned.fault.action, Action::Slow { .. }) && peers.contains(&peer);
        }
    }
}

impl Kernel {
    pub fn plan_fault(&mut self, fault: Fault) {
        let index = self.plan.faults.len();
        if fault.trigger.is_some() {
            self.plan.watching.push(index);
            fault.until.into_iter().for_each(|until| self.schedule_check(until));
        } else {
            self.plan.beginnings_ahead += 1;
            self.schedule(fault.start(), Event::FaultBegins(index));
        }
        let (first_fired, aimed_at) = (None, BTreeSet::new());
        let planned = Planned { fault, firings: 0, hit: false, first_fired, aimed_at, matches: 0 };
        self.plan.faults.push(planned);
    }

    pub fn validate(&self) -> Result<(), InputError> {
        let faults = || self.plan.faults.iter().map(|planned| &planned.fault);
        let joins = self.plan.faults.iter().map(|planned| planned.fault.joiners(planned.firings));
        let peers = joins.fold(u64::from(self.ledger.population.total), u64::saturating_add);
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
                churn.validate(self.ledger.population.total).map_err(|error| error.under("churn"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn begin_timed_fault(&mut self, index: usize) {
        let Planned { fault, firings, .. } = &self.plan.faults[index];
        match fault.every.filter(|_| firings + 1 < fault.times) {
            Some(period) => self.schedule(self.ledger.now + period, Event::FaultBegins(index)),
            None => self.plan.beginnings_ahead -= 1,
        }
        let peers = self.take_aim(index, None);
        self.strike(index, peers);
    }

    pub(super) fn begin_delayed_fault(&mut self, index: usize, link: (PeerId, PeerId)) {
        self.plan.beginnings_ahead -= 1;
        let peers = self.take_aim(index, Some(link));
        self.strike(index, peers);
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        !self.news.is_empty() || !self.plan.triggered.is_empty()
    }

    /// Fires one of the faults that the last handler triggered, and says whether there was one.
    pub fn fire_triggered_fault(&mut self) -> bool {
        let next = self.plan.triggered.pop_front();
        next.map(|(index, peers)| self.strike(index, peers)).is_some()
    }

    fn take_aim(&self, index: usize, link: Option<(PeerId, PeerId)>) -> Vec<PeerId> {
        let (planned, view) = (&self.plan.faults[index], self.view());
        let mut peers = match planned.fault.target.aim() {
            Aim::Peers(peers) => peers.clone(),
            Aim::Everyone => view.peers().collect(),
            Aim::Sender => Vec::from_iter(link.map(|link| link.0)),
            Aim::Receiver => Vec::from_iter(link.map(|link| link.1)),
            Aim::Role(role) => role(&view),
            Aim::Random(count) => {
                let mut running: Vec<_> = view.peers().filter(|&p| view.is_running(p)).collect();
                let firing = [index as u64, planned.firings.into()];
                Rng::keyed(self.seed, "fault", firing).shuffle(&mut running);
                running.truncate(*count as usize);
                running
            }
        };
        // A cut may name a peer that has yet to join; nothing else can touch one.
        if !planned.fault.action.is_on_network() {
            peers.retain(|peer| peer.0 < self.launched);
        }
        peers.sort_unstable();
        peers.dedup();
        self.budget.trim(&planned.fault, &view, &mut peers);
        peers
    }

    pub(super) fn watch_letter(&mut self, letter: &Letter) -> Snag {
        self.watch((letter.from, letter.to), &|trigger, messages| {
            trigger.matches_message(&letter.envelope(messages))
        })
    }

    /// Says whether the fact triggered a crash of the peer that observed it.
    pub(super) fn watch_fact(&mut self, peer: PeerId, fact: &Fact) -> bool {
        self.plan.is_watching()
            && self
                .watch((peer, peer), &|trigger, _| trigger.matches_fact(peer, fact))
                .crashes_sender
    }

    fn watch(
        &mut self,
        link: (PeerId, PeerId),
        matches: &dyn Fn(&Trigger, &dyn Messages) -> bool,
    ) -> Snag {
        let (mut snag, now) = (Snag::NONE, self.ledger.now);
        for place in (0..self.plan.watching.len()).rev() {
            let index = self.plan.watching[place];
            let planned = &mut self.plan.faults[index];
            let window = planned.fault.start()..planned.fault.until.unwrap_or(Instant::NEVER);
            let armed = window.contains(&now) && self.ledger.work_ended.is_none();
            let trigger = planned
                .fault
                .trigger
                .as_ref()
                .filter(|trigger| armed && matches(trigger, &*self.outbox.messages));
            let Some((nth, delay)) = trigger.map(Trigger::timing) else { continue };
            planned.matches += 1;
            let Some(fired_before) = planned.matches.checked_sub(nth) else { continue };
            let action = planned.fault.action.clone();
            if fired_before + 1 >= planned.fault.times {
                self.plan.watching.remove(place);
            }
            if delay.is_zero() {
                let peers = self.take_aim(index, Some(link));
                snag.drops_message |= matches!(action, Action::Drop);
                snag.crashes_sender |=
                    matches!(action, Action::Crash { .. }) && peers.contains(&link.0);
                self.plan.triggered.push_back((index, peers));
            } else {
                self.plan.beginnings_ahead += 1;
                self.schedule(now + delay, Event::FaultTriggered { fault: index, link });
            }
        }
        self.plan.triggered.make_contiguous().sort_by_key(|&(index, _)| index);
        snag
    }

    pub fn fault_reports(&self) -> Vec<FaultReport> {
        let reports = self.plan.faults.iter().enumerate().map(|(index, planned)| {
            let Planned { fault, first_fired, aimed_at, .. } = planned;
            let hit = planned.hit || self.wire.hits.contains(&index);
            let miss = match first_fired {
                None if fault.trigger.is_some() => "its trigger never came",
                None => "the run, or its work, had ended by then",
                Some(_) if aimed_at.is_empty() && fault.budgeted => "the budget spared its peers",
                Some(_) if aimed_at.is_empty() => "no peer fitted its target then",
                Some(_) => fault.action.why_it_can_miss(),
            };
            FaultReport {
                verb: fault.action.verb(),
                at: first_fired.or(fault.trigger.is_none().then(|| fault.start())),
                hit,
                peers: aimed_at.iter().copied().collect(),
                missed_because: (!hit).then_some(miss),
            }
        });
        reports.collect()
    }
}
