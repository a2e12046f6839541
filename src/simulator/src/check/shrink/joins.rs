//! Fewer joiners, or peers that are there from the start in their place.
//!
//! While a join brings the peers that a bug needs, the sizes fall to their least. After that the
//! join cannot be removed, and one joiner fewer makes another run, which may well miss the bug.

use super::sizes::OTHER_SEEDS;
use super::strikes::strikes_of;
use super::{Shrinker, other_seed};
use crate::sim::{Case, FaultKind};

impl Shrinker<'_> {
    pub(super) fn lower_joins(&mut self) {
        let before = self.best.case.clone();
        // From the last, so that a removal moves none that is still to come.
        for (index, strike) in before.strikes().iter().enumerate().rev() {
            if strike.kind == FaultKind::Join {
                self.lower_join(index, strike.count.unwrap_or(1));
            }
        }
        if self.best.case != before {
            self.remove_disturbances();
            self.remove_faults();
        }
    }

    fn lower_join(&mut self, index: usize, joiners: u32) {
        let remove = |case: &mut Case| _ = strikes_of(case).remove(index);
        if self.try_seeds(remove) {
            return;
        }
        let founders = self.size_of_founders(index, joiners);
        for kept in 1..=joiners {
            // The set-up is known to take no size above the one that it first had.
            let founders = founders
                .as_ref()
                .map(|(name, size)| (name.clone(), size + kept))
                .filter(|(name, size)| self.first_sizes.get(name) >= Some(size));
            let found = |case: &mut Case| {
                remove(case);
                case.sizes.extend(founders.clone());
            };
            let lower = |case: &mut Case| strikes_of(case)[index].count = Some(kept);
            if founders.is_some() && self.try_seeds(found)
                || kept < joiners && self.try_seeds(lower)
            {
                return;
            }
        }
    }

    /// The size that adds one peer when it grows by one, and its value. Its name could be any.
    fn size_of_founders(&mut self, index: usize, joiners: u32) -> Option<(String, u32)> {
        let others = self.best.report.peers.total.checked_sub(joiners)?;
        self.best.case.sizes.clone().into_iter().find(|(name, size)| {
            let mut case = self.best.case.clone();
            strikes_of(&mut case).remove(index);
            case.sizes.insert(name.clone(), size + 1);
            self.first_sizes.get(name) > Some(size)
                && self.run(&case).is_some_and(|trial| trial.report.peers.total == others + 1)
        })
    }

    /// Attempts a change with the present seed, and then with others.
    fn try_seeds(&mut self, change: impl Fn(&mut Case)) -> bool {
        self.attempt(&change)
            || (1..=OTHER_SEEDS).any(|attempt| {
                self.attempt(|case| {
                    change(case);
                    case.seed = other_seed(case.seed, attempt);
                })
            })
    }
}
