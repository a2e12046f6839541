//! The ways in which a protocol keeps its memory bounded.

use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Deref;

use rustc_hash::FxHashSet;

/// Remembers at least the last `N` distinct items, and at most twice that many. It keeps no order,
/// and so knows a repeat in constant time.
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

/// The last `N` items, oldest first. It derefs to them for reading.
pub struct Latest<T, const N: usize>(VecDeque<T>);

impl<T, const N: usize> Latest<T, N> {
    /// Adds an item, and drops the oldest if that makes too many.
    pub fn push(&mut self, item: T) {
        if self.0.len() == N {
            self.0.pop_front();
        }
        self.0.push_back(item);
    }

    /// As [`push`](Self::push), in place of any equal item.
    pub fn renew(&mut self, item: T)
    where
        T: PartialEq,
    {
        self.0.retain(|known| *known != item);
        self.push(item);
    }

    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.0.retain(keep);
    }

    /// Removes the oldest item that is wanted.
    pub fn take(&mut self, wanted: impl FnMut(&T) -> bool) -> Option<T> {
        self.0.remove(self.0.iter().position(wanted)?)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut()
    }
}

impl<T, const N: usize> Default for Latest<T, N> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T, const N: usize> Deref for Latest<T, N> {
    type Target = VecDeque<T>;

    fn deref(&self) -> &VecDeque<T> {
        &self.0
    }
}

/// Clears a table of peers that have long been silent, with no timer. It does so once the table has
/// `LEAST` entries and twice what the last sweep left, so the insertions since have paid for it.
#[derive(Default)]
pub struct Sweeper<const LEAST: usize> {
    left: usize,
}

impl<const LEAST: usize> Sweeper<LEAST> {
    pub fn is_due(&self, len: usize) -> bool {
        len >= LEAST.max(2 * self.left)
    }

    pub fn note_sweep(&mut self, left: usize) {
        self.left = left;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_item_makes_way_unless_it_is_renewed() {
        let mut latest = Latest::<u8, 3>::default();
        [1, 2, 3, 1, 4].into_iter().for_each(|item| latest.renew(item));
        assert_eq!(*latest, [3, 1, 4]);
        latest.push(4);
        assert_eq!((latest.take(|&item| item > 1), latest.take(|&item| item > 4)), (Some(4), None));
        assert_eq!(*latest, [1, 4]);
    }

    #[test]
    fn a_sweep_waits_until_the_table_has_doubled() {
        let mut sweeper = Sweeper::<8>::default();
        assert_eq!([7, 8].map(|len| sweeper.is_due(len)), [false, true]);
        sweeper.note_sweep(6);
        assert_eq!([11, 12].map(|len| sweeper.is_due(len)), [false, true]);
    }
}
