//! The sorted end points of one dimension.

use std::cmp::Ordering;

use crate::interest::Region;

#[derive(Clone, Copy, Debug)]
struct End {
    at: f64,
    slot: u32,
    is_low: bool,
}

impl End {
    /// At one place high ends come first, so ranges that only touch do not interleave.
    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        self.at < other.at || self.at == other.at && !self.is_low && other.is_low
    }

    fn order(&self, other: &Self) -> Ordering {
        other.precedes(self).cmp(&self.precedes(other))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Ends(Vec<End>);

impl Ends {
    /// Reads each end's new place, and drops those of regions that have vanished.
    pub fn refresh<'a, const D: usize>(
        &mut self,
        axis: usize,
        region: impl Fn(u32) -> &'a Region<D>,
    ) {
        self.0.retain_mut(|end| {
            let region = region(end.slot);
            end.at = if end.is_low { region.lo[axis] } else { region.hi[axis] };
            region.is_present()
        });
    }

    /// Sorts by insertion, and names the two regions whenever a low end and a high end cross.
    /// Stops short once `budget` swaps are spent, and says whether it finished.
    pub fn insertion_sort(&mut self, budget: &mut u64, mut crossed: impl FnMut(u32, u32)) -> bool {
        let ends = &mut self.0;
        for start in 1..ends.len() {
            let (end, mut place) = (ends[start], start);
            while place > 0 && end.precedes(&ends[place - 1]) {
                let passed = ends[place - 1];
                if passed.is_low != end.is_low {
                    crossed(end.slot, passed.slot);
                }
                ends[place] = passed;
                place -= 1;
            }
            ends[place] = end;
            *budget = budget.saturating_sub((start - place) as u64);
            if *budget == 0 {
                return false;
            }
        }
        true
    }

    /// Adds a range out of order. [`sort`](Self::sort) must follow.
    pub fn push(&mut self, slot: u32, lo: f64, hi: f64) {
        self.0.extend([End { at: lo, slot, is_low: true }, End { at: hi, slot, is_low: false }]);
    }

    /// Sorts in O(n log n), and in about linear time if only a short tail is out of order.
    pub fn sort(&mut self) {
        self.0.sort_by(End::order);
    }
}
