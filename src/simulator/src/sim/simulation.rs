//! Setting up a simulation.

use std::any::{Any, TypeId};
use std::fmt::Debug;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::guided::{CLICK, OnClick};
use super::messages::Slab;
use super::native::Native;
use super::process::Factory;
use super::{AnySim, Budget, Churn, Engine, Fault, HasEngine, Monitor, Strike, Tap, View};
use crate::actor::{
    Actor, Birth, Ctx, Instant, Message, PeerId, Roster, SEED_WAS_READ, Safeguard, as_debug, nanos,
    short_type_name,
};
use crate::input::{InputError, IntoDuration};
use crate::net::Network;

/// The most peers that one simulation can hold, those that join later included.
pub const MOST_PEERS: u32 = 10_000_000;

type Script<M> = Box<dyn FnOnce(&mut Sim<M>)>;

/// One seeded run of actors that exchange messages of type `M`.
///
/// Set it up in any order, then [`run`](Sim::run) it, or drive it by hand.
///
/// | To | Call |
/// |---|---|
/// | Add peers | [`spawn`](Sim::spawn), [`spawn_many`](Sim::spawn_many) |
/// | Make trouble | [`network`](Sim::network), [`fault`](Sim::fault), [`churn`](Sim::churn), [`chaos`](Sim::chaos) |
/// | Say what must hold | [`invariant`](Sim::invariant), [`never`](Sim::never), [`always`](Sim::always), [`eventually`](Sim::eventually), [`monitor`](Sim::monitor) |
/// | Bound the run | [`stop_at`](Sim::stop_at), [`deadline`](Sim::deadline), [`event_budget`](Sim::event_budget) |
/// | Act as a client | [`inject`](Sim::inject), [`call`](Sim::call), [`at`](Sim::at), [`after_faults`](Sim::after_faults) |
/// | Drive it by hand | [`step`](Sim::step), [`run_for`](Sim::run_for), [`run_until`](Sim::run_until), [`view`](Sim::view) |
///
/// Times are a `Duration` or text such as `"1.5s"`. Text that is no duration panics.
///
/// ```
/// # use sandtable::Fault;
#[doc = crate::actor::countdown!()]
/// let run = |seed| {
///     let mut sim = Sim::new(seed);
///     assert_eq!(sim.seed(), seed);
///     sim.spawn_many(5, Countdown::new);
///     sim.network().latency("10ms..80ms");
///     sim.fault(Fault::pause(2).at("100ms").lasting("1s"));
///     sim.eventually("zero is reached", "10s", |view| {
///         view.actors::<Countdown>().any(|peer| peer.heard.contains(&0))
///     });
///     sim.inject(0, 20);
///     sim.validate().unwrap();
///     sim.run()
/// };
/// run(7).assert_pass();
/// assert_eq!(run(7), run(7));
/// assert_ne!(run(7).fingerprint, run(8).fingerprint);
/// ```
pub struct Sim<M: Message> {
    pub(crate) engine: Engine,
    /// The closures of [`at`](Sim::at), by the numbers that their events have.
    scripts: FxHashMap<u64, Script<M>>,
    pub(super) on_click: Option<OnClick<M>>,
}

impl<M: Message> Sim<M> {
    /// An empty simulation on the default [`Network`].
    pub fn new(seed: u64) -> Self {
        let engine = Engine::new(seed, Slab::<M>::boxed(), TypeId::of::<M>());
        Self { engine, scripts: FxHashMap::default(), on_click: None }
    }

    /// The seed from which all of the run's randomness comes.
    pub fn seed(&self) -> u64 {
        SEED_WAS_READ.set(true);
        self.engine.kernel.seed
    }

    /// The network's settings.
    pub fn network(&mut self) -> &mut Network {
        self.engine.pace.validated = false;
        &mut self.engine.kernel.wire.settings
    }

    /// Adds a peer. `build` makes its actor at the start, and again at each restart.
    ///
    /// ```
    /// # use sandtable::PeerId;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// let last = sim.spawn(Countdown::new).address();
    /// let first = sim.spawn(move |_| Countdown { next: last, heard: Vec::new() });
    /// assert_eq!(first, PeerId(1));
    /// ```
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
        let factory: Factory = Rc::new(move |birth| Box::new(Native::new(build(birth))));
        self.engine.spawn_processes(count, TypeId::of::<A>(), factory)
    }

    /// Plans a fault. Faults due at the same instant fire in the order given.
    pub fn fault(&mut self, fault: Fault) -> &mut Self {
        self.engine.plan_fault(fault);
        self
    }

    /// Plans each of these faults.
    ///
    /// ```
    /// # use sandtable::check::Strike;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// let saved = r#"[{"do": "crash", "at": "1s", "peers": [2]}]"#;
    /// let plan: Vec<Strike> = serde_json::from_str(saved)?;
    /// assert_eq!(sim.strikes(&plan).run().peers.live, 2);
    /// # Ok::<(), serde_json::Error>(())
    /// ```
    pub fn strikes(&mut self, plan: &[Strike]) -> &mut Self {
        plan.iter().map(Fault::from).fold(self, Self::fault)
    }

    /// The limits on chaos, and on faults that keep [within budget](Fault::within_budget).
    ///
    /// ```
    /// # use sandtable::{Fault, Target};
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(5, Countdown::new);
    /// sim.budget().keep(3);
    /// sim.fault(Fault::crash(Target::everyone()).within_budget());
    /// assert_eq!(sim.run().peers.live, 3);
    /// ```
    pub fn budget(&mut self) -> &mut Budget {
        self.engine.was_reached_into = true;
        &mut self.engine.kernel.budget
    }

    /// Makes a sweep fail unless some run reaches this mark, through
    /// [`reach`](crate::actor::Turn::reach) or [`rarely`](crate::actor::Turn::rarely).
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// use sandtable::{Sim, check::Sweep};
    ///
    /// let findings = Sweep::new(0..3).run(|sim: &mut Sim<u32>| _ = sim.sometimes("a tie"))?;
    /// assert_eq!(findings.summary.unreached_marks().next(), Some("a tie"));
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn sometimes(&mut self, mark: &'static str) -> &mut Self {
        self.engine.expect_mark(mark);
        self
    }

    /// Makes peers come and go.
    ///
    /// ```
    /// # use sandtable::Churn;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(10, Countdown::new);
    /// let report = sim.churn(Churn::exponential("1m", "10s")).stop_at("10m").run();
    /// assert!(report.peers.departures > 10);
    /// ```
    ///
    /// # Panics
    /// If the run has begun.
    #[track_caller]
    pub fn churn(&mut self, churn: Churn) -> &mut Self {
        self.engine.set_churn(churn);
        self
    }

    /// Turns a safeguard off on every peer.
    ///
    /// ```
    /// # use sandtable::actor::Safeguard;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(1, Countdown::new);
    /// const RESEND: Safeguard = Safeguard::new("resend", "repeats what is not acknowledged");
    /// sim.disable(RESEND);
    /// assert_eq!(sim.call(0, |_: &mut Countdown, ctx| ctx.keeps(RESEND)), Some(false));
    /// ```
    pub fn disable(&mut self, safeguard: Safeguard) -> &mut Self {
        self.engine.kernel.turn.disabled.push(safeguard.name());
        self.engine.offer_to_taps(Box::new(safeguard));
        self
    }

    /// Shows the inside of each actor or [layer](Actor::parts) of this type, as its `Debug` text
    /// has it. A failure's story then says what each step changed, and its page has the state
    /// before and after each event. It costs nothing until a run has failed.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Actor, Address, Ctx, Sim, check::Sweep};
    /// #[derive(Debug)]
    /// struct Adder { sum: u32 }
    ///
    /// impl Actor for Adder {
    ///     type Message = u32;
    ///     type Timer = ();
    ///
    ///     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, amount: u32) {
    ///         self.sum += amount;
    ///     }
    /// }
    ///
    /// let findings = Sweep::new(0..1).run(|sim| {
    ///     sim.inspect::<Adder>().spawn(|_| Adder { sum: 0 });
    ///     sim.always("small", |view| view.actors::<Adder>().all(|it| it.sum < 5)).inject(0, 7);
    /// })?;
    /// assert!(findings.failure.unwrap().to_string().contains("sum: 0 → 7"));
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn inspect<A: Any + Debug>(&mut self) -> &mut Self {
        self.engine.kernel.inspected.insert(TypeId::of::<A>(), as_debug::<A>);
        self
    }

    /// Adds a checker.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Sim, check::{Check, Monitor}};
    /// struct NeedsPeers;
    ///
    /// impl Monitor for NeedsPeers {
    ///     fn on_end(&mut self, check: &mut Check) {
    ///         if check.population().live == 0 {
    ///             check.violation("has peers", "nobody is up");
    ///         }
    ///     }
    /// }
    ///
    /// assert!(Sim::<u32>::new(1).monitor(NeedsPeers).run().violation("has peers").is_some());
    /// ```
    pub fn monitor(&mut self, monitor: impl Monitor) -> &mut Self {
        let type_name = name_of(&monitor);
        self.engine.add_monitor(Box::new(monitor), type_name);
        self
    }

    /// The first monitor of a type, for reading what it has gathered.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Sim, check::{Check, Monitor}};
    /// struct Ended(bool);
    ///
    /// impl Monitor for Ended {
    ///     fn on_end(&mut self, _check: &mut Check) {
    ///         self.0 = true;
    ///     }
    /// }
    ///
    /// let mut sim = Sim::<u32>::new(1);
    /// sim.monitor(Ended(false)).run().assert_pass();
    /// assert!(sim.monitor_mut::<Ended>().unwrap().0);
    /// ```
    pub fn monitor_mut<T: Monitor>(&mut self) -> Option<&mut T> {
        self.engine.monitor_mut()
    }

    /// Adds a listener to every event, such as a [`Trace`](crate::trace::Trace).
    ///
    /// ```
    /// # use sandtable::trace::Trace;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(2, Countdown::new);
    /// sim.tap(Trace::new(Vec::<u8>::new())).run().assert_pass();
    /// let trace = sim.tap_mut::<Trace<Vec<u8>>>().unwrap().finish()?;
    /// assert_eq!(String::from_utf8_lossy(&trace).lines().count(), 2);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn tap(&mut self, tap: impl Tap) -> &mut Self {
        self.tap_all(vec![Box::new(tap)]);
        self
    }

    #[doc(hidden)]
    pub fn tap_all(&mut self, taps: Vec<Box<dyn Tap>>) {
        self.engine.add_taps(taps);
    }

    /// The first tap of a type.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Sim, trace::Page};
    /// let mut sim = Sim::<u32>::new(1);
    /// assert!(sim.tap_mut::<Page>().is_none());
    /// assert!(sim.tap(Page::new("A run")).tap_mut::<Page>().is_some());
    /// ```
    pub fn tap_mut<T: Tap>(&mut self) -> Option<&mut T> {
        self.engine
            .kernel
            .taps
            .iter_mut()
            .find_map(|tap| (&mut **tap as &mut dyn Any).downcast_mut())
    }

    /// Calls the run stalled if it is unfinished at this time. By default there is no deadline.
    ///
    /// ```
    /// # use sandtable::Outcome;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.deadline("1s").inject(0, 1000);
    /// assert_eq!(sim.run().outcome, Outcome::Stalled);
    /// ```
    #[track_caller]
    pub fn deadline(&mut self, at: impl IntoDuration) -> &mut Self {
        self.engine.pace.deadline = Instant::ZERO + at.into_duration();
        self
    }

    /// Ends the run at this time, for peers that never fall silent and have no goal to reach.
    ///
    /// ```
    /// # use sandtable::Outcome;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.stop_at("1s").inject(0, 1000);
    /// let report = sim.run();
    /// assert_eq!((report.outcome, report.simulated.as_secs_f64()), (Outcome::Pass, 1.0));
    /// ```
    #[track_caller]
    pub fn stop_at(&mut self, at: impl IntoDuration) -> &mut Self {
        self.engine.pace.stop = Instant::ZERO + at.into_duration();
        self
    }

    /// Calls the run stalled after this many events. The default is 20 million and a million more
    /// for each peer, up to 2 billion.
    ///
    /// A storm of messages ends the run sooner: at most a twentieth of the budget may be under way
    /// at once, or 2 million if that is more.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.event_budget(100).inject(0, 1000);
    /// assert!(sim.run().violation("event-budget").is_some());
    /// ```
    pub fn event_budget(&mut self, events: u64) -> &mut Self {
        self.engine.pace.limits.event_budget = Some(events);
        self
    }

    /// Adds to the default budget, for work that is known to be long.
    #[doc(hidden)]
    pub fn allow_events(&mut self, events: u64) {
        self.engine.pace.limits.allowance =
            self.engine.pace.limits.allowance.saturating_add(events);
    }

    /// Cuts the default budget down to what is allowed, and so many events a second for each peer.
    #[doc(hidden)]
    pub fn allow_only_upkeep(&mut self, events: u64) {
        self.engine.pace.limits.upkeep = Some(events);
    }

    /// Opens the branches of [`rarely_under_chaos`](crate::actor::Turn::rarely_under_chaos).
    #[doc(hidden)]
    pub fn open_rare_branches(&mut self) {
        self.engine.kernel.turn.is_under_chaos = true;
    }

    /// Has the harness run this set-up on a sealed thread.
    #[doc(hidden)]
    pub fn ask_for_seal(&mut self) {
        self.engine.kernel.wants_seal = true;
    }

    /// Has goals wait until this time, as if a fault were still to come.
    #[doc(hidden)]
    pub fn calm_from(&mut self, at: std::time::Duration) {
        self.engine.kernel.await_calm(Instant::ZERO + at);
    }

    /// How often the checks that read whole actors run; by default every 100 ms.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.check_every("1s").inject(0, 1000);
    /// sim.always("under 10 messages", |view| view.traffic().sent < 10);
    /// assert_eq!(sim.run().violations[0].at.as_secs_f64(), 1.0);
    /// ```
    #[track_caller]
    pub fn check_every(&mut self, interval: impl IntoDuration) -> &mut Self {
        self.engine.pace.check_interval = nanos(interval.into_duration()).max(1);
        self
    }

    /// Runs a piece of the test at a simulated time, as an operator or a client would act.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.at("1m", |sim| sim.inject(0, 1));
    /// assert_eq!(sim.run().simulated.to_string(), "60.01s");
    /// ```
    #[track_caller]
    pub fn at(&mut self, at: impl IntoDuration, script: impl FnOnce(&mut Self) + 'static) {
        let key = self.engine.schedule_script(Instant::ZERO + at.into_duration());
        self.scripts.insert(key, Box::new(script));
    }

    /// Runs a piece of the test as a second phase: once the workload and the faults are over, the
    /// monitors have settled, and `calm` has passed since the last fault that hit. The run does not
    /// end before, and goals are asked only afterwards, or at their deadlines. If they hold
    /// already, the run goes on until the last of those.
    ///
    /// ```
    /// # use sandtable::Chaos;
    #[doc = crate::actor::countdown!()]
    /// sandtable::check(20, |sim| {
    ///     sim.spawn_many(3, Countdown::new);
    ///     sim.chaos(Chaos::until("10s").without_duplicates()).inject(0, 500);
    ///     // Faults may break the first countdown off, but nothing excuses the second.
    ///     sim.after_faults("1m", |sim| sim.inject(0, 2));
    ///     sim.eventually("it reaches zero", "2m", |view| {
    ///         view.actors::<Countdown>().any(|peer| peer.heard.last() == Some(&0))
    ///     });
    /// });
    /// ```
    #[track_caller]
    pub fn after_faults(
        &mut self,
        calm: impl IntoDuration,
        script: impl FnOnce(&mut Self) + 'static,
    ) {
        let key = self.engine.schedule_script_after_faults(calm.into_duration());
        self.scripts.insert(key, Box::new(script));
    }

    /// Delivers a message from [`Address::OUTSIDE`](crate::Address::OUTSIDE) as the next event of
    /// this instant.
    pub fn inject(&mut self, to: impl Into<PeerId>, message: M) {
        let message = self.engine.kernel.outbox.messages.of_mut().put(message);
        self.engine.kernel.inject(to.into(), message);
    }

    /// Runs a closure as one of a peer's handlers, at once. Gives `None` if the peer is down or
    /// paused, or the run has failed.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// let answer = sim.call(0, |peer: &mut Countdown, ctx| {
    ///     ctx.send(peer.next, 0);
    ///     peer.heard.len()
    /// });
    /// assert_eq!((answer, sim.run().network.delivered), (Some(0), 1));
    /// ```
    ///
    /// # Panics
    /// If the peer's actor is not an `A`.
    #[track_caller]
    pub fn call<A: Actor<Message = M>, R>(
        &mut self,
        peer: impl Into<PeerId>,
        handler: impl FnOnce(&mut A, &mut Ctx<A>) -> R,
    ) -> Option<R> {
        let (mut handler, mut result) = (Some(handler), None);
        let (host, name) = (TypeId::of::<Native<A>>(), std::any::type_name::<A>());
        let ran = self.engine.call(peer.into(), host, name, &mut |process, turn, outbox| {
            let native = process.native().and_then(|native| native.downcast_mut::<Native<A>>());
            result = native.zip(handler.take()).map(|(it, run)| it.enter(turn, outbox, run));
        });
        result.filter(|_| ran)
    }

    /// A look at every peer.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.inject(0, 4);
    /// sim.run().assert_pass();
    /// assert_eq!(sim.view().actor::<Countdown>(1).unwrap().heard, [3, 0]);
    /// ```
    pub fn view(&self) -> View<'_> {
        self.engine.kernel.view()
    }

    /// The true time.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// let mut sim = sandtable::Sim::<u32>::new(1);
    /// sim.run_for("90s");
    /// assert_eq!(sim.now().as_secs_f64(), 90.0);
    /// ```
    pub fn now(&self) -> Instant {
        self.view().now()
    }

    /// Checks the network, the faults and the churn. Running does this too, and panics on an error.
    pub fn validate(&self) -> Result<(), InputError> {
        self.engine.kernel.validate()
    }
}

fn name_of<T>(_: &T) -> &'static str {
    short_type_name::<T>()
}

impl<M: Message> HasEngine for Sim<M> {
    fn engine(&mut self) -> &mut Engine {
        &mut self.engine
    }
}

impl<M: Message> AnySim for Sim<M> {
    fn run_script(&mut self, key: u64) {
        if let Some(script) = self.scripts.remove(&key) {
            script(self);
        } else if key == CLICK {
            self.click();
        }
    }
}
