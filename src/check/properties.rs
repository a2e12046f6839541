//! Invariants written as closures.

use std::any::Any;
use std::marker::PhantomData;

use crate::actor::{Fact, Instant, Message, PeerId};
use crate::input::IntoDuration;
use crate::sim::{Check, Monitor, Sim, Status, View};

impl<M: Message> Sim<M> {
    /// Fails the run if the condition is false at any [check](Sim::check_every), or at the end.
    pub fn always(&mut self, name: &str, holds: impl FnMut(&View) -> bool + 'static) -> &mut Self {
        self.monitor(Always { name: name.to_owned(), holds })
    }

    /// Fails the run unless the condition is true once the planned faults are over, by a deadline
    /// that counts from the start of the run. The run ends when all such goals are met.
    #[track_caller]
    pub fn eventually(
        &mut self,
        name: &str,
        by: impl IntoDuration,
        holds: impl FnMut(&View) -> bool + 'static,
    ) -> &mut Self {
        let by = Instant::ZERO + by.into_duration();
        self.monitor(Eventually { name: name.to_owned(), by, holds, met: false, alarm_set: false })
    }

    /// Makes a sweep fail unless the condition is true at some check of some run.
    pub fn sometimes_holds(
        &mut self,
        mark: &'static str,
        holds: impl FnMut(&View) -> bool + 'static,
    ) -> &mut Self {
        self.sometimes(mark).monitor(Sometimes { mark, holds })
    }

    /// Judges every observation of type `F` as it is made. An `Err` fails the run with its text.
    pub fn invariant<F: Any>(
        &mut self,
        name: &str,
        judge: impl FnMut(PeerId, &F) -> Result<(), String> + 'static,
    ) -> &mut Self {
        self.monitor(Invariant { name: name.to_owned(), judge, observed: PhantomData })
    }
}

struct Always<C> {
    name: String,
    holds: C,
}

impl<C: FnMut(&View) -> bool + 'static> Monitor for Always<C> {
    fn on_check(&mut self, check: &mut Check) -> Status {
        if !(self.holds)(check) {
            check.violation(&self.name, "it must always hold, and did not");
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

struct Eventually<C> {
    name: String,
    by: Instant,
    holds: C,
    met: bool,
    alarm_set: bool,
}

impl<C: FnMut(&View) -> bool> Eventually<C> {
    /// Why the goal is not met. A goal that holds of all actors says nothing of an unread one.
    fn shortfall(&mut self, view: &View) -> Option<String> {
        if !(self.holds)(view) {
            return Some(String::new());
        }
        let hidden = view.hidden_peer()?;
        Some(format!(": {hidden} cannot be read, as it is still in the wait that it started with"))
    }
}

impl<C: FnMut(&View) -> bool + 'static> Monitor for Eventually<C> {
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
