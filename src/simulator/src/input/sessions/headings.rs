//! The titles, comments and header above the rows of a trace.

use super::columns::Names;
use crate::input::InputError;
use crate::input::table::{self, Row, Separator, Unit};

/// A trace's text, parted where its data starts.
pub(super) struct Parts<'r, 'a> {
    text: &'a str,
    separator: Separator,
    /// The rows above the first that has two numbers.
    above: &'r [Row<'a>],
    rows: &'r [Row<'a>],
}

impl<'r, 'a> Parts<'r, 'a> {
    pub fn of(text: &'a str, separator: Separator, rows: &'r [Row<'a>]) -> Self {
        let above = &rows[..rows.iter().take_while(|row| numbers(row) < 2).count()];
        Self { text, separator, above, rows }
    }

    /// The last row above the data that `fits`, or else such a comment.
    pub fn header(&self, fits: fn(&Names<'a>) -> bool) -> Option<Row<'a>> {
        let first = self.rows.get(self.above.len()).or(self.data(None).first()).copied();
        // The words of a title may be anything, but they seldom number as many as the columns.
        let is_as_wide = |row: &Row| {
            self.separator != Separator::Space && row.width() > 2
                || first.is_none_or(|first| row.headings().count() == first.width())
                || Names::of(*row).peer(&[]).is_ok() && row.width() > 3
        };
        let comments =
            first.map(|first| table::comments_as_wide_as(self.text, self.separator, first));
        let rows = self.above.iter().rev().copied().filter(is_as_wide);
        rows.chain(comments.into_iter().flatten()).find(|&row| fits(&Names::of(row)))
    }

    /// The row that follows a header.
    pub fn below(&self, header: Row<'a>) -> Option<Row<'a>> {
        self.rows.iter().find(|row| row.line > header.line).copied()
    }

    /// The rows below the header, or below the titles if there is none.
    pub fn data(&self, header: Option<Row<'a>>) -> &'r [Row<'a>] {
        let is_above = |row: &&Row| header.is_some_and(|it| row.line <= it.line);
        let skipped = match self.rows.iter().take_while(is_above).count() {
            0 => {
                self.above.iter().take_while(|row| numbers(row) == 0 || self.is_title(row)).count()
            }
            rows => rows,
        };
        &self.rows[skipped..]
    }

    /// The last row above the data, if it has a name for each of `width` columns.
    pub fn unknown_header(&self, width: usize) -> Option<Row<'a>> {
        self.titles(None).last().filter(|row| row.width() == width)
    }

    /// The unit that the titles or the comments give.
    pub fn unit(&self, header: Option<Row<'a>>) -> Result<Option<Unit>, InputError> {
        let in_titles = self.titles(header).flat_map(|row| Unit::all_in(row.text(), row.line));
        let is_header = |unit: &Unit| header.is_some_and(|it| it.line == unit.line);
        let units = in_titles.chain(Unit::all_in_comments(self.text));
        Unit::agreed(units.filter(|unit| !is_header(unit)))
    }

    fn titles(&self, header: Option<Row<'a>>) -> impl Iterator<Item = Row<'a>> {
        self.rows[..self.rows.len() - self.data(header).len()].iter().copied()
    }

    /// A row of data has several cells, even if it is damaged.
    fn is_title(&self, row: &Row) -> bool {
        self.separator != Separator::Space && row.width() == 1
    }
}

fn numbers(row: &Row<'_>) -> usize {
    row.cells().filter(|cell| cell.text.starts_with(|c: char| c.is_ascii_digit())).take(2).count()
}
