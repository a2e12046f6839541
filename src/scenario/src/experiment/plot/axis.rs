//! An axis: its title, its range and its ticks.

use std::ops::Range;

use super::labels::{Name, width};
use crate::experiment::results::distinct;

pub(super) const TICK_FONT: f64 = 14.0;

pub(super) struct Axis {
    pub title: String,
    pub is_log: bool,
    /// The names of the places 0, 1 and so on, if it is no scale.
    pub categories: Vec<String>,
    /// The values of a varied key, in order, which are its ticks if they all fit.
    pub chosen: Vec<f64>,
}

/// An axis with its place on the page.
pub(super) struct Scale {
    is_log: bool,
    /// Of the logarithms, on a logarithmic axis.
    range: Range<f64>,
    pub pixels: Range<f64>,
}

impl Axis {
    /// For these metrics, with their unit, unless the user has given it a title.
    pub fn of(names: &[String], title: Option<String>, is_log: bool) -> Self {
        let names = Vec::from_iter(names.iter().map(|name| Name::of(name)));
        let units = distinct(names.iter().map(|name| name.unit));
        let word = |name: &Name| match name.unit.filter(|_| units.len() > 1) {
            Some(unit) => format!("{} ({unit})", name.words),
            None => name.words.clone(),
        };
        let is_own = title.is_some();
        let title = title.unwrap_or_else(|| Vec::from_iter(names.iter().map(word)).join(", "));
        let mut axis = Self { title, is_log, categories: Vec::new(), chosen: Vec::new() };
        if let [Some(unit)] = units[..]
            && !is_own
        {
            axis.measure_in(unit);
        }
        axis
    }

    pub fn measure_in(&mut self, unit: &str) {
        self.title += &format!(" ({unit})");
    }

    pub fn can_show(&self, value: f64) -> bool {
        value > 0.0 || !self.is_log
    }

    /// A scale that holds these values. `likes_zero` has it start there, unless that would squeeze
    /// them into its far fifth.
    pub fn scale(&self, values: &[f64], pixels: Range<f64>, likes_zero: bool) -> Scale {
        let is_log = self.is_log;
        if !self.categories.is_empty() {
            return Scale { is_log, range: -0.6..self.categories.len() as f64 - 0.4, pixels };
        }
        let values = values.iter().filter(|&&value| self.can_show(value));
        let values = values.map(|&value| if is_log { libm::log10(value) } else { value });
        let low = values.clone().reduce(f64::min).unwrap_or(0.0);
        let high = values.reduce(f64::max).unwrap_or(1.0);
        let is_level = high - low <= 1e-9 * high.abs();
        let from_zero =
            !is_log && low >= 0.0 && (low == 0.0 || likes_zero && (is_level || low < 0.8 * high));
        let range = match high - low {
            _ if from_zero && high > 0.0 => {
                (if likes_zero { 0.0 } else { -0.02 * high })..1.04 * high
            }
            _ if from_zero => 0.0..1.0,
            _ if is_level && is_log => low - 0.5..high + 0.5,
            _ if is_level => low - 0.5 * low.abs()..high + 0.5 * high.abs(),
            span => low - 0.04 * span..high + 0.04 * span,
        };
        Scale { is_log, range, pixels }
    }

    /// The labelled places of a scale.
    pub fn ticks(&self, scale: &Scale) -> Vec<(f64, String)> {
        let labelled = |values: &[f64]| Vec::from_iter(values.iter().map(|&it| (it, number(it))));
        let chosen = labelled(&self.chosen);
        let is_apart = |pair: &[(f64, String)]| {
            let halves = (width(&pair[0].1, TICK_FONT) + width(&pair[1].1, TICK_FONT)) / 2.0;
            scale.place(pair[1].0) - scale.place(pair[0].0) > halves + 6.0
        };
        let fits = !chosen.is_empty() && chosen.windows(2).all(is_apart);
        if fits { chosen } else { labelled(&scale.round_values()) }
    }
}

impl Scale {
    /// What lies beyond an end is put at that end.
    pub fn place(&self, value: f64) -> f64 {
        let value = if self.is_log { libm::log10(value.max(f64::MIN_POSITIVE)) } else { value };
        let share = (value - self.range.start) / (self.range.end - self.range.start);
        self.pixels.start + share.clamp(0.0, 1.0) * (self.pixels.end - self.pixels.start)
    }

    pub fn value_at(&self, share: f64) -> f64 {
        let value = self.range.start + share * (self.range.end - self.range.start);
        if self.is_log { libm::exp10(value) } else { value }
    }

    /// These multiples of each power of ten, on a logarithmic scale.
    pub fn decades(&self, multiples: &[u8]) -> Vec<f64> {
        let powers = self.range.start.floor() as i32..=self.range.end.ceil() as i32;
        let all = powers.flat_map(|power| {
            multiples.iter().map(move |&it| f64::from(it) * libm::exp10(power.into()))
        });
        all.filter(|&it| {
            self.is_log && (self.range.start..=self.range.end).contains(&libm::log10(it))
        })
        .collect()
    }

    fn round_values(&self) -> Vec<f64> {
        let (fine, coarse) = (self.decades(&[1, 2, 5]), self.decades(&[1]));
        if fine.len() > 11 {
            return coarse.iter().copied().step_by(coarse.len().div_ceil(8)).collect();
        } else if fine.len() >= 3 {
            return fine;
        }
        let (low, high) = (self.value_at(0.0), self.value_at(1.0));
        let power = libm::exp10(libm::log10((high - low) / 8.0).floor());
        let steps = [1.0, 2.0, 5.0].map(|it| it * power);
        let step =
            steps.into_iter().find(|step| (high - low) / step <= 8.0).unwrap_or(10.0 * power);
        ((low / step).ceil() as i64..=(high / step).floor() as i64)
            .map(|it| it as f64 * step)
            .collect()
    }
}

/// Without the noise of binary fractions, and with a true minus sign.
pub(super) fn number(value: f64) -> String {
    let value = format!("{value:.8e}").parse().unwrap_or(value) + 0.0;
    let is_plain = value == 0.0 || (1e-5..1e7).contains(&f64::abs(value));
    if is_plain { format!("{value}") } else { format!("{value:e}") }.replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(values: &[f64], is_log: bool, chosen: &[f64]) -> String {
        let axis = Axis { chosen: chosen.to_vec(), ..Axis::of(&[], None, is_log) };
        let ticks = axis.ticks(&axis.scale(values, 0.0..600.0, true));
        Vec::from_iter(ticks.into_iter().map(|tick| tick.1)).join(" ")
    }

    #[test]
    fn ticks_are_round_or_the_keys_own_values() {
        assert_eq!(ticks(&[0.1, 0.31], false, &[]), "0 0.05 0.1 0.15 0.2 0.25 0.3");
        assert_eq!(ticks(&[0.97, 1.0], false, &[]), "0.97 0.975 0.98 0.985 0.99 0.995 1");
        assert_eq!(ticks(&[0.0, 2.0, 180.0], true, &[]), "2 5 10 20 50 100 200");
        assert_eq!(ticks(&[1e-3, 1e3], true, &[]), "0.001 0.01 0.1 1 10 100 1000");
        assert_eq!(ticks(&[2.0, 180.0], true, &[2.0, 3.0, 180.0]), "2 3 180");
        assert_eq!(ticks(&[2.0, 180.0], false, &[2.0, 3.0, 180.0]), "0 50 100 150");
    }
}
