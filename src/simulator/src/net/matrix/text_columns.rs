//! Columns of text beside a grid's values, such as each host's city.

use std::collections::BTreeSet;
use std::ops::Range;

use super::labels::is_word;
use super::measurements::is_value;
use crate::input::InputError;
use crate::input::table::Row;

/// How many rows are looked at to tell text from values.
const SAMPLE: usize = 50;
/// How many columns on either side of the values may hold the labels.
const MOST_BESIDE: usize = 16;

/// Leaves each row with its values, and before them the one column that labels the rows.
pub(super) fn keep_one(rows: &mut [Row<'_>]) -> Result<(), InputError> {
    let Some(width) = rows.last().map(|row| row.cells().count()) else { return Ok(()) };
    let is_whole = |row: &Row<'_>| row.cells().count() == width;
    let has_value = |row: &Row<'_>| row.cells().any(|cell| is_value(cell.text));
    let top = rows.iter().take_while(|row| !has_value(row) || !is_whole(row)).count();
    let body = &rows[top..];
    let mut values = value_columns(&body[..body.len().min(SAMPLE)], width);
    // An empty column that the square has no room for is one of text.
    let is_empty = |column| {
        body.iter().all(|row| row.cells().nth(column).is_some_and(|it| it.text.is_empty()))
    };
    let filled = body.iter().map(|row| row.width()).take(SAMPLE).max().unwrap_or(0).min(values.end);
    let spare = filled.saturating_sub(values.start + body.len()).min(MOST_BESIDE);
    if values.start > 0 {
        values.start += values.clone().take(spare).take_while(|&column| is_empty(column)).count();
    }
    // One of the rows may be a header of numbers.
    let has_room = values.len() >= 2 && values.len() + 1 >= body.len();
    if !has_room || values.start <= 1 && values.end == width {
        return Ok(());
    }
    let beside = (0..values.start).take(MOST_BESIDE).chain((values.end..width).take(MOST_BESIDE));
    let label = label_column(&rows[..=top], body, beside)?;
    for row in rows.iter_mut().filter(|row| is_whole(row)) {
        *row = row.select(label, values.clone());
    }
    Ok(())
}

/// The longest run of columns in which words do not outnumber values.
fn value_columns(rows: &[Row<'_>], width: usize) -> Range<usize> {
    let mut lead_of_words = vec![0; width];
    for row in rows {
        for (lead, cell) in lead_of_words.iter_mut().zip(row.cells()) {
            *lead += i32::from(is_word(cell.text)) - i32::from(is_value(cell.text));
        }
    }
    let (mut longest, mut start) = (0..0, 0);
    for run in lead_of_words.split(|&lead| lead > 0) {
        if run.len() > longest.len() {
            longest = start..start + run.len();
        }
        start += run.len() + 1;
    }
    longest
}

/// The column that has most of the header's labels, or else the first that repeats no name.
fn label_column(
    headings: &[Row<'_>],
    body: &[Row<'_>],
    columns: impl Iterator<Item = usize>,
) -> Result<usize, InputError> {
    // The last of the headings is the body's first row, which may be a header of numbers.
    let is_header = |row: &&Row<'_>| headings.len() == 1 || row.line != body[0].line;
    let cells = headings.iter().filter(is_header).flat_map(|row| row.cells());
    let labels = BTreeSet::from_iter(cells.map(|cell| cell.text.to_lowercase()));
    let mut ranked = Vec::from_iter(columns.map(|column| {
        let cells = body.iter().filter_map(|row| row.cells().nth(column));
        let names = Vec::from_iter(cells.map(|cell| cell.text.to_lowercase()));
        let distinct = BTreeSet::from_iter(names.iter().filter(|name| !name.is_empty()));
        let known = distinct.iter().filter(|name| labels.contains(**name)).count();
        ((std::cmp::Reverse((known, distinct.len())), column), names)
    }));
    ranked.sort();
    match &ranked[..] {
        [((best, _), one), ((next, _), other), ..]
            if best == next && best.0.0 == body.len() && one != other =>
        {
            let cause = "two columns could both be the labels of the rows; remove one";
            Err(InputError::new(cause).at_line(body[0].line))
        }
        _ => Ok(ranked.first().map_or(0, |((_, column), _)| *column)),
    }
}
