//! Session lists: a row per session, with a peer, a start and an end.

use super::columns::Columns;
use super::{Session, Trace, numbering, time};
use crate::input::InputError;
use crate::input::table::{Cell, DecimalMarks, Row, is_total};

pub(super) fn read<'a>(
    rows: &[Row<'a>],
    columns: &Columns,
    unit: &str,
    marks: &mut DecimalMarks<'a>,
) -> Result<Trace<'a>, InputError> {
    let (peers, sessions): (Vec<_>, Vec<_>) =
        rows.iter().map(|&row| read_row(row, columns, unit, marks)).collect::<Result<_, _>>()?;
    // A spreadsheet's totals would pass for one more peer, and would make names of the others' numbers.
    if let Some(peer) = peers.last().filter(|peer| is_total(peer.text)) {
        return Err(peer.error("this is a row of totals, not a session; remove it"));
    }
    let mut trace = Trace::default();
    for (node, session) in numbering::as_written(&peers)?.into_iter().zip(sessions) {
        trace.node(node).push(session);
    }
    let [start, end] = [&columns.start, &columns.end].map(|column| column.unit_or(unit));
    if columns.start.unit.is_some() != columns.end.unit.is_some() && start != end {
        trace.warnings.push(format!(
            "only one column of times has a unit, so the two are read in `{start}` and `{end}`"
        ));
    }
    Ok(trace)
}

/// The peer and the session of a row.
pub(super) fn read_row<'a>(
    row: Row<'a>,
    columns: &Columns,
    unit: &str,
    marks: &mut DecimalMarks<'a>,
) -> Result<(Cell<'a>, Session<'a>), InputError> {
    let cells = row.cells_within(columns.width)?;
    columns.check_is_session(&cells)?;
    let cell = |index: usize, name: &str| match cells.get(index) {
        Some(cell) if cell.text.is_empty() => Err(cell.error(format!("the {name} is missing"))),
        Some(&cell) => Ok(cell),
        None => Err(row
            .error_at_end(format!("the {name} is missing; a row has a peer, a start and an end"))),
    };
    let (peer, start_cell) = (cell(columns.peer, "peer")?, cell(columns.start.index, "start")?);
    let start = time(start_cell, columns.start.unit_or(unit), marks)?;
    let end = time(cell(columns.end.index, "end")?, columns.end.unit_or(unit), marks)?;
    Ok((
        peer,
        Session {
            start,
            end: if columns.end_is_length { start + end } else { end },
            cell: start_cell,
        },
    ))
}
