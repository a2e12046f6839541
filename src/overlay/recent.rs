//! A bounded memory of what has been seen.

use std::hash::Hash;

use rustc_hash::FxHashSet;

/// Remembers at least the last `N` distinct items, and at most twice that many.
pub(super) struct Recent<T, const N: usize> {
    newer: FxHashSet<T>,
    older: FxHashSet<T>,
}

impl<T: Hash + Eq, const N: usize> Recent<T, N> {
    pub fn new() -> Self {
        Self { newer: FxHashSet::default(), older: FxHashSet::default() }
    }

    /// Notes an item, and says whether it is new.
    pub fn insert(&mut self, item: T) -> bool {
        if self.newer.len() >= N {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        !self.older.contains(&item) && self.newer.insert(item)
    }
}
