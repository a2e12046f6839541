//! Edge lists: two nodes on each line, and perhaps the edge's data.

use super::{Found, whole_number};
use crate::input::InputError;
use crate::input::table::{self, Cell, Row, Separator, is_number};
use crate::input::wording::quote;

/// What headers call the two ends, in lower case and with only letters and digits.
const ENDS: [&[&str]; 2] = [
    &["source", "src", "from", "fromnodeid", "fromnode", "sourceid", "node1", "id1"],
    &["target", "dst", "to", "tonodeid", "tonode", "targetid", "node2", "id2", "destination"],
];

pub(super) fn read(text: &str, found: &mut Found) -> Result<(), InputError> {
    let text = String::from_iter(text.lines().flat_map(|line| [without_data(line), "\n"]));
    let separator = table::detect_separator(&text);
    let rows = || table::rows(&text, separator).filter(|row| !row.is_blank());
    let Some(first) = rows().next() else { return Ok(()) };
    let columns = named_columns(first);
    let numbers = |row: Row| row.cells().take(2).filter_map(|it| whole_number(it.text)).count();
    let is_unknown_header = separator != Separator::Space
        && first.width() >= 2
        && numbers(first) == 0
        && rows().nth(1).is_some()
        && rows().skip(1).all(|row| numbers(row) == 2);
    let has_header = columns.is_some() || is_unknown_header;
    // A weight may be on some lines only. A time after it must be on all, or this is no edge list.
    let most_cells = first.width().clamp(3, 4);
    for row in rows().skip(has_header.into()) {
        let mut ends = [0; 2];
        for (end, column) in ends.iter_mut().zip(columns.unwrap_or([0, 1])) {
            *end = found.node(node_name(row, column, separator)?, row.line)?;
        }
        let is_stray = |&(column, cell): &(usize, Cell)| match cell.text {
            "" => false,
            _ if has_header => column >= first.width(),
            text => column >= most_cells || !is_number(text),
        };
        if let Some((_, cell)) = row.cells().enumerate().skip(2).find(is_stray) {
            let text = quote(cell.text);
            return Err(cell.error(format!("this is no edge: {text} follows its two nodes")));
        }
        found.edge(ends[0], ends[1], row.line)?;
    }
    Ok(())
}

/// The line without networkx's dictionary of data, or a closing semicolon.
fn without_data(line: &str) -> &str {
    match line.split_once('{') {
        Some((edge, data)) if data.trim_end().ends_with('}') && !edge.trim().is_empty() => edge,
        _ if line.starts_with("sep=") => line,
        _ => line.trim_end_matches(' ').trim_end_matches(';'),
    }
}

fn named_columns(header: Row) -> Option<[usize; 2]> {
    let word = |cell: Cell| cell.text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    let [from, to] = ENDS.map(|names| header.cells().position(|it| names.contains(&&*word(it))));
    Some([from?, to?])
}

fn node_name<'a>(row: Row<'a>, column: usize, separator: Separator) -> Result<&'a str, InputError> {
    let Some(cell) = row.cells().nth(column).filter(|cell| !cell.text.is_empty()) else {
        return Err(row.error_at_end("this is no edge: expected two nodes, such as `1 2`"));
    };
    let is_torn = separator == Separator::Space && cell.text.contains([',', ';']);
    if is_torn || !cell.text.contains(char::is_alphanumeric) {
        return Err(cell.error(format!("this is no edge: {} is no node", quote(cell.text))));
    }
    // Tools that keep edges in an array of floats write whole numbers as `3.0`.
    match cell.text.split_once('.') {
        Some((whole, zeros)) if whole_number(whole).is_some() && is_zeros(zeros) => Ok(whole),
        _ => Ok(cell.text),
    }
}

fn is_zeros(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|digit| digit == b'0')
}
