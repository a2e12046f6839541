//! Fewer faults.

use super::sizes::Search;
use super::{Shrinker, other_seed};
use crate::sim::{Case, FaultKind, FaultReport, Outcome, Probe, Strike};

/// How many other storms are tried for each fault beyond the second, and the most in all.
const STORMS_PER_STRIKE: u64 = 300;
const OTHER_STORMS: u64 = 1500;
/// More than these are harder to read than a larger run is.
const MANY_STRIKES: usize = 4;

pub(super) fn strikes_of(case: &mut Case) -> &mut Vec<Strike> {
    &mut case.chaos.get_or_insert_default().faults
}

impl Shrinker<'_> {
    /// What became of the strikes, in their order.
    pub(super) fn strike_reports(&self) -> &[FaultReport] {
        let planned = self.best.planned - self.best.case.skipped.len();
        self.best.report.faults.get(planned..).unwrap_or_default()
    }

    pub(super) fn remove_strikes(&mut self) {
        self.until_settled(|shrinker| {
            // Most of a dense storm goes in a few large steps.
            let reports = shrinker.strike_reports().iter().zip(shrinker.best.case.strikes());
            let hits = Vec::from_iter(reports.filter(|(it, _)| it.hit).map(|(_, it)| it.clone()));
            if hits.len() < shrinker.best.case.strikes().len() {
                shrinker.attempt(|case| *strikes_of(case) = hits);
            }
            for &kind in
                [FaultKind::Repeat, FaultKind::Defer, FaultKind::Drop].iter().chain(FaultKind::ALL)
            {
                if shrinker.best.case.strikes().iter().filter(|it| it.kind == kind).count() > 2 {
                    shrinker.attempt(|case| strikes_of(case).retain(|it| it.kind != kind));
                }
            }
            // A peer that churn left down at the start must still come.
            let strikes = shrinker.best.case.strikes().to_vec();
            let cures =
                Vec::from_iter(shrinker.strike_reports().iter().map(FaultReport::has_cured));
            let harms = (0..strikes.len()).filter(|&place| cures.get(place) != Some(&true));
            shrinker.minimise(harms.collect(), |case, kept| {
                let is_kept = |place: &usize| {
                    cures.get(*place) == Some(&true) || kept.binary_search(place).is_ok()
                };
                *strikes_of(case) =
                    (0..strikes.len()).filter(is_kept).map(|it| strikes[it].clone()).collect();
            });
        });
    }

    /// Puts single faults in place of a source of trouble, if at most so many more are then needed.
    pub(super) fn itemise(&mut self, most: usize, change: impl FnOnce(&mut Case)) {
        let before = self.best.clone();
        if self.attempt(change) {
            self.remove_strikes();
            if self.best.case.strikes().len() > before.case.strikes().len() + most {
                self.best = before;
            }
        }
    }

    /// Lets chaos draw afresh, mostly the kind of storm that found the bug.
    pub(super) fn try_storm(&mut self, attempt: u64, change: impl FnOnce(&mut Case)) -> bool {
        let Shrinker { found_by, best, .. } = &*self;
        let stormy_like = (!attempt.is_multiple_of(3)).then_some(*found_by);
        // A far longer run would not be a better one. A stall is known only at the end.
        let is_sudden = best.report.outcome == Outcome::Violation;
        let most_events = is_sudden.then(|| 2 * best.report.events + 200);
        self.attempt(|case| {
            let seed = other_seed(case.seed, attempt);
            let probe = Probe { stormy_like, most_events, ..Probe::default() };
            *case = Case { seed, chaos: None, drops: None, probe, ..case.clone() };
            change(case);
        })
    }

    /// Faults that cannot be removed often only keep up a lucky timing. Chaos drawn afresh, at the
    /// sizes reached, may meet the same bug head on.
    pub(super) fn try_other_storms(&mut self) {
        let size = |trial: &super::Trial| (trial.case.strikes().len(), trial.report.events);
        for attempt in 1..=OTHER_STORMS {
            let before = self.best.clone();
            if attempt > STORMS_PER_STRIKE * before.case.strikes().len().saturating_sub(2) as u64 {
                return;
            }
            // The least sizes may be where the bug is hardest to meet.
            let grows = before.case.strikes().len() > MANY_STRIKES && attempt % 2 == 0;
            let first_sizes = self.first_sizes.clone();
            let grow = |case: &mut Case| {
                for (name, size) in case.sizes.iter_mut().filter(|_| grows) {
                    *size = size.midpoint(first_sizes.get(name).copied().unwrap_or(*size));
                    case.probe.most_events = None;
                }
            };
            if self.try_storm(attempt, grow) {
                self.remove_strikes();
                self.lower_sizes(Search::SameSeed);
                self.remove_strikes();
                self.recount_triggers();
                self.remove_disturbances();
                if size(&self.best) >= size(&before) {
                    self.best = before;
                }
            }
        }
    }
}
