//! The titles and the header above an edge list, and the columns that hold the two ends.

use crate::input::InputError;
use crate::input::table::{self, Cell, Row, Separator, is_number, whole_number};
use crate::input::wording::quote;

/// How many rows of titles and column names may stand above the edges.
const MOST_HEADINGS: usize = 10;

/// What headers call the two ends, in lower case and with only letters and digits.
#[rustfmt::skip]
const ENDS: [&[&str]; 2] = [
    &["source", "src", "from", "fromnodeid", "fromnode", "fromid", "sourceid", "sourcenode", "srcid",
      "node1", "nodea", "id1", "peer1", "u"],
    &["target", "dst", "to", "tonodeid", "tonode", "toid", "targetid", "targetnode", "dstid",
      "node2", "nodeb", "id2", "peer2", "v", "destination", "dest"],
];
/// Names of columns that hold no node. pandas leaves that of its index empty.
const OTHERS: &[&str] = &["", "index", "edge", "edgeid", "weight", "time", "timestamp"];

/// What stands above the edges.
pub(super) struct Header<'a> {
    /// How many rows it takes.
    pub rows: usize,
    /// The row of column names, which may be a comment.
    pub names: Option<Row<'a>>,
    pub ends: [usize; 2],
}

impl<'a> Header<'a> {
    pub fn find(text: &'a str, separator: Separator) -> Result<Self, InputError> {
        let headings = headings(text, separator);
        // Where spaces part the cells, the words of a title say nothing about the columns.
        let is_header = |row: &Row| {
            named_columns(*row).is_some() || separator != Separator::Space && row.width() > 1
        };
        let in_comment = || {
            let first = table::filled_rows(text, separator).nth(headings.len())?;
            table::comments_as_wide_as(text, separator, first)
                .find(|&row| named_columns(row).is_some())
        };
        let names = headings.last().copied().filter(is_header).or_else(in_comment);
        let ends = names.map_or(Ok([0, 1]), columns)?;
        Ok(Self { rows: headings.len(), names, ends })
    }
}

/// Where nodes have names, any two words might be an edge, so only a header with known names tells.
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
    // `node1 node2` is an edge if other edges meet it.
    let header = header.filter(|&(at, _)| {
        let has_only_nodes =
            above[at].cells().skip(2).all(|it| it.text.is_empty() || is_number(it.text));
        !(has_only_nodes && is_met(above[at], rows().skip(at + 1)))
    });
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

/// Whether another edge has one of this row's two nodes, and only one.
pub(super) fn is_met<'a>(row: Row<'_>, mut others: impl Iterator<Item = Row<'a>>) -> bool {
    let ends = Vec::from_iter(row.cells().take(2).map(|cell| cell.text));
    others.any(|other| other.cells().take(2).filter(|it| ends.contains(&it.text)).count() == 1)
}

fn called<'a>(header: Row<'a>, names: &[&str]) -> impl Iterator<Item = (usize, Cell<'a>)> {
    let headings = header.headings().enumerate();
    headings
        .filter(|(_, (_, words))| names.contains(&&*words.concat()))
        .map(|(at, (cell, _))| (at, cell))
}

fn named_columns(header: Row) -> Option<[usize; 2]> {
    let [from, to] = ENDS.map(|names| called(header, names).next());
    Some([from?.0, to?.0])
}

/// The columns of the ends. Unknown names are those of the first two, unless something says not.
fn columns(header: Row) -> Result<[usize; 2], InputError> {
    for names in ENDS {
        if let [(_, one), (_, other), ..] = Vec::from_iter(called(header, names))[..] {
            let (first, second) = (quote(one.text), quote(other.text));
            return Err(other.error(format!(
                "{first} and {second} could both be the same end of an edge; rename one"
            )));
        }
    }
    let is_in_doubt = header.width() > 2
        && (called(header, OTHERS).chain(called(header, &["id"])).any(|(at, _)| at < 2)
            || ENDS.iter().any(|names| called(header, names).any(|(at, _)| at >= 2)));
    named_columns(header).or((!is_in_doubt).then_some([0, 1])).ok_or_else(|| {
        InputError::new("expected a header that names `source` and `target`").at_line(header.line)
    })
}
