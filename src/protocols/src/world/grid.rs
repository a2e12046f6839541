//! The static grid of regions.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::overlay::Key;

/// One cell of the grid, counted from 0. In files it is `[x, y]`.
///
/// ```
/// use sandtable::world::Region;
///
/// let region = Region::from([3, 4]);
/// assert_eq!((region.x, region.to_string().as_str()), (3, "region 3,4"));
/// assert_ne!(region.key(), Region { x: 4, y: 3 }.key());
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[u16; 2]", into = "[u16; 2]")]
pub struct Region {
    /// Its column.
    pub x: u16,
    /// Its row.
    pub y: u16,
}

impl Region {
    /// Its key on the ring, which is also its Scribe group.
    pub fn key(self) -> Key {
        Key::of(&("region", self.x, self.y))
    }
}

impl From<[u16; 2]> for Region {
    fn from([x, y]: [u16; 2]) -> Self {
        Self { x, y }
    }
}

impl From<Region> for [u16; 2] {
    fn from(region: Region) -> Self {
        [region.x, region.y]
    }
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.x, self.y)
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "region {self:?}")
    }
}

/// A map cut into equal regions. On a torus, those at opposite edges are neighbours.
///
/// ```
/// use sandtable::world::{Plan, Region};
/// # use sandtable::apps::battle::{Battle, Settings};
/// # let mut settings = Settings::default();
/// # (settings.platoons, settings.soldiers, settings.map) = (2, 4, [60.0, 40.0]);
/// # let battle = Battle::new(&settings, 1)?;
///
/// // The map is 60 by 40.
/// let grid = Plan::new(battle, [3, 2], 10, 1)?.grid();
/// let region = grid.region_at([25.0, 5.0]);
/// assert_eq!((region, grid.bounds(region)), (Region { x: 1, y: 0 }, [[20.0, 0.0], [40.0, 20.0]]));
/// assert_eq!(grid.regions().nth(grid.index(region)), Some(region));
/// assert_eq!(grid.around(region).count(), grid.count());
/// assert_eq!(grid.overlapping([[0.0, 0.0], [25.0, 5.0]]).count(), 2);
/// assert!(!grid.contains(Region { x: 3, y: 0 }));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub(super) regions: [u16; 2],
    pub(super) side: [f64; 2],
    pub(super) wraps: bool,
}

impl Grid {
    /// How many regions there are.
    #[inline]
    pub fn count(&self) -> usize {
        usize::from(self.regions[0]) * usize::from(self.regions[1])
    }

    /// Whether the grid has this region.
    #[inline]
    pub fn contains(&self, region: Region) -> bool {
        region.x < self.regions[0] && region.y < self.regions[1]
    }

    /// A region's place in [`regions`](Self::regions).
    #[inline]
    pub fn index(&self, region: Region) -> usize {
        usize::from(region.x) * usize::from(self.regions[1]) + usize::from(region.y)
    }

    /// Every region, in order.
    #[inline]
    pub fn regions(&self) -> impl Iterator<Item = Region> + use<> {
        self.between([0, 0], self.regions.map(|count| i32::from(count) - 1))
    }

    /// A region and its up to eight neighbours, each once.
    #[inline]
    pub fn around(&self, region: Region) -> impl Iterator<Item = Region> + use<> {
        let [x, y] = [region.x, region.y].map(i32::from);
        self.between([x - 1, y - 1], [x + 1, y + 1])
    }

    /// Whether one region is [around](Self::around) another.
    #[inline]
    pub(super) fn touch(&self, one: Region, other: Region) -> bool {
        let is_near = |gap: u16, count: u16| gap <= 1 || self.wraps && gap == count - 1;
        is_near(one.x.abs_diff(other.x), self.regions[0])
            && is_near(one.y.abs_diff(other.y), self.regions[1])
    }

    /// The regions that a rectangle overlaps, given by its lowest and highest corners.
    pub fn overlapping(&self, corners: [[f64; 2]; 2]) -> impl Iterator<Item = Region> + use<> {
        let [first, last] = corners.map(|point| match self.wraps {
            true => {
                [0, 1].map(|axis| (point[axis] / self.side[axis]).floor().clamp(-1e9, 1e9) as i32)
            }
            false => <[u16; 2]>::from(self.region_at(point)).map(i32::from),
        });
        self.between(first, last)
    }

    /// Columns and rows beyond an edge are left out, or on a torus are those of the other side.
    #[inline]
    fn between(&self, first: [i32; 2], last: [i32; 2]) -> impl Iterator<Item = Region> + use<> {
        let counts = self.regions.map(i32::from);
        let lines = |axis: usize| match (first[axis], last[axis], counts[axis]) {
            (first, last, count) if !self.wraps => (first.max(0), last.min(count - 1)),
            (first, last, count) => {
                let start = first.rem_euclid(count);
                (start, start + (last - first).min(count - 1))
            }
        };
        let ((mut x, last_x), (first_y, last_y)) = (lines(0), lines(1));
        let (mut y, on_grid) =
            (first_y, |line, count| (if line < count { line } else { line - count }) as u16);
        // By hand, as nested ranges are slow, and every state's arrival comes here.
        std::iter::from_fn(move || {
            (x <= last_x && y <= last_y).then(|| {
                let region = Region { x: on_grid(x, counts[0]), y: on_grid(y, counts[1]) };
                (x, y) = if y < last_y { (x, y + 1) } else { (x + 1, first_y) };
                region
            })
        })
    }

    /// The region that holds a point. A point off the map belongs to the nearest one.
    #[inline]
    pub fn region_at(&self, point: [f64; 2]) -> Region {
        let line =
            |axis: usize| ((point[axis] / self.side[axis]) as u16).min(self.regions[axis] - 1);
        Region { x: line(0), y: line(1) }
    }

    /// A region, made ready for testing many points.
    #[inline]
    pub(super) fn area(&self, region: Region) -> Area {
        let bounds @ [_, high] = self.bounds(region);
        Area { grid: *self, region, bounds, rounding: 1e-9 * (high[0] + high[1]) }
    }

    /// A region's lowest and highest corners.
    #[inline]
    pub fn bounds(&self, region: Region) -> [[f64; 2]; 2] {
        let corner = |shift| {
            [
                (f64::from(region.x) + shift) * self.side[0],
                (f64::from(region.y) + shift) * self.side[1],
            ]
        };
        [corner(0.0), corner(1.0)]
    }
}

/// The ground that one region covers.
pub(super) struct Area {
    grid: Grid,
    region: Region,
    bounds: [[f64; 2]; 2],
    /// More than rounding can have moved the bounds.
    rounding: f64,
}

impl Area {
    /// Whether [`Grid::region_at`] gives this region. Most points need none of its divisions.
    #[inline]
    pub fn holds(&self, point: [f64; 2]) -> bool {
        self.widened_holds(-self.rounding, point) || self.grid.region_at(point) == self.region
    }

    /// Whether a point is within `distance` of the region along both axes, or a shade more.
    #[inline]
    pub fn is_near(&self, point: [f64; 2], distance: f64) -> bool {
        self.widened_holds(distance + self.rounding, point)
            || self.grid.wraps && self.is_near_across_an_edge(point, distance)
    }

    fn is_near_across_an_edge(&self, point: [f64; 2], distance: f64) -> bool {
        let [low, high] = self.bounds;
        (0..2).all(|axis| {
            let length = self.grid.side[axis] * f64::from(self.grid.regions[axis]);
            let by = distance + 1e-9 * length;
            [-length, 0.0, length]
                .iter()
                .any(|shift| (low[axis] - by..=high[axis] + by).contains(&(point[axis] + shift)))
        })
    }

    #[inline]
    fn widened_holds(&self, by: f64, [x, y]: [f64; 2]) -> bool {
        let [low, high] = self.bounds;
        (low[0] - by <= x) & (x <= high[0] + by) & (low[1] - by <= y) & (y <= high[1] + by)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRID: Grid = Grid { regions: [7, 3], side: [1.0 / 7.0, 100.0 / 3.0], wraps: false };

    #[test]
    fn an_area_holds_just_the_points_of_its_region_even_on_the_borders() {
        let corners = GRID.regions().flat_map(|region| GRID.bounds(region));
        let nudges = [f64::next_down, f64::next_up, |at| at, |at| at + 0.01];
        for [x, y] in corners {
            for point in nudges.iter().flat_map(|one| nudges.map(|other| [one(x), other(y)])) {
                let holders = GRID.regions().filter(|&region| GRID.area(region).holds(point));
                assert_eq!(Vec::from_iter(holders), [GRID.region_at(point)], "{point:?}");
                assert!(GRID.area(GRID.region_at(point)).is_near(point, 0.01), "{point:?}");
            }
        }
    }

    #[test]
    fn regions_come_in_order_and_stop_at_the_edges() {
        assert!(GRID.regions().map(|region| GRID.index(region)).eq(0..21));
        let around =
            |region: [u16; 2]| Vec::from_iter(GRID.around(region.into()).map(<[u16; 2]>::from));
        assert_eq!(around([6, 0]), [[5, 0], [5, 1], [6, 0], [6, 1]]);
        assert_eq!(around([3, 1]).len(), 9);
        assert!(around([3, 9]).is_empty());
    }

    #[test]
    fn on_a_torus_the_far_edge_is_near_and_no_neighbour_comes_twice() {
        let (torus, corner) =
            (Grid { regions: [4, 2], side: [10.0; 2], wraps: true }, [0, 0].into());
        let mut around = Vec::from_iter(torus.around(corner).map(<[u16; 2]>::from));
        around.sort_unstable();
        assert_eq!(around, [[0, 0], [0, 1], [1, 0], [1, 1], [3, 0], [3, 1]]);
        assert!(torus.overlapping([[-3.0, 1.0], [3.0, 2.0]]).eq([[3, 0].into(), corner]));
        assert_eq!(torus.overlapping([[-90.0; 2], [90.0; 2]]).count(), 8);
        for grid in [torus, GRID, Grid { wraps: true, ..GRID }] {
            for (one, other) in
                grid.regions().flat_map(|one| grid.regions().map(move |it| (one, it)))
            {
                assert_eq!(grid.touch(one, other), grid.around(one).any(|it| it == other));
            }
        }
        let area = torus.area(corner);
        assert!(area.is_near([39.0, 19.0], 1.0) && !area.is_near([38.0, 19.0], 1.0));
    }
}
