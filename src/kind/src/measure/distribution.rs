//! How often a figure took each value.

use serde_json::{Value, json};

/// A histogram that a metric can hold, and an experiment can draw as a CDF.
///
/// Values are rounded up to two significant digits, so it stays small, runs can be pooled, and
/// the share at or below each row's value is exact.
///
/// ```
/// use sandtable::scenario::Distribution;
///
/// let mut waits = Distribution::default();
/// [0.2, 0.123, 0.13].into_iter().for_each(|wait| waits.add(wait));
/// let rows = serde_json::json!([{"wait_s": 0.13, "count": 2}, {"wait_s": 0.2, "count": 1}]);
/// assert_eq!(waits.rows("wait_s"), rows);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Distribution {
    /// In order of value.
    bins: Vec<Bin>,
}

#[derive(Clone, Debug, PartialEq)]
struct Bin {
    top: f64,
    count: u64,
}

impl Distribution {
    /// Counts a value.
    ///
    /// # Panics
    ///
    /// If it is not finite.
    #[track_caller]
    pub fn add(&mut self, value: f64) {
        assert!(value.is_finite(), "a distribution cannot hold {value}");
        let top = rounded_up(value);
        match self.bins.binary_search_by(|bin| bin.top.total_cmp(&top)) {
            Ok(place) => self.bins[place].count += 1,
            Err(place) => self.bins.insert(place, Bin { top, count: 1 }),
        }
    }

    /// A list of rows, each with a value under this name, and its `count`.
    pub fn rows(&self, name: &str) -> Value {
        self.bins.iter().map(|bin| json!({ name: bin.top, "count": bin.count })).collect()
    }
}

/// In decimal text, since no arithmetic on binary fractions gives 0.13 exactly.
fn rounded_up(value: f64) -> f64 {
    let text = format!("{:.1e}", value + 0.0).replace('.', "");
    let (digits, exponent) = text.split_once('e').expect("it was written with one");
    let [digits, exponent] = [digits, exponent].map(|it| it.parse::<i32>().expect("it is whole"));
    let number = |digits: i32, exponent: i32| -> f64 {
        format!("{digits}e{}", exponent - 1).parse().expect("it is a number")
    };
    match number(digits, exponent) {
        nearest if nearest >= value => nearest,
        _ if digits == -10 => number(-99, exponent - 1),
        _ => number(digits + 1, exponent),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_round_up_to_two_digits() {
        let values = [0.0, 3.0, 0.13, 0.1301, 99.1, 1234.0, -0.129, -0.999];
        assert_eq!(
            values.map(super::rounded_up),
            [0.0, 3.0, 0.13, 0.14, 100.0, 1300.0, -0.12, -0.99]
        );
    }
}
