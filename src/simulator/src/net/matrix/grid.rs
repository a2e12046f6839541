//! Latencies as a square grid of cells, with or without titles and labels.

use super::labels::{Layout, heads_pairs, is_word};
use super::measurements::{MAX_HOSTS, Measurements, Settings, is_value, marks_missing};
use super::{headings, text_columns};
use crate::input::InputError;
use crate::input::table::{self, DecimalMarks, Row};
use crate::input::wording::{count, quote};

/// Reads a grid. Hosts are in the order of the rows.
pub(super) fn read(text: &str, settings: Settings) -> Result<Measurements, InputError> {
    let mut rows = significant_rows(text)?;
    text_columns::keep_one(&mut rows)?;
    let width = rows.last().map_or(0, |row| row.width());
    let top = rows.iter().take_while(|&&row| is_heading(row, width)).count();
    let top = top - usize::from(top > 0 && is_labelled_triangle(&rows[top - 1..]));
    let (headings, rows) = rows.split_at(top);
    if rows.is_empty() {
        return Err(InputError::new("the file has no rows of numbers"));
    }
    if let Some(header) = headings.last().filter(|&&row| width == 3 && heads_pairs(row)) {
        let cause =
            "this is a list of pairs; expected a grid with a row and a column for each host";
        return Err(InputError::new(cause).at_line(header.line));
    }
    let last_label = rows.last().and_then(|row| row.cells().next());
    if let Some(label) = last_label.filter(|cell| table::is_total(cell.text) && rows.len() >= width)
    {
        return Err(label.error("this is a row of totals, not a host; remove it"));
    }
    let layout = Layout::of(headings, rows);
    let hosts = layout.rows.len();
    check_square(layout.rows, layout.label_cells)?;
    let column_hosts = layout.column_hosts()?;
    let mut measurements =
        Measurements::new(hosts).map_err(|cause| InputError::new(cause).at_line(rows[0].line))?;
    let (settings, warning) = headings::apply(text, &layout, settings)?;
    warning.into_iter().for_each(|warning| measurements.warn(warning));
    if settings.round_trip.is_none() {
        measurements.warn(
            "the values are taken as round trips and halved; set `round_trip` to say which they are",
        );
    }
    let scale = settings.scale(true);
    let mut marks = DecimalMarks::default();
    for (from, row) in layout.rows.iter().enumerate() {
        for (cell, &to) in row.cells().skip(layout.label_cells).zip(&column_hosts) {
            measurements.set(
                from,
                to,
                scale.nanos(&marks.read(cell)).map_err(|cause| cell.error(cause))?,
            );
        }
    }
    marks.check()?;
    Ok(measurements)
}

/// The rows without the empty rows and columns that a spreadsheet leaves around its data.
fn significant_rows(text: &str) -> Result<Vec<Row<'_>>, InputError> {
    let all = table::rows(text, table::detect_separator(text));
    let has_cells = |row: &Row<'_>| !row.is_blank() || row.cells().nth(1).is_some();
    // Each host may be followed by an empty row; past that, the file is too long whatever it holds.
    let mut rows: Vec<Row<'_>> = all.filter(has_cells).take(3 * MAX_HOSTS).collect();
    let too_wide = |row: &&Row<'_>| row.cells().nth(2 * MAX_HOSTS).is_some();
    if let Some(row) = rows.get(3 * MAX_HOSTS - 1).or_else(|| rows.iter().find(too_wide)) {
        return Err(InputError::new(format!("the matrix is over the limit of {MAX_HOSTS} hosts"))
            .at_line(row.line));
    }
    // A triangle with an empty diagonal has an empty row and an empty column that do count.
    let is_triangle = |rows: &[Row<'_>]| {
        let fits = |(host, row): (usize, &Row<'_>)| {
            row.cells().count() == rows.len()
                && row.cells().nth(host).is_some_and(|cell| cell.text.is_empty())
        };
        rows.iter().enumerate().all(fits)
    };
    let headings = rows.iter().take_while(|row| row.cells().any(|cell| is_word(cell.text))).count();
    if headings < rows.len() && is_triangle(&rows[headings..]) {
        return Ok(rows);
    }
    // Where rows have labels, one with neither a label nor a value only rules off the header.
    let first = |row: &Row<'_>| row.cells().next().is_some_and(|cell| is_word(cell.text));
    let has_labels = rows.iter().rfind(|row| !row.is_blank()).is_some_and(first);
    let is_rule = |row: &Row<'_>| has_labels && row.cells().all(|cell| marks_missing(cell.text));
    rows.retain(|row| !row.is_blank() && !is_rule(row));
    let margin =
        rows.iter().map(|row| row.cells().take_while(|cell| cell.text.is_empty()).count()).min();
    Ok(rows.into_iter().map(|row| row.without_margin(margin.unwrap_or(0))).collect())
}

/// Whether a row is a title or holds column labels, in a grid whose rows have about `width` cells.
fn is_heading(row: Row<'_>, width: usize) -> bool {
    let after_first =
        |test: fn(&str) -> bool| row.cells().skip(1).filter(|cell| test(cell.text)).count();
    let (words, numbers) = (after_first(is_word), after_first(is_value));
    match row.cells().next().map(|cell| cell.text) {
        Some(first) if is_word(first) => {
            words > numbers || row.width() == 1 || row.cells().count() + 1 < width
        }
        Some(first) if is_value(first) => words > 0 && numbers == 0 && row.width() != width,
        _ => words > numbers,
    }
}

/// Whether the rows have values only below the diagonal, so that the first is no title but a label.
fn is_labelled_triangle(rows: &[Row<'_>]) -> bool {
    let fits = |(host, row): (usize, &Row<'_>)| {
        row.width() == host + 1 && row.cells().count() == rows.len() + 1
    };
    // With a zero at the end of each row, the diagonal is there and the first row is a title.
    let ends_above_zero = |row: &Row<'_>| {
        row.cells().nth(row.width() - 1).is_some_and(|cell| cell.text.parse() != Ok(0.0))
    };
    rows.iter().enumerate().all(fits) && rows[1..].iter().any(ends_above_zero)
}

fn check_square(rows: &[Row<'_>], label_cells: usize) -> Result<(), InputError> {
    let hosts = rows.len();
    // Empty cells at the end of a row are missing pairs as far as the square goes, and padding after that.
    let values =
        |row: &Row<'_>| row.cells().count().min(row.width().max(label_cells + hosts)) - label_cells;
    let lengths: Vec<usize> = rows.iter().map(values).collect();
    let mut sorted = lengths.clone();
    let usual =
        if lengths.contains(&hosts) { hosts } else { *sorted.select_nth_unstable(hosts / 2).1 };
    let odd_row = rows.iter().zip(lengths).find(|&(_, length)| length != usual);
    if let Some((row, length)) = odd_row {
        let cause = format!("this row has {}, but others have {usual}", count(length, "value"));
        return Err(match row.cells().nth(label_cells + usual) {
            Some(extra) => extra.error(cause),
            None => row.error_at_end(cause),
        });
    }
    if usual != hosts {
        // Words among the values explain the shape better than the counts do.
        let mut cells = rows.iter().flat_map(|row| row.cells().skip(label_cells));
        if let Some(word) = cells.find(|cell| is_word(cell.text)) {
            return Err(word.error(format!("expected a number, found {}", quote(word.text))));
        }
        let cause = format!(
            "the matrix is not square: it has {} of {}",
            count(hosts, "row"),
            count(usual, "value")
        );
        return Err(rows[usual.min(hosts - 1)].error_at_end(cause));
    }
    Ok(())
}
