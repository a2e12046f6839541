//! A spatial grid that stores only its points, sorted by cell, so empty ground costs nothing.

use std::ops::Range;

use super::limits::{LEAST_PERCEPTION, LONGEST_DISTANCE, MOST_SOLDIERS};
use super::nearest::{Point, Sightings};
use super::vector::Vector;

// A sort key is a row, a column and a point's index, from the high bits down.
const COLUMN_BITS: u32 = 20;
const INDEX_BITS: u32 = 24;
const NEXT_ROW: u64 = 1 << COLUMN_BITS;
const _: () = assert!(LONGEST_DISTANCE / LEAST_PERCEPTION + 3.0 < NEXT_ROW as f64);
const _: () = assert!(MOST_SOLDIERS < 1 << INDEX_BITS);

/// Points in square cells as wide as the radius of a search.
pub(super) struct Grid {
    radius: f32,
    /// Row by row, so that three cells side by side are one slice.
    points: Vec<Point>,
    /// Each occupied cell's number and first point, and then an end marker.
    cells: Vec<(u64, usize)>,
}

impl Grid {
    /// Indexes places on the map by their order in the slice.
    pub fn new(places: &[Vector], radius: f32) -> Self {
        // A shade wider than the radius, so that rounding cannot put a neighbour two cells away.
        let cells_per_unit = (1.0 - 1e-6) / f64::from(radius);
        // Counted from 1, so that every cell has a row above it and a column to its left.
        let line = |coordinate: f32| u64::from((f64::from(coordinate) * cells_per_unit) as u32) + 1;
        let cell = |place: &Vector| line(place.y) * NEXT_ROW + line(place.x);
        let mut keys: Vec<u64> = places
            .iter()
            .zip(0..)
            .map(|(place, index)| cell(place) << INDEX_BITS | index)
            .collect();
        keys.sort_unstable();

        let mut points = Vec::with_capacity(keys.len());
        let mut cells = Vec::with_capacity(keys.len() + 1);
        for key in keys {
            let (cell, index) = (key >> INDEX_BITS, key as u32 % (1 << INDEX_BITS));
            if cells.last().is_none_or(|&(last, _)| last != cell) {
                cells.push((cell, points.len()));
            }
            points.push(Point { place: places[index as usize], index });
        }
        cells.push((u64::MAX, points.len()));
        Self { radius, points, cells }
    }

    /// Calls `visit` with the label and the sightings of each point whose index has a `label`.
    pub fn survey(
        &self,
        label: impl Fn(usize) -> Option<usize>,
        mut visit: impl FnMut(usize, &mut Sightings),
    ) {
        let mut sightings = Sightings::within(self.radius);
        let [mut above, mut level, mut below] = [0..0, 0..0, 0..0];
        for (&(cell, start), &(_, end)) in self.cells.iter().zip(&self.cells[1..]) {
            let members = &self.points[start..end];
            if members.iter().all(|point| label(point.index as usize).is_none()) {
                continue;
            }
            let rows = [
                self.slide(&mut level, cell),
                self.slide(&mut above, cell - NEXT_ROW),
                self.slide(&mut below, cell + NEXT_ROW),
            ];
            sightings.surround(rows);
            let to_the_left = start - self.cells[level.start].1;
            for (viewer, point) in (to_the_left..).zip(members) {
                if let Some(label) = label(point.index as usize) {
                    sightings.look_from(viewer);
                    visit(label, &mut sightings);
                }
            }
        }
    }

    /// Moves a window on `cells` forward to the three around `middle`, and returns their points.
    #[inline]
    fn slide(&self, window: &mut Range<usize>, middle: u64) -> &[Point] {
        while self.cells[window.start].0 < middle - 1 {
            window.start += 1;
        }
        while self.cells[window.end].0 <= middle + 1 {
            window.end += 1;
        }
        &self.points[self.cells[window.start].1..self.cells[window.end].1]
    }
}
