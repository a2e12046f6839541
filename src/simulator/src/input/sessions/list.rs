//! Session lists: a row per session, with a peer, a start and an end.

use std::collections::BTreeMap;

use super::columns::Columns;
use super::{MAX_NODES, Session, time};
use crate::input::InputError;
use crate::input::table::{Cell, DecimalMarks, Row, distinct_names, whole_number};
use crate::input::wording::quote;

/// The sessions of each node.
pub(super) fn read<'a>(
    rows: &[Row<'a>],
    marks: &mut DecimalMarks<'a>,
) -> Result<Vec<Vec<Session<'a>>>, InputError> {
    let (columns, rows) = split_header(rows)?;
    let sessions =
        rows.iter().map(|&row| read_row(row, &columns, marks)).collect::<Result<Vec<_>, _>>()?;
    // A spreadsheet's totals would pass for one more peer, and would make names of the others' numbers.
    if let Some((peer, _)) = sessions.last().filter(|(peer, _)| is_total(peer.text)) {
        return Err(peer.error("this is a row of totals, not a session; remove it"));
    }
    let number = |name| whole_number(name).filter(|&number| number >= 0);
    let peers = || sessions.iter().map(|&(peer, _)| peer);
    let numbered = peers().all(|peer| number(peer.text).is_some());
    let names = if numbered { Vec::new() } else { distinct_names(peers())? };
    let (mut nodes, by_name) = (Vec::new(), BTreeMap::from_iter(names.into_iter().zip(0..)));
    for (peer, session) in sessions {
        let node = match number(peer.text) {
            Some(number) if numbered => number.try_into().unwrap_or(usize::MAX),
            _ => by_name[peer.text],
        };
        if node >= MAX_NODES {
            let fix = if numbered {
                "; number the peers from 0, or give them names with a letter"
            } else {
                ""
            };
            return Err(peer.error(format!(
                "peer {} is over the limit of {MAX_NODES} nodes{fix}",
                quote(peer.text)
            )));
        }
        nodes.resize_with(nodes.len().max(node + 1), Vec::new);
        nodes[node].push(session);
    }
    Ok(nodes)
}

/// The columns, and the rows that follow the header and any titles.
fn split_header<'r, 'a>(rows: &'r [Row<'a>]) -> Result<(Columns, &'r [Row<'a>]), InputError> {
    let numbers = |row: &Row<'_>| {
        row.cells().filter(|cell| cell.text.starts_with(|c: char| c.is_ascii_digit())).count()
    };
    let before_data = rows.iter().take_while(|row| numbers(row) < 2).count();
    if let Some((index, columns)) =
        (0..before_data).rev().find_map(|index| Some((index, Columns::named_by(rows[index])?)))
    {
        return Ok((columns, &rows[index + 1..]));
    }
    let (titles, data) = rows.split_at(rows.iter().take_while(|row| numbers(row) == 0).count());
    // Three unknown names might mean anything, and a guess at their order would go unnoticed.
    if let Some(header) = titles.last().filter(|row| row.width() == 3) {
        return Err(InputError::new("expected a header that names peer, start and end")
            .at_line(header.line));
    }
    Ok((Columns::by_position(), data))
}

fn read_row<'a>(
    row: Row<'a>,
    columns: &Columns,
    marks: &mut DecimalMarks<'a>,
) -> Result<(Cell<'a>, Session<'a>), InputError> {
    let cells = row.cells_within(columns.width)?;
    let cell = |index: usize, name: &str| match cells.get(index) {
        Some(cell) if cell.text.is_empty() => Err(cell.error(format!("the {name} is missing"))),
        Some(&cell) => Ok(cell),
        None => Err(row
            .error_at_end(format!("the {name} is missing; a row has a peer, a start and an end"))),
    };
    let (peer, start_cell) = (cell(columns.peer, "peer")?, cell(columns.start.index, "start")?);
    let start = time(start_cell, &columns.start.unit, marks)?;
    let end = time(cell(columns.end.index, "end")?, &columns.end.unit, marks)?;
    Ok((
        peer,
        Session {
            start,
            end: if columns.end_is_length { start + end } else { end },
            cell: start_cell,
        },
    ))
}

fn is_total(name: &str) -> bool {
    ["total", "totals", "grand total", "sum"].iter().any(|word| name.eq_ignore_ascii_case(word))
}
