//! The parts from which a tap follows causes: what each message and timer carries.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A map that forgets its oldest entries: it holds at least `most`, and at most twice that.
#[doc(hidden)]
pub struct Recent<K, V> {
    young: FxHashMap<K, V>,
    old: FxHashMap<K, V>,
    most: usize,
}

impl<K: Hash + Eq, V> Recent<K, V> {
    pub fn new(most: usize) -> Self {
        Self { young: FxHashMap::default(), old: FxHashMap::default(), most }
    }

    pub fn insert(&mut self, key: K, value: V) {
        if self.young.len() >= self.most {
            self.old = std::mem::take(&mut self.young);
        }
        self.young.insert(key, value);
    }

    pub fn take(&mut self, key: &K) -> Option<V> {
        let old = self.old.remove(key);
        self.young.remove(key).or(old)
    }
}

/// A value for each message on its way, kept a little longer in case the network made a copy.
#[doc(hidden)]
pub struct Flights<T> {
    flying: Recent<u64, T>,
    landed: Recent<u64, T>,
}

impl<T: Clone> Flights<T> {
    const LANDED_KEPT: usize = 4096;

    pub fn new(most_flying: usize) -> Self {
        Self { flying: Recent::new(most_flying), landed: Recent::new(Self::LANDED_KEPT) }
    }

    pub fn depart(&mut self, id: u64, value: T) {
        self.flying.insert(id, value);
    }

    /// Whether the message is on its way.
    pub fn has(&self, id: u64) -> bool {
        self.flying.young.contains_key(&id) || self.flying.old.contains_key(&id)
    }

    /// The message's value, and whether this is its second copy.
    pub fn land(&mut self, id: u64) -> Option<(T, bool)> {
        let Some(value) = self.flying.take(&id) else {
            return self.landed.take(&id).map(|value| (value, true));
        };
        self.landed.insert(id, value.clone());
        Some((value, false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_entries_are_forgotten() {
        let mut recent = Recent::new(3);
        (0..10).for_each(|key| recent.insert(key, ()));
        assert_eq!(Vec::from_iter((0..10).filter(|key| recent.take(key).is_some())), [6, 7, 8, 9]);
    }

    #[test]
    fn a_message_lands_at_most_twice() {
        let mut flights = Flights::new(8);
        flights.depart(5, 'a');
        assert_eq!(
            [5, 5, 5].map(|id| flights.land(id)),
            [Some(('a', false)), Some(('a', true)), None]
        );
    }
}
