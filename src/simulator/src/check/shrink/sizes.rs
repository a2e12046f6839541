//! Fewer peers, fewer steps.

use super::{Shrinker, other_seed};
use crate::sim::Case;

/// A smaller run is another run, in which the same seed may well miss the bug.
pub(super) const OTHER_SEEDS: u64 = 40;

impl Shrinker<'_> {
    pub(super) fn lower_sizes(&mut self, other_seeds: u64) {
        for (name, least) in self.best.least.clone() {
            let present = |shrinker: &Self| shrinker.best.case.size(&name).unwrap_or(least);
            // Steps of growing length up from the least, and then halving back down.
            let (mut too_small, mut step) = (None, 1);
            while too_small.map_or(least, |size: u32| size + 1) < present(self) {
                let middle = |size: u32| size + step.min((present(self) - size) / 2);
                let size = too_small.map_or(least, middle);
                if !self.try_size(&name, size, other_seeds) {
                    (too_small, step) =
                        (Some(size), if size < least + 3 { 1 } else { step.saturating_mul(2) });
                }
            }
        }
    }

    fn try_size(&mut self, name: &str, size: u32, other_seeds: u64) -> bool {
        let before = self.best.case.size(name).unwrap_or(size);
        (0..=other_seeds).any(|attempt| {
            self.attempt(|case| {
                case.sizes.insert(name.to_owned(), size);
                if attempt > 0 {
                    case.seed = other_seed(case.seed, attempt);
                }
                if attempt % 2 == 1 {
                    bring_forward(case, f64::from(size) / f64::from(before));
                }
            })
        }) && self.best.case.size(name) < Some(before)
    }
}

/// Brings triggered faults forward, since a smaller run makes fewer observations.
fn bring_forward(case: &mut Case, ratio: f64) {
    let triggers = case
        .chaos
        .iter_mut()
        .flat_map(|storm| &mut storm.faults)
        .filter_map(|strike| strike.on.as_mut());
    triggers
        .for_each(|trigger| trigger.nth = Some(((f64::from(trigger.nth()) * ratio) as u32).max(1)));
}
