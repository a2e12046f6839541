//! Plots with a point for each variant.

use serde_json::Value;

use super::Plot;
use super::chart::{Chart, Gap, Mark, Point};
use super::labels::{self, Name};
use crate::experiment::quantity::Dimension;
use crate::experiment::results::distinct;
use crate::experiment::{Comparison, VariantResult};

impl Plot<'_> {
    fn means_note(self) -> String {
        match self.results.seeds.clone().nth(1) {
            Some(_) => {
                format!("Means of {}, with 95% intervals (thick) and ranges (thin).", self.seeds())
            }
            None => format!("One run of each, with {}.", self.seeds()),
        }
    }

    /// Whether a key parts two variants of one name at one `x`. If not, it merely follows `x`.
    fn parts_lines(self, key: &str) -> bool {
        let differ =
            |a: &VariantResult, b: &VariantResult, key: &str| a.keys.get(key) != b.keys.get(key);
        let mut pairs = self.shown().flat_map(|a| self.shown().map(move |b| (a, b)));
        pairs.any(|(a, b)| a.name == b.name && !differ(a, b, self.x()) && differ(a, b, key))
    }

    /// Each variant's means. Those that differ only in `x` make a line.
    pub(super) fn means(self) -> Chart {
        let (x, all_keys) = (self.x(), self.results.telling_keys());
        let is_metric = self.results.variants.iter().all(|variant| !variant.keys.contains_key(x));
        let place = |variant: &VariantResult| match variant.keys.get(x) {
            _ if self.keys.x.is_none() => Some(labels::variant(variant, &all_keys).into()),
            None if is_metric => variant.metrics.get(x).map(|estimate| estimate.mean.into()),
            value => value.cloned(),
        };
        let places: Vec<Value> = distinct(self.shown().filter_map(place));
        let dimension = Dimension::of(places.iter()).filter(|_| self.keys.x.is_some());
        let mut numbers = Vec::from_iter(places.iter().filter_map(|it| dimension?.read(it)));
        numbers.sort_by(f64::total_cmp);
        let unit = dimension
            .zip(numbers.get(numbers.len() / 2))
            .and_then(|(it, &median)| it.unit_for(median));
        let size = unit.map_or(1.0, |(_, size)| size);
        let at = |place: &Value| match dimension.and_then(|it| it.read(place)) {
            Some(number) => number / size,
            None => places.iter().position(|known| known == place).unwrap_or_default() as f64,
        };

        let mark = if dimension.is_some() { Mark::Line } else { Mark::Dot };
        let mut chart = self.blank(mark, self.means_note());
        unit.into_iter().for_each(|(unit, _)| chart.x.measure_in(unit));
        match dimension {
            None => chart.x.categories = places.iter().map(labels::value).collect(),
            // A metric's values fall anywhere, so its axis has round numbers.
            Some(_) if is_metric => {}
            Some(_) => chart.x.chosen = numbers.iter().map(|number| number / size).collect(),
        }
        // Along a metric, a line runs through the values of the last key.
        let along = if is_metric { all_keys.last().copied() } else { Some(x) };
        let others = Vec::from_iter(all_keys.iter().copied().filter(|&key| Some(key) != along));
        let others =
            Vec::from_iter(others.into_iter().filter(|key| is_metric || self.parts_lines(key)));
        for (variant, x) in self.shown().filter_map(|it| Some((it, at(&place(it)?)))) {
            for y in &self.keys.y {
                let name = match self.keys.x {
                    None => Name::of(y).words,
                    Some(_) => self.series_name(variant, &others, y),
                };
                add_mean(
                    &mut chart,
                    name,
                    variant,
                    Point::mean(x, variant.metrics.get(y).copied()),
                );
            }
        }
        if !is_metric {
            let ends = [f64::min, f64::max].map(|pick| places.iter().map(&at).reduce(pick));
            self.add_baselines(&mut chart, &Vec::from_iter(ends.into_iter().flatten()), &others);
        }
        chart
    }

    /// A level line for each variant that does not set `x`, unless others of its name do.
    fn add_baselines(self, chart: &mut Chart, ends: &[f64], keys: &[&str]) {
        let placed = || self.shown().filter(|variant| variant.keys.contains_key(self.x()));
        let baselines = self.shown().filter(|it| placed().all(|other| other.name != it.name));
        for (variant, y) in baselines.flat_map(|it| self.keys.y.iter().map(move |y| (it, y))) {
            let name =
                format!("{} (does not set {})", self.series_name(variant, keys, y), self.x());
            for &x in ends {
                add_mean(
                    chart,
                    name.clone(),
                    variant,
                    Point::mean(x, variant.metrics.get(y).copied()),
                );
            }
        }
    }

    /// Each variant's distance from the baseline.
    pub(super) fn gains(self) -> Chart {
        let note = self.means_note() + " Each run is set against its own seed's baseline.";
        let mut chart = self.blank(Mark::Line, note);
        if let (None, Some(baseline)) = (&self.keys.y_label, &self.keys.against) {
            chart.y.title += &format!(", less that of {baseline}");
        }
        let mut others = self.results.telling_keys();
        others.pop();
        for Comparison { y, gains, .. } in Comparison::of_plot(self.keys, &self.results.variants) {
            for it in gains {
                let variant = &self.results.variants[it.variant];
                let name = self.series_name(variant, &others, &y);
                add_mean(&mut chart, name, variant, Point::mean(it.x, Some(it.gain)));
            }
        }
        chart
    }
}

fn add_mean(chart: &mut Chart, name: String, variant: &VariantResult, point: Point) {
    let series = chart.add(name, [point]);
    let (left_out, runs) = (variant.not_passed, variant.runs.len());
    if left_out > 0 {
        chart.gaps.push(Gap { x: point.x, y: point.y, series, left_out, runs });
    }
}
