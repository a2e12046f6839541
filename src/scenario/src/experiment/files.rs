//! An experiment's JSON and CSV files.

use std::path::Path;

use sandtable_sim::check::saved::write_json;
use sandtable_sim::input::{InputError, WholeFile};
use serde_json::Value;

use super::results::distinct;
use super::variants::plain;
use super::{ExperimentResults, RunResult, VariantResult};

const RESULTS: &str = "results.json";
const RUNS: &str = "runs.csv";

/// A folder that cannot be written is better found now than after the last run.
pub(super) fn prepare(folder: &Path) -> Result<(), InputError> {
    WholeFile::make_folder(folder)?;
    [RESULTS, RUNS].iter().try_for_each(|name| WholeFile::check(folder.join(name)))
}

/// A name from a file or a kind, as part of a file's name.
pub(super) fn file_word(name: &str) -> String {
    name.chars().take(60).map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect()
}

/// Writes `results.json`, `runs.csv`, and a CSV file for each metric that is a list of rows.
pub(super) fn write_tables(folder: &Path, results: &ExperimentResults) -> Result<(), InputError> {
    write_json(&folder.join(RESULTS), results)?;
    let runs = || {
        results
            .variants
            .iter()
            .flat_map(|variant| variant.runs.iter().map(move |run| (variant, run)))
    };
    let metrics = distinct(runs().flat_map(|(_, run)| run.metrics.keys()).map(String::as_str));
    let (lists, scalars): (Vec<_>, Vec<_>) =
        metrics.into_iter().partition(|metric| runs().any(|(_, run)| !run.rows(metric).is_empty()));

    let columns = [&["outcome", "invariant", "fingerprint"], &scalars[..]].concat();
    let lines = runs().map(|(variant, run)| {
        let verdict = [
            run.outcome.to_string().into(),
            run.invariant.clone().into(),
            run.fingerprint.to_string().into(),
        ];
        let figures =
            scalars.iter().map(|metric| run.metrics.get(*metric).cloned().unwrap_or_default());
        (variant, run, verdict.into_iter().chain(figures).collect())
    });
    WholeFile::save(folder.join(RUNS), csv(results, &columns, lines)?)?;

    for metric in lists {
        let rows = || {
            runs().flat_map(|(variant, run)| {
                run.rows(metric).into_iter().map(move |row| (variant, run, row))
            })
        };
        let columns = distinct(rows().flat_map(|(.., row)| row.keys()).map(String::as_str));
        let lines = rows().map(|(variant, run, row)| {
            (
                variant,
                run,
                columns.iter().map(|it| row.get(*it).cloned().unwrap_or_default()).collect(),
            )
        });
        let name = format!("runs-{}.csv", file_word(metric));
        WholeFile::save(folder.join(name), csv(results, &columns, lines)?)?;
    }
    Ok(())
}

/// Each line begins with its variant's name and keys, and its seed.
fn csv<'a>(
    results: &ExperimentResults,
    columns: &[&str],
    lines: impl Iterator<Item = (&'a VariantResult, &'a RunResult, Vec<Value>)>,
) -> Result<Vec<u8>, InputError> {
    let keys = distinct(results.variants.iter().flat_map(|it| it.keys.keys()).map(String::as_str));
    let header =
        [&["variant"], &keys[..], &["seed"], columns].concat().into_iter().map(Value::from);
    let lines = lines.map(|(variant, run, cells)| {
        let keys = keys.iter().map(|key| variant.keys.get(*key).cloned().unwrap_or_default());
        [variant.name.clone().into()]
            .into_iter()
            .chain(keys)
            .chain([run.seed.into()])
            .chain(cells)
            .collect()
    });
    to_csv([Vec::from_iter(header)].into_iter().chain(lines))
}

/// CSV in which a spreadsheet takes no text for a formula.
#[doc(hidden)]
pub fn to_csv(lines: impl Iterator<Item = Vec<Value>>) -> Result<Vec<u8>, InputError> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for line in lines {
        writer
            .write_record(line.iter().map(cell))
            .map_err(|error| InputError::new(error.to_string()))?;
    }
    writer.into_inner().map_err(|error| InputError::new(error.to_string()))
}

/// A spreadsheet would run text that starts like a formula, unless an apostrophe comes first.
fn cell(value: &Value) -> String {
    let text = plain(value);
    let is_formula = value.is_string() && text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula { format!("'{text}") } else { text }
}
