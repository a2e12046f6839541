//! Fewer and plainer faults.

use std::time::Duration;

use super::{Shrinker, other_seed};
use crate::actor::{Instant, nanos};
use crate::input::Span;
use crate::sim::{Case, Role, Strike};

/// So many faults are few enough to read as one story.
const FEW_STRIKES: usize = 3;
const OTHER_STORMS: u64 = 500;

fn strikes_of(case: &mut Case) -> &mut Vec<Strike> {
    &mut case.chaos.get_or_insert_default().faults
}

impl Shrinker<'_> {
    pub(super) fn remove_strikes(&mut self) {
        self.minimise(self.best.case.strikes().to_vec(), |case, kept| {
            *strikes_of(case) = kept.to_vec()
        });
    }

    /// Faults that cannot be removed often only keep up a lucky timing. Chaos drawn afresh, at the
    /// sizes reached, may meet the same bug head on.
    pub(super) fn try_other_storms(&mut self) {
        for attempt in 1..=OTHER_STORMS {
            let before = self.best.clone();
            if before.case.strikes().len() <= FEW_STRIKES {
                return;
            }
            let seed = other_seed(before.case.seed, attempt);
            if self.attempt(|case| (case.seed, case.chaos, case.drops) = (seed, None, None)) {
                self.remove_strikes();
                self.remove_disturbances();
                if self.best.case.strikes().len() >= before.case.strikes().len() {
                    self.best = before;
                }
            }
        }
    }

    pub(super) fn simplify_strikes(&mut self) {
        for index in 0..self.best.case.strikes().len() {
            self.pin_down(index);
            self.change(index, |strike| (strike.every, strike.times) = (None, None));
            self.change(index, |strike| strike.direction = None);
            self.change(index, |strike| strike.wipe = false);
            while self
                .change(index, |strike| strike.count = strike.count.map(|count| count.max(2) - 1))
            {
            }
            self.minimise(
                self.best.case.strikes()[index].peers.clone().unwrap_or_default(),
                |case, kept| {
                    if !kept.is_empty() {
                        strikes_of(case)[index].peers = Some(kept.to_vec());
                    }
                },
            );
            self.round_times(index);
        }
    }

    /// A fault must end no later than it did, or it might itself make a goal miss its deadline.
    fn round_times(&mut self, index: usize) {
        let end = |strike: &Strike| strike.lasting.map(|lasting| strike.at.0 + lasting.0);
        let latest_end = end(&self.best.case.strikes()[index]);
        for unit in [1_000_000_000, 100_000_000, 1_000_000] {
            let down = |Span(time)| Span(Duration::from_nanos(nanos(time) / unit * unit));
            let up = |Span(time)| Span(Duration::from_nanos(nanos(time).next_multiple_of(unit)));
            self.change(index, |strike| {
                let rounded = strike.lasting.map(down).filter(|lasting| !lasting.0.is_zero());
                strike.lasting = rounded.or(strike.lasting);
            });
            self.change(index, |strike| strike.at = down(strike.at));
            self.change(index, |strike| {
                let later = Strike { at: up(strike.at), ..strike.clone() };
                if end(&later) <= latest_end {
                    *strike = later;
                }
            });
        }
    }

    fn change(&mut self, index: usize, change: impl FnOnce(&mut Strike)) -> bool {
        self.attempt(|case| change(&mut strikes_of(case)[index]))
    }

    /// Puts the time and the peers that a fault had in place of its trigger and its role.
    fn pin_down(&mut self, index: usize) {
        let planned = self.best.planned - self.best.case.skipped.len();
        let Some(fired) = self.best.report.faults.get(planned + index).cloned() else { return };
        let Some(at) = fired.at.filter(|_| self.best.case.strikes()[index].on.is_some()) else {
            return;
        };
        self.change(index, |strike| {
            (strike.at, strike.on, strike.until) =
                (Span(at - Instant::ZERO + Duration::from_nanos(1)), None, None);
            if strike.role.take_if(|role| *role != Role::Everyone).is_some() {
                strike.peers = Some(fired.peers.iter().map(|peer| peer.0).collect());
            }
        });
    }
}
