//! An experiment's JSON and CSV files.

use sandtable_kind::result::is_rows;
use sandtable_sim::check::saved::json_text;
use sandtable_sim::input::InputError;
use serde_json::Value;

use super::quantity::Dimension;
use super::results::distinct;
use super::variants::plain;
use super::{ExperimentResults, RunResult, VariantResult};

pub(super) const RESULTS: &str = "results.json";
pub(super) const RUNS: &str = "runs.csv";

pub(super) struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Where a run's records are, within the folder. Variants count from 1.
pub(super) fn records_name(variant: usize, seed: u64) -> String {
    format!("{}/variant-{}-seed-{seed}.jsonl", super::folder::RECORDS, variant + 1)
}

/// A name from a file or a kind, as part of a file's name.
pub(super) fn file_word(name: &str) -> String {
    name.chars().take(60).map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect()
}

/// `results.json`, `runs.csv`, and a CSV file for each metric that is a list of rows.
pub(super) fn tables(
    results: &ExperimentResults,
    has_records: bool,
) -> Result<Vec<File>, InputError> {
    let mut files = vec![File { name: RESULTS.to_owned(), bytes: json_text(results)?.into() }];
    let runs = || {
        results
            .variants
            .iter()
            .flat_map(|variant| variant.runs.iter().map(move |run| (variant, run)))
    };
    let metrics = distinct(runs().flat_map(|(_, run)| run.metrics.keys()).map(String::as_str));
    let is_list =
        |metric: &&str| runs().any(|(_, run)| run.metrics.get(*metric).is_some_and(is_rows));
    let (lists, scalars): (Vec<_>, Vec<_>) = metrics.into_iter().partition(is_list);

    let mut columns = [&["outcome", "invariant", "fingerprint"], &scalars[..]].concat();
    columns.extend(has_records.then_some("records"));
    let lines = runs().map(|(variant, run)| {
        let verdict = [
            run.outcome.to_string().into(),
            run.invariant.clone().into(),
            run.fingerprint.to_string().into(),
        ];
        let figures =
            scalars.iter().map(|metric| run.metrics.get(*metric).cloned().unwrap_or_default());
        let place = || results.variants.iter().position(|it| std::ptr::eq(it, variant));
        let records = has_records.then(|| place().map(|it| records_name(it, run.seed)).into());
        (variant, run, verdict.into_iter().chain(figures).chain(records).collect())
    });
    files.push(File { name: RUNS.to_owned(), bytes: csv(results, &columns, lines)? });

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
        files.push(File { name, bytes: csv(results, &columns, lines)? });
    }
    Ok(files)
}

/// Each line begins with its variant's name and keys, and its seed. It ends with the number
/// behind each key that has a unit.
fn csv<'a>(
    results: &ExperimentResults,
    columns: &[&str],
    lines: impl Iterator<Item = (&'a VariantResult, &'a RunResult, Vec<Value>)>,
) -> Result<Vec<u8>, InputError> {
    let keys = distinct(results.variants.iter().flat_map(|it| it.keys.keys()).map(String::as_str));
    let has_text = |key: &&&str| {
        results.variants.iter().any(|it| it.keys.get(**key).is_some_and(Value::is_string))
    };
    let with_units = Vec::from_iter(
        keys.iter()
            .filter(has_text)
            .filter_map(|&key| Some((key, Dimension::of_key(key, &results.variants)?))),
    );
    let header =
        [&["variant"], &keys[..], &["seed"], columns].concat().into_iter().map(Value::from);
    let header =
        header.chain(with_units.iter().map(|(key, it)| format!("{key}{}", it.suffix()).into()));
    let lines = lines.map(|(variant, run, cells)| {
        let numbers = with_units
            .iter()
            .map(|(key, it)| variant.keys.get(*key).and_then(|value| it.read(value)).into());
        let keys = keys.iter().map(|key| variant.keys.get(*key).cloned().unwrap_or_default());
        [variant.name.clone().into()]
            .into_iter()
            .chain(keys)
            .chain([run.seed.into()])
            .chain(cells)
            .chain(numbers)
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
