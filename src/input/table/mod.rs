//! Rows of cells in a text file, whichever separator it uses.

mod cells;
mod numbers;

pub(crate) use cells::{Cell, Row, Separator};
pub(crate) use numbers::{DecimalMarks, is_number};

/// The lines that are not comments, numbered from 1, each without its trailing comment.
pub(crate) fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // `sep=;` is the hint that Excel puts on a first line.
    let is_comment = |line: &str| {
        ["#", "%", "//", "sep="].iter().any(|mark| line.trim_start().starts_with(mark))
    };
    let lines =
        (1..).zip(text.lines()).filter(move |(_, line)| !line.is_empty() && !is_comment(line));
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

/// The separator that most of the first lines use.
pub(crate) fn detect_separator(text: &str) -> Separator {
    let sample: Vec<_> =
        content_lines(text).filter(|(_, line)| !line.trim().is_empty()).take(50).collect();
    // The comma is last because it may be a decimal mark in a file that uses one of the others.
    let found = [';', '\t', '|', ','].map(Separator::Mark).into_iter().find(|&separator| {
        let rows = || sample.iter().map(move |&(line, text)| Row::new(line, text, separator));
        let split = || rows().filter(|row| row.cells().nth(1).is_some());
        let spaced =
            split().filter(|row| row.cells().any(|cell| holds_several_numbers(cell.text))).count();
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
    fn cells_know_their_place() {
        let cell = rows("# note\né, x", Separator::Mark(',')).flat_map(Row::cells).last().unwrap();
        assert_eq!(cell.error("bad").to_string(), "line 2, column 4: bad");
    }
}
