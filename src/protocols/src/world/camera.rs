//! A moving view of the map.

use std::time::Duration;

use sandtable_sim::input::InputError;

/// A rectangular view whose centre goes round a loop of points, by its peer's own clock.
///
/// ```
/// use sandtable::world::Camera;
///
/// let patrol = vec![[10.0, 10.0], [50.0, 10.0]];
/// assert!(Camera::new([20.0, 20.0], patrol, 5.0).is_ok());
/// assert!(Camera::new([20.0, 20.0], Vec::new(), 5.0).is_err());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    size: [f64; 2],
    route: Vec<[f64; 2]>,
    speed: f64,
}

impl Camera {
    /// A view of this width and height, which moves `speed` map units a second. A route of one
    /// point keeps it still.
    pub fn new(size: [f64; 2], route: Vec<[f64; 2]>, speed: f64) -> Result<Self, InputError> {
        let is_sane = |number: &f64| (0.0..=1e12).contains(number);
        if !size.iter().all(is_sane) {
            Err(InputError::at_key("size", "its sides must be from 0 to 1e12"))
        } else if route.is_empty() || !route.iter().flatten().all(is_sane) {
            Err(InputError::at_key("route", "needs one or more points, none of them negative"))
        } else if !is_sane(&speed) {
            Err(InputError::at_key("speed", "must be from 0 to 1e12"))
        } else {
            Ok(Self { size, route, speed })
        }
    }

    /// Stops it over a point.
    pub(super) fn stay_at(&mut self, point: [f64; 2]) {
        self.route = vec![point];
    }

    /// The view's lowest and highest corners after this long.
    pub(crate) fn view_after(&self, time: Duration) -> [[f64; 2]; 2] {
        let legs = || self.route.iter().zip(self.route.iter().cycle().skip(1));
        let length =
            |(from, to): (&[f64; 2], &[f64; 2])| libm::hypot(to[0] - from[0], to[1] - from[1]);
        let mut left = libm::fmod(self.speed * time.as_secs_f64(), legs().map(length).sum());
        let mut centre = self.route[0];
        for (from, to) in legs() {
            if left < length((from, to)) {
                centre = [0, 1]
                    .map(|axis| from[axis] + (to[axis] - from[axis]) * left / length((from, to)));
                break;
            }
            left -= length((from, to));
        }
        [-0.5, 0.5].map(|side| [0, 1].map(|axis| centre[axis] + side * self.size[axis]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_camera_loops_along_its_route_or_stands_still() {
        let moving = Camera::new([2.0, 4.0], vec![[10.0, 10.0], [20.0, 10.0]], 5.0).unwrap();
        let left_edge = |seconds| moving.view_after(Duration::from_secs(seconds))[0][0];
        assert_eq!([0, 1, 2, 3, 4].map(left_edge), [9.0, 14.0, 19.0, 14.0, 9.0]);
        let still = Camera::new([2.0, 4.0], vec![[10.0, 10.0]], 5.0).unwrap();
        assert_eq!(still.view_after(Duration::from_secs(7)), [[9.0, 8.0], [11.0, 12.0]]);
    }
}
