//! Edge lists: two nodes on each line, and perhaps the edge's data.

use std::borrow::Cow;

use super::header::{Header, is_met};
use super::{GraphBuilder, counts};
use crate::input::InputError;
use crate::input::table::{self, Cell, Row, Separator, is_number, whole_number};
use crate::input::wording::quote;

pub(super) fn read(text: &str, graph: &mut GraphBuilder) -> Result<(), InputError> {
    refuse_other_formats(text)?;
    let text = String::from_iter(text.lines().flat_map(|line| [without_data(line), "\n"]));
    let separator = table::detect_separator(&text);
    let header = Header::find(&text, separator)?;
    let rows = || table::filled_rows(&text, separator).skip(header.rows);
    let mut counted = None;
    if let Some(first) = rows().next().filter(|_| header.names.is_none()) {
        let judged = counts::judge(&text, first, rows().skip(1))?;
        graph.warnings.extend(judged.warning.or_else(|| may_be_header(first, || rows().skip(1))));
        counted = judged.nodes;
        for node in counted.clone().unwrap_or_default() {
            graph.node(&node.to_string(), first.line)?;
        }
    }
    let rows = || rows().skip(counted.is_some().into());
    // A comment that names only the two ends does not rule out a weight.
    let header_width = header.names.map(Row::width).filter(|&width| header.rows > 0 || width > 2);
    // A weight may be on some lines only. A time after it must be on all, or this is no edge list.
    let most_cells = rows().next().map_or(0, Row::width).clamp(3, 4);
    for row in rows() {
        if header.rows > 0 && header.names.is_some_and(|names| names.text() == row.text()) {
            return Err(InputError::new("the header is repeated here; remove it").at_line(row.line));
        }
        let mut ends = [0; 2];
        for (end, column) in ends.iter_mut().zip(header.ends) {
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
    table::ambiguous_number(&graph.named())?;
    table::case_clash(&graph.named(), "spell them alike, or write the graph as DOT")
}

/// Their lines would pass for edges, or be refused for the wrong cause.
fn refuse_other_formats(text: &str) -> Result<(), InputError> {
    for (index, (line, content)) in table::content_lines(text).take(50).enumerate() {
        let format = match Vec::from_iter(content.split_whitespace().take(5))[..] {
            [first, ..] if index == 0 && (first == "<?xml" || first.starts_with("<graphml")) => {
                "XML"
            }
            ["graph" | "node", "[", ..] => "GML",
            ["p", "edge" | "col" | "sp" | "tw", _, _] => "DIMACS",
            [first, ..] if first.eq_ignore_ascii_case("*vertices") => "Pajek",
            _ => continue,
        };
        let cause = format!("this is {format}; write the graph as an edge list or as DOT");
        return Err(InputError::new(cause).at_line(line));
    }
    Ok(())
}

/// A warning, if the first row has two names that the rest of the graph never mentions.
fn may_be_header<'a, I: Iterator<Item = Row<'a>>>(
    first: Row<'a>,
    below: impl Fn() -> I,
) -> Option<String> {
    let has_names = first.cells().take(2).all(|cell| !is_number(cell.text));
    (has_names && below().next().is_some() && !is_met(first, below())).then(|| {
        format!(
            "line {} is taken as an edge, though no other meets it; \
             if it is a header, call the columns `source` and `target`",
            first.line
        )
    })
}

/// The line without networkx's dictionary of data, or a closing semicolon.
fn without_data(line: &str) -> &str {
    match line.split_once('{') {
        Some((edge, data)) if data.trim_end().ends_with('}') && !edge.trim().is_empty() => edge,
        _ if line.starts_with("sep=") => line,
        _ => line.trim_end_matches(' ').trim_end_matches(';'),
    }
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
