//! Makes a failing case smaller, while the same invariant still fails.

mod churn;
mod drops;
mod joins;
mod mishaps;
mod recount;
mod simplify;
mod sizes;
mod strikes;

use std::collections::BTreeMap;
use std::time::Duration;

pub(super) use drops::Losses;
use sizes::Search;

use super::subject::{Subject, Trial};
use crate::actor::{Instant, scramble};
use crate::sim::{Case, Disturbance, FaultReport};

/// The shrinker's effort is counted, not timed, so that it gives the same case on any machine.
const MOST_RUNS: u32 = 2500;
const MOST_EVENTS: u64 = 25_000_000;
/// A longer list of single troubles explains less than their rate did.
const MOST_WORTH_LISTING: usize = 40;

pub(super) fn shrink(subject: &dyn Subject, failure: Trial, stopped: &dyn Fn() -> bool) -> Trial {
    let last_fault =
        failure.report.faults.iter().filter_map(|fault| fault.at.filter(|_| fault.hit)).max();
    let found_by = (failure.case.seed, last_fault.unwrap_or_default() - Instant::ZERO);
    let first_sizes = failure.case.sizes.clone();
    let mut shrinker =
        Shrinker { subject, best: failure, found_by, first_sizes, runs: 0, events: 0, stopped };
    // Sizes go first, as every later run is then cheaper.
    shrinker.lower_sizes(Search::WhereCheap);
    shrinker.afresh().until_settled(|shrinker| {
        shrinker.remove_disturbances();
        shrinker.remove_faults();
        shrinker.lower_sizes(Search::Thorough);
    });
    shrinker.afresh().until_settled(Shrinker::recount_triggers);
    shrinker.try_other_storms();
    shrinker.afresh().lower_joins();
    shrinker.afresh().pick_out_departures();
    shrinker.pick_out_repeats();
    shrinker.pick_out_delays();
    shrinker.pick_out_drops();
    shrinker.afresh().simplify_strikes();
    shrinker.afresh().until_settled(|shrinker| {
        shrinker.remove_disturbances();
        shrinker.remove_faults();
        shrinker.remove_drops();
        shrinker.lower_sizes(Search::SameSeed);
    });
    // Until now it kept the run going, so that no fault seemed needed just for that.
    shrinker.attempt(|case| case.chaos.iter_mut().for_each(|storm| storm.calm_from = None));
    shrinker.best
}

struct Shrinker<'a> {
    subject: &'a dyn Subject,
    best: Trial,
    /// The seed that failed, and its last fault's time. That weather is the likeliest to do it again.
    found_by: (u64, Duration),
    first_sizes: BTreeMap<String, u32>,
    runs: u32,
    events: u64,
    stopped: &'a dyn Fn() -> bool,
}

impl Shrinker<'_> {
    /// A search can use up any effort, so each stage has its own.
    fn afresh(&mut self) -> &mut Self {
        (self.runs, self.events) = (0, 0);
        self
    }

    /// Taking one thing away shifts all that follows, which may free another.
    fn until_settled(&mut self, pass: impl Fn(&mut Self)) {
        loop {
            let before = self.best.case.clone();
            pass(self);
            if self.best.case == before {
                return;
            }
        }
    }

    fn remove_faults(&mut self) {
        self.remove_planned_faults();
        self.remove_strikes();
    }

    /// `None` if the effort is spent, or the case cannot be set up.
    fn run(&mut self, case: &Case) -> Option<Trial> {
        if self.runs >= MOST_RUNS || self.events >= MOST_EVENTS || (self.stopped)() {
            return None;
        }
        self.runs += 1;
        self.subject.run(case, Vec::new()).ok().inspect(|trial| self.events += trial.report.events)
    }

    /// Runs a change to the best case, and keeps it if the run fails in the same way.
    fn attempt(&mut self, change: impl FnOnce(&mut Case)) -> bool {
        let mut case = self.best.case.clone();
        change(&mut case);
        let Some(trial) = (case != self.best.case).then(|| self.run(&case)).flatten() else {
            return false;
        };
        let same = symptom(&trial) == symptom(&self.best);
        if same {
            self.best = trial;
        }
        same
    }

    /// Removes as many of some items as it can, in runs that halve in length (delta debugging).
    fn minimise<T: Clone>(&mut self, mut items: Vec<T>, keep_only: impl Fn(&mut Case, &[T])) {
        let mut run = items.len();
        while run > 0 {
            let mut start = 0;
            while start < items.len() {
                let fewer = [&items[..start], &items[(start + run).min(items.len())..]].concat();
                if self.attempt(|case| keep_only(case, &fewer)) {
                    items = fewer
                } else {
                    start += run
                }
            }
            run = if run == 1 { 0 } else { run.div_ceil(2).min(items.len()) };
        }
    }

    fn remove_disturbances(&mut self) {
        for disturbance in [
            Disturbance::Churn,
            Disturbance::Duplicates,
            Disturbance::Reordering,
            Disturbance::RareBranches,
        ] {
            self.turn_off(|case| _ = case.without.insert(disturbance));
        }
        let drawn = self.best.case.settings().map(|(key, value)| (key.clone(), value.clone()));
        self.minimise(drawn.collect(), |case, kept| {
            case.chaos.iter_mut().for_each(|storm| storm.settings = kept.iter().cloned().collect())
        });
        self.attempt(|case| case.chaos.iter_mut().for_each(|storm| storm.duplicate = 0.0));
        self.attempt(|case| case.chaos.iter_mut().for_each(|storm| storm.loss = 0.0));
        self.turn_off(|case| case.drops = Some(Vec::new()));
        if self.best.case.without.contains(&Disturbance::Churn) {
            self.best.case.without.remove(&Disturbance::Departures);
        }
    }

    /// Turning off what was never on would only clutter the case.
    fn turn_off(&mut self, change: impl FnOnce(&mut Case)) {
        let before = self.best.clone();
        if self.attempt(change) && self.best.report == before.report {
            self.best = before;
        }
    }

    fn remove_planned_faults(&mut self) {
        let planned = 0..self.best.planned;
        let kept = planned.clone().filter(|index| !self.best.case.skipped.contains(index));
        // Without its cure a fault would last for good, and any protocol might then miss a goal.
        // The cure goes in a later round, once it has nothing left to undo.
        let is_cure =
            |place: usize| self.best.report.faults.get(place).is_some_and(FaultReport::has_cured);
        let (mut cures, mut harms) = (Vec::new(), Vec::new());
        for (place, index) in kept.enumerate() {
            if is_cure(place) { cures.push(index) } else { harms.push(index) }
        }
        self.minimise(harms, |case, kept| {
            let is_kept = |index: &usize| kept.contains(index) || cures.contains(index);
            case.skipped = planned.clone().filter(|index| !is_kept(index)).collect()
        });
    }
}

pub(super) fn other_seed(seed: u64, attempt: u64) -> u64 {
    scramble(seed ^ attempt << 32) % 1_000_000
}

/// What must stay the same: the outcome, the first invariant, a stall's cause and a panic's words.
fn symptom(trial: &Trial) -> impl PartialEq + use<> {
    let first = trial.report.violations.first();
    let panic = first.filter(|violation| violation.invariant == "no-panic");
    let first_line = panic.and_then(|panic| panic.message.lines().next()).unwrap_or_default();
    let (cause, words) = (first.map(|it| it.cause), first_line.replace(char::is_numeric, ""));
    (trial.report.outcome, trial.invariant().to_owned(), cause, words)
}
