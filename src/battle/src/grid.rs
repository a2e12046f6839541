//! A spatial grid that stores only its points, sorted by cell, so empty ground costs nothing.
//!
//! Rows are as high as the radius of a search, and columns much narrower. So a few points that
//! follow each other in a row can see only three short stretches of the sorted points.

use std::ops::Range;

use super::limits::MOST_SOLDIERS;
use super::simd::LANES;
use super::vector::Vector;

// A key is a row, a column and a point's label, from the high bits down.
const LINE_BITS: u32 = 20;
const LABEL_BITS: u32 = 24;
const NEXT_COLUMN: u64 = 1 << LABEL_BITS;
const NEXT_ROW: u64 = NEXT_COLUMN << LINE_BITS;
const _: () = assert!(MOST_SOLDIERS < 1 << LABEL_BITS);

const COLUMNS_PER_RADIUS: u64 = 8;
/// Leaves room in a key for the lines within a radius of the outermost points.
const MOST_LINES: u64 = (1 << LINE_BITS) - 4 * COLUMNS_PER_RADIUS;

/// Labelled points, row by row. A point's place in that order is its *slot*.
pub(crate) struct Grid {
    keys: Vec<u64>,
}

/// Some points that follow each other in one row.
pub(crate) struct Run {
    pub slots: Range<usize>,
    /// All that they might see, themselves included: in the row above, their own and the one below.
    pub surroundings: [Range<usize>; 3],
}

/// How one axis is cut into rows or columns.
struct Axis {
    origin: f64,
    lines_per_unit: f64,
    /// The empty lines before the first point, so that a search never runs off the grid.
    margin: u64,
}

impl Axis {
    fn new(low: f32, high: f32, radius: f32, lines_per_radius: u64) -> Self {
        // A shade wider than asked, so that rounding cannot put a neighbour a line too far away.
        let wanted = (1.0 - 1e-6) * lines_per_radius as f64 / f64::from(radius);
        let most = MOST_LINES as f64 / (f64::from(high) - f64::from(low));
        Self { origin: low.into(), lines_per_unit: wanted.min(most), margin: lines_per_radius }
    }

    #[inline]
    fn line(&self, coordinate: f32) -> u64 {
        u64::from(((f64::from(coordinate) - self.origin) * self.lines_per_unit) as u32)
            + self.margin
    }
}

impl Grid {
    /// Sorts points that lie between two corners.
    pub fn new(points: &[(u32, Vector)], [low, high]: [Vector; 2], radius: f32) -> Self {
        let columns = Axis::new(low.x, high.x, radius, COLUMNS_PER_RADIUS);
        let rows = Axis::new(low.y, high.y, radius, 1);
        let key = |&(label, place): &(u32, Vector)| {
            rows.line(place.y) * NEXT_ROW + columns.line(place.x) * NEXT_COLUMN + u64::from(label)
        };
        let mut keys = Vec::from_iter(points.iter().map(key));
        let lines = [columns.line(high.x), rows.line(high.y)].map(|last| last as usize + 1);
        // Counting pays unless the points are few, or far fewer than the lines.
        if lines[0] + lines[1] > 8 * keys.len() || keys.len() < 32 {
            keys.sort_unstable();
        } else {
            let mut by_column = vec![0; keys.len()];
            sort_by_line::<NEXT_COLUMN>(&keys, &mut by_column, lines[0]);
            sort_by_line::<NEXT_ROW>(&by_column, &mut keys, lines[1]);
        }
        Self { keys }
    }

    /// The points' labels, slot by slot.
    #[inline]
    pub fn labels(&self) -> impl Iterator<Item = usize> {
        self.keys.iter().map(|key| (key % NEXT_COLUMN) as usize)
    }

    #[inline]
    pub fn label(&self, slot: usize) -> usize {
        (self.keys[slot] % NEXT_COLUMN) as usize
    }

    /// Runs of up to [`LANES`] points, which cover every point whose label is below `wanted`.
    #[inline]
    pub fn runs(&self, wanted: usize) -> impl Iterator<Item = Run> {
        let (mut next, mut surroundings) = (0, [0..0, 0..0, 0..0]);
        std::iter::from_fn(move || {
            let start = (next..self.keys.len()).find(|&slot| self.label(slot) < wanted)?;
            let next_row = (self.keys[start] / NEXT_ROW + 1) * NEXT_ROW;
            next = start + self.count_below::<LANES>(start, next_row);
            let cell = |slot: usize| self.keys[slot] / NEXT_COLUMN * NEXT_COLUMN;
            let from = cell(start) - NEXT_ROW - COLUMNS_PER_RADIUS * NEXT_COLUMN;
            let to = cell(next - 1) - NEXT_ROW + (COLUMNS_PER_RADIUS + 1) * NEXT_COLUMN;
            for (stretch, row) in surroundings.iter_mut().zip([0, NEXT_ROW, 2 * NEXT_ROW]) {
                *stretch = self.seek(stretch.start, from + row)..self.seek(stretch.end, to + row);
            }
            Some(Run { slots: start..next, surroundings: surroundings.clone() })
        })
    }

    /// The first slot from `slot` on whose key is at least `bound`.
    #[inline(always)]
    fn seek(&self, mut slot: usize, bound: u64) -> usize {
        loop {
            let passed = self.count_below::<16>(slot, bound);
            slot += passed;
            if passed < 16 {
                return slot;
            }
        }
    }

    /// How many of the next `N` keys are below `bound`, found with no branch to mispredict.
    #[inline(always)]
    fn count_below<const N: usize>(&self, slot: usize, bound: u64) -> usize {
        let rest = &self.keys[slot..];
        match rest.first_chunk::<N>() {
            Some(keys) => keys.partition_point(|&key| key < bound),
            None => rest.partition_point(|&key| key < bound),
        }
    }
}

/// A stable counting sort by row or by column.
fn sort_by_line<const NEXT_LINE: u64>(keys: &[u64], sorted: &mut [u64], lines: usize) {
    let line = |key: u64| (key / NEXT_LINE % (1 << LINE_BITS)) as usize;
    let mut starts = vec![0_u32; lines];
    for &key in keys {
        starts[line(key)] += 1;
    }
    let mut total = 0;
    for start in &mut starts {
        (*start, total) = (total, total + *start);
    }
    for &key in keys {
        let start = &mut starts[line(key)];
        sorted[*start as usize] = key;
        *start += 1;
    }
}
