//! OverSim's traces: a row per event, with a time, a node and a command such as `JOIN` or `LEAVE`.

use std::collections::BTreeSet;
use std::time::Duration;

use super::columns::{Names, TimeColumn};
use super::{Session, Trace, numbering, time};
use crate::input::InputError;
use crate::input::table::{Cell, DecimalMarks, Row};
use crate::input::wording::{count, quote};

/// The trace goes on this long after its last event, so that a last `LEAVE` is a departure too.
const AFTERMATH: Duration = Duration::from_secs(1);

struct Event<'a> {
    at: Duration,
    joins: bool,
    cell: Cell<'a>,
}

/// The column of the commands, if the rows are events.
pub(super) fn command_column(rows: &[Row<'_>]) -> Option<usize> {
    let column = |row: &Row| row.cells().take(8).position(|cell| joins(cell.text).is_some());
    // A peer of a session list may have any name.
    rows.iter().take(1_000).find_map(column).filter(|&column| {
        column > 0 || rows.iter().all(|row| row.cells().take(1).all(|it| joins(it.text).is_some()))
    })
}

pub(super) fn read<'a>(
    header: Option<Row<'a>>,
    rows: &[Row<'a>],
    command_column: usize,
    unit: &str,
    marks: &mut DecimalMarks<'a>,
) -> Result<Trace<'a>, InputError> {
    let (moment, peer_column) = columns(header, rows, command_column)?;
    let (mut peers, mut events, mut others) = (Vec::new(), Vec::new(), BTreeSet::new());
    for row in rows {
        let cell = |column| {
            let cell = row.cells().nth(column).filter(|cell| !cell.text.is_empty());
            cell.ok_or_else(|| {
                row.error_at_end("expected a time, a node and a command, as in `2 1 JOIN`")
            })
        };
        let at = time(cell(moment.index)?, moment.unit_or(unit), marks)?;
        let (peer, cell) = (cell(peer_column)?, cell(command_column)?);
        let Some(joins) = joins(cell.text) else {
            others.insert(cell.text);
            continue;
        };
        peers.push(("", peer));
        events.push(Event { at, joins, cell });
    }
    let end = events.iter().map(|event| event.at).max().unwrap_or_default() + AFTERMATH;
    let mut trace = Trace { end, ..Trace::default() };
    if !others.is_empty() {
        let left_out = count(rows.len() - events.len(), "line");
        let names = Vec::from_iter(others.into_iter().take(5).map(quote)).join(", ");
        trace
            .warnings
            .push(format!("only JOIN and LEAVE are applied; left out {left_out} of {names}"));
    }
    let mut events = Vec::from_iter(numbering::by_rank(&peers)?.into_iter().zip(events));
    events.sort_by_key(|(_, event)| event.at);
    for (node, Event { at, joins, cell }) in events {
        let sessions = trace.node(node);
        match (sessions.last_mut().filter(|session| session.end == end), joins) {
            (None, true) => sessions.push(Session { start: at, end, cell }),
            (Some(open), false) => open.end = at,
            (Some(_), true) => return Err(cell.error("this node joins, but is up already")),
            (None, false) => return Err(cell.error("this node leaves, but is not up")),
        }
    }
    Ok(trace)
}

/// The columns of the time and the node.
fn columns(
    header: Option<Row<'_>>,
    rows: &[Row<'_>],
    command_column: usize,
) -> Result<(TimeColumn, usize), InputError> {
    let Some(header) = header else {
        let cause =
            "expected a time, a node and a command in this order, or a header that names them";
        return match rows.first().filter(|_| command_column != 2) {
            Some(row) => Err(InputError::new(cause).at_line(row.line)),
            None => Ok((TimeColumn::at(0), 1)),
        };
    };
    let names = Names::of(header);
    let no_time = || InputError::new("the header names no `time`").at_line(header.line);
    let moment = names.moment()?.ok_or_else(no_time)?;
    let peer = names.peer(&[moment.index, command_column])?;
    Ok((moment, peer))
}

/// Whether a command is a join or a leave, if it is either.
fn joins(command: &str) -> Option<bool> {
    ["leave", "join"].iter().position(|known| command.eq_ignore_ascii_case(known)).map(|at| at == 1)
}
