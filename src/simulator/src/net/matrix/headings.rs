//! What a grid's titles, header and comments say about its values.

use super::labels::Layout;
use super::measurements::Settings;
use crate::input::InputError;
use crate::input::table::{self, Cell, Row, Separator, Unit, is_quantity};
use crate::input::wording::quote;

/// What brackets may hold after a word such as `latency`, other than a unit.
const REMARKS: &[&str] =
    &["min", "max", "avg", "mean", "average", "median", "rtt", "oneway", "roundtrip"];

/// The settings with what the file adds to them, and a warning if that was only in prose.
pub(super) fn apply(
    text: &str,
    layout: &Layout<'_, '_>,
    mut settings: Settings,
) -> Result<(Settings, Option<String>), InputError> {
    let comments = || table::leading_comments(text, Separator::Space);
    let headings = || layout.headings.iter().copied();
    if says_one_way(headings().chain(comments())) {
        settings.round_trip.get_or_insert(false);
    }
    let (mut in_header, mut in_prose) = (Vec::new(), Vec::new());
    for row in headings() {
        let Some((corner, labels)) = layout.split_header(row) else {
            in_prose.extend(units_in(row.text(), row.line));
            continue;
        };
        let corner = Vec::from_iter(corner.iter().map(|cell| cell.text)).join(" ");
        in_header.extend(units_in(&corner, row.line));
        in_header.extend(unit_of_labels(layout, &labels, row.line)?);
        if in_header.is_empty() && settings.unit.is_none() {
            refuse_unknown_unit(&corner, row.line)?;
        }
    }
    if let Some(unit) = Unit::agreed(in_header)? {
        return Ok((settings.with_stated(&unit)?, None));
    }
    // Prose may speak of something else, so the `unit` key wins over it.
    if settings.unit.is_some() {
        return Ok((settings, None));
    }
    in_prose.extend(Unit::all_in_comments(text).into_iter().filter(is_no_minimum));
    let Some(unit) = Unit::agreed(in_prose)? else { return Ok((settings, None)) };
    let warning = (unit.length != Settings::USUAL_UNIT).then(|| unit.warning());
    Ok((settings.with_stated(&unit)?, warning))
}

/// A label such as `oslo (ms)` or `oslo_ms` as its two parts.
pub(super) fn split_unit(label: &str, line: usize) -> Option<(&str, Unit)> {
    let (name, word) = label.trim_end_matches([')', ']']).rsplit_once(['(', '[', '_', ' '])?;
    let unit = Unit::named(word, line).filter(|unit| unit.length.as_secs() <= 1)?;
    Some((name.trim_end(), unit))
}

fn unit_of_labels(
    layout: &Layout<'_, '_>,
    labels: &[Cell<'_>],
    line: usize,
) -> Result<Option<Unit>, InputError> {
    // A row of nothing but units may stand below the labels.
    let alone = Vec::from_iter(labels.iter().flat_map(|label| units_in(label.text, line)));
    if alone.len() == labels.len() && labels.iter().all(|label| label.text == labels[0].text) {
        return Unit::agreed(alone);
    }
    // `east_us` and `Halifax (NS)` are places, unless the rows are `east` and `Halifax`.
    let unit = |label: &Cell<'_>| {
        let (name, unit) = split_unit(label.text, line)?;
        let is_plain = label.text.ends_with(&format!("({})", unit.word))
            || label.text.ends_with(&format!("[{}]", unit.word))
            || !["s", "us", "ns"].contains(&&*unit.word) && !layout.has_row(label.text);
        (is_plain || layout.has_row(name) && !layout.has_row(label.text)).then_some(unit)
    };
    let Some(agreed) = Unit::agreed(labels.iter().filter_map(unit))? else { return Ok(None) };
    match labels.iter().find(|label| unit(label).is_none()) {
        Some(bare) => {
            Err(bare.error(format!("{} has no unit, but other columns do", quote(bare.text))))
        }
        None => Ok(Some(agreed)),
    }
}

fn units_in(text: &str, line: usize) -> impl Iterator<Item = Unit> + use<> {
    Unit::all_in(text, line).into_iter().filter(is_no_minimum)
}

/// `RTT (min)` is the least of several pings.
fn is_no_minimum(unit: &Unit) -> bool {
    unit.word != "min"
}

fn refuse_unknown_unit(corner: &str, line: usize) -> Result<(), InputError> {
    let Some((name, rest)) = corner.split_once(['(', '[']) else { return Ok(()) };
    let word = rest.trim_end_matches([')', ']']).trim();
    let is_unknown = name.split(|it: char| !it.is_alphabetic()).any(is_quantity)
        && word.chars().all(char::is_alphabetic)
        && !REMARKS.contains(&&*word.to_lowercase());
    let cause = format!("{} is no known unit; write s, ms, us or ns, or set `unit`", quote(word));
    if is_unknown { Err(InputError::new(cause).at_line(line)) } else { Ok(()) }
}

/// Whether the rows speak of one-way latencies, and not of round trips.
fn says_one_way<'a>(rows: impl Iterator<Item = Row<'a>>) -> bool {
    let words = Vec::from_iter(rows.flat_map(Row::headings).flat_map(|(_, words)| words));
    let said = format!(" {} ", words.join(" "));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    says(&[" one way ", " oneway "]) && !says(&[" round trip", " roundtrip", " rtt"])
}
