//! Setting up a simulation.

use std::any::{Any, TypeId};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::judge::Judge;
use super::kernel::{Event, Kernel};
use super::process::{Factory, Native};
use super::running::Pace;
use super::{Budget, Churn, Fault, Monitor, Setup, Strike, Tap, View, log};
use crate::actor::{Actor, Birth, Ctx, Instant, Message, PeerId, Roster, Safeguard, nanos};
use crate::input::{InputError, IntoDuration};
use crate::net::Network;

/// The most peers that one simulation can hold, those that join later included.
pub const MOST_PEERS: u32 = 10_000_000;

type Script<M> = Box<dyn FnOnce(&mut Sim<M>)>;

/// One seeded run of actors that exchange messages of type `M`.
///
/// Set it up in any order, then [`run`](Sim::run) it, or drive it by hand.
pub struct Sim<M: Message> {
    pub(super) kernel: Kernel<M>,
    pub(super) judge: Judge,
    pub(super) pace: Pace,
    pub(super) scripts: FxHashMap<u64, Script<M>>,
    scripts_added: u64,
    offers: Vec<Box<dyn Any>>,
    pub(crate) setup: Setup,
}

impl<M: Message> Sim<M> {
    /// An empty simulation on the default [`Network`].
    pub fn new(seed: u64) -> Self {
        log::install_from_environment();
        Self {
            kernel: Kernel::new(seed),
            judge: Judge::default(),
            pace: Pace::default(),
            scripts: FxHashMap::default(),
            scripts_added: 0,
            offers: Vec::new(),
            setup: Setup::new(seed),
        }
    }

    /// The seed from which all of the run's randomness comes.
    pub fn seed(&self) -> u64 {
        self.kernel.seed
    }

    /// The network's settings.
    pub fn network(&mut self) -> &mut Network {
        self.pace.validated = false;
        &mut self.kernel.wire.settings
    }

    /// Adds a peer. `build` makes its actor at the start, and again at each restart.
    pub fn spawn<A: Actor<Message = M>>(
        &mut self,
        build: impl Fn(&Birth) -> A + 'static,
    ) -> PeerId {
        PeerId(self.spawn_many(1, build).first)
    }

    /// Adds peers with the next numbers. Peers that join by a fault are built as the last of these.
    ///
    /// # Panics
    /// If that makes more than [`MOST_PEERS`].
    #[track_caller]
    pub fn spawn_many<A: Actor<Message = M>>(
        &mut self,
        count: u32,
        build: impl Fn(&Birth) -> A + 'static,
    ) -> Roster {
        let factory: Factory<M> = Rc::new(move |birth| Box::new(Native::new(build(birth))));
        self.spawn_processes(count, TypeId::of::<A>(), factory)
    }

    /// Plans a fault. Faults due at the same instant fire in the order given.
    pub fn fault(&mut self, fault: Fault) -> &mut Self {
        self.pace.validated = false;
        if self.setup.admits_next_fault() {
            self.kernel.plan_fault(fault);
        }
        self
    }

    /// Plans each of these faults.
    pub fn strikes(&mut self, plan: &[Strike]) -> &mut Self {
        plan.iter().map(Fault::from).fold(self, Self::fault)
    }

    /// The limits on chaos, and on faults that keep [within budget](Fault::within_budget).
    pub fn budget(&mut self) -> &mut Budget {
        &mut self.kernel.budget
    }

    /// Makes a sweep fail unless some run reaches this mark, through
    /// [`reach`](crate::actor::Turn::reach) or [`rarely`](crate::actor::Turn::rarely).
    pub fn sometimes(&mut self, mark: &'static str) -> &mut Self {
        self.kernel.turn.marks.entry(mark).or_default();
        self
    }

    /// Makes peers come and go.
    ///
    /// # Panics
    /// If the run has begun.
    #[track_caller]
    pub fn churn(&mut self, churn: Churn) -> &mut Self {
        assert!(!self.kernel.started, "churn must be set before the run begins");
        self.pace.validated = false;
        self.kernel.churn.model = Some(churn);
        self
    }

    /// Turns a safeguard off on every peer.
    pub fn disable(&mut self, safeguard: Safeguard) -> &mut Self {
        self.kernel.turn.disabled.push(safeguard.name());
        self
    }

    /// Adds a checker.
    pub fn monitor(&mut self, monitor: impl Monitor) -> &mut Self {
        self.judge.monitors.push(Box::new(monitor));
        self
    }

    /// The first monitor of a type, for reading what it has gathered.
    pub fn monitor_mut<T: Monitor>(&mut self) -> Option<&mut T> {
        self.judge.monitor()
    }

    /// Adds a listener to every event, such as a [`Trace`](crate::trace::Trace).
    pub fn tap(&mut self, tap: impl Tap) -> &mut Self {
        self.tap_all(vec![Box::new(tap)]);
        self
    }

    pub(crate) fn tap_all(&mut self, taps: Vec<Box<dyn Tap>>) {
        for mut tap in taps {
            self.offers.iter().for_each(|offer| tap.on_offer(&**offer));
            self.kernel.taps.push(tap);
        }
    }

    /// Shows a value to every tap, those that are added later too.
    pub(crate) fn offer_to_taps(&mut self, offer: impl Any) {
        self.kernel.taps.iter_mut().for_each(|tap| tap.on_offer(&offer));
        self.offers.push(Box::new(offer));
    }

    /// The first tap of a type.
    pub fn tap_mut<T: Tap>(&mut self) -> Option<&mut T> {
        self.kernel.taps.iter_mut().find_map(|tap| (&mut **tap as &mut dyn Any).downcast_mut())
    }

    /// Calls the run stalled if it is unfinished at this time. By default there is no deadline.
    #[track_caller]
    pub fn deadline(&mut self, at: impl IntoDuration) -> &mut Self {
        self.pace.deadline = Instant::ZERO + at.into_duration();
        self
    }

    /// Ends the run at this time, for peers that never fall silent and have no goal to reach.
    #[track_caller]
    pub fn stop_at(&mut self, at: impl IntoDuration) -> &mut Self {
        self.pace.stop = Instant::ZERO + at.into_duration();
        self
    }

    /// Calls the run stalled after this many events; by default 100 million.
    pub fn event_budget(&mut self, events: u64) -> &mut Self {
        self.pace.event_budget = events;
        self
    }

    /// How often the checks that read whole actors run; by default every 100 ms.
    #[track_caller]
    pub fn check_every(&mut self, interval: impl IntoDuration) -> &mut Self {
        self.pace.check_interval = nanos(interval.into_duration()).max(1);
        self
    }

    /// Runs a piece of the test at a simulated time, as an operator or a client would act.
    #[track_caller]
    pub fn at(&mut self, at: impl IntoDuration, script: impl FnOnce(&mut Self) + 'static) {
        self.scripts_added += 1;
        self.scripts.insert(self.scripts_added, Box::new(script));
        self.kernel.schedule(Instant::ZERO + at.into_duration(), Event::Script(self.scripts_added));
    }

    /// Delivers a message from [`Address::OUTSIDE`](crate::Address::OUTSIDE) as the next event of
    /// this instant.
    pub fn inject(&mut self, to: impl Into<PeerId>, message: M) {
        self.kernel.inject(to.into(), message);
    }

    /// Runs a closure as one of a peer's handlers, at once. Gives `None` if the peer is down or
    /// paused, or the run has failed.
    ///
    /// # Panics
    /// If the peer's actor is not an `A`.
    #[track_caller]
    pub fn call<A: Actor<Message = M>, R>(
        &mut self,
        peer: impl Into<PeerId>,
        handler: impl FnOnce(&mut A, &mut Ctx<A>) -> R,
    ) -> Option<R> {
        let peer = peer.into();
        self.prepare();
        if self.judge.verdicts.outcome.is_some() || !self.view().is_running(peer) {
            return None;
        }
        assert!(self.kernel.hosts::<A>(peer), "{peer} is no {}", std::any::type_name::<A>());
        self.guarded(|sim| {
            let result = sim.kernel.call(peer, handler);
            sim.after_event();
            result
        })?
    }

    /// A look at every peer.
    pub fn view(&self) -> View<'_> {
        self.kernel.view()
    }

    /// The true time.
    pub fn now(&self) -> Instant {
        self.kernel.ledger.now
    }

    /// Checks the network, the faults and the churn. Running does this too, and panics on an error.
    pub fn validate(&self) -> Result<(), InputError> {
        self.kernel.validate()
    }
}
