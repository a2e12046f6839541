//! Spatial hashing: the division of space into work units, or into zones.

use super::join::{items, join};
use super::{Entry, Region};

/// A grid of equal cells, numbered with the first dimension changing fastest.
///
/// The outermost cells reach to infinity, so every point has a unit and no region has too many.
///
/// ```
/// use sandtable::interest::{Region, Units};
///
/// let units = Units::new(Region::new([0.0..40.0, 0.0..40.0]), [4, 4]).unwrap();
/// assert_eq!((units.count(), units.unit_at([15.0, -99.0])), (16, 1));
/// assert!(units.touched_by(&Region::new([5.0..19.0, 10.0..19.0])).eq([4, 5]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Units<const D: usize> {
    origin: [f64; D],
    /// Units to one length of space: finite and above zero, so that the hash keeps order.
    scale: [f64; D],
    counts: [u32; D],
}

/// A block of units, from the first to the last in each dimension.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Block<const D: usize> {
    pub first: [u32; D],
    pub last: [u32; D],
}

impl<const D: usize> Units<D> {
    /// One unit that holds everything.
    pub const WHOLE: Self = Self { origin: [0.0; D], scale: [1.0; D], counts: [1; D] };

    /// The most units in one grid.
    pub const MOST: u32 = 1 << 16;

    /// Cuts a space into so many parts along each dimension. `None` unless the space is finite and
    /// not empty, and that makes from 1 to [`MOST`](Self::MOST) units.
    pub fn new(space: Region<D>, counts: [u32; D]) -> Option<Self> {
        let total = counts.iter().try_fold(1_u32, |total, &count| total.checked_mul(count))?;
        let is_sound = |it: &std::ops::Range<f64>| {
            it.start.is_finite() && it.end.is_finite() && !it.is_empty()
        };
        let scale = std::array::from_fn(|axis| {
            let scale = f64::from(counts[axis]) / (space.hi[axis] - space.lo[axis]);
            scale.clamp(f64::MIN_POSITIVE, f64::MAX)
        });
        ((1..=Self::MOST).contains(&total) && space.ranges().iter().all(is_sound)).then_some(Self {
            origin: space.lo,
            scale,
            counts,
        })
    }

    /// How many units there are along each dimension.
    pub fn counts(&self) -> [u32; D] {
        self.counts
    }

    /// How many units there are.
    pub fn count(&self) -> u32 {
        self.counts.iter().product()
    }

    /// The unit that holds a point.
    pub fn unit_at(&self, point: [f64; D]) -> u32 {
        self.number(self.cell_at(point))
    }

    /// The units in which a region lies, in order.
    pub fn touched_by(&self, region: &Region<D>) -> impl Iterator<Item = u32> + use<D> {
        self.within(self.block_of(region))
    }

    /// The regions and pairs that all units would hold between them, if that is over `most`.
    #[doc(hidden)]
    pub fn held_beyond(&self, regions: &[Entry<D>], most: u64) -> Option<u64> {
        let under = |region: &Region<D>| self.block_of(region).count() as u64;
        let [mut updates, mut subscriptions] = items(regions);
        let [of_updates, of_subscriptions] = [&updates, &subscriptions]
            .map(|all| all.iter().map(|(region, _)| under(region)).sum::<u64>());
        let mut held = of_updates + of_subscriptions;
        if held.saturating_add(of_updates.saturating_mul(subscriptions.len() as u64)) > most {
            join(&mut updates, &mut subscriptions, |update, subscription| {
                let [(.., a), (.., b)] = [update, subscription].map(|it| &regions[it as usize]);
                let shared = |axis: usize| a.lo[axis].max(b.lo[axis])..a.hi[axis].min(b.hi[axis]);
                held += under(&Region::new(std::array::from_fn(shared)));
            });
        }
        (held > most).then_some(held)
    }

    pub(super) fn block_of(&self, region: &Region<D>) -> Block<D> {
        Block { first: self.cell_at(region.lo), last: self.cell_at(region.hi.map(f64::next_down)) }
    }

    /// The units that share a face with one.
    pub(super) fn neighbours(&self, unit: u32) -> impl Iterator<Item = u32> + use<D> {
        let (cell, counts) = (self.cell(unit), self.counts);
        (0..D).flat_map(move |axis| {
            let stride: u32 = counts[..axis].iter().product();
            let below = (cell[axis] > 0).then(|| unit - stride);
            below.into_iter().chain((cell[axis] + 1 < counts[axis]).then(|| unit + stride))
        })
    }

    /// A unit's place along each dimension.
    pub(super) fn cell(&self, mut unit: u32) -> [u32; D] {
        self.counts.map(|count| {
            let place = unit % count;
            unit /= count;
            place
        })
    }

    /// A coordinate, counted in units from the origin. A larger one never gives less.
    #[inline]
    pub(super) fn measure(&self, axis: usize, at: f64) -> f64 {
        (at - self.origin[axis]) * self.scale[axis]
    }

    /// The cell of a point that has been [measured](Self::measure).
    #[inline]
    pub(super) fn cell_of_measured(&self, point: [f64; D]) -> [u32; D] {
        std::array::from_fn(|axis| (point[axis] as u32).min(self.counts[axis] - 1))
    }

    pub(super) fn cell_at(&self, point: [f64; D]) -> [u32; D] {
        self.cell_of_measured(std::array::from_fn(|axis| self.measure(axis, point[axis])))
    }

    /// The middle of the part of a region that is inside the space.
    pub(super) fn cell_of_middle(&self, region: &Region<D>) -> [u32; D] {
        self.cell_of_measured(std::array::from_fn(|axis| {
            let inside = |at| self.measure(axis, at).clamp(0.0, self.counts[axis].into());
            inside(region.lo[axis]).midpoint(inside(region.hi[axis]))
        }))
    }

    pub(super) fn number(&self, cell: [u32; D]) -> u32 {
        (0..D).rev().fold(0, |number, axis| number * self.counts[axis] + cell[axis])
    }

    pub(super) fn within(&self, block: Block<D>) -> impl Iterator<Item = u32> + use<D> {
        let cells = std::iter::successors(Some(block.first), move |cell| {
            let axis = (0..D).find(|&axis| cell[axis] < block.last[axis])?;
            let mut next = *cell;
            next[..axis].copy_from_slice(&block.first[..axis]);
            next[axis] += 1;
            Some(next)
        });
        let units = *self;
        cells.map(move |cell| units.number(cell))
    }
}

impl<const D: usize> From<[u32; D]> for Block<D> {
    fn from(cell: [u32; D]) -> Self {
        Self { first: cell, last: cell }
    }
}

impl<const D: usize> Block<D> {
    pub fn contains(&self, cell: [u32; D]) -> bool {
        (0..D).all(|axis| (self.first[axis]..=self.last[axis]).contains(&cell[axis]))
    }

    pub fn count(&self) -> usize {
        (0..D).map(|axis| (self.last[axis] - self.first[axis] + 1) as usize).product()
    }
}
