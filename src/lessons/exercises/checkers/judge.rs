//! What all checkers have in common: rules that hold throughout, and a goal for the end.

use std::time::Duration;

use sandtable::actor::{Fact, Message};
use sandtable::check::{Check, Monitor};
use sandtable::{Instant, PeerId, Sim, View};

/// Far more than any sound answer needs, and few enough that a flood of messages ends soon.
const MOST_EVENTS: u64 = 50_000;

/// The name of a broken rule, and what the student should know.
pub(super) struct Complaint(pub &'static str, pub String);

pub(super) type Ruling = Result<(), Complaint>;

/// Returns a complaint unless the condition holds.
macro_rules! require {
    ($condition:expr, $rule:literal, $($words:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(super::judge::Complaint($rule, format!($($words)+)));
        }
    };
}
pub(super) use require;

pub(super) trait Judge: Sized + 'static {
    /// Rules on an observation as it is made.
    fn on_fact(&mut self, now: Instant, peer: PeerId, fact: &Fact) -> Ruling;

    /// Rules on whether the work was done.
    fn on_end(&self, view: &View) -> Ruling;

    /// Judges a run for this long, even if the work is done sooner: a late repeat counts too.
    fn preside<M: Message>(self, sim: &mut Sim<M>, length: Duration) {
        sim.monitor(Presiding(self)).stop_at(length).event_budget(MOST_EVENTS).check_every("1s");
    }
}

struct Presiding<J>(J);

impl<J: Judge> Monitor for Presiding<J> {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Err(Complaint(rule, words)) = self.0.on_fact(check.now(), peer, fact) {
            check.violation(rule, words);
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        if !check.has_failed()
            && let Err(Complaint(rule, words)) = self.0.on_end(check)
        {
            check.stalled(rule, words);
        }
    }
}
