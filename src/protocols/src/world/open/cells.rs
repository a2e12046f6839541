//! Finds the entities near a point, on a plane or a torus.

use crate::world::Space;

/// So that a cell's number fits, however short the sight.
const MOST_CELLS: f64 = 1e6;

/// Items in cells that are at least as wide as the sight.
pub(super) struct Cells<T> {
    space: Space,
    counts: [u32; 2],
    /// In the order of their cells.
    items: Vec<([u32; 2], T)>,
}

impl<T> Cells<T> {
    pub fn new(space: Space, sight: f64, items: impl Iterator<Item = ([f64; 2], T)>) -> Self {
        // A shade wider, so that rounding cannot put a neighbour two cells away.
        let counts =
            space.size.map(|side| (side / (sight * (1.0 + 1e-6))).clamp(1.0, MOST_CELLS) as u32);
        let mut cells = Self { space, counts, items: Vec::new() };
        cells.items = items.map(|(point, item)| (cells.cell(point), item)).collect();
        cells.items.sort_unstable_by_key(|&(cell, _)| cell);
        cells
    }

    fn cell(&self, point: [f64; 2]) -> [u32; 2] {
        [0, 1].map(|axis| {
            let share = point[axis] / self.space.size[axis];
            ((share * f64::from(self.counts[axis])) as u32).min(self.counts[axis] - 1)
        })
    }

    /// At least the items in sight of a point, each once.
    pub fn around(&self, point: [f64; 2]) -> impl Iterator<Item = &T> {
        let [x, y] = self.cell(point);
        let lines = move |line: u32, axis: usize| {
            let count = self.counts[axis];
            (0..count.min(3)).map(move |by| (line + count - 1 + by) % count)
        };
        lines(x, 0).flat_map(move |x| lines(y, 1).map(move |y| [x, y])).flat_map(|cell| {
            let from = &self.items[self.items.partition_point(|it| it.0 < cell)..];
            from.iter().take_while(move |it| it.0 == cell).map(|(_, item)| item)
        })
    }
}
