//! Splitting a line into cells that know their place.

use std::ops::Range;

use crate::input::InputError;
use crate::input::wording::quote;

/// A header is not searched for names beyond this.
const MOST_COLUMNS: usize = 1_000;

/// What parts the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// One such character. Two in a row have an empty cell between them.
    Mark(char),
    /// Any run of white space.
    Space,
}

impl Separator {
    fn matches(self, character: char) -> bool {
        match self {
            Self::Mark(mark) => character == mark,
            Self::Space => character.is_whitespace(),
        }
    }
}

/// One line. It is split on demand, so a large file never has all its cells in memory.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The line's number, from 1.
    pub line: usize,
    text: &'a str,
    separator: Separator,
    /// The columns that count: perhaps one of labels, and then those from `margin` up to `end`.
    label: Option<usize>,
    margin: usize,
    end: usize,
}

/// One cell, without its quotes and padding.
#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    /// What the cell holds.
    pub text: &'a str,
    pub(super) line: usize,
    /// The part of the line before the cell.
    before: &'a str,
}

impl<'a> Row<'a> {
    pub(super) fn new(line: usize, text: &'a str, separator: Separator) -> Self {
        Self { line, text, separator, label: None, margin: 0, end: usize::MAX }
    }

    /// The row without its first `margin` cells.
    pub(crate) fn without_margin(self, margin: usize) -> Self {
        Self { margin, ..self }
    }

    /// The row as its cell in the column `label`, followed by those in `columns`.
    pub(crate) fn select(self, label: usize, columns: Range<usize>) -> Self {
        let (margin, end) = (self.margin + columns.start, self.margin + columns.end);
        Self { label: Some(self.margin + label), margin, end, ..self }
    }

    /// Whether spaces part the cells, so that they may be the words of a title.
    pub(crate) fn is_spaced(self) -> bool {
        self.separator == Separator::Space
    }

    /// The whole line.
    pub(crate) fn text(self) -> &'a str {
        self.text
    }

    /// The cells from left to right.
    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        let label = self.label.and_then(|column| self.all_cells().nth(column));
        label.into_iter().chain(self.all_cells().take(self.end).skip(self.margin))
    }

    fn all_cells(self) -> impl Iterator<Item = Cell<'a>> {
        let Self { line, text, separator, .. } = self;
        let is_padding = move |c: char| c.is_whitespace() && separator != Separator::Mark(c);
        let mut unread = Some(text);
        std::iter::from_fn(move || {
            let rest = unread?.trim_start_matches(is_padding);
            if rest.is_empty() && separator == Separator::Space {
                return None;
            }
            let quoted = quoted_length(rest);
            let end = rest[quoted..]
                .find(|c| separator.matches(c))
                .map_or(rest.len(), |end| quoted + end);
            let mut after = rest[end..].chars();
            unread = after.next().map(|_| after.as_str());
            let raw = rest[..end].trim_end();
            let content =
                if quoted > 0 && raw.len() == quoted { raw[1..quoted - 1].trim() } else { raw };
            Some(Cell { text: content, line, before: &text[..text.len() - rest.len()] })
        })
    }

    /// The number of cells, up to the last one that is not empty.
    pub fn width(self) -> usize {
        (1..)
            .zip(self.cells())
            .filter(|(_, cell)| !cell.text.is_empty())
            .last()
            .map_or(0, |(width, _)| width)
    }

    /// The cells, which may be fewer than `width`. Any beyond that must be empty.
    pub fn cells_within(self, width: usize) -> Result<Vec<Cell<'a>>, InputError> {
        let mut cells = self.cells();
        let within = cells.by_ref().take(width).collect();
        match cells.find(|cell| !cell.text.is_empty()) {
            Some(extra) => {
                Err(extra.error(format!("{} is beyond the last column", quote(extra.text))))
            }
            None => Ok(within),
        }
    }

    /// Each cell of a header with its words in lower case: `startMs`, `start_ms` and `Start (ms)`
    /// give the same two.
    pub fn headings(self) -> impl Iterator<Item = (Cell<'a>, Vec<String>)> {
        let mut headings: Vec<(Cell<'a>, Vec<String>)> = Vec::new();
        for cell in self.cells().take(self.width().min(MOST_COLUMNS)) {
            let is_unit = self.is_spaced() && cell.text.starts_with(['(', '[']);
            match headings.last_mut().filter(|_| is_unit) {
                Some((_, name)) => name.extend(words(cell.text)),
                None => headings.push((cell, words(cell.text))),
            }
        }
        headings.into_iter()
    }

    /// Whether every cell is empty.
    pub(crate) fn is_blank(self) -> bool {
        self.cells().all(|cell| cell.text.is_empty())
    }

    /// An error at the end of the row, where something more was expected.
    pub fn error_at_end(self, cause: impl Into<String>) -> InputError {
        Cell { text: "", line: self.line, before: self.text }.error(cause)
    }
}

impl Cell<'_> {
    pub(super) fn follows(self, separator: char) -> bool {
        self.before.trim_end().ends_with(separator)
    }

    /// An error at the cell's line and column.
    pub fn error(self, cause: impl Into<String>) -> InputError {
        InputError::new(cause).at_column(self.line, self.before.chars().count() + 1)
    }
}

/// The length of the quoted text at the start, with its quotes, or 0. A doubled quote does not close it.
fn quoted_length(text: &str) -> usize {
    let mut length = 0;
    while let Some(close) = text[length..].strip_prefix('"').and_then(|inside| inside.find('"')) {
        length += close + 2;
    }
    length
}

fn words(name: &str) -> Vec<String> {
    let spaced = spaced_words(name);
    let words = spaced.split(|it: char| !it.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The text with a space at each hump of a name such as `startMs`.
pub(super) fn spaced_words(text: &str) -> String {
    let (mut spaced, mut after_lower_case) = (String::new(), false);
    for character in text.chars() {
        if after_lower_case && character.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(character);
        after_lower_case = character.is_lowercase();
    }
    spaced
}
