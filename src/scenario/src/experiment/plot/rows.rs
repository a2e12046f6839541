//! Plots of the metrics that are lists of rows.

use serde_json::Value;

use super::Plot;
use super::chart::{Chart, Mark, Point};
use super::labels::{self, Name};
use crate::Metrics;
use crate::experiment::VariantResult;
use crate::experiment::results::distinct;
use crate::experiment::table::figure;
use crate::experiment::variants::plain;

/// More bars than this cannot be told apart, so only the tallest in the first layer are drawn.
const MOST_BARS: usize = 32;
const MOST_DOTS: usize = 5000;
const MOST_FAULTS: usize = 24;

/// The rows of one variant's passing runs that have one value in the column `by`.
struct Group<'a> {
    variant: &'a VariantResult,
    by: Option<String>,
    rows: Vec<&'a Metrics>,
}

fn cell(row: &Metrics, column: &str) -> Option<f64> {
    row.get(column).and_then(Value::as_f64)
}

/// Pairs of numbers, in runs that have the same first.
fn by_first(mut pairs: Vec<(f64, Option<f64>)>) -> Vec<(f64, Vec<f64>)> {
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let runs = pairs.chunk_by(|a, b| a.0 == b.0);
    runs.map(|run| (run[0].0, run.iter().filter_map(|pair| pair.1).collect())).collect()
}

impl<'a> Plot<'a> {
    fn groups(self, metric: &str) -> Vec<Group<'a>> {
        let part = |row: &Metrics| Some(plain(row.get(self.keys.by.as_ref()?)?));
        let mut groups = Vec::new();
        for variant in self.shown() {
            let all = Vec::from_iter(variant.passed().flat_map(|run| run.rows(metric)));
            let parts =
                if all.is_empty() { vec![None] } else { distinct(all.iter().map(|row| part(row))) };
            for by in parts {
                let rows = all.iter().copied().filter(|row| part(row) == by).collect();
                groups.push(Group { variant, by, rows });
            }
        }
        groups
    }

    fn group_name(self, Group { variant, by, .. }: &Group, y: &str) -> String {
        let name = self.series_name(variant, &self.results.telling_keys(), y);
        let name = match by {
            Some(by) if self.shown().count() == 1 && self.keys.y.len() <= 1 => by.clone(),
            Some(by) => format!("{name}, {by}"),
            None => name,
        };
        match variant.not_passed {
            0 => name,
            count => format!("{name} ({count} of {} left out)", variant.runs.len()),
        }
    }

    /// A dot for each row of each passing run.
    pub(super) fn scatter(self, metric: &str) -> Chart {
        let groups = self.groups(metric);
        let every = groups.iter().map(|it| it.rows.len()).sum::<usize>().div_ceil(MOST_DOTS).max(1);
        let thinned = if every > 1 { format!("; one in {every} is drawn") } else { String::new() };
        let note = format!("A dot for each row of {metric}, over {}{thinned}.", self.seeds());
        let mut chart = self.blank(Mark::Dot, note);
        for (group, y) in groups.iter().flat_map(|it| self.keys.y.iter().map(move |y| (it, y))) {
            let dot = |row: &&Metrics| Some(Point::at(cell(row, self.x())?, cell(row, y)));
            chart.add(self.group_name(group, y), group.rows.iter().step_by(every).filter_map(dot));
        }
        chart
    }

    /// A row counts as often as its `count` says, if it has one.
    pub(super) fn cdf(self, metric: &str) -> Chart {
        let mut chart = self.blank(Mark::Steps, format!("The values of {}, pooled.", self.seeds()));
        if self.keys.y_label.is_none() {
            chart.y.title = "Cumulative share".to_owned();
        }
        for group in self.groups(metric) {
            let weighted =
                |row: &&Metrics| Some((cell(row, self.x())?, cell(row, "count").or(Some(1.0))));
            let steps = by_first(group.rows.iter().filter_map(weighted).collect());
            let (total, mut so_far) = (steps.iter().flat_map(|step| &step.1).sum::<f64>(), 0.0);
            let foot =
                steps.first().filter(|_| !self.keys.log_y).map(|step| Point::at(step.0, 0.0));
            let points = steps.iter().filter(|_| total > 0.0).map(|(x, counts)| {
                so_far += counts.iter().sum::<f64>();
                Point::at(*x, so_far / total)
            });
            chart.add(self.group_name(&group, self.x()), foot.into_iter().chain(points));
        }
        chart
    }

    /// The mean over the seeds in each interval, and when faults first struck.
    pub(super) fn over_time(self, metric: &str) -> Chart {
        let note =
            format!("Means of {}, or of those that have a value at that time.", self.seeds());
        let mut chart = self.blank(Mark::Steps, note);
        let groups = self.groups(metric);
        let ends = groups
            .iter()
            .flat_map(|it| it.variant.passed())
            .filter_map(|run| run.number("simulated_s"));
        let end = ends.fold(0.0, f64::max);
        for (group, y) in groups.iter().flat_map(|it| self.keys.y.iter().map(move |y| (it, y))) {
            let timed = |row: &&Metrics| Some((cell(row, self.x())?, cell(row, y)));
            let mean = |(at, values): (f64, Vec<f64>)| {
                Point::at(
                    at,
                    sandtable_kind::result::ratio(values.iter().sum(), values.len() as f64),
                )
            };
            let mut points = Vec::from_iter(
                by_first(group.rows.iter().filter_map(timed).collect()).into_iter().map(mean),
            );
            let length = if let [.., before, last] = points[..] { last.x - before.x } else { end };
            points.extend(
                points
                    .last()
                    .map(|&last| Point { x: (last.x + length).min(end.max(last.x)), ..last }),
            );
            chart.add(self.group_name(group, y), points);
        }
        let faults = self.shown().flat_map(VariantResult::passed).flat_map(|run| &run.faults);
        let mut faults = Vec::from_iter(faults.cloned());
        faults.sort_by(|a, b| a.at_s.total_cmp(&b.at_s).then_with(|| a.verb.cmp(&b.verb)));
        faults.dedup();
        if !faults.is_empty() {
            let which = if faults.len() > MOST_FAULTS {
                format!(" (the earliest {MOST_FAULTS})")
            } else {
                String::new()
            };
            chart.notes.push(format!("Upright lines mark where each fault first struck{which}."));
        }
        faults.truncate(MOST_FAULTS);
        Chart { faults, ..chart }
    }

    /// For the best and the worst run of each variant, a stacked bar for each row, labelled by `x`.
    pub(super) fn extremes(self, metric: &str, by: &str) -> Vec<(String, Chart)> {
        let (keys, mut charts) = (self.results.telling_keys(), Vec::new());
        let (has_several, ys) = (self.results.variants.len() > 1, &self.keys.y);
        let variants = (1..).zip(&self.results.variants);
        for (number, variant) in variants.filter(|(_, it)| self.keys.shows(&it.name)) {
            for (word, run) in variant.best_and_worst(by) {
                let (mut all, height) = (run.rows(metric), |row, y| cell(row, y).unwrap_or(0.0));
                all.sort_by(|a, b| height(b, &ys[0]).total_cmp(&height(a, &ys[0])));
                let (count, shown) = (all.len(), &all[..all.len().min(MOST_BARS)]);
                let which = if has_several {
                    format!(" ({})", labels::variant(variant, &keys))
                } else {
                    String::new()
                };
                let left_out = if count > MOST_BARS {
                    format!(" {MOST_BARS} of its {count} bars are drawn.")
                } else {
                    String::new()
                };
                let figure = figure(run.number(by).unwrap_or_default());
                let note = format!("Seed {}{which}, with {by} {figure}.{left_out}", run.seed);
                let mut chart = self.blank(Mark::Stack, note);
                chart.title += &format!(": the {word} seed");
                chart.x.categories = shown
                    .iter()
                    .map(|row| row.get(self.x()).map(plain).unwrap_or_default())
                    .collect();
                for y in ys {
                    let bars =
                        (0..).zip(shown).map(|(x, row)| Point::at(f64::from(x), height(row, y)));
                    chart.add(Name::of(y).words, bars);
                }
                let variant =
                    if has_several { format!("-variant-{number}") } else { String::new() };
                charts.push((format!("{variant}-{word}"), chart));
            }
        }
        charts
    }
}
