//! The trait that checkers implement, and the context through which they give verdicts.

use std::any::Any;
use std::collections::BTreeSet;
use std::ops::Deref;

use serde::Serialize;

use super::checks::Tally;
use super::{Looks, Outcome, Recall, View, Violation};
use crate::actor::{Evidence, Fact, Instant, PeerId};

/// A checker: it sees all observations and all peers, and no peer sees it.
///
/// ```
/// # use sandtable::{PeerId, actor::Fact, check::{Check, Monitor}};
#[doc = crate::actor::countdown!()]
/// struct Falling(u32);
///
/// impl Monitor for Falling {
///     fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
///         let Some(&number) = fact.get::<u32>() else { return };
///         if number >= std::mem::replace(&mut self.0, number) {
///             check.violation("numbers fall", format!("{peer} went back to {number}"));
///         }
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.network().duplicate(0.5);
/// sim.monitor(Falling(u32::MAX)).inject(0, 20);
/// assert!(sim.run().violation("numbers fall").is_some());
/// ```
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

    /// The names of the invariants whose cases it counts with [`Check::judged`]. Reports list them,
    /// and a sweep fails if one of them never judges anything.
    fn invariants(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Whether its verdicts need what only a simulation has: a look into actors, or the exact
    /// moments of crashes and losses. In a live run, such a monitor listens but does not judge,
    /// and the report names its invariants as skipped.
    fn needs_simulation(&self) -> bool {
        false
    }

    /// The names of the types of observation that its verdicts rest on. It is skipped likewise in
    /// a live run that does not carry them all.
    fn needs_facts(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// The names of all the types of observation that it reads, if it would be spared the others.
    /// That only saves time. It is still shown the first of each type, and the run fails if it
    /// reads one that it has not named.
    fn reads_only(&self) -> Option<Vec<&'static str>> {
        None
    }

    /// What it may remember. A search merges no two orders that differ in that.
    #[doc(hidden)]
    fn recall(&self) -> Recall {
        Recall::of(self, Recall::Everything)
    }
}

/// What a monitor thinks of ending the run.
///
/// Once the last `Working` monitor is done, churn stops and no new fault begins. The run ends
/// when no monitor is `Working` or `Waiting`, one is `Done`, and no planned fault is left.
///
/// ```
/// # use sandtable::{Outcome, check::{Check, Monitor, Status}};
#[doc = crate::actor::countdown!()]
/// struct Workload;
///
/// impl Monitor for Workload {
///     fn on_check(&mut self, check: &mut Check) -> Status {
///         let is_done = check.actors::<Countdown>().any(|peer| peer.heard.contains(&0));
///         if is_done { Status::Done } else { Status::Working }
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.network().loss(1.0);
/// sim.monitor(Workload).inject(0, 9);
/// assert_eq!(sim.run().outcome, Outcome::Stalled);
/// ```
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
///
/// ```
/// # use sandtable::{Fault, PeerId, check::{Check, Life, Monitor}};
#[doc = crate::actor::countdown!()]
/// struct Departures(u32);
///
/// impl Monitor for Departures {
///     fn on_life(&mut self, _check: &mut Check, _peer: PeerId, change: Life) {
///         self.0 += u32::from(change.is_departure());
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.fault(Fault::crash(0)).fault(Fault::leave(1)).fault(Fault::pause(2));
/// sim.monitor(Departures(0)).run().assert_pass();
/// assert_eq!(sim.monitor_mut::<Departures>().unwrap().0, 2);
/// ```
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
///
/// ```
/// # use std::time::Duration;
/// # use sandtable::{Fault, Instant, Outcome, PeerId, check::{Check, Monitor, Status}};
#[doc = crate::actor::countdown!()]
/// /// Peer 0 has the only copy of some state, and must be running after a minute.
/// struct Keeper;
///
/// impl Monitor for Keeper {
///     fn on_check(&mut self, check: &mut Check) -> Status {
///         let (keeper, due) = (PeerId(0), Instant::ZERO + Duration::from_secs(60));
///         let is_running = check.is_running(keeper);
///         check.sometimes("the keeper was away", !is_running);
///         if !is_running && !check.will_return(keeper) {
///             check.lost("state is kept", "the keeper is gone for good");
///         } else if check.now() < due {
///             check.check_at(due);
///         } else if !is_running {
///             check.violation("the keeper is back", "it is still away");
///         }
///         Status::Watching
///     }
///
///     fn on_end(&mut self, check: &mut Check) {
///         if !check.has_failed() && check.traffic().delivered == 0 {
///             check.stalled("state is used", "nobody asked for it");
///         }
///     }
/// }
///
/// let outcome = |fault| {
///     let mut sim = Sim::new(1);
///     sim.spawn(Countdown::new);
///     sim.monitor(Keeper).fault(fault).run().outcome
/// };
/// assert_eq!(outcome(Fault::crash(0)), Outcome::Lost);
/// assert_eq!(outcome(Fault::crash(0).lasting("2m")), Outcome::Violation);
/// assert_eq!(outcome(Fault::crash(0).lasting("1s")), Outcome::Stalled);
/// ```
pub struct Check<'a> {
    pub(super) view: View<'a>,
    pub(super) verdicts: &'a mut Verdicts,
}

#[derive(Default)]
pub(crate) struct Verdicts {
    pub outcome: Option<Outcome>,
    pub violations: Vec<Violation>,
    pub tally: Tally,
    pub checks_wanted: Vec<Instant>,
    /// The observation that is being judged, and those that the running monitor has cited.
    pub at_hand: Option<Evidence>,
    pub cited: Vec<Evidence>,
    /// The one invariant that monitors may fail, if not all.
    pub only: Option<String>,
    /// Marks that monitors have named, each with whether it was reached.
    pub marks: Vec<(&'static str, bool)>,
}

impl Verdicts {
    /// Keeps the first failure of each invariant. A violation outranks a stall or a loss.
    pub fn fail(&mut self, outcome: Outcome, violation: Violation) {
        if self.outcome.is_none() || outcome == Outcome::Violation {
            self.outcome = Some(outcome);
        }
        if self.violations.iter().all(|known| known.invariant != violation.invariant) {
            self.violations.push(violation);
        }
    }
}

impl Check<'_> {
    /// Counts cases that have been held to an invariant, for the report's `checks`.
    pub fn judged(&mut self, invariant: &str, cases: u64) {
        self.verdicts.tally.count(invariant, cases, 0);
    }

    /// Counts cases that a fault exempts from an invariant, whether or not they went wrong.
    pub fn excused(&mut self, invariant: &str, cases: u64) {
        self.verdicts.tally.count(invariant, 0, cases);
    }

    /// Counts one case as excused or as judged, and says whether it is to be judged.
    pub fn unless_excused(&mut self, invariant: &str, is_excused: bool) -> bool {
        self.verdicts.tally.count(invariant, (!is_excused).into(), is_excused.into());
        !is_excused
    }

    /// Says why this run may rightly give an invariant no case, as when it guards a feature that is
    /// not in use. If it gets none, it is listed as skipped, and does not fail a sweep.
    pub fn skip(&mut self, invariant: &str, why: &str) {
        self.verdicts.tally.skip(invariant, why);
    }

    /// Names an earlier observation that the coming failure rests on: one that is contradicted or,
    /// for a stall, the last progress. The explanation traces each back. Where a checker cites
    /// none, it finds them by running the case again. [`Evidence`] has an example.
    pub fn cite(&mut self, evidence: Evidence) -> &mut Self {
        self.verdicts.cited.push(evidence);
        self
    }

    /// Ends the run because an invariant broke.
    pub fn violation(&mut self, invariant: &str, message: impl Into<String>) {
        let violation = self.breach(invariant, message.into());
        self.fail(Outcome::Violation, violation);
    }

    /// Likewise, for something that did not happen in time. It is explained as a stall is.
    pub fn overdue(&mut self, invariant: &str, message: impl Into<String>) {
        let violation = self.breach(invariant, message.into());
        self.fail(Outcome::Violation, Violation { is_overdue: true, ..violation });
    }

    /// Ends the run because it will not finish. Does nothing if it has failed already.
    ///
    /// The shrinker keeps to one name, so give each cause of a stall its own.
    pub fn stalled(&mut self, invariant: &str, message: impl Into<String>) {
        self.stalled_by(invariant, "", message.into());
    }

    /// As [`stalled`](Self::stalled), for one of several causes that share a name.
    pub fn stalled_by(&mut self, invariant: &str, cause: &'static str, message: String) {
        if self.verdicts.outcome.is_none_or(|outcome| outcome == Outcome::Stalled) {
            let stall = self.breach(invariant, message);
            self.fail(Outcome::Stalled, Violation { cause, ..stall });
        }
    }

    /// Ends the run because faults destroyed every copy of some state.
    pub fn lost(&mut self, invariant: &str, message: impl Into<String>) {
        let loss = self.breach(invariant, message.into());
        self.fail(Outcome::Lost, loss);
    }

    fn breach(&mut self, invariant: &str, message: String) -> Violation {
        let is_cited = !self.verdicts.cited.is_empty();
        let cited = self.verdicts.cited.drain(..).chain(self.verdicts.at_hand);
        let evidence = BTreeSet::from_iter(cited).into_iter().collect();
        let peer = self.view.0.totals.blamed.get();
        Violation {
            peer,
            evidence,
            is_cited,
            has_read_time: self.view.0.totals.looks.get().has(Looks::TIME),
            ..Violation::new(invariant, self.timestamp(), message)
        }
    }

    fn fail(&mut self, outcome: Outcome, violation: Violation) {
        if self.verdicts.tally.declare(&violation.invariant).judged() == 0 {
            self.judged(&violation.invariant, 1);
        }
        if self.verdicts.only.as_ref().is_none_or(|only| *only == violation.invariant) {
            self.verdicts.fail(outcome, violation);
        }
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
