//! Handles event after event, runs the rounds of checks between them, and ends the run.

use super::kernel::Handled;
use super::limits::{Limits, Runaway};
use super::vigil::Vigil;
use super::{Engine, Fingerprint, Happening, Outcome, Report, View, Violation, guarded};
use crate::actor::{Digest, Instant, ambient, mix};

/// When to check and when to give up.
pub(super) struct Pace {
    pub deadline: Instant,
    pub stop: Instant,
    pub limits: Limits,
    pub check_interval: u64,
    pub vigil: Vigil,
    pub validated: bool,
    /// Never, while nothing has happened since the last check: idle time costs nothing.
    next_check: Instant,
    pub last_event: Instant,
    pub report: Option<Report>,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            deadline: Instant::NEVER,
            stop: Instant::NEVER,
            limits: Limits::default(),
            check_interval: 100_000_000,
            vigil: Vigil::instead_of(Instant::NEVER),
            validated: false,
            next_check: Instant::ZERO,
            last_event: Instant::ZERO,
            report: None,
        }
    }
}

impl Pace {
    pub fn check_now(&mut self, now: Instant) {
        self.next_check = now;
    }
}

/// Why a stretch of running ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Halt {
    Failed,
    GoalsMet,
    Quiet,
    Limit,
    Asked,
}

/// Why the event loop returned.
pub(super) enum Pause {
    Halt(Halt),
    /// A script is due, which needs the typed `Sim`.
    Script(u64),
}

/// Asked after every event whether to halt.
pub(super) type Stop<'a> = Option<&'a mut dyn FnMut(&View) -> bool>;

impl Engine {
    #[track_caller]
    pub(super) fn prepare(&mut self) {
        self.finish_setup();
        if !self.pace.validated {
            if let Err(error) = self.kernel.validate() {
                panic!("the simulation cannot run: {error}");
            }
            assert!(
                !self.kernel.wants_seal || ambient::clock().is_some(),
                "a sealed run needs a thread of its own: use `check`, a `Sweep`, `replay` or \
                 `sandtable_seal::run`"
            );
            self.kernel.turn.corruption = self.kernel.wire.settings.corruption;
            self.pace.validated = true;
            if self.is_steered() {
                self.take_chance_out_of_the_network();
            }
            self.kernel.wire.refresh();
        }
        while self.kernel.has_peers_to_start() && self.monitors.verdicts.outcome.is_none() {
            guarded(self, |sim| {
                sim.kernel.start_next_peer();
                sim.monitors.hear_news(&mut sim.kernel);
            });
        }
        self.kernel.start();
    }

    pub(super) fn event_loop(&mut self, limit: Instant, to_goals: bool, stop: &mut Stop) -> Pause {
        while self.monitors.verdicts.outcome.is_none() {
            match self.kernel.handle_next(limit.min(self.pace.next_check)) {
                Handled::Event => {}
                Handled::Script(key) => return Pause::Script(key),
                Handled::CheckWanted => self.pace.next_check = self.now(),
                Handled::Nothing if self.kernel.is_quiet() => {
                    // The round that is still due may fail the run, or ask for a later one.
                    if std::mem::replace(&mut self.pace.next_check, Instant::NEVER)
                        == Instant::NEVER
                    {
                        if self.monitors.break_silence(&mut self.kernel) {
                            continue;
                        }
                        return Pause::Halt(Halt::Quiet);
                    }
                    if self.monitors.check(&mut self.kernel) && to_goals {
                        return Pause::Halt(Halt::GoalsMet);
                    }
                    continue;
                }
                Handled::Nothing if self.pace.next_check > limit => {
                    self.kernel.totals.now = limit.max(self.now());
                    return Pause::Halt(Halt::Limit);
                }
                Handled::Nothing => {
                    self.kernel.totals.now = self.pace.next_check.max(self.now());
                    self.pace.next_check = Instant::NEVER;
                    if self.monitors.check(&mut self.kernel) && to_goals {
                        return Pause::Halt(Halt::GoalsMet);
                    }
                    continue;
                }
            }
            if self.finish_event(stop) {
                return Pause::Halt(Halt::Asked);
            }
        }
        Pause::Halt(Halt::Failed)
    }

    /// Says whether to halt.
    #[inline(always)]
    pub(super) fn finish_event(&mut self, stop: &mut Stop) -> bool {
        self.after_event();
        stop.as_mut().is_some_and(|stop| {
            self.monitors.verdicts.outcome.is_none() && stop(&self.kernel.view())
        })
    }

    #[inline]
    pub(super) fn after_event(&mut self) {
        if self.kernel.has_news() {
            self.monitors.hear_news(&mut self.kernel);
        }
        let now = self.now();
        if self.pace.next_check == Instant::NEVER {
            let due = now.0.checked_next_multiple_of(self.pace.check_interval);
            match due.map(Instant) {
                Some(due) if due >= self.pace.vigil.round && due < Instant::NEVER => {
                    self.keep_vigil()
                }
                due => self.pace.next_check = due.unwrap_or(now),
            }
        }
        let pace = &mut self.pace;
        pace.last_event = now;
        if let Some(runaway) = pace.limits.exceeded(&self.kernel.totals) {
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
        self.monitors.verdicts.fail(Outcome::Stalled, stall);
    }

    /// Gives the monitors their last word. `is_cut_short` if the deadline comes before the stop.
    pub(super) fn conclude(&mut self, halt: Halt, is_cut_short: bool) -> Report {
        let has_clock = self.kernel.clock.is_some();
        let halt = match halt {
            Halt::Limit if !has_clock && self.kernel.has_only_stale_events() => Halt::Quiet,
            halt => halt,
        };
        if halt == Halt::Quiet {
            self.kernel.totals.now = self.pace.last_event;
        }
        guarded(self, |sim| {
            // To find silence, an outside clock is wound far past the round that saw the last event.
            if halt == Halt::Limit || halt == Halt::Quiet && !has_clock {
                sim.monitors.check(&mut sim.kernel);
            }
            sim.monitors.end(&mut sim.kernel);
        });
        let restless = halt == Halt::Limit
            && is_cut_short
            && !self.monitors.has_goal()
            && self.kernel.has_more_to_do();
        if self.monitors.verdicts.outcome.is_none() && (restless || self.monitors.has_work_left()) {
            let when = if halt == Halt::Quiet { "when all fell silent" } else { "at the deadline" };
            let due = self.monitors.second_phase_due(&self.kernel).filter(|&due| due > self.now());
            if let Some(due) = due {
                let message = format!(
                    "the second phase could not begin before {due}, so the run needs a later \
                     deadline"
                );
                let stall =
                    Violation { cause: when, ..Violation::new("deadline", self.now(), message) };
                self.monitors.verdicts.fail(Outcome::Stalled, stall);
            } else {
                self.stall("deadline", when, &format!("the run was unfinished {when}"), "");
            }
        }
        let report = self.report();
        self.pace.report.insert(report).clone()
    }

    fn report(&mut self) -> Report {
        let violations = self.monitors.verdicts.violations.clone();
        for violation in &violations {
            self.kernel.tell_taps(|| Happening::Violation { violation });
        }
        let outcome = self.monitors.verdicts.outcome.unwrap_or(Outcome::Pass);
        let steered = self.account().map(|account| Box::new(account.clone()));
        let totals = &self.kernel.totals;
        self.monitors.verdicts.tally.count("no-panic", totals.events, 0);
        let verdict = Digest::of(&(outcome, &violations)).hash();
        Report {
            seed: self.kernel.seed,
            outcome,
            fingerprint: Fingerprint(mix(totals.fingerprint, verdict)),
            simulated: totals.now,
            events: totals.events,
            network: totals.traffic,
            peers: totals.population,
            faults: self.kernel.fault_reports(),
            marks: self.kernel.turn.marks.clone(),
            checks: self.monitors.verdicts.tally.by_name(),
            observed: self.monitors.observed.clone(),
            observations: totals.observations,
            improvised: self.kernel.improvised(),
            culprit: self.pace.vigil.culprit,
            can_be_steered: self.kernel.clock.is_none(),
            steered,
            violations,
        }
    }
}
