//! Telling a grid's labels from its values, and matching columns to rows by label.

use std::collections::{BTreeMap, BTreeSet};

use super::headings::split_unit;
use super::measurements::{is_value, marks_missing, with_unit};
use crate::input::InputError;
use crate::input::table::{Cell, Row};
use crate::input::wording::{count, quote};

/// Whether a cell can only be a label or junk.
pub(super) fn is_word(text: &str) -> bool {
    !is_value(text) && !marks_missing(text)
}

/// Where a grid's labels and values are.
pub(super) struct Layout<'r, 'a> {
    /// The rows above the values, any of which may label the columns.
    pub headings: Vec<Row<'a>>,
    /// A row per host.
    pub rows: &'r [Row<'a>],
    /// How many cells of a row come before its values: 0 or 1.
    pub label_cells: usize,
    /// In lower case.
    row_labels: BTreeSet<String>,
}

impl<'r, 'a> Layout<'r, 'a> {
    /// Finds the labels among `rows`, which is not empty. Numbers count as labels only on good evidence.
    pub(super) fn of(headings: &[Row<'a>], rows: &'r [Row<'a>]) -> Self {
        let mut headings = headings.to_vec();
        let named = 2 * first_cells(rows).iter().filter(|text| is_word(text)).count() > rows.len();
        let (top, below) = (rows[0], &rows[1..]);
        if numbers_both_axes(top, below) {
            headings.push(top);
            return Self::new(headings, below, true);
        }
        let top_labels = texts(top);
        let top_counts = top_labels.len() >= below.len()
            && counts_up(&top_labels[top_labels.len() - below.len()..]);
        if top_counts
            && top_labels.len() <= below.len() + usize::from(named)
            && is_hollow(below, named.into())
        {
            headings.push(top);
            return Self::new(headings, below, named);
        }
        let has_corner = headings.last().is_some_and(|&row| texts(row).first() == Some(&""));
        let numbered = (has_corner || counts_up(&first_cells(rows)) && is_hollow(rows, 1))
            && rows.iter().any(|row| row.width() > rows.len());
        Self::new(headings, rows, named || numbered)
    }

    fn new(headings: Vec<Row<'a>>, rows: &'r [Row<'a>], has_labels: bool) -> Self {
        let label_cells = has_labels.into();
        let labels = rows.iter().flat_map(|row| row.cells().take(label_cells));
        let row_labels = labels.map(|cell| cell.text.to_lowercase()).collect();
        Self { headings, rows, label_cells, row_labels }
    }

    /// Whether a row has this label.
    pub(super) fn has_row(&self, label: &str) -> bool {
        self.row_labels.contains(&label.to_lowercase())
    }

    /// The corner and the column labels of a heading, unless it is a title.
    pub(super) fn split_header(&self, row: Row<'a>) -> Option<(Vec<Cell<'a>>, Vec<Cell<'a>>)> {
        let mut corner = Vec::from_iter(row.cells().take(row.width()));
        let labels = corner.split_off(corner.len().checked_sub(self.rows.len())?);
        // Where spaces part the cells, a title has as many as it has words.
        let is_label = |cell: &Cell<'_>| {
            self.has_row(cell.text)
                || is_value(cell.text)
                || split_unit(cell.text, row.line).is_some()
                || labels.len() > 1 && labels[0].text == labels[1].text
        };
        let is_header = labels.iter().all(is_label)
            || !row.is_spaced() && labels.len() > 1 && corner.len() <= self.label_cells;
        is_header.then_some((corner, labels))
    }

    /// The host of each column: by label if rows and columns share their labels, or else by position.
    pub(super) fn column_hosts(&self) -> Result<Vec<usize>, InputError> {
        let hosts = self.rows.len();
        let mut host_of = BTreeMap::new();
        for (host, label) in
            self.rows.iter().flat_map(|row| row.cells().take(self.label_cells)).enumerate()
        {
            if host_of.insert(label.text.to_lowercase(), host).is_some() {
                return Err(label.error(format!("two rows have the label {}", quote(label.text))));
            }
        }
        let named = |label: &str| host_of.get(&label.to_lowercase()).copied();
        let host =
            |cell: &Cell<'_>| named(cell.text).or_else(|| named(split_unit(cell.text, 0)?.0));
        let known = |row: &Row<'_>| row.cells().filter(|cell| host(cell).is_some()).count();
        let Some(header) = self.headings.iter().rfind(|row| 2 * known(row) >= hosts) else {
            return Ok((0..hosts).collect());
        };
        let labels: Vec<Cell<'_>> = header.cells().take(header.width()).collect();
        // Whatever comes before the last `hosts` labels is the corner.
        let Some(corner) = labels.len().checked_sub(hosts) else {
            return Err(header.error_at_end(format!("expected {}", count(hosts, "column label"))));
        };
        let mut seen = BTreeSet::new();
        let columns = labels[corner..].iter().map(|label| match host(label) {
            Some(host) if seen.insert(host) => Ok(host),
            Some(_) => {
                Err(label.error(format!("two columns have the label {}", quote(label.text))))
            }
            None => {
                Err(label.error(format!("no row has this column's label, {}", quote(label.text))))
            }
        });
        columns.collect()
    }
}

/// Whether the top row holds the same numbers as the first column below it, as their labels.
fn numbers_both_axes(top: Row<'_>, below: &[Row<'_>]) -> bool {
    let (top, side) = (texts(top), first_cells(below));
    let (corner, labels) = match top.len().checked_sub(side.len()) {
        Some(0) if below.iter().any(|row| row.width() > side.len()) => ("", &top[..]),
        Some(1) if !is_value(top[0]) => (top[0], &top[1..]),
        _ => return false,
    };
    let same = !side.is_empty() && BTreeSet::from_iter(labels) == BTreeSet::from_iter(&side);
    // A symmetric matrix with an empty diagonal also has its top row down its side.
    let diagonal_like_corner = diagonal(below, 1).all(|cell| cell == Some(corner));
    same && (!diagonal_like_corner || counts_up(&side))
}

/// Whether these are 0, 1, 2... or 1, 2, 3..., and more than one.
fn counts_up(labels: &[&str]) -> bool {
    let from = |first: usize| {
        labels.iter().zip(first..).all(|(label, number)| label.parse() == Ok(number))
    };
    labels.len() > 1 && (from(0) || from(1))
}

/// Whether the diagonal is all zero or missing when the values start after `label_cells`.
fn is_hollow(rows: &[Row<'_>], label_cells: usize) -> bool {
    let is_nothing = |text: &str| {
        let text = text.replace(',', ".");
        let is_zero = with_unit(&text).is_some_and(|time| time.is_zero());
        is_zero || marks_missing(&text) || text.parse().is_ok_and(|n: f64| n <= 0.0)
    };
    diagonal(rows, label_cells).all(|cell| cell.is_some_and(is_nothing))
}

/// Whether the header is that of a list such as `from,to,ms`, which three rows would make square.
pub(super) fn heads_pairs(header: Row<'_>) -> bool {
    let names = texts(header).join(" ").to_lowercase();
    let starts = ["from to ", "src dst ", "source target ", "source dest"];
    header.width() == 3 && starts.iter().any(|start| names.starts_with(start))
}

fn diagonal<'a>(rows: &[Row<'a>], label_cells: usize) -> impl Iterator<Item = Option<&'a str>> {
    rows.iter().zip(label_cells..).map(|(row, index)| row.cells().nth(index).map(|cell| cell.text))
}

fn texts(row: Row<'_>) -> Vec<&str> {
    row.cells().take(row.width()).map(|cell| cell.text).collect()
}

fn first_cells<'a>(rows: &[Row<'a>]) -> Vec<&'a str> {
    rows.iter().flat_map(|row| row.cells().take(1)).map(|cell| cell.text).collect()
}
