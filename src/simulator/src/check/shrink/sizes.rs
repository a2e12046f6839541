//! Fewer peers, fewer steps.

use super::{Shrinker, other_seed};
use crate::sim::Case;

/// A smaller run is another run, in which the same seed may well miss the bug.
pub(super) const OTHER_SEEDS: u64 = 40;
const OTHER_STORMS: u64 = 100;
const EVENTS_OF_SEEDS: u64 = 500_000;
const EVENTS_OF_STORMS: u64 = 60_000;
/// Fewer events are not worth saving, as haste tends to end in a case with more faults.
const COSTLY: u64 = 100_000;

/// How hard it tries to fail again at each size.
#[derive(Clone, Copy)]
pub(super) enum Search {
    SameSeed,
    /// If the best case is costly, other seeds and storms for less than one run of it.
    WhereCheap,
    Thorough,
}

/// One size's steps of growing length up from its least, and then halving back down.
struct Ladder {
    name: String,
    least: u32,
    too_small: Option<u32>,
    step: u32,
    /// The events that its runs have taken.
    cost: u64,
}

impl Ladder {
    fn next(&self, case: &Case) -> Option<u32> {
        let present = case.size(&self.name)?;
        match self.too_small {
            None => (self.least < present).then_some(self.least),
            Some(size) => (size + 1 < present).then(|| size + self.step.min((present - size) / 2)),
        }
    }

    fn rule_out(&mut self, size: u32) {
        self.too_small = Some(size);
        self.step = if size < self.least + 3 { 1 } else { self.step.saturating_mul(2) };
    }
}

impl Shrinker<'_> {
    /// The size that has cost least goes next, so the one that makes runs cheap is lowered first.
    pub(super) fn lower_sizes(&mut self, search: Search) {
        let ladder = |(name, least)| Ladder { name, least, too_small: None, step: 1, cost: 0 };
        let mut ladders = Vec::from_iter(self.best.least.clone().into_iter().map(ladder));
        loop {
            let open = ladders.iter_mut().filter_map(|it| Some((it.next(&self.best.case)?, it)));
            let Some((size, ladder)) = open.min_by_key(|(_, it)| it.cost / COSTLY) else { return };
            let before = self.events;
            if !self.try_size(&ladder.name, size, search) {
                ladder.rule_out(size);
            }
            ladder.cost += self.events - before;
        }
    }

    fn try_size(&mut self, name: &str, size: u32, search: Search) -> bool {
        let before = self.best.case.size(name).unwrap_or(size);
        let resize = |case: &mut Case| _ = case.sizes.insert(name.to_owned(), size);
        let with_seed = |attempt| {
            move |case: &mut Case| {
                resize(case);
                case.seed = other_seed(case.seed, attempt);
                if attempt % 2 == 1 {
                    bring_forward(case, f64::from(size) / f64::from(before));
                }
            }
        };
        let (began, events) = (self.events, self.best.report.events.max(1));
        // The events by which seeds and then storms must stop, and the most storms.
        let (for_seeds, for_both, storms) = match search {
            Search::WhereCheap if events >= COSTLY => (events / 4, events / 2, OTHER_STORMS),
            Search::SameSeed | Search::WhereCheap => (0, 0, 0),
            Search::Thorough => {
                (EVENTS_OF_SEEDS, u64::MAX, OTHER_STORMS.min(EVENTS_OF_STORMS / events))
            }
        };
        // Faults that were aimed at one run's moments seldom suit another's.
        let storms = if self.best.case.strikes().is_empty() { 0 } else { storms };
        let fails = self.attempt(resize)
            || (1..=OTHER_SEEDS)
                .any(|it| self.events - began < for_seeds && self.attempt(with_seed(it)))
            || (1..=storms).any(|it| self.events - began < for_both && self.try_storm(it, resize));
        fails && self.best.case.size(name) < Some(before)
    }
}

/// Brings faults forward, since a smaller run is over sooner.
fn bring_forward(case: &mut Case, ratio: f64) {
    for strike in case.chaos.iter_mut().flat_map(|storm| &mut storm.faults) {
        let Some(on) = &mut strike.on else { continue };
        on.nth = on.nth.map(|nth| ((f64::from(nth) * ratio) as u32).max(1));
        strike.at.0 = strike.at.0.mul_f64(ratio);
    }
}
