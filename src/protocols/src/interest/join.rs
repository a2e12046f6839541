//! Matches two sets from scratch in O(n logᴰ n) plus the pairs, whatever their shapes.
//!
//! This is a segment tree that is walked and never stored. Two ranges overlap when one holds the
//! other's low end, so each dimension asks twice which ranges hold which points.

use super::{Entry, Pair, Region, Role};

/// A region, and the caller's number for it.
pub(super) type Item<const D: usize> = (Region<D>, u32);

/// With so few on one side, trying every pair is faster.
const FEW: usize = 12;

/// The overlapping pairs in order, for regions that are matched only once.
pub fn pairs_among<const D: usize>(regions: &[Entry<D>]) -> Vec<Pair> {
    let ([mut updates, mut subscriptions], mut pairs) = (items(regions), Vec::new());
    let id = |index: u32| {
        let (_, id, _) = regions[index as usize];
        id
    };
    join(&mut updates, &mut subscriptions, |update, subscription| {
        pairs.push(Pair { update: id(update), subscription: id(subscription) });
    });
    pairs.sort_unstable();
    pairs
}

/// The updates and the subscriptions, each with its index.
pub(super) fn items<const D: usize>(regions: &[Entry<D>]) -> [Vec<Item<D>>; 2] {
    Role::BOTH.map(|role| {
        let of_role = regions.iter().zip(0..).filter(|&(&(own, ..), _)| own == role);
        of_role.map(|(&(.., region), index)| (region, index)).collect()
    })
}

/// Reports the numbers of each overlapping pair once, and gives the count of comparisons.
pub(super) fn join<const D: usize>(
    left: &mut [Item<D>],
    right: &mut [Item<D>],
    report: impl FnMut(u32, u32),
) -> u64 {
    let mut walk = Walk { report, work: 0 };
    walk.overlapping(left, right, D);
    walk.work
}

struct Walk<F> {
    report: F,
    work: u64,
}

impl<F: FnMut(u32, u32)> Walk<F> {
    /// Reports the pairs that overlap in the first `axes` dimensions.
    fn overlapping<const D: usize>(
        &mut self,
        left: &mut [Item<D>],
        right: &mut [Item<D>],
        axes: usize,
    ) {
        if axes == 0 || left.len().min(right.len()) <= FEW {
            return self.try_all(left, right, |_, _| true);
        }
        self.holding(left, right, axes - 1, true);
        self.holding(right, left, axes - 1, false);
    }

    /// As above, for the pairs in which a range holds a point's low end on `axis`. Equal low ends
    /// count only when the ranges are the left set, so that such a pair is found once.
    fn holding<const D: usize>(
        &mut self,
        ranges: &mut [Item<D>],
        points: &mut [Item<D>],
        axis: usize,
        are_left: bool,
    ) {
        let starts_by = |range: &Region<D>, at: f64| {
            if are_left { range.lo[axis] <= at } else { range.lo[axis] < at }
        };
        if ranges.len().min(points.len()) <= FEW {
            return match are_left {
                true => self.try_all(ranges, points, |a, b| starts_by(a, b.lo[axis])),
                false => self.try_all(points, ranges, |a, b| starts_by(b, a.lo[axis])),
            };
        }
        self.work += (ranges.len() + points.len()) as u64;
        let ends = || points.iter().map(|(point, _)| point.lo[axis]);
        let (least, most) = (ends().fold(f64::INFINITY, f64::min), ends().reduce(f64::max));
        let most = most.unwrap_or(least);
        let (near, _) = partition(ranges, |range| starts_by(range, most) && least < range.hi[axis]);
        let (spanning, rest) =
            partition(near, |range| starts_by(range, least) && most < range.hi[axis]);
        match are_left {
            true => self.overlapping(spanning, points, axis),
            false => self.overlapping(points, spanning, axis),
        }
        if !rest.is_empty() {
            let middle = points.len() / 2;
            points.select_nth_unstable_by(middle, |(a, first), (b, second)| {
                a.lo[axis].total_cmp(&b.lo[axis]).then(first.cmp(second))
            });
            let (low, high) = points.split_at_mut(middle);
            self.holding(rest, low, axis, are_left);
            self.holding(rest, high, axis, are_left);
        }
    }

    fn try_all<const D: usize>(
        &mut self,
        left: &[Item<D>],
        right: &[Item<D>],
        is_due: impl Fn(&Region<D>, &Region<D>) -> bool,
    ) {
        self.work += (left.len() * right.len()) as u64;
        for (a, first) in left {
            for (b, second) in right {
                if a.overlaps(b) & is_due(a, b) {
                    (self.report)(*first, *second);
                }
            }
        }
    }
}

/// Moves the items that pass to the front, and gives them and the rest.
fn partition<const D: usize>(
    items: &mut [Item<D>],
    passes: impl Fn(&Region<D>) -> bool,
) -> (&mut [Item<D>], &mut [Item<D>]) {
    let mut passed = 0;
    for index in 0..items.len() {
        let does_pass = passes(&items[index].0);
        items.swap(passed, index);
        passed += usize::from(does_pass);
    }
    items.split_at_mut(passed)
}
