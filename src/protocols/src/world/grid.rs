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

/// A map cut into equal regions. It does not wrap round.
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
        self.between(Region { x: 0, y: 0 }, Region { x: u16::MAX, y: u16::MAX })
    }

    /// A region and its up to eight neighbours.
    #[inline]
    pub fn around(&self, Region { x, y }: Region) -> impl Iterator<Item = Region> + use<> {
        let first = Region { x: x.saturating_sub(1), y: y.saturating_sub(1) };
        self.between(first, Region { x: x.saturating_add(1), y: y.saturating_add(1) })
    }

    /// The regions that a rectangle overlaps, given by its lowest and highest corners.
    pub fn overlapping(&self, [low, high]: [[f64; 2]; 2]) -> impl Iterator<Item = Region> + use<> {
        self.between(self.region_at(low), self.region_at(high))
    }

    #[inline]
    fn between(&self, first: Region, last: Region) -> impl Iterator<Item = Region> + use<> {
        let [last_x, last_y] = [last.x.min(self.regions[0] - 1), last.y.min(self.regions[1] - 1)];
        let mut next = first;
        // By hand, as nested ranges are slow, and every state's arrival comes here.
        std::iter::from_fn(move || {
            let Region { x, y } = next;
            (x <= last_x && y <= last_y).then(|| {
                next =
                    if y < last_y { Region { x, y: y + 1 } } else { Region { x: x + 1, ..first } };
                Region { x, y }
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

    const GRID: Grid = Grid { regions: [7, 3], side: [1.0 / 7.0, 100.0 / 3.0] };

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
}
