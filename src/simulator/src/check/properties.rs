//! Invariants written as closures.

use std::any::Any;
use std::marker::PhantomData;

use crate::actor::{Fact, Instant, Message, PeerId};
use crate::input::IntoDuration;
use crate::sim::{Check, Monitor, Sim, Status, View};

/// What a condition gives: a `bool`, or a `Result<(), String>` whose error says what is amiss.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.eventually("four are up", "1s", |view| match view.population().live {
///     4 => Ok(()),
///     live => Err(format!("{live} are")),
/// });
/// assert!(sim.run().violations[0].message.ends_with(": 3 are"));
/// ```
pub trait Answer: sealed::Sealed {}

impl Answer for bool {}
impl Answer for Result<(), String> {}

mod sealed {
    pub trait Sealed {
        /// If the condition is false, what to add to the message.
        fn objection(self) -> Option<String>;
    }

    impl Sealed for bool {
        fn objection(self) -> Option<String> {
            (!self).then(String::new)
        }
    }

    impl Sealed for Result<(), String> {
        fn objection(self) -> Option<String> {
            self.err().map(|why| format!(": {why}"))
        }
    }
}

impl<M: Message> Sim<M> {
    /// Fails the run if the condition is false at any [check](Sim::check_every), or at the end.
    ///
    /// ```
    /// # use sandtable::Fault;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.always("a majority is up", |view| view.population().live >= 2);
    /// sim.fault(Fault::crash([0, 1]).at("1s"));
    /// assert!(sim.run().violation("a majority is up").is_some());
    /// ```
    pub fn always<A: Answer>(
        &mut self,
        name: &str,
        mut holds: impl FnMut(&View) -> A + 'static,
    ) -> &mut Self {
        let objection = Box::new(move |view: &View| holds(view).objection());
        self.monitor(Always { name: name.to_owned(), objection })
    }

    /// Fails the run unless the condition is true once the planned faults are over, by a deadline
    /// that counts from the start of the run. The run ends when all such goals are met.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.eventually("all have heard", "1s", |view| {
    ///     view.actors::<Countdown>().all(|peer| !peer.heard.is_empty())
    /// });
    /// sim.inject(0, 1_000_000);
    /// let report = sim.run();
    /// report.assert_pass();
    /// assert_eq!(report.simulated.as_secs_f64(), 0.1);
    /// ```
    #[track_caller]
    pub fn eventually<A: Answer>(
        &mut self,
        name: &str,
        by: impl IntoDuration,
        mut holds: impl FnMut(&View) -> A + 'static,
    ) -> &mut Self {
        let by = Instant::ZERO + by.into_duration();
        let objection = Box::new(move |view: &View| holds(view).objection());
        self.monitor(Eventually {
            name: name.to_owned(),
            by,
            objection,
            met: false,
            alarm_set: false,
        })
    }

    /// Makes a sweep fail unless the condition is true at some check of some run.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let summary = sandtable::check(10, |sim| {
    ///     sim.spawn_many(3, Countdown::new);
    ///     sim.network().loss(0.2);
    ///     sim.sometimes_holds("a message is lost", |view| view.traffic().dropped > 0);
    ///     sim.inject(0, 5);
    /// });
    /// assert!(summary.marks["a message is lost"] > 0);
    /// ```
    pub fn sometimes_holds(
        &mut self,
        mark: &'static str,
        holds: impl FnMut(&View) -> bool + 'static,
    ) -> &mut Self {
        self.sometimes(mark).monitor(Sometimes { mark, holds })
    }

    /// Judges every observation of type `F` as it is made. An `Err` fails the run with its text.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// let mut seen = std::collections::BTreeSet::new();
    /// sim.invariant("heard once", move |peer, &number: &u32| {
    ///     if seen.insert(number) { Ok(()) } else { Err(format!("{peer} heard {number} again")) }
    /// });
    /// sim.network().duplicate(1.0);
    /// sim.inject(0, 1);
    /// assert_eq!(sim.run().violations[0].message, "peer 1 heard 0 again");
    /// ```
    pub fn invariant<F: Any>(
        &mut self,
        name: &str,
        judge: impl FnMut(PeerId, &F) -> Result<(), String> + 'static,
    ) -> &mut Self {
        self.monitor(Invariant { name: name.to_owned(), judge, observed: PhantomData })
    }
}

type Objection = Box<dyn FnMut(&View) -> Option<String>>;

struct Always {
    name: String,
    objection: Objection,
}

impl Monitor for Always {
    fn on_check(&mut self, check: &mut Check) -> Status {
        if let Some(why) = (self.objection)(check) {
            check.violation(&self.name, format!("it must always hold, and did not{why}"));
        }
        Status::Watching
    }
}

struct Sometimes<C> {
    mark: &'static str,
    holds: C,
}

impl<C: FnMut(&View) -> bool + 'static> Monitor for Sometimes<C> {
    fn on_check(&mut self, check: &mut Check) -> Status {
        let reached = (self.holds)(check);
        check.sometimes(self.mark, reached);
        Status::Watching
    }
}

struct Eventually {
    name: String,
    by: Instant,
    objection: Objection,
    met: bool,
    alarm_set: bool,
}

impl Eventually {
    /// Why the goal is not met. A goal that holds of all actors says nothing of an unread one.
    fn shortfall(&mut self, view: &View) -> Option<String> {
        if let Some(why) = (self.objection)(view) {
            return Some(why);
        }
        let hidden = view.blame(view.hidden_peer()?);
        Some(format!(": {hidden} cannot be read, as it is still in the wait that it started with"))
    }
}

impl Monitor for Eventually {
    fn on_check(&mut self, check: &mut Check) -> Status {
        if !std::mem::replace(&mut self.alarm_set, true) {
            check.check_at(self.by);
        }
        let overdue = check.now() >= self.by;
        if !self.met && (overdue || !check.has_faults_ahead()) {
            match self.shortfall(check) {
                None => self.met = true,
                Some(why) if overdue => check
                    .violation(&self.name, format!("it still did not hold at {}{why}", self.by)),
                Some(_) => {}
            }
        }
        if self.met { Status::Done } else { Status::Waiting }
    }

    fn on_end(&mut self, check: &mut Check) {
        if !self.met
            && !check.has_failed()
            && let Some(why) = self.shortfall(check)
        {
            check.stalled(&self.name, format!("the run ended before it held{why}"));
        }
    }
}

struct Invariant<F, J> {
    name: String,
    judge: J,
    observed: PhantomData<F>,
}

impl<F: Any, J: FnMut(PeerId, &F) -> Result<(), String> + 'static> Monitor for Invariant<F, J> {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(Err(message)) = fact.get().map(|fact| (self.judge)(peer, fact)) {
            check.violation(&self.name, message);
        }
    }
}
