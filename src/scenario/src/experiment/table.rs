//! An experiment's results on a terminal.

use std::fmt;

use serde_json::Value;

use super::results::distinct;
use super::variants::plain;
use super::{Estimate, ExperimentResults, VariantResult};

impl fmt::Display for ExperimentResults {
    /// A table for each metric, so that every mean has its range, interval and failures beside it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, seeds {:?}", self.name, self.seeds)?;
        let keys = self.telling_keys();
        for metric in &self.shown {
            let header = [metric, "mean", "95% interval", "range", "not passed"].map(str::to_owned);
            let lines = self.variants.iter().map(|variant| {
                let figures =
                    variant.metrics.get(metric).map_or(["none", "", ""].map(str::to_owned), cells);
                let failures = format!("{} of {}", variant.not_passed, variant.runs.len());
                [format!("  {}", label(variant, &keys))]
                    .into_iter()
                    .chain(figures)
                    .chain([failures])
                    .collect()
            });
            aligned(f, [header.to_vec()].into_iter().chain(lines).collect())?;
        }
        for comparison in &self.comparisons {
            let header =
                [&comparison.title(), &comparison.x, "mean", "95% interval", "range", "runs"];
            let lines = comparison.gains.iter().map(|it| {
                let start =
                    [format!("  {}", label(&self.variants[it.variant], &keys)), figure(it.x)];
                [&start[..], &cells(&it.gain), &[it.gain.runs.to_string()]].concat()
            });
            aligned(f, [header.map(str::to_owned).to_vec()].into_iter().chain(lines).collect())?;
        }
        for (rows, by) in &self.extremes {
            for variant in &self.variants {
                for (word, run) in variant.best_and_worst(by) {
                    let (figure, rows) =
                        (figure(run.number(by).unwrap_or_default()), run.rows(rows));
                    write!(
                        f,
                        "\n\n{}: the {word} is seed {}, with {by} {figure}",
                        label(variant, &keys),
                        run.seed
                    )?;
                    let columns = distinct(rows.iter().flat_map(|row| row.keys().cloned()));
                    let lines = rows.iter().map(|row| {
                        columns
                            .iter()
                            .map(|column| row.get(column).map(value).unwrap_or_default())
                            .collect()
                    });
                    aligned(f, [columns.clone()].into_iter().chain(lines).collect())?;
                }
            }
        }
        Ok(())
    }
}

/// A variant by its name and some of its keys.
fn label(variant: &VariantResult, keys: &[&str]) -> String {
    let mut shown = variant.keys.clone();
    shown.retain(|key, _| keys.contains(&key.as_str()));
    super::variants::describe(&variant.name, &shown).replace(char::is_control, " ")
}

fn cells(estimate: &Estimate) -> [String; 3] {
    let span = |[low, high]: [f64; 2]| format!("{} to {}", figure(low), figure(high));
    [
        figure(estimate.mean),
        estimate.interval.map(span).unwrap_or_default(),
        span([estimate.min, estimate.max]),
    ]
}

fn value(value: &Value) -> String {
    value.as_f64().map_or_else(|| plain(value), figure)
}

/// Four significant digits, and all of a whole number.
pub(super) fn figure(number: f64) -> String {
    let is_whole = number.fract() == 0.0;
    let decimals =
        if is_whole { 0.0 } else { (3.0 - libm::log10(number.abs()).floor()).clamp(0.0, 9.0) };
    format!("{number:.*}", decimals as usize)
}

/// After an empty line; the first column to the left, and the others to the right.
fn aligned(f: &mut fmt::Formatter<'_>, lines: Vec<Vec<String>>) -> fmt::Result {
    writeln!(f)?;
    for line in &lines {
        writeln!(f)?;
        for (column, cell) in line.iter().enumerate() {
            let width = lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
            if column == 0 { write!(f, "{cell:width$}") } else { write!(f, "   {cell:>width$}") }?;
        }
    }
    Ok(())
}
