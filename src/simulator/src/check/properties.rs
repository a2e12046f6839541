//! Invariants written as closures.

use std::any::Any;
use std::marker::PhantomData;

use crate::actor::{Fact, Message, PeerId, short_type_name};
use crate::sim::{Check, Monitor, Recall, Sim, Status, View};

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

pub(super) mod sealed {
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
        let recall = Recall::of(&holds, NO_FACTS);
        let objection = Box::new(move |view: &View| holds(view).objection());
        self.monitor(Always { name: name.to_owned(), objection, recall })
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
    /// A sweep in which no such observation is made fails too; to forbid one, see [`never`](Sim::never).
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

    /// Fails the run if any peer makes an observation of type `F`.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.never::<u32>("nobody counts").inject(2, 7);
    /// assert_eq!(sim.run().violations[0].message, "peer 2 observed 7");
    /// ```
    pub fn never<F: Any>(&mut self, name: &str) -> &mut Self {
        self.monitor(Never::<F> { name: name.to_owned(), forbidden: PhantomData })
    }
}

pub(super) type Objection = Box<dyn FnMut(&View) -> Option<String>>;

const NO_FACTS: Recall = Recall::Facts(|_| false);

struct Always {
    name: String,
    objection: Objection,
    recall: Recall,
}

impl Monitor for Always {
    fn recall(&self) -> Recall {
        self.recall
    }

    fn invariants(&self) -> Vec<&str> {
        vec![&self.name]
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        check.judged(&self.name, 1);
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
    fn recall(&self) -> Recall {
        Recall::of(&self.holds, NO_FACTS)
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let reached = (self.holds)(check);
        check.sometimes(self.mark, reached);
        Status::Watching
    }
}

struct Invariant<F, J> {
    name: String,
    judge: J,
    observed: PhantomData<F>,
}

impl<F: Any, J: FnMut(PeerId, &F) -> Result<(), String> + 'static> Monitor for Invariant<F, J> {
    fn recall(&self) -> Recall {
        Recall::of(&self.judge, Recall::Facts(|fact| fact.get::<F>().is_some()))
    }

    fn invariants(&self) -> Vec<&str> {
        vec![&self.name]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec![short_type_name::<F>()]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(fact) = fact.get() else { return };
        check.judged(&self.name, 1);
        if let Err(message) = (self.judge)(peer, fact) {
            check.violation(&self.name, message);
        }
    }
}

struct Never<F> {
    name: String,
    forbidden: PhantomData<F>,
}

impl<F: Any> Monitor for Never<F> {
    fn recall(&self) -> Recall {
        Recall::Nothing
    }

    fn invariants(&self) -> Vec<&str> {
        vec![&self.name]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec![short_type_name::<F>()]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if fact.get::<F>().is_some() {
            check.violation(&self.name, format!("{peer} observed {fact:?}"));
        }
    }

    /// The whole run is its one case.
    fn on_end(&mut self, check: &mut Check) {
        check.judged(&self.name, u64::from(!check.has_failed()));
    }
}
