//! The trait that checkers implement, and the context through which they give verdicts.

use std::any::Any;
use std::ops::Deref;

use serde::Serialize;

use super::{Outcome, View, Violation};
use crate::actor::{Fact, Instant, PeerId};

/// A checker: it sees all observations and all peers, and no peer sees it.
pub trait Monitor: Any {
    /// A peer observed a fact.
    fn on_fact(&mut self, _check: &mut Check, _peer: PeerId, _fact: &Fact) {}

    /// A peer started, stopped, paused or resumed.
    fn on_life(&mut self, _check: &mut Check, _peer: PeerId, _change: Life) {}

    /// Called at intervals while anything happens: the place to read whole actors.
    fn on_check(&mut self, _check: &mut Check) -> Status {
        Status::Watching
    }

    /// The run is over, whatever the outcome. A monitor that is still [`Status::Working`] should
    /// say here what it waits for, through [`Check::stalled`].
    fn on_end(&mut self, _check: &mut Check) {}

    /// Whether its verdicts need what only a simulation has: a look into actors, or the exact
    /// moments of crashes and losses. In a live run, such a monitor listens but does not judge.
    fn needs_simulation(&self) -> bool {
        false
    }
}

/// What a monitor thinks of ending the run.
///
/// Once the last `Working` monitor is done, churn stops and no new fault begins. The run ends
/// when no monitor is `Working` or `Waiting`, one is `Done`, and no planned fault is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has no opinion.
    Watching,
    /// It follows the run's workload, which is unfinished. Ending now is a stall.
    Working,
    /// It waits for the peers to settle.
    Waiting,
    /// It has seen what it waited for.
    Done,
}

/// A change in a peer's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Life {
    /// It started, joined or restarted.
    Up,
    /// It crashed.
    Crashed,
    /// It left gracefully.
    Left,
    /// Its disk was erased while it was down.
    Wiped,
    /// It froze.
    Paused,
    /// It thawed.
    Resumed,
}

impl Life {
    /// Whether the peer has just lost its memory, by a crash or by leaving.
    pub fn is_departure(self) -> bool {
        matches!(self, Self::Crashed | Self::Left)
    }
}

/// A monitor's context: the whole run as a [`View`], and the means to fail it.
pub struct Check<'a> {
    pub(super) view: View<'a>,
    pub(super) verdicts: &'a mut Verdicts,
}

#[derive(Default)]
pub(super) struct Verdicts {
    pub outcome: Option<Outcome>,
    pub violations: Vec<Violation>,
    pub checks_wanted: Vec<Instant>,
    /// Marks that monitors have named, each with whether it was reached.
    pub marks: Vec<(&'static str, bool)>,
}

impl Verdicts {
    /// Keeps the first failure of each invariant. A violation outranks a stall or a loss.
    pub fn fail(&mut self, outcome: Outcome, invariant: &str, at: Instant, message: String) {
        if self.outcome.is_none() || outcome == Outcome::Violation {
            self.outcome = Some(outcome);
        }
        if self.violations.iter().all(|known| known.invariant != invariant) {
            self.violations.push(Violation { invariant: invariant.to_owned(), at, message });
        }
    }
}

impl Check<'_> {
    /// Ends the run because an invariant broke.
    pub fn violation(&mut self, invariant: &str, message: impl Into<String>) {
        self.verdicts.fail(Outcome::Violation, invariant, self.view.now(), message.into());
    }

    /// Ends the run because it will not finish. Does nothing if it has failed already.
    pub fn stalled(&mut self, invariant: &str, message: impl Into<String>) {
        if self.verdicts.outcome.is_none_or(|outcome| outcome == Outcome::Stalled) {
            self.verdicts.fail(Outcome::Stalled, invariant, self.view.now(), message.into());
        }
    }

    /// Ends the run because faults destroyed every copy of some state.
    pub fn lost(&mut self, invariant: &str, message: impl Into<String>) {
        self.verdicts.fail(Outcome::Lost, invariant, self.view.now(), message.into());
    }

    /// Makes a sweep fail unless, in some run, this is called with `reached` true.
    pub fn sometimes(&mut self, mark: &'static str, reached: bool) {
        self.verdicts.marks.push((mark, reached));
    }

    /// Whether the run has failed.
    pub fn has_failed(&self) -> bool {
        self.verdicts.outcome.is_some()
    }

    /// Asks for a round of checks at a time, even if nothing else happens then.
    pub fn check_at(&mut self, at: Instant) {
        self.verdicts.checks_wanted.push(at);
    }
}

impl<'a> Deref for Check<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}
