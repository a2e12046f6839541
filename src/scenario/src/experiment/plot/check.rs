//! Refuses a plot whose names are unknown, or that has a key which cannot apply.

use sandtable_kind::result::is_rows;
use sandtable_sim::input::InputError;

use crate::experiment::RunResult;
use crate::experiment::keys::PlotKeys;
use crate::experiment::quantity::Dimension;
use crate::experiment::results::distinct;
use crate::experiment::run::{known, numeric_metrics};
use crate::experiment::variants::Variant;

/// `runs` show what metrics and columns there are.
pub fn check(plot: &PlotKeys, variants: &[Variant], runs: &[&RunResult]) -> Result<(), InputError> {
    let keys = distinct(variants.iter().flat_map(|it| it.settings.keys()).map(String::as_str));
    let names = distinct(variants.iter().filter_map(|it| it.name.as_deref()));
    let numbers = numeric_metrics(runs);
    plot.best_and_worst.iter().try_for_each(|by| known("best_and_worst", by, &numbers))?;
    plot.only.iter().flatten().try_for_each(|name| known("only", name, &names))?;
    plot.against.iter().try_for_each(|name| known("against", name, &names))?;
    check_combination(plot, variants, &keys)?;
    let Some(rows) = &plot.rows else {
        plot.x.iter().try_for_each(|x| known("x", x, &[&keys[..], &numbers].concat()))?;
        return plot.y.iter().try_for_each(|y| known("y", y, &numbers));
    };
    let lists = runs.iter().flat_map(|run| &run.metrics).filter(|(_, it)| is_rows(it));
    let lists = distinct(lists.map(|(name, _)| name.as_str()));
    known("rows", rows, &lists).map_err(|unknown| match rows.as_str() {
        "series" | "traffic" | "traffic_series" => InputError::at_key(
            "rows",
            "needs `measure.every` for a series, and `measure.traffic` for traffic",
        ),
        _ => unknown,
    })?;
    let cells = || runs.iter().flat_map(|run| run.rows(rows)).flatten();
    let columns = distinct(cells().map(|(name, _)| name.as_str()));
    // A list that fills as the run goes on shows no columns yet.
    if columns.is_empty() {
        return Ok(());
    }
    let numeric = |key: &str, name: &str| {
        known(key, name, &columns)?;
        match cells().any(|(column, it)| column == name && !it.is_number() && !it.is_null()) {
            true => Err(InputError::at_key(
                key,
                format!("`{name}` is not a number; `by` can split on it"),
            )),
            false => Ok(()),
        }
    };
    plot.by.iter().try_for_each(|by| known("by", by, &columns))?;
    plot.x.iter().try_for_each(|x| match plot.best_and_worst {
        Some(_) => known("x", x, &columns),
        None => numeric("x", x),
    })?;
    plot.y.iter().try_for_each(|y| numeric("y", y))
}

fn check_combination(
    plot: &PlotKeys,
    variants: &[Variant],
    keys: &[&str],
) -> Result<(), InputError> {
    let x = plot.x.as_deref().unwrap_or_default();
    let (has_rows, is_bars) = (plot.rows.is_some(), plot.best_and_worst.is_some());
    let shown = variants.iter().filter(|variant| plot.shows(&variant.name) && !has_rows);
    let mut values = shown.filter_map(|variant| variant.settings.get(x));
    let dimension = Dimension::of(values.clone());
    let is_scale = plot.x.is_some() && !is_bars && dimension.is_some();
    let has_zero = dimension.is_some_and(|it| values.any(|value| it.read(value) <= Some(0.0)));
    let is_against = plot.against.is_some();
    let needs_numbers = "needs numbers, durations or rates along `x`";
    let faults = [
        ("y", plot.y.is_empty() && !plot.cdf, "needs a list of one or more names"),
        ("y", !plot.y.is_empty() && plot.cdf, "a CDF draws the share of `x`, and takes no `y`"),
        ("only", plot.only.as_ref().is_some_and(Vec::is_empty), "needs one or more names"),
        (
            "against",
            is_against && (has_rows || plot.x.is_none() || keys.contains(&x)),
            "needs a metric in `x`, and no `rows`",
        ),
        ("rows", has_rows && plot.x.is_none(), "needs a column in `x`"),
        ("best_and_worst", is_bars && !has_rows, "needs `rows`"),
        ("cdf", plot.cdf && (!has_rows || is_bars), "needs `rows`, and no `best_and_worst`"),
        (
            "by",
            plot.by.is_some() && (!has_rows || is_bars),
            "needs `rows`, and no `best_and_worst`",
        ),
        ("log_x", plot.log_x && !is_scale, needs_numbers),
        ("log_x", plot.log_x && has_zero, "a logarithmic axis has no place for zero or less"),
        (
            "log_y",
            plot.log_y && (is_bars || is_against),
            "stacked bars and differences need a linear axis",
        ),
        ("diagonal", plot.diagonal.is_some() && (!is_scale || plot.cdf), needs_numbers),
    ];
    let fault = faults.into_iter().find(|&(_, applies, _)| applies);
    fault.map_or(Ok(()), |(key, _, cause)| Err(InputError::at_key(key, cause)))
}
