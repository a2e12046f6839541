//! The limits on a move, kept exactly in spite of rounding.

use super::settings::Settings;
use super::vector::{Vector, round_down};

/// The map's edges and the longest move.
#[derive(Clone, Debug)]
pub(crate) struct Terrain {
    /// The last position that is on the map.
    corner: Vector,
    longest_move: f32,
}

impl Terrain {
    pub fn new(settings: &Settings) -> Self {
        let [x, y] = settings.map.map(|side| round_down(side.next_down()));
        Self { corner: Vector::new(x, y), longest_move: round_down(settings.speed) }
    }

    /// The nearest point that is on the map.
    #[inline]
    pub fn confine(&self, point: Vector) -> Vector {
        Vector::new(point.x.clamp(0.0, self.corner.x), point.y.clamp(0.0, self.corner.y))
    }

    /// Where one step at `velocity` ends.
    #[inline(always)]
    pub fn advance(&self, from: Vector, velocity: Vector) -> Vector {
        self.confine(Vector::new(self.stride(from.x, velocity.x), self.stride(from.y, velocity.y)))
    }

    #[inline]
    fn stride(&self, from: f32, by: f32) -> f32 {
        let to = from + by.clamp(-self.longest_move, self.longest_move);
        // The sum may have been rounded outwards, by less than the gap to the next float.
        if (f64::from(to) - f64::from(from)).abs() <= f64::from(self.longest_move) {
            to
        } else if to > from {
            to.next_down()
        } else {
            to.next_up()
        }
    }
}
