//! The one place that orders events, draws fates and fingerprints a run.

mod border;
mod by_hand;
mod chosen_crashes;
mod churning;
mod departures;
mod effects;
mod fire;
mod history;
mod inspect;
mod leaving;
mod lives;
mod nemesis;
mod outside;
mod peer;
mod plan;
mod post;
mod prefetch;
mod snapshot;
mod spells;
mod steering;
mod timer_order;
mod triggers;
mod turns;
mod waiting;

use std::any::TypeId;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use churning::Churning;
use history::History;
use lives::Absence;
pub(crate) use nemesis::{Deed, Directive, Nemesis, Prompt};
pub(crate) use peer::Clocks;
use peer::{Peer, Waiting};
use plan::Plan;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use snapshot::{Mergeable, Snapshot};
use spells::Spells;
use steering::Steering;

use super::messages::{MessageRef, Messages};
use super::process::{Factory, Hosting, Outbox, Token};
use super::watchdog::Pulse;
use super::wheel::Wheel;
use super::{
    Budget, Envelope, Happening, Life, Looks, OutsideClock, OutsideEvent, Population, Tap, Traffic,
};
use crate::actor::{Address, AsDebug, Fact, Instant, PeerId, Rng, Roster, Turn, ambient, mix};
use crate::net::{Firing, Wire};

/// Its fields lie as those of the other events do, so that an event is moved in whole words.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct InFlight {
    from: PeerId,
    to: PeerId,
    id: u64,
    message: MessageRef,
}

/// A word-sized tag keeps every field aligned, so that moving an event never stalls the processor.
#[repr(u64)]
pub(super) enum Event {
    Deliver(InFlight),
    Timer {
        peer: PeerId,
        life: u32,
        token: Token,
    },
    /// The peer's compute, in a handler or in the background, may be over.
    Wake(PeerId),
    FaultBegins(usize),
    FaultEnds {
        fault: usize,
        firing: u32,
    },
    /// A triggered fault whose delay is over.
    FaultTriggered {
        fault: usize,
        link: (PeerId, PeerId),
    },
    Churn(PeerId),
    GraceEnds {
        peer: PeerId,
        until: Instant,
    },
    Outside(Box<OutsideEvent>),
    Script(u64),
    Check,
}

pub(crate) enum Handled {
    Nothing,
    Event,
    Script(u64),
    CheckWanted,
}

/// What the monitors have yet to hear.
pub(crate) enum News {
    Fact(PeerId, Fact),
    Life(PeerId, Life),
}

/// The kernel's running totals.
#[derive(Default)]
pub(crate) struct Totals {
    pub now: Instant,
    pub fingerprint: u64,
    pub events: u64,
    pub observations: u64,
    pub traffic: Traffic,
    pub population: Population,
    /// Types of actors and layers that are known to have run.
    pub types: BTreeSet<TypeId>,
    /// The last arrival, departure or thaw. `Spells` has the other faults.
    pub last_life_change: Option<Instant>,
    pub lossy: bool,
    pub work_ended: Option<Instant>,
    /// Whether a script waits for the faults to end.
    pub is_second_phase_ahead: bool,
    /// Whom the monitor that is running would blame for a failure.
    pub blamed: Cell<Option<PeerId>>,
    /// What it has read of the run.
    pub looks: Cell<Looks>,
    departures_at: (Instant, u32),
}

/// Tells apart the kinds of event in the fingerprint.
#[derive(Clone, Copy)]
enum Mark {
    Send,
    Deliver,
    Drop,
    Timer,
    Fact,
    Life,
    Fault,
    Compute,
}

impl Totals {
    #[inline(always)]
    fn record(&mut self, mark: Mark, peer: PeerId, detail: u64) {
        let what = ((mark as u64) << 32 | u64::from(peer.0)).wrapping_mul(0xd6e8_feb8_6659_fd93);
        let what = what.wrapping_add(self.now.0).rotate_left(32);
        self.fingerprint = mix(self.fingerprint, mix(what, detail));
    }
}

pub(crate) struct Kernel {
    pub seed: u64,
    message_type: TypeId,
    pub totals: Totals,
    pub wire: Wire,
    pub turn: Turn,
    pub news: Vec<News>,
    pub taps: Vec<Box<dyn Tap>>,
    /// The types of actors and layers whose states the taps hear.
    pub inspected: BTreeMap<TypeId, AsDebug>,
    /// The hosts of the actors that a search may merge.
    pub merged: BTreeMap<TypeId, Mergeable>,
    pub steering: Option<Box<Steering>>,
    /// So many peers can act on a click in the lab.
    pub clickers: u32,
    pub(super) churn: Churning,
    pub budget: Budget,
    pub(super) history: History,
    pub(super) spells: Spells,
    /// For each peer that a crash stopped within a handler, the observations that it never made.
    pub cut_off: BTreeMap<PeerId, Vec<Fact>>,
    pulse: Arc<Pulse>,
    pub started: bool,
    pub hosting: Option<Hosting>,
    pub clock: Option<Box<dyn OutsideClock>>,
    /// Whether the peers are real processes.
    pub is_live: bool,
    /// Whether the test has asked for a sealed thread.
    pub wants_seal: bool,
    /// Whether anything may yet happen on the outside clock.
    clock_has_events: bool,
    wheel: Wheel<Event>,
    peers: Vec<Peer>,
    groups: Vec<(Roster, Factory)>,
    /// What builds a peer once it has been told to leave at a time, in place of its group's factory.
    pub(super) upgrades: BTreeMap<(PeerId, Instant), Factory>,
    /// The upgrades that have happened.
    versions: BTreeMap<PeerId, Factory>,
    leaving: BTreeMap<PeerId, leaving::Leaving>,
    /// Peers below this number have had their chance to start.
    launched: u32,
    pub outbox: Outbox,
    /// The peer whose code is running, to blame for a panic.
    running: Option<PeerId>,
    plan: Plan,
    absences: BTreeMap<PeerId, Vec<Absence>>,
    /// Messages on held links, with when each would have arrived.
    held: Vec<(Instant, InFlight)>,
    /// Single messages that a fault keeps, with the nanoseconds of their journeys.
    deferred: BTreeMap<Firing, (u64, InFlight)>,
    /// Messages whose sender crashed before they left.
    unsent: FxHashSet<u64>,
    /// Messages on their way by stream, with how many copies of each.
    streaming: FxHashMap<u64, u8>,
}

impl Kernel {
    pub fn new(seed: u64, messages: Box<dyn Messages>, message_type: TypeId) -> Self {
        let mut turn = Turn::new(Address::OUTSIDE, Rng::from_key(0));
        (turn.rare_seed, turn.seed) = (Some(seed), seed);
        turn.has_side_doors = ambient::clock().is_some();
        Self {
            seed,
            message_type,
            totals: Totals::default(),
            wire: Wire::new(seed),
            turn,
            news: Vec::new(),
            taps: Vec::new(),
            inspected: BTreeMap::new(),
            merged: BTreeMap::new(),
            steering: None,
            clickers: 0,
            churn: Churning::default(),
            budget: Budget::default(),
            history: History::default(),
            spells: Spells::default(),
            cut_off: BTreeMap::new(),
            pulse: Pulse::watched(seed),
            started: false,
            hosting: None,
            clock: None,
            is_live: false,
            wants_seal: false,
            clock_has_events: false,
            wheel: Wheel::new(),
            peers: Vec::new(),
            groups: Vec::new(),
            upgrades: BTreeMap::new(),
            versions: BTreeMap::new(),
            leaving: BTreeMap::new(),
            launched: 0,
            outbox: Outbox::new(messages),
            running: None,
            plan: Plan::default(),
            absences: BTreeMap::new(),
            held: Vec::new(),
            deferred: BTreeMap::new(),
            unsent: FxHashSet::default(),
            streaming: FxHashMap::default(),
        }
    }

    #[inline(always)]
    pub(super) fn schedule(&mut self, at: Instant, event: Event) {
        if at != Instant::NEVER {
            self.wheel.push(at.max(self.totals.now).0, event);
        }
    }

    pub fn schedule_check(&mut self, at: Instant) {
        self.schedule(at, Event::Check);
    }

    pub fn is_quiet(&self) -> bool {
        self.wheel.is_empty() && !self.clock_has_events
    }

    pub fn has_only_stale_events(&self) -> bool {
        self.wheel.iter().all(|event| self.is_stale(event))
    }

    /// Handles the next event, unless it is after `limit`.
    #[inline(always)]
    pub fn handle_next(&mut self, limit: Instant) -> Handled {
        let event = loop {
            let next = if self.clock.is_none() {
                self.wheel.pop(limit.0)
            } else {
                self.pop_in_step(limit)
            };
            let Some((at, event)) = next else { return Handled::Nothing };
            // A stale event must not move the clock, or a cancelled timer would prolong the run.
            if !self.is_stale(&event) {
                self.totals.now = Instant(at);
                break event;
            }
        };
        if self.peers.len() > prefetch::PEERS_IN_CACHE {
            self.prefetch();
        }
        self.handle(event)
    }

    #[inline(always)]
    fn handle(&mut self, event: Event) -> Handled {
        match event {
            Event::Deliver(in_flight) => self.arrive(in_flight),
            Event::Timer { peer, token, .. } => self.offer(peer, Waiting::Timer(token)),
            Event::Wake(peer) => self.wake(peer),
            Event::FaultBegins(fault) => self.begin_timed_fault(fault),
            Event::FaultEnds { fault, firing } => self.end_fault(fault, firing),
            Event::FaultTriggered { fault, link } => self.begin_delayed_fault(fault, link),
            Event::Churn(peer) => self.churn_peer(peer),
            Event::GraceEnds { peer, .. } => self.finish_leaving(peer),
            Event::Outside(event) => self.on_outside_event(*event),
            Event::Script(key) => return Handled::Script(key),
            Event::Check => return Handled::CheckWanted,
        }
        Handled::Event
    }

    #[inline]
    fn is_stale(&self, event: &Event) -> bool {
        match *event {
            Event::Timer { peer, life, token } => {
                let peer = &self.peers[peer.index()];
                peer.starts != life || !peer.has_timer(token)
            }
            Event::Wake(peer) => self.peers[peer.index()].process.is_none(),
            Event::GraceEnds { peer, until } => {
                self.leaving.get(&peer).is_none_or(|leaving| leaving.until != until)
            }
            Event::FaultBegins(_) | Event::FaultTriggered { .. } | Event::Churn(_) => {
                self.totals.work_ended.is_some()
            }
            _ => false,
        }
    }

    /// The workload is over: churn stops and no new fault begins, but those in force still end.
    pub fn wind_down(&mut self) {
        self.totals.work_ended = Some(self.totals.now);
    }

    #[inline]
    pub fn tell_taps<'a>(&mut self, happening: impl FnOnce() -> Happening<'a>) {
        if !self.taps.is_empty() {
            tell(&mut self.taps, self.totals.now, &happening());
        }
    }

    #[inline]
    fn tell_taps_of(
        &mut self,
        in_flight: &InFlight,
        happening: impl FnOnce(Envelope) -> Happening,
    ) {
        if !self.taps.is_empty() {
            let envelope = in_flight.envelope(&*self.outbox.messages);
            tell(&mut self.taps, self.totals.now, &happening(envelope));
        }
    }
}

#[cold]
fn tell(taps: &mut [Box<dyn Tap>], now: Instant, happening: &Happening) {
    taps.iter_mut().for_each(|tap| tap.on_happening(now, happening));
}

impl Drop for Kernel {
    /// An actor that panicked is apt to panic again in `Drop`, which must not abort the tests.
    fn drop(&mut self) {
        for process in self.peers.iter_mut().filter_map(|peer| peer.process.take()) {
            let _ = catch_unwind(AssertUnwindSafe(|| drop(process)));
        }
    }
}
