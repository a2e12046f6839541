//! Fewer peers, fewer steps.

use super::{Shrinker, other_seed};
use crate::sim::Case;

/// A smaller run is another run, in which the same seed may well miss the bug.
pub(super) const OTHER_SEEDS: u64 = 40;
const OTHER_STORMS: u64 = 100;
const EVENTS_OF_STORMS: u64 = 60_000;

impl Shrinker<'_> {
    /// If it `searches`, it tries other seeds and storms at each size.
    pub(super) fn lower_sizes(&mut self, searches: bool) {
        for (name, least) in self.best.least.clone() {
            let present = |shrinker: &Self| shrinker.best.case.size(&name).unwrap_or(least);
            // Steps of growing length up from the least, and then halving back down.
            let (mut too_small, mut step) = (None, 1);
            while too_small.map_or(least, |size: u32| size + 1) < present(self) {
                let middle = |size: u32| size + step.min((present(self) - size) / 2);
                let size = too_small.map_or(least, middle);
                if !self.try_size(&name, size, searches) {
                    (too_small, step) =
                        (Some(size), if size < least + 3 { 1 } else { step.saturating_mul(2) });
                }
            }
        }
    }

    fn try_size(&mut self, name: &str, size: u32, searches: bool) -> bool {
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
        // Faults that were aimed at one run's moments seldom suit another's.
        let storms = if self.best.case.strikes().is_empty() {
            0
        } else {
            OTHER_STORMS.min(EVENTS_OF_STORMS / self.best.report.events.max(1))
        };
        let fails = self.attempt(resize)
            || searches && (1..=OTHER_SEEDS).any(|attempt| self.attempt(with_seed(attempt)))
            || searches && (1..=storms).any(|attempt| self.try_storm(attempt, resize));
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
