//! The line of counts, such as `4 3` for four nodes and three edges, that may head an edge list.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::MOST_NODES;
use crate::input::InputError;
use crate::input::table::{Row, whole_number};
use crate::input::wording::count;

/// What the first row of a list with no header is.
pub(super) struct FirstRow {
    /// The nodes that it counts, unless it is an edge.
    pub nodes: Option<Range<i128>>,
    /// Set if it could be either.
    pub warning: Option<String>,
}

/// Counts look like an edge, so they are known by agreeing with the rows below them.
pub(super) fn judge<'a>(
    text: &str,
    first: Row<'a>,
    below: impl Iterator<Item = Row<'a>>,
) -> Result<FirstRow, InputError> {
    let edge = |warning| Ok(FirstRow { nodes: None, warning });
    let line = first.line;
    let is_matrix_market =
        text.get(..14).is_some_and(|it| it.eq_ignore_ascii_case("%%MatrixMarket"));
    let (nodes, edges) = match numbers(first, 3)[..] {
        [rows, columns, entries] if rows == columns => (rows, entries),
        _ if is_matrix_market => {
            let cause =
                "expected the rows, columns and entries of a square matrix, such as `4 4 3`";
            return Err(InputError::new(cause).at_line(line));
        }
        [nodes, edges, ..] => (nodes, edges),
        _ => return edge(None),
    };
    let (mut seen, mut rows) = (FxHashSet::default(), 0);
    let mut fits = (1..=MOST_NODES as i128).contains(&nodes);
    for row in below {
        let ends = numbers(row, 2);
        fits &= ends.len() == 2 && ends.iter().all(|end| (0..=nodes).contains(end));
        if !fits {
            break;
        }
        seen.extend(ends);
        rows += 1;
    }
    let least = i128::from(is_matrix_market || seen.contains(&nodes));
    fits &= least == 0 || !seen.contains(&0);
    let counted = |warning| Ok(FirstRow { nodes: Some(least..least + nodes), warning });
    if is_matrix_market {
        let cause = "the entries below do not agree with these counts";
        let agrees = fits && rows == edges;
        return if agrees { counted(None) } else { Err(InputError::new(cause).at_line(line)) };
    }
    if !fits || rows == 0 {
        return edge(None);
    }
    // Some files list each edge in both directions.
    let has_the_edges = rows == edges || rows % 2 == 0 && rows / 2 == edges;
    if has_the_edges && 2 * seen.len() as i128 >= nodes {
        let (nodes, edges) = (count(nodes as usize, "node"), count(edges as usize, "edge"));
        return counted(Some(format!(
            "line {line} is taken as the counts of {nodes} and {edges}; \
             if it is an edge, head the list with `source` and `target`"
        )));
    }
    let is_doubtful = has_the_edges || least == 0 && seen.len() as i128 == nodes;
    edge(is_doubtful.then(|| {
        format!("line {line} is taken as an edge; if it counts the nodes and edges, remove it")
    }))
}

/// The whole numbers that a row starts with.
fn numbers(row: Row<'_>, most: usize) -> Vec<i128> {
    row.cells().take(most).map_while(|cell| whole_number(cell.text)).collect()
}
