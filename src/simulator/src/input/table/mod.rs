//! Rows of cells in a text file, whichever separator it uses.

mod cells;
mod names;
mod numbers;
mod units;

pub use cells::{Cell, Row, Separator};
pub use names::distinct_names;
pub(crate) use names::is_total;
pub(super) use names::{Name, ambiguous_number, case_clash, stray_name};
pub use numbers::{DecimalMarks, is_number, whole_number};
pub(crate) use units::{Unit, is_quantity};

use super::InputError;

/// How many rows a list of sessions or regions may have.
const MOST_ROWS: usize = 10_000_000;
/// How many comments are searched for a header or a unit.
const MOST_COMMENTS: usize = 200;

/// Whether the text starts with what a spreadsheet shows for a formula that failed.
pub(crate) fn is_failed_formula(text: &str) -> bool {
    let marks = ["#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"];
    text.starts_with('#') && marks.iter().any(|mark| text.starts_with(mark))
}

/// What a comment says, if the line is one. `sep=;` is the hint that Excel puts on a first line.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let text = ["#", "%", "//", "sep="].iter().find_map(|mark| line.strip_prefix(mark));
    text.filter(|_| !is_failed_formula(line)).map(|text| text.trim_start_matches(['#', '%']))
}

/// The comments above all else, as rows without their marks.
pub(crate) fn leading_comments(text: &str, separator: Separator) -> impl Iterator<Item = Row<'_>> {
    let is_filled =
        |line: &str| line.contains(|it: char| !it.is_whitespace() && !",;".contains(it));
    let lines = (1..).zip(text.lines()).filter(move |(_, line)| is_filled(line));
    let rows =
        lines.map_while(move |(number, line)| Some(Row::new(number, comment(line)?, separator)));
    rows.take(MOST_COMMENTS)
}

/// The comments that have a name for each cell of the first row of data, the last one first. NumPy
/// and the Failure Trace Archive write headers so, with spaces whatever parts the data.
pub(crate) fn comments_as_wide_as<'a>(
    text: &'a str,
    separator: Separator,
    first: Row<'_>,
) -> impl Iterator<Item = Row<'a>> + use<'a> {
    let widths = first.width()..=first.cells().count();
    let rows = leading_comments(text, Separator::Space).chain(leading_comments(text, separator));
    Vec::from_iter(rows.filter(|row| widths.contains(&row.headings().count()))).into_iter().rev()
}

/// The lines that are not comments, numbered from 1, each without its trailing comment.
pub(crate) fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines =
        (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty() && comment(line).is_none());
    lines.map(|(number, line)| match line.split_once("# ") {
        Some((data, _)) if data.ends_with([' ', '\t']) && !data.contains('"') => {
            (number, data.trim_end())
        }
        _ => (number, line),
    })
}

/// The rows of a text, split at `separator`, including those whose cells are all empty.
pub(crate) fn rows(text: &str, separator: Separator) -> impl Iterator<Item = Row<'_>> {
    content_lines(text).map(move |(line, text)| Row::new(line, text, separator))
}

/// The rows that hold something.
pub fn filled_rows(text: &str, separator: Separator) -> impl Iterator<Item = Row<'_>> {
    rows(text, separator).filter(|row| !row.is_blank())
}

/// Refuses a text with more rows than a reader should keep in memory.
pub fn check_length(text: &str) -> Result<(), InputError> {
    let cause = || format!("the file is over the limit of {MOST_ROWS} rows");
    let beyond = content_lines(text).nth(MOST_ROWS);
    beyond.map_or(Ok(()), |(line, _)| Err(InputError::new(cause()).at_line(line)))
}

/// The separator that most of the first lines use.
pub fn detect_separator(text: &str) -> Separator {
    let sample: Vec<_> =
        content_lines(text).filter(|(_, line)| !line.trim().is_empty()).take(50).collect();
    // The comma is last because it may be a decimal mark in a file that uses one of the others.
    let found = [';', '\t', '|', ','].map(Separator::Mark).into_iter().find(|&separator| {
        let rows = || sample.iter().map(move |&(line, text)| Row::new(line, text, separator));
        let split = || rows().filter(|row| row.cells().nth(1).is_some());
        // A semicolon is no decimal mark, so with cells on both sides it can only be a separator.
        let is_doubtful = |row: &Row| separator != Separator::Mark(';') || row.width() == 1;
        let is_spaced = |row: &Row| row.cells().any(|cell| holds_several_numbers(cell.text));
        let spaced = split().filter(is_doubtful).filter(is_spaced).count();
        let split = split().count();
        // Tabs and spaces are often mixed on only a few lines; elsewhere one such cell is just a bad cell.
        let tolerated = if separator == Separator::Mark('\t') { 0 } else { split / 2 };
        split > 0 && 2 * split >= sample.len() && spaced <= tolerated
    });
    found.unwrap_or(Separator::Space)
}

fn holds_several_numbers(cell: &str) -> bool {
    let words = || cell.split_whitespace();
    words().zip(words().skip(1)).any(|(first, second)| is_number(first) && is_number(second))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<Vec<&str>> {
        rows(text, detect_separator(text))
            .map(|row| row.cells().map(|cell| cell.text).collect())
            .collect()
    }

    #[test]
    fn finds_the_separator() {
        assert_eq!(split("a b, 1 ,\n"), [["a b", "1", ""]]);
        assert_eq!(split("sep=;\n1,5;2\n"), [["1,5", "2"]]);
        assert_eq!(split("New York\t\t2"), [["New York", "", "2"]]);
        assert_eq!(split("a\t1 2"), [["a", "1", "2"]]);
        assert_eq!(split("  0   1,5 # note\n% note\n1,5 0"), [["0", "1,5"], ["1,5", "0"]]);
        assert_eq!(split(r#""a;b, ""c""" , "1""#), [[r#"a;b, ""c"""#, "1"]]);
    }

    #[test]
    fn a_failed_formula_is_no_comment_and_a_spaced_number_no_separator() {
        assert_eq!(split("#N/A,1\n#note,2"), [["#N/A", "1"]]);
        assert_eq!(split("a;2 000"), [["a", "2 000"]]);
    }

    #[test]
    fn whole_numbers_come_as_tools_write_them() {
        for text in ["1200", "1200.0", "1200.00", "1.2E+03", "1.200000000000000000e+03"] {
            assert_eq!(whole_number(text), Some(1200), "{text}");
        }
        for text in ["1.5", "2.000", "12e4", "1.23457E+11", "1.", ".0", "1.25e+01"] {
            assert_eq!(whole_number(text), None, "{text}");
        }
    }

    #[test]
    fn cells_know_their_place() {
        let cell = rows("# note\né, x", Separator::Mark(',')).flat_map(Row::cells).last().unwrap();
        assert_eq!(cell.error("bad").to_string(), "line 2, column 4: bad");
    }
}
