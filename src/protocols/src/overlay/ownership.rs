//! Which peer a key belongs to.

use super::Key;

/// A DHT's rule for who owns a key, which the checkers and the hand-out of a world go by.
///
/// It gives an id's distance from a key. The peer at the least distance owns the key, with ties
/// going to the lower id, and the others are in line for it in order of distance.
///
/// ```
/// use sandtable::overlay::{Key, Ownership};
///
/// let owner = |rule: Ownership| [7, 12].into_iter().min_by_key(|&id| rule.rank(Key(8), Key(id)));
/// assert_eq!(owner(Ownership::CLOSEST), Some(7));
/// assert_eq!(owner(Ownership::SUCCESSOR), Some(12));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Ownership {
    distance: fn(Key, Key) -> u128,
    /// Whether the owner is always next to the key on the ring, so that no others need be tried.
    is_adjacent: bool,
}

impl Ownership {
    /// The closest id, the shorter way round, as in Pastry. It is the default.
    pub const CLOSEST: Self = Self { distance: |key, id| key.remoteness(id).0, is_adjacent: true };

    /// The first id clockwise from the key, as in Chord.
    pub const SUCCESSOR: Self = Self { distance: Key::clockwise_to, is_adjacent: true };

    /// Any other rule, from the distance between a key and an id, in that order. Finding an owner
    /// then takes a look at every peer.
    ///
    /// ```
    /// use sandtable::overlay::{Key, Ownership};
    ///
    /// let kademlia = Ownership::by(|key, id| key.0 ^ id.0);
    /// assert!(kademlia.rank(Key(8), Key(15)) < kademlia.rank(Key(8), Key(7)));
    /// ```
    pub const fn by(distance: fn(Key, Key) -> u128) -> Self {
        Self { distance, is_adjacent: false }
    }

    /// Sorts ids into the order in which they would own a key.
    #[inline]
    pub fn rank(self, key: Key, id: Key) -> (u128, Key) {
        ((self.distance)(key, id), id)
    }

    /// The owner among some peers, which come in clockwise order from the key.
    pub(super) fn owner<T>(
        self,
        key: Key,
        mut peers: impl DoubleEndedIterator<Item = (Key, T)>,
    ) -> Option<T> {
        let either_side = [peers.next(), peers.next_back()].into_iter().flatten();
        let others = peers.take(if self.is_adjacent { 0 } else { usize::MAX });
        either_side.chain(others).min_by_key(|&(id, _)| self.rank(key, id)).map(|(_, peer)| peer)
    }

    /// Likewise the first `count` in line for a key.
    pub(super) fn first_in_line<T>(
        self,
        key: Key,
        count: usize,
        mut peers: impl DoubleEndedIterator<Item = (Key, T)>,
    ) -> Vec<T> {
        let mut near = Vec::from_iter(peers.by_ref().take(count));
        near.extend(peers.rev().take(if self.is_adjacent { count } else { usize::MAX }));
        near.sort_unstable_by_key(|&(id, _)| self.rank(key, id));
        near.into_iter().take(count).map(|(_, peer)| peer).collect()
    }
}

impl Default for Ownership {
    fn default() -> Self {
        Self::CLOSEST
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_finds_its_own_owner() {
        let clockwise_from_8 = [12, 13, 1, 7].map(|id| (Key(id), id));
        let owner = |rule: Ownership| rule.owner(Key(8), clockwise_from_8.into_iter());
        assert_eq!(owner(Ownership::CLOSEST), Some(7));
        assert_eq!(owner(Ownership::SUCCESSOR), Some(12));
        assert_eq!(owner(Ownership::by(|_, id| id.0)), Some(1));
    }
}
