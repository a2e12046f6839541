//! Matches, and how they change from one step to the next.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{Region, Role};

/// The ids of an update region and a subscription region that overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pair {
    /// The id of the update region.
    pub update: u64,
    /// The id of the subscription region.
    pub subscription: u64,
}

/// What a step changed. Both lists are in order, and no pair is in both.
///
/// ```
/// use sandtable::interest::{Changes, Pair};
///
/// let [a, b, c] = [1, 2, 3].map(|update| Pair { update, subscription: 0 });
/// let changes = Changes::between(&[a, b], &[b, c]);
/// assert_eq!((&changes.began[..], &changes.ended[..]), (&[c][..], &[a][..]));
///
/// let mut pairs = vec![a, b];
/// changes.apply_to(&mut pairs);
/// assert!(Changes::between(&pairs, &[b, c]).is_empty());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// The pairs that overlap now and did not before.
    pub began: Vec<Pair>,
    /// The pairs that overlapped before and do not now, those of vanished regions included.
    pub ended: Vec<Pair>,
}

impl Changes {
    /// What turns one sorted list of pairs into another.
    pub fn between(before: &[Pair], now: &[Pair]) -> Self {
        let (mut changes, mut old, mut new) = (Self::default(), 0, 0);
        while old < before.len() && new < now.len() {
            let order = before[old].cmp(&now[new]);
            match order {
                Ordering::Less => changes.ended.push(before[old]),
                Ordering::Greater => changes.began.push(now[new]),
                Ordering::Equal => {}
            }
            old += usize::from(order.is_le());
            new += usize::from(order.is_ge());
        }
        changes.ended.extend(&before[old..]);
        changes.began.extend(&now[new..]);
        changes
    }

    /// Whether nothing changed.
    pub fn is_empty(&self) -> bool {
        self.began.is_empty() && self.ended.is_empty()
    }

    /// Brings a sorted list of the pairs before the step up to date.
    pub fn apply_to(&self, pairs: &mut Vec<Pair>) {
        if !self.ended.is_empty() {
            let mut ended = self.ended.iter().peekable();
            pairs.retain(|pair| ended.next_if_eq(&pair).is_none());
        }
        if !self.began.is_empty() {
            pairs.extend(&self.began);
            // The stable sort merges two sorted runs in linear time.
            pairs.sort();
        }
    }
}

/// The overlapping pairs in order, by trying every pair: the reference for all matchers.
pub fn brute_force<const D: usize>(
    regions: impl IntoIterator<Item = (Role, u64, Region<D>)>,
) -> Vec<Pair> {
    let (updates, subscriptions): (Vec<_>, Vec<_>) =
        regions.into_iter().partition(|(role, ..)| *role == Role::Update);
    let mut pairs = Vec::new();
    for (_, update, region) in &updates {
        let heard = subscriptions.iter().filter(|(.., other)| region.overlaps(other));
        pairs.extend(heard.map(|&(_, subscription, _)| Pair { update: *update, subscription }));
    }
    pairs.sort_unstable();
    pairs
}
