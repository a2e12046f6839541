//! Tells the formats of traces apart. A replay file holds a trace without its name, so the content
//! decides how a sound file is read, and the name only which error a damaged one gets.

use std::time::Duration;

use super::columns::{Columns, Names};
use super::headings::Parts;
use super::{Trace, archive, avt, events, list};
use crate::input::InputError;
use crate::input::table::{self, DecimalMarks, Row, Separator, is_number};

enum Format {
    Avt,
    Events { command_column: usize },
    List(Columns),
}

pub(super) fn read<'a>(
    name: &str,
    text: &'a str,
    marks: &mut DecimalMarks<'a>,
) -> Result<Trace<'a>, InputError> {
    let separator = table::detect_separator(text);
    let rows = Vec::from_iter(table::filled_rows(text, separator));
    let parts = Parts::of(text, separator, &rows);
    // AVT mixes tabs and spaces.
    let is_spaced = matches!(separator, Separator::Space | Separator::Mark('\t'));
    let spaced = || table::filled_rows(text, Separator::Space).filter(move |_| is_spaced);
    let (mut format, header) = detect(name, &parts, spaced)?;
    let mut last_heading = header;
    if let (Format::List(columns), Some(row)) = (&mut format, header.and_then(|it| parts.below(it)))
        && columns.take_units(row)?
    {
        last_heading = Some(row);
    }
    let has_units =
        matches!(&format, Format::List(it) if it.start.unit.is_some() && it.end.unit.is_some());
    let stated = if has_units { None } else { parts.unit(header)? };
    let stated = stated.filter(|unit| unit.length != Duration::from_secs(1));
    let (rows, unit) = (parts.data(last_heading), stated.as_ref().map_or("s", |unit| &unit.word));
    let mut trace = match format {
        Format::Avt => avt::read(&Vec::from_iter(spaced()), unit, marks),
        Format::Events { command_column } => {
            events::read(header, rows, command_column, unit, marks)
        }
        Format::List(columns) if columns.event_type.is_some() => {
            archive::read(rows, &columns, unit, marks)
        }
        Format::List(columns) => list::read(rows, &columns, unit, marks),
    }?;
    trace.warnings.extend(stated.map(|unit| unit.warning()));
    Ok(trace)
}

/// The format, and its header if it has one.
fn detect<'a, I: Iterator<Item = Row<'a>>>(
    name: &str,
    parts: &Parts<'_, 'a>,
    spaced: impl Fn() -> I,
) -> Result<(Format, Option<Row<'a>>), InputError> {
    let header = parts.header(Names::head_sessions);
    let is_archive = header.is_some_and(|row| Names::of(row).head_archive());
    if !is_archive && spaced().next().is_some() && spaced().all(|row| avt::fits(&row)) {
        return Ok((Format::Avt, None));
    }
    let rows = parts.data(None);
    let command_column = events::command_column(rows);
    match header.map(Columns::named_by) {
        Some(Ok(columns)) => return Ok((Format::List(columns), header)),
        Some(Err(error)) if command_column.is_none() => return Err(error),
        _ => {}
    }
    let width = rows.first().map_or(3, |row| row.width());
    if let Some(command_column) = command_column {
        let header = parts.header(Names::head_events).or(parts.unknown_header(width));
        return Ok((Format::Events { command_column }, header));
    }
    // Unknown names might mean anything, and a guess at their order would go unnoticed.
    let expected = |row: Row| {
        Err(InputError::new("expected a header that names peer, start and end").at_line(row.line))
    };
    if is_damaged_avt(name, rows, spaced) {
        return Ok((Format::Avt, None));
    }
    match parts.unknown_header(width.max(3)).or(rows.first().copied().filter(|_| width > 4)) {
        Some(row) => expected(row),
        None => Ok((Format::List(Columns::by_position()), None)),
    }
}

fn is_damaged_avt<'a, I: Iterator<Item = Row<'a>>>(
    name: &str,
    rows: &[Row<'_>],
    spaced: impl Fn() -> I,
) -> bool {
    let has_count = |row: &Row| row.cells().nth(1).is_some_and(|cell| is_number(cell.text));
    let is_like = |row: &Row| row.width().is_multiple_of(2) && has_count(row);
    match name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).as_deref() {
        Some("avt") => spaced().next().is_some(),
        Some("csv" | "tsv" | "tab") => false,
        _ if rows.iter().all(|row| row.width() == 3) => false,
        _ => 2 * spaced().filter(is_like).count() > spaced().count(),
    }
}
