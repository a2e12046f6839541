//! Edge lists: two nodes on each line, and perhaps the edge's data.

use std::borrow::Cow;

use super::GraphBuilder;
use crate::input::InputError;
use crate::input::table::{self, Cell, Row, Separator, is_number, whole_number};
use crate::input::wording::quote;

/// How many rows of titles and column names may stand above the edges.
const MOST_HEADINGS: usize = 10;

/// What headers call the two ends, in lower case and with only letters and digits.
const ENDS: [&[&str]; 2] = [
    &["source", "src", "from", "fromnodeid", "fromnode", "sourceid", "node1", "id1"],
    &["target", "dst", "to", "tonodeid", "tonode", "targetid", "node2", "id2", "destination"],
];

pub(super) fn read(text: &str, graph: &mut GraphBuilder) -> Result<(), InputError> {
    let text = String::from_iter(text.lines().flat_map(|line| [without_data(line), "\n"]));
    let separator = table::detect_separator(&text);
    let rows = || table::filled_rows(&text, separator);
    let headings = headings(&text, separator);
    let columns = headings.last().and_then(|&row| named_columns(row));
    // Where spaces part the cells, the words of a title say nothing about the columns.
    let is_header =
        |row: &&Row| columns.is_some() || separator != Separator::Space && row.width() > 1;
    let header_width = headings.last().filter(is_header).map(|row| row.width());
    // A weight may be on some lines only. A time after it must be on all, or this is no edge list.
    let most_cells = rows().nth(headings.len()).map_or(0, Row::width).clamp(3, 4);
    for row in rows().skip(headings.len()) {
        let mut ends = [0; 2];
        for (end, column) in ends.iter_mut().zip(columns.unwrap_or([0, 1])) {
            *end = graph.node(&node_name(row, column, separator)?, row.line)?;
        }
        let is_stray = |&(column, cell): &(usize, Cell)| match (cell.text, header_width) {
            ("", _) => false,
            (_, Some(width)) => column >= width,
            (text, None) => column >= most_cells || !is_number(text),
        };
        if let Some((_, cell)) = row.cells().enumerate().skip(2).find(is_stray) {
            let text = quote(cell.text);
            return Err(cell.error(format!("this is no edge: {text} follows its two nodes")));
        }
        graph.edge(ends[0], ends[1], row.line)?;
    }
    table::case_clash(&graph.named(), "spell them alike, or write the graph as DOT")
}

/// The titles and the header above the edges. Where nodes have names, any two words might be an
/// edge, so only a header with known names tells.
fn headings(text: &str, separator: Separator) -> Vec<Row<'_>> {
    let rows = || table::filled_rows(text, separator);
    let is_whole = |cell: Option<Cell>| cell.is_some_and(|it| whole_number(it.text).is_some());
    let are_numbered = |from, columns: [usize; 2]| {
        let is_numbered = |row: Row| columns.iter().all(|&it| is_whole(row.cells().nth(it)));
        rows().nth(from).is_some_and(is_numbered) && rows().skip(from).all(is_numbered)
    };
    let is_wordy = |row: &Row| {
        let is_prose = row.cells().skip(2).any(|it| !it.text.is_empty() && !is_number(it.text));
        !is_whole(row.cells().next()) && (!is_whole(row.cells().nth(1)) || is_prose)
    };
    let mut above = Vec::from_iter(rows().take(MOST_HEADINGS).take_while(is_wordy));
    let header = above.iter().enumerate().find_map(|(at, &row)| Some((at, named_columns(row)?)));
    let is_title = |row: &Row, header: Row| row.width() != header.width();
    let length = match header {
        Some((at, _)) if above[..at].iter().all(|row| is_title(row, above[at])) => at + 1,
        Some((at, columns)) if are_numbered(at + 1, columns) => at + 1,
        _ if !above.is_empty() && are_numbered(above.len(), [0, 1]) => above.len(),
        _ => 0,
    };
    // Several rows of two words with no header are more likely edges between names.
    let pairs = above.iter().filter(|row| row.width() == 2).count();
    above.truncate(if header.is_none() && pairs > 2 { 0 } else { length });
    above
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
    let [from, to] = ENDS
        .map(|names| header.headings().position(|(_, words)| names.contains(&&*words.concat())));
    Some([from?, to?])
}

fn node_name<'a>(
    row: Row<'a>,
    column: usize,
    separator: Separator,
) -> Result<Cow<'a, str>, InputError> {
    let Some(cell) = row.cells().nth(column).filter(|cell| !cell.text.is_empty()) else {
        return Err(row.error_at_end("this is no edge: expected two nodes, such as `1 2`"));
    };
    let is_torn = separator == Separator::Space && cell.text.contains([',', ';']);
    if is_torn || table::is_failed_formula(cell.text) || !cell.text.contains(char::is_alphanumeric)
    {
        return Err(cell.error(format!("this is no edge: {} is no node", quote(cell.text))));
    }
    let from_float = cell.text.contains(['.', '+']).then(|| whole_number(cell.text)).flatten();
    Ok(from_float.map_or(cell.text.into(), |number| number.to_string().into()))
}
