//! Tables of the Failure Trace Archive: a row for each stretch that a node was up or down.

use std::time::Duration;

use super::columns::Columns;
use super::list::read_row;
use super::{Session, Trace, numbering};
use crate::input::InputError;
use crate::input::table::{DecimalMarks, Row, whole_number};
use crate::input::wording::{count, quote};

pub(super) fn read<'a>(
    rows: &[Row<'a>],
    columns: &Columns,
    unit: &str,
    marks: &mut DecimalMarks<'a>,
) -> Result<Trace<'a>, InputError> {
    let (mut peers, mut stretches, mut end) = (Vec::new(), Vec::new(), Duration::ZERO);
    for &row in rows {
        let (peer, session) = read_row(row, columns, unit, marks)?;
        let cell = |column: Option<usize>| row.cells().nth(column?);
        let Some(kind) = cell(columns.event_type) else {
            return Err(row.error_at_end("the event's type is missing"));
        };
        let Some(is_up @ (0 | 1)) = whole_number(kind.text) else {
            let found = quote(kind.text);
            return Err(kind.error(format!("expected 1 for up or 0 for down, found {found}")));
        };
        end = end.max(session.end);
        peers.push((cell(columns.platform).map_or("", |cell| cell.text), peer));
        stretches.push((is_up == 1).then_some(session));
    }
    if !rows.is_empty() && stretches.iter().all(Option::is_none) {
        return Err(InputError::new("no row has the `event_type` 1, so no node is ever up"));
    }
    let mut trace = Trace { end, ..Trace::default() };
    for (node, session) in numbering::by_rank(&peers)?.into_iter().zip(stretches) {
        trace.node(node).extend(session);
    }
    let overlaps: usize = trace.nodes.iter_mut().map(|sessions| trim_overlaps(sessions)).sum();
    if overlaps > 0 {
        let sessions = count(overlaps, "session");
        trace.warnings.push(format!("joined {sessions} to an earlier one that overlaps"));
    }
    Ok(trace)
}

/// A node has rows for each of its components, and is up while any of them is.
fn trim_overlaps(sessions: &mut [Session<'_>]) -> usize {
    sessions.sort_by_key(|session| session.start);
    let (mut up_until, mut overlaps) = (Duration::ZERO, 0);
    for session in sessions.iter_mut().filter(|session| session.start < session.end) {
        overlaps += usize::from(session.start < up_until);
        (session.start, session.end) = (session.start.max(up_until), session.end.max(up_until));
        up_until = session.end;
    }
    overlaps
}
