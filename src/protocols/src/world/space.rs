//! Distances and moves, on a plane or a torus.

/// A map's shape, for rules that work on a plane and on a torus alike.
///
/// ```
/// use sandtable::world::Space;
///
/// let torus = Space::new([10.0, 10.0], true);
/// assert_eq!(torus.offset([9.0, 5.0], [1.0, 5.0]), [2.0, 0.0]);
/// assert_eq!(torus.moved([9.0, 0.0], [2.0, -1.0]), [1.0, 9.0]);
/// assert_eq!(Space::new([10.0, 10.0], false).moved([9.0, 0.0], [2.0, -1.0]), [10.0, 0.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space {
    pub(super) size: [f64; 2],
    pub(super) wraps: bool,
}

impl Space {
    /// A map of this width and height, whose opposite edges may be joined.
    pub fn new(size: [f64; 2], wraps: bool) -> Self {
        Self { size, wraps }
    }

    /// The shortest way from one point on the map to another.
    #[inline]
    pub fn offset(&self, from: [f64; 2], to: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| {
            let (straight, side) = (to[axis] - from[axis], self.size[axis]);
            if self.wraps && straight.abs() > side / 2.0 {
                straight - side.copysign(straight)
            } else {
                straight
            }
        })
    }

    /// Where a move ends. On a torus, each coordinate is less than the map's side.
    #[inline]
    pub fn moved(&self, from: [f64; 2], by: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| {
            let (straight, side) = (from[axis] + by[axis], self.size[axis]);
            // A tiny step back from zero rounds to the side itself.
            if self.wraps { straight.rem_euclid(side) % side } else { straight.clamp(0.0, side) }
        })
    }
}
