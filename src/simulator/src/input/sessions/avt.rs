//! The `.avt` format: a line per node, with an id, a count, and that many starts and ends.

use super::{MAX_NODES, Session, Trace, time};
use crate::input::InputError;
use crate::input::table::{Cell, DecimalMarks, Row};
use crate::input::wording::{count, quote};

const MOST_SESSIONS: usize = 10_000_000;

/// Whether the row has as many times as its second cell says.
pub(super) fn fits(row: &Row<'_>) -> bool {
    let sessions = row.cells().nth(1).and_then(|cell| cell.text.parse::<u32>().ok());
    sessions.is_some_and(|sessions| 2 + 2 * u64::from(sessions) == row.width() as u64)
}

/// Nodes are in the order of the lines.
pub(super) fn read<'a>(
    rows: &[Row<'a>],
    unit: &str,
    marks: &mut DecimalMarks<'a>,
) -> Result<Trace<'a>, InputError> {
    if let Some(row) = rows.get(MAX_NODES) {
        return Err(InputError::new(format!("the trace is over the limit of {MAX_NODES} nodes"))
            .at_line(row.line));
    }
    let mut sessions = 0;
    for row in rows {
        sessions += row.cells().count().saturating_sub(2) / 2;
        if sessions > MOST_SESSIONS {
            let cause = format!("the trace is over the limit of {MOST_SESSIONS} sessions");
            return Err(InputError::new(cause).at_line(row.line));
        }
    }
    let nodes = rows.iter().map(|&row| read_node(row, unit, marks)).collect::<Result<_, _>>()?;
    Ok(Trace { nodes, ..Trace::default() })
}

fn read_node<'a>(
    row: Row<'a>,
    unit: &str,
    marks: &mut DecimalMarks<'a>,
) -> Result<Vec<Session<'a>>, InputError> {
    let cells: Vec<Cell<'a>> = row.cells().collect();
    let [_id, declared, times @ ..] = &cells[..] else {
        return Err(row.error_at_end("expected the number of sessions after the node's id"));
    };
    let Ok(sessions) = declared.text.parse::<usize>() else {
        return Err(declared
            .error(format!("expected the number of sessions, found {}", quote(declared.text))));
    };
    if sessions.checked_mul(2) != Some(times.len()) {
        let (sessions, times) = (count(sessions, "session"), count(times.len(), "time"));
        return Err(
            declared.error(format!("expected a start and an end for {sessions}, found {times}"))
        );
    }
    let pairs = times.as_chunks().0.iter();
    pairs
        .map(|&[start, end]| {
            Ok(Session {
                start: time(start, unit, marks)?,
                end: time(end, unit, marks)?,
                cell: start,
            })
        })
        .collect()
}
