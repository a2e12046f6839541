//! Works out what each of an experiment's plots shows.

mod chart;
mod labels;

use chart::{Chart, Mark, Point, Series};
use sandtable_sim::input::InputError;
use serde_json::Value;

use super::files::file_word;
use super::keys::PlotKeys;
use super::results::distinct;
use super::run::known;
use super::table::{figure, label};
use super::variants::plain;
use super::{Comparison, ExperimentResults, RunResult, VariantResult};

/// More bars than this cannot be told apart, so only the tallest in the first layer are drawn.
const MOST_BARS: usize = 32;
const MOST_DOTS: usize = 5000;

/// Checks a plot's names against a sample run of each variant.
pub(super) fn validate(
    plot: &PlotKeys,
    samples: &[RunResult],
    numbers: &[&str],
    keys: &[&str],
    variants: &[&str],
) -> Result<(), InputError> {
    if plot.y.is_empty() {
        return Err(InputError::at_key("y", "needs a list of one or more names"));
    }
    plot.best_and_worst.iter().try_for_each(|by| known("best_and_worst", by, numbers))?;
    plot.only.iter().flatten().try_for_each(|name| known("only", name, variants))?;
    if let Some(baseline) = &plot.against {
        known("against", baseline, variants)?;
        if plot.rows.is_some() || plot.x.as_deref().is_none_or(|x| keys.contains(&x)) {
            return Err(InputError::at_key("against", "needs a metric in `x`, and no `rows`"));
        }
    }
    let (for_x, for_y) = match &plot.rows {
        None if plot.best_and_worst.is_some() => {
            return Err(InputError::at_key("best_and_worst", "needs `rows`"));
        }
        None => ([keys, numbers].concat(), numbers.to_vec()),
        Some(_) if plot.x.is_none() => {
            return Err(InputError::at_key("rows", "needs a column in `x`"));
        }
        Some(rows) => {
            let lists = samples.iter().flat_map(|run| &run.metrics).filter(|(_, it)| it.is_array());
            known("rows", rows, &distinct(lists.map(|(name, _)| name.as_str())))?;
            let columns = samples.iter().flat_map(|run| run.rows(rows)).flat_map(|row| row.keys());
            let columns = distinct(columns.map(String::as_str));
            // A list that fills as the run goes on shows no columns yet.
            if columns.is_empty() {
                return Ok(());
            }
            (columns.clone(), columns)
        }
    };
    plot.x.iter().try_for_each(|x| known("x", x, &for_x))?;
    plot.y.iter().try_for_each(|y| known("y", y, &for_y))
}

/// Each SVG file's name and text. Without any `[[plot]]`, each metric of the table gets one.
pub(super) fn draw_all(
    plots: &[PlotKeys],
    results: &ExperimentResults,
) -> Result<Vec<(String, String)>, InputError> {
    let x = results.telling_keys().first().map(|&key| key.to_owned());
    let of_metric =
        |y: &String| PlotKeys { x: x.clone(), y: vec![y.clone()], ..PlotKeys::default() };
    let plots = if plots.is_empty() {
        results.shown.iter().map(of_metric).collect()
    } else {
        plots.to_vec()
    };
    let mut files = Vec::new();
    for (number, plot) in (1..).zip(&plots) {
        let charts = match (&plot.rows, &plot.best_and_worst) {
            (None, _) if plot.against.is_some() => vec![(String::new(), gains(plot, results))],
            (None, _) => vec![(String::new(), means(plot, results))],
            (Some(rows), None) => vec![(String::new(), scatter(plot, rows, results))],
            (Some(rows), Some(by)) => extremes(plot, rows, by, results),
        };
        for (suffix, chart) in charts {
            files
                .push((format!("{number}-{}{suffix}.svg", file_word(&plot.y[0])), chart.to_svg()?));
        }
    }
    Ok(files)
}

fn blank(plot: &PlotKeys, title: String, mark: Mark) -> Chart {
    let (x_name, y_name) = (plot.x.clone().unwrap_or_default(), plot.y.join(", "));
    let (log_x, diagonal) = (plot.log_x, plot.diagonal.clone());
    Chart {
        title,
        note: String::new(),
        x_name,
        y_name,
        log_x,
        diagonal,
        mark,
        ticks: Vec::new(),
        series: Vec::new(),
    }
}

fn shown<'a>(
    plot: &PlotKeys,
    results: &'a ExperimentResults,
) -> impl Iterator<Item = &'a VariantResult> {
    results.variants.iter().filter(|variant| plot.shows(&variant.name))
}

/// Names a series by what tells it from the others.
fn series_name(plot: &PlotKeys, variant: &VariantResult, keys: &[&str], y: &str) -> String {
    let has_label =
        variant.name.is_some() || keys.iter().any(|key| variant.keys.contains_key(*key));
    match (has_label, plot.y.len()) {
        (false, _) => y.to_owned(),
        (true, 1) => label(variant, keys),
        (true, _) => format!("{y}, {}", label(variant, keys)),
    }
}

/// Each variant's means. Those that differ only in `x` make a line.
fn means(plot: &PlotKeys, results: &ExperimentResults) -> Chart {
    let (x, all_keys) = (plot.x.as_deref().unwrap_or_default(), results.telling_keys());
    let is_metric = results.variants.iter().all(|variant| !variant.keys.contains_key(x));
    let place = |variant: &VariantResult| match variant.keys.get(x) {
        _ if plot.x.is_none() => Some(label(variant, &all_keys).into()),
        None if is_metric => variant.metrics.get(x).map(|estimate| estimate.mean.into()),
        value => value.cloned(),
    };
    let places: Vec<Value> = distinct(shown(plot, results).filter_map(place));
    let is_scale = places.iter().all(|it| it.as_f64().is_some_and(|it| it > 0.0 || !plot.log_x));
    let at = |place: &Value| match place.as_f64().filter(|_| is_scale) {
        Some(number) => number,
        None => places.iter().position(|known| known == place).unwrap_or_default() as f64,
    };
    let mut chart =
        blank(plot, results.name.clone(), if is_scale { Mark::Line } else { Mark::Dot });
    chart.log_x &= is_scale;
    // A metric's values fall anywhere, so its axis has round numbers.
    if !(is_metric && is_scale) {
        let tick = |it: &Value| (at(it), it.as_f64().map_or_else(|| plain(it), figure));
        chart.ticks = places.iter().map(tick).collect();
    }
    let failed: usize = results.variants.iter().map(|variant| variant.not_passed).sum();
    chart.note = format!(
        "Means of seeds {:?}, with 95% intervals (thick) and ranges (thin). Runs left out as not passed: {failed}.",
        results.seeds
    );
    // Along a metric, a line runs through the values of the last key.
    let along = if is_metric { all_keys.last().copied() } else { Some(x) };
    let others = Vec::from_iter(all_keys.iter().copied().filter(|&key| Some(key) != along));
    for variant in shown(plot, results) {
        for y in &plot.y {
            let (Some(place), Some(estimate)) = (place(variant), variant.metrics.get(y)) else {
                continue;
            };
            let name =
                if plot.x.is_none() { y.clone() } else { series_name(plot, variant, &others, y) };
            chart.add(name, Point { x: at(&place), y: estimate.mean, spread: Some(*estimate) });
        }
    }
    chart
}

/// Each variant's distance from the baseline.
fn gains(plot: &PlotKeys, results: &ExperimentResults) -> Chart {
    let mut chart = Chart { log_x: false, ..blank(plot, results.name.clone(), Mark::Line) };
    chart.y_name += &format!(" less that of {}", plot.against.as_deref().unwrap_or_default());
    chart.note = format!(
        "Means of seeds {:?}, each against its own baseline, with 95% intervals (thick) and ranges (thin).",
        results.seeds
    );
    let mut others = results.telling_keys();
    others.pop();
    for Comparison { y, gains, .. } in Comparison::of_plot(plot, &results.variants) {
        for it in gains {
            let name = series_name(plot, &results.variants[it.variant], &others, &y);
            chart.add(name, Point { x: it.x, y: it.gain.mean, spread: Some(it.gain) });
        }
    }
    chart
}

/// A dot for each row of each passing run.
fn scatter(plot: &PlotKeys, rows: &str, results: &ExperimentResults) -> Chart {
    let (mut chart, keys) = (blank(plot, results.name.clone(), Mark::Dot), results.telling_keys());
    let rows_of = |variant| VariantResult::passed(variant).flat_map(|run| run.rows(rows));
    let count: usize = results.variants.iter().map(|variant| rows_of(variant).count()).sum();
    let every = count.div_ceil(MOST_DOTS).max(1);
    let thinned = if every > 1 { format!("; one in {every} is drawn") } else { String::new() };
    chart.note = format!("A dot for each row of {rows}, over seeds {:?}{thinned}.", results.seeds);
    for variant in shown(plot, results) {
        for (row, name) in
            rows_of(variant).step_by(every).flat_map(|row| plot.y.iter().map(move |y| (row, y)))
        {
            let cell = |column: &str| row.get(column)?.as_f64();
            let x = cell(&chart.x_name).filter(|&x| x > 0.0 || !plot.log_x);
            if let Some((x, y)) = x.zip(cell(name)) {
                chart.add(series_name(plot, variant, &keys, name), Point { x, y, spread: None });
            }
        }
    }
    chart
}

/// For the best and the worst run of each variant, a stacked bar for each row, labelled by `x`.
fn extremes(
    plot: &PlotKeys,
    rows: &str,
    by: &str,
    results: &ExperimentResults,
) -> Vec<(String, Chart)> {
    let (keys, mut charts) = (results.telling_keys(), Vec::new());
    for (number, variant) in (1..).zip(&results.variants).filter(|(_, it)| plot.shows(&it.name)) {
        for (word, run) in variant.best_and_worst(by) {
            let (title, mut all) = (format!("{}: the {word} seed", results.name), run.rows(rows));
            let mut chart = Chart { log_x: false, ..blank(plot, title, Mark::Stack) };
            let cell = |row: &crate::Metrics, column: &str| {
                row.get(column).and_then(Value::as_f64).unwrap_or(0.0)
            };
            all.sort_by(|a, b| cell(b, &plot.y[0]).total_cmp(&cell(a, &plot.y[0])));
            let (shown, figure) =
                (all.len().min(MOST_BARS), figure(run.number(by).unwrap_or_default()));
            let which = if results.variants.len() > 1 {
                format!("{}; ", label(variant, &keys))
            } else {
                String::new()
            };
            chart.note = format!(
                "{which}seed {}, {by} {figure}. {shown} of {} rows of {rows}.",
                run.seed,
                all.len()
            );
            for (x, row) in (0..).map(f64::from).zip(&all[..shown]) {
                chart.ticks.push((x, row.get(&chart.x_name).map(plain).unwrap_or_default()));
                plot.y
                    .iter()
                    .for_each(|y| chart.add(y.clone(), Point { x, y: cell(row, y), spread: None }));
            }
            let variant = if results.variants.len() > 1 {
                format!("-variant-{number}")
            } else {
                String::new()
            };
            charts.push((format!("{variant}-{word}"), chart));
        }
    }
    charts
}

impl Chart {
    fn add(&mut self, name: String, point: Point) {
        match self.series.iter_mut().find(|series| series.name == name) {
            Some(series) => series.points.push(point),
            None => self.series.push(Series { name, points: vec![point] }),
        }
    }
}
