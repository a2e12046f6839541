//! Running a simulation, to its end or by hand.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::kernel::Handled;
use super::limits::{Limits, Runaway};
use super::{Fingerprint, Happening, Outcome, Report, Sim, View, Violation, panics};
use crate::actor::{Digest, Instant, Message, mix};
use crate::input::IntoDuration;

/// When to check and when to give up.
pub(super) struct Pace {
    pub deadline: Instant,
    pub stop: Instant,
    pub limits: Limits,
    pub check_interval: u64,
    pub validated: bool,
    /// Never, while nothing has happened since the last check: idle time costs nothing.
    next_check: Instant,
    last_event: Instant,
    report: Option<Report>,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            deadline: Instant::NEVER,
            stop: Instant::NEVER,
            limits: Limits::default(),
            check_interval: 100_000_000,
            validated: false,
            next_check: Instant::ZERO,
            last_event: Instant::ZERO,
            report: None,
        }
    }
}

/// Why the event loop returned.
#[derive(Clone, Copy, PartialEq)]
enum Halt {
    Failed,
    GoalsMet,
    Quiet,
    Limit,
    Asked,
}

impl<M: Message> Sim<M> {
    /// Runs to the end: until a check fails, the monitors' goals are met, or nothing is left to
    /// happen. A second call gives the same report.
    ///
    /// # Panics
    /// If [`validate`](Sim::validate) fails.
    #[track_caller]
    pub fn run(&mut self) -> Report {
        if let Some(report) = &self.pace.report {
            return report.clone();
        }
        let (deadline, stop) = (self.pace.deadline, self.pace.stop);
        let has_clock = self.kernel.clock.is_some();
        let halt = match self.drive(deadline.min(stop), true, |_| false) {
            Halt::Limit if !has_clock && self.kernel.has_only_stale_events() => Halt::Quiet,
            halt => halt,
        };
        if halt == Halt::Quiet {
            self.kernel.ledger.now = self.pace.last_event;
        }
        self.guarded(|sim| {
            // To find silence, an outside clock is wound far past the round that saw the last event.
            if halt == Halt::Limit || halt == Halt::Quiet && !has_clock {
                sim.judge.check(&mut sim.kernel);
            }
            sim.judge.end(&mut sim.kernel);
        });
        let restless = halt == Halt::Limit
            && deadline < stop
            && !self.judge.has_goal()
            && self.kernel.has_more_to_do();
        if self.judge.verdicts.outcome.is_none() && (restless || self.judge.is_working()) {
            let when = if halt == Halt::Quiet { "when all fell silent" } else { "at the deadline" };
            self.stall("deadline", when, &format!("the run was unfinished {when}"), "");
        }
        let report = self.conclude();
        self.pace.report.insert(report).clone()
    }

    /// Handles one event. Gives false if there is none, or the run has failed.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.inject(0, 1);
    /// assert_eq!([sim.step(), sim.step(), sim.step()], [true, true, false]);
    /// ```
    #[track_caller]
    pub fn step(&mut self) -> bool {
        self.drive(self.pace.deadline, false, |_| true) == Halt::Asked
    }

    /// Runs until a condition holds, asking after every event. Gives false if the run fails, falls
    /// silent or reaches its deadline first.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.inject(0, 9);
    /// assert!(sim.run_until(|view| !view.actor::<Countdown>(2).unwrap().heard.is_empty()));
    /// assert_eq!(sim.now().to_string(), "0.02s");
    /// ```
    #[track_caller]
    pub fn run_until(&mut self, mut condition: impl FnMut(&View) -> bool) -> bool {
        self.prepare();
        condition(&self.view())
            || self.drive(self.pace.deadline, false, |sim| condition(&sim.view())) == Halt::Asked
    }

    /// Lets simulated time pass. Gives false if the run fails meanwhile.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.inject(0, 9);
    /// assert!(sim.run_for("35ms"));
    /// assert_eq!(sim.view().actor::<Countdown>(0).unwrap().heard, [9, 6]);
    /// ```
    #[track_caller]
    pub fn run_for(&mut self, time: impl IntoDuration) -> bool {
        let until = self.now() + time.into_duration();
        let passing = self.drive(until, false, |_| false) != Halt::Failed;
        if passing {
            (self.kernel.ledger.now, self.pace.last_event) = (until, until);
        }
        passing
    }

    /// How many handlers have run.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.inject(0, 1);
    /// sim.run().assert_pass();
    /// assert_eq!(sim.events(), 3 + 2, "three starts and two messages");
    /// ```
    pub fn events(&self) -> u64 {
        self.kernel.ledger.events
    }

    #[track_caller]
    pub(super) fn prepare(&mut self) {
        self.finish_setup();
        if !self.pace.validated {
            if let Err(error) = self.validate() {
                panic!("the simulation cannot run: {error}");
            }
            self.pace.validated = true;
            self.kernel.wire.refresh();
        }
        while self.kernel.has_peers_to_start() && self.judge.verdicts.outcome.is_none() {
            self.guarded(|sim| {
                sim.kernel.start_next_peer();
                sim.judge.hear_news(&mut sim.kernel);
            });
        }
        self.kernel.start();
    }

    #[track_caller]
    fn drive(&mut self, limit: Instant, to_goals: bool, stop: impl FnMut(&Self) -> bool) -> Halt {
        self.prepare();
        if self.pace.report.is_some() {
            return Halt::Failed;
        }
        self.guarded(|sim| sim.event_loop(limit, to_goals, stop)).unwrap_or(Halt::Failed)
    }

    fn event_loop(
        &mut self,
        limit: Instant,
        to_goals: bool,
        mut stop: impl FnMut(&Self) -> bool,
    ) -> Halt {
        while self.judge.verdicts.outcome.is_none() {
            match self.kernel.handle_next(limit.min(self.pace.next_check)) {
                Handled::Event => {}
                Handled::Script(key) => {
                    self.scripts.remove(&key).into_iter().for_each(|script| script(self));
                    self.prepare();
                }
                Handled::CheckWanted => self.pace.next_check = self.now(),
                Handled::Nothing if self.kernel.is_quiet() => {
                    // The round that is still due may fail the run, or ask for a later one.
                    if std::mem::replace(&mut self.pace.next_check, Instant::NEVER)
                        == Instant::NEVER
                    {
                        return Halt::Quiet;
                    }
                    if self.judge.check(&mut self.kernel) && to_goals {
                        return Halt::GoalsMet;
                    }
                    continue;
                }
                Handled::Nothing if self.pace.next_check > limit => {
                    self.kernel.ledger.now = limit.max(self.now());
                    return Halt::Limit;
                }
                Handled::Nothing => {
                    self.kernel.ledger.now = self.pace.next_check.max(self.now());
                    self.pace.next_check = Instant::NEVER;
                    if self.judge.check(&mut self.kernel) && to_goals {
                        return Halt::GoalsMet;
                    }
                    continue;
                }
            }
            self.after_event();
            if self.judge.verdicts.outcome.is_none() && stop(self) {
                return Halt::Asked;
            }
        }
        Halt::Failed
    }

    #[inline]
    pub(super) fn after_event(&mut self) {
        if self.kernel.has_news() {
            self.judge.hear_news(&mut self.kernel);
        }
        let (now, pace) = (self.now(), &mut self.pace);
        if pace.next_check == Instant::NEVER {
            let due = now.0.checked_next_multiple_of(pace.check_interval);
            pace.next_check = due.map_or(now, Instant);
        }
        pace.last_event = now;
        if let Some(runaway) = pace.limits.exceeded(&self.kernel.ledger) {
            self.stop_runaway(runaway);
        }
    }

    #[cold]
    fn stop_runaway(&mut self, runaway: Runaway) {
        let (cause, words, advice) = runaway.explain();
        self.stall("event-budget", cause, &words, advice);
    }

    fn stall(&mut self, invariant: &str, cause: &'static str, words: &str, advice: &str) {
        let (peer, busiest) = self.kernel.busiest().unzip();
        let message = format!("{words}{}{advice}", busiest.unwrap_or_default());
        let stall = Violation { peer, cause, ..Violation::new(invariant, self.now(), message) };
        self.judge.verdicts.fail(Outcome::Stalled, stall);
    }

    /// Turns a panic, in an actor or in a check, into a violation.
    pub(crate) fn guarded<R>(&mut self, run: impl FnOnce(&mut Self) -> R) -> Option<R> {
        let surroundings = self.kernel.clock.as_ref().and_then(|clock| clock.surroundings());
        let (mut run, mut result) = (Some(run), None);
        let attempt: &mut dyn FnMut() = &mut || result = run.take().map(|run| run(self));
        let surrounded = || match surroundings {
            Some(surround) => surround(attempt),
            None => attempt(),
        };
        let panic = match catch_unwind(AssertUnwindSafe(surrounded)) {
            Ok(()) => return result,
            Err(panic) => panic,
        };
        let ours = if self.setup.finished { "a check or a script" } else { "the set-up" };
        let peer = self.kernel.abandon_turn();
        let who = peer.map_or(ours.to_owned(), |peer| peer.to_string());
        let message = format!("{who} panicked: {}", panics::text(&*panic));
        let violation = Violation { peer, ..Violation::new("no-panic", self.now(), message) };
        self.judge.verdicts.fail(Outcome::Violation, violation);
        None
    }

    fn conclude(&mut self) -> Report {
        let violations = self.judge.verdicts.violations.clone();
        for violation in &violations {
            self.kernel.tell_taps(|| Happening::Violation { violation });
        }
        let outcome = self.judge.verdicts.outcome.unwrap_or(Outcome::Pass);
        let ledger = &self.kernel.ledger;
        let verdict = Digest::of(&(outcome, &violations)).hash();
        Report {
            seed: self.seed(),
            outcome,
            fingerprint: Fingerprint(mix(ledger.fingerprint, verdict)),
            simulated: ledger.now,
            events: ledger.events,
            network: ledger.traffic,
            peers: ledger.population,
            faults: self.kernel.fault_reports(),
            marks: self.kernel.turn.marks.clone(),
            violations,
        }
    }
}
