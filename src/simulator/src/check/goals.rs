//! What must come to hold once the faults are over.

use std::time::Duration;

use super::Answer;
use super::properties::Objection;
use crate::actor::{Instant, Message};
use crate::input::IntoDuration;
use crate::sim::{Check, Engine, Monitor, Recall, Sim, Status, View};

impl<M: Message> Sim<M> {
    /// Fails the run unless the condition is true once the planned faults are over, by a deadline
    /// that counts from the start of the run. The run ends when all such goals hold
    /// together, which they must by the last of their deadlines.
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
        let objection = Box::new(move |view: &View| holds(view).objection());
        self.engine.add_goal(name, by.into_duration(), None, objection);
        self
    }

    /// As [`eventually`](Sim::eventually), for a condition that must hold and stay. It may come and
    /// go until the deadline. The run goes on until then, and until it has held at every check for
    /// `lasting`. It fails if the condition is false at any check from the deadline on.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.eventually_always("an even count", "5s", "10s", |view| view.traffic().sent % 2 == 0);
    /// sim.inject(0, 1_000_000);
    /// assert!(sim.run().violation("an even count").is_some());
    /// ```
    #[track_caller]
    pub fn eventually_always<A: Answer>(
        &mut self,
        name: &str,
        by: impl IntoDuration,
        lasting: impl IntoDuration,
        mut holds: impl FnMut(&View) -> A + 'static,
    ) -> &mut Self {
        let objection = Box::new(move |view: &View| holds(view).objection());
        self.engine.add_goal(name, by.into_duration(), Some(lasting.into_duration()), objection);
        self
    }
}

impl Engine {
    fn add_goal(
        &mut self,
        name: &str,
        by: Duration,
        lasting: Option<Duration>,
        objection: Objection,
    ) {
        if self.monitor_mut::<Goals>().is_none() {
            self.add_monitor(Box::<Goals>::default(), "Goals");
        }
        self.declare_invariant(name);
        let goal = Goal {
            name: name.to_owned(),
            by: Instant::ZERO + by,
            lasting,
            objection,
            shortfall: None,
            holds_since: None,
            has_held: false,
            alarm: None,
            asked_from: None,
        };
        self.monitor_mut::<Goals>().expect("it has just been added").open.push(goal);
    }
}

/// One monitor has all of a run's goals, since they must hold together.
#[derive(Default)]
struct Goals {
    /// Those that are not yet met, and those that must stay.
    open: Vec<Goal>,
    was_second_phase_ahead: bool,
    was_steered: bool,
    /// They have all held since the second phase began, so they cannot tell when it is over.
    are_blind: bool,
}

struct Goal {
    name: String,
    by: Instant,
    /// For how long it must be seen to stay.
    lasting: Option<Duration>,
    objection: Objection,
    /// What was amiss when it was last asked.
    shortfall: Option<String>,
    holds_since: Option<Instant>,
    has_held: bool,
    alarm: Option<Instant>,
    /// When a steered run had no more choices to make.
    asked_from: Option<Instant>,
}

impl Goal {
    fn ask(&mut self, check: &mut Check) {
        check.judged(&self.name, 1);
        // A goal that holds of all actors says nothing of an unread one, or if there are none.
        self.shortfall = (self.objection)(check).or_else(|| {
            if check.population().live == 0 && has_no_more_faults(check) {
                return Some(": the faults have left no peer up".to_owned());
            }
            let hidden = check.blame(check.hidden_peer()?);
            Some(format!(
                ": {hidden} cannot be read, as it is still in the wait that it started with"
            ))
        });
        self.holds_since =
            self.holds_since.or(Some(check.timestamp())).filter(|_| self.shortfall.is_none());
        self.has_held |= self.shortfall.is_none();
    }

    /// When it will have held for long enough; `None` if it does not hold.
    fn met_at(&self) -> Option<Instant> {
        let since = self.holds_since?;
        Some(self.lasting.map_or(since, |lasting| (since + lasting).max(self.by)))
    }

    /// What is wrong with it, if that can no longer be put right. `last` is the last deadline.
    fn failure(&self, now: Instant, last: Instant) -> Option<String> {
        let (why, by) = (self.shortfall.as_ref().filter(|_| now >= self.by)?, self.by);
        match (self.has_held, self.lasting) {
            (false, _) => Some(match self.asked_from {
                Some(end) => format!("it did not hold at the order's end, {end}, nor by {by}{why}"),
                None => format!("it still did not hold at {by}{why}"),
            }),
            (true, Some(_)) => Some(format!("it held, but did not stay from {by} on{why}")),
            (true, None) => (now >= last).then(|| {
                format!("it has held, but by {last} never together with the other goals{why}")
            }),
        }
    }
}

fn has_no_more_faults(check: &Check) -> bool {
    check.unnoticed(|| check.last_fault()).is_some() && !check.has_faults_ahead()
}

impl Monitor for Goals {
    fn recall(&self) -> Recall {
        Recall::Nothing
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let now = check.timestamp();
        if check.is_steered() {
            self.was_steered = true;
            return Status::Waiting;
        }
        // A steered run may keep anything waiting for any time, so deadlines count from its end.
        if std::mem::take(&mut self.was_steered) {
            for goal in &mut self.open {
                (goal.by, goal.asked_from) = (now + (goal.by - Instant::ZERO), Some(now));
            }
        }
        let is_early = check.has_faults_ahead() || check.is_second_phase_ahead();
        let last = self.open.iter().map(|goal| goal.by).max().unwrap_or(now);
        for goal in &mut self.open {
            if !is_early || now >= goal.by {
                goal.ask(check);
            }
            if let Some(failure) = goal.failure(now, last) {
                check.overdue(&goal.name, failure);
            }
            let moments = [Some(goal.by), goal.met_at()].into_iter().flatten();
            let alarm = moments.filter(|&at| at > now).min();
            if std::mem::replace(&mut goal.alarm, alarm) != alarm {
                alarm.into_iter().for_each(|at| check.check_at(at));
            }
        }
        let is_met = |goal: &Goal| goal.met_at().is_some_and(|at| at <= now);
        let are_all_met = self.open.iter().all(is_met);
        let was_ahead =
            std::mem::replace(&mut self.was_second_phase_ahead, check.is_second_phase_ahead());
        let has_begun = was_ahead && !check.is_second_phase_ahead();
        self.are_blind = (self.are_blind || has_begun) && are_all_met && now < last;
        if self.are_blind {
            if has_begun {
                check.check_at(last);
            }
            return Status::Waiting;
        }
        // A goal that falls due among the faults cannot wait for those that are asked after them.
        self.open
            .retain(|goal| goal.lasting.is_some() || !(are_all_met || is_early && is_met(goal)));
        match are_all_met {
            true => Status::Done,
            false if check.is_second_phase_ahead() => Status::Watching,
            false => Status::Waiting,
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        for goal in &mut self.open {
            if check.has_failed() {
                return;
            }
            goal.ask(check);
            let shortfall = match (&goal.shortfall, goal.met_at()) {
                (Some(why), _) => format!("the run ended before it held{why}"),
                (None, met) if met > Some(check.timestamp()) => {
                    "the run ended before it had stayed".to_owned()
                }
                _ => continue,
            };
            check.stalled(&goal.name, shortfall);
        }
    }
}
