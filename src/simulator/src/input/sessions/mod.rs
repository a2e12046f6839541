//! Churn traces: when each node was up.

mod archive;
mod avt;
mod columns;
mod events;
mod format;
mod headings;
mod list;
mod numbering;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::table::{self, Cell, DecimalMarks, is_number};
use super::text::normalise;
use super::{InputError, format_duration, parse_duration, read_text};

const MAX_NODES: usize = 1_000_000;

/// A measured churn trace: the sessions of each node. Clones share the data.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use std::time::Duration;
/// use sandtable::input::Sessions;
///
/// let trace = Sessions::parse("trace.csv", "peer,start,end\n0,0,90\n2,30,20m")?;
/// assert_eq!((trace.nodes(), trace.end()), (3, Duration::from_secs(1200)));
/// assert_eq!(trace.of(0), [(Duration::ZERO, Duration::from_secs(90))]);
/// assert_eq!(trace.of(1), []);
///
/// let events = Sessions::parse("oversim.trace", "2 1 JOIN\n5 1 PUT a b")?;
/// assert_eq!(events.start(), Duration::from_secs(2));
/// assert!(events.warnings()[0].starts_with("only JOIN and LEAVE"));
/// assert_eq!(Sessions::load("absent.avt").unwrap_err().cause(), "no such file");
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sessions {
    by_node: Arc<[Vec<(Duration, Duration)>]>,
    end: Duration,
    warnings: Arc<[String]>,
}

impl Sessions {
    /// Reads an `.avt` file, a CSV file of peer, start and end, a table of the Failure Trace
    /// Archive or an OverSim trace.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let path = path.as_ref();
        Self::parse(&path.display().to_string(), &read_text(path)?)
    }

    /// Parses the text of such a file. Errors give `name` as the file.
    pub fn parse(name: &str, text: &str) -> Result<Self, InputError> {
        Self::read(name, &normalise(text)).map_err(|error| error.in_file(name))
    }

    /// The number of nodes, including those that are never up. It is at least 1.
    pub fn nodes(&self) -> usize {
        self.by_node.len()
    }

    /// The start and end of each session of a node, in order. No two touch, and none is empty.
    ///
    /// A node that is not in the trace has none.
    pub fn of(&self, node: usize) -> &[(Duration, Duration)] {
        self.by_node.get(node).map_or(&[], Vec::as_slice)
    }

    /// The earliest start of any session.
    pub fn start(&self) -> Duration {
        let starts = self.by_node.iter().filter_map(|sessions| sessions.first());
        starts.map(|&(start, _)| start).min().unwrap_or_default()
    }

    /// When the trace ends: with its last session, unless the file tells of a later time.
    pub fn end(&self) -> Duration {
        self.end
    }

    /// What was assumed or left out while reading, to be shown to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn read(name: &str, text: &str) -> Result<Self, InputError> {
        table::check_length(text)?;
        let mut marks = DecimalMarks::default();
        let trace = format::read(name, text, &mut marks)?;
        marks.check()?;
        let by_node: Arc<[_]> = trace.nodes.into_iter().map(merge).collect::<Result<_, _>>()?;
        let end = by_node.iter().filter_map(|sessions| sessions.last()).map(|&(_, end)| end).max();
        let end = end.ok_or_else(|| InputError::new("the trace has no sessions"))?;
        Ok(Self { by_node, end: end.max(trace.end), warnings: trace.warnings.into() })
    }
}

/// What a reader has found.
#[derive(Default)]
struct Trace<'a> {
    nodes: Vec<Vec<Session<'a>>>,
    /// The trace lasts at least until then.
    end: Duration,
    warnings: Vec<String>,
}

impl<'a> Trace<'a> {
    fn node(&mut self, node: usize) -> &mut Vec<Session<'a>> {
        self.nodes.resize_with(self.nodes.len().max(node + 1), Vec::new);
        &mut self.nodes[node]
    }
}

/// A session as written, with the cell to blame for it.
struct Session<'a> {
    start: Duration,
    end: Duration,
    cell: Cell<'a>,
}

/// Reads a time with its own unit, or a bare number of `unit`.
fn time<'a>(
    cell: Cell<'a>,
    unit: &str,
    marks: &mut DecimalMarks<'a>,
) -> Result<Duration, InputError> {
    let text = marks.read(cell);
    let is_bare = is_number(&text) && text.contains(|c: char| c.is_ascii_digit());
    let time =
        if is_bare { parse_duration(&format!("{text}{unit}")) } else { parse_duration(&text) };
    time.map_err(|error| cell.error(error.cause()))
}

/// Sorts one node's sessions, joins those that touch and drops the empty ones.
fn merge(mut sessions: Vec<Session<'_>>) -> Result<Vec<(Duration, Duration)>, InputError> {
    let span = |start, end| format!("from {} to {}", format_duration(start), format_duration(end));
    sessions.sort_by_key(|session| session.start);
    let mut merged: Vec<(Duration, Duration)> = Vec::new();
    for Session { start, end, cell } in
        sessions.into_iter().filter(|session| session.start != session.end)
    {
        match merged.last_mut() {
            _ if end < start => {
                return Err(
                    cell.error(format!("the session {} ends before it starts", span(start, end)))
                );
            }
            Some((last_start, last_end)) if start < *last_end => {
                let (this, other) = (span(start, end), span(*last_start, *last_end));
                return Err(
                    cell.error(format!("the session {this} overlaps this node's time up {other}"))
                );
            }
            Some((_, last_end)) if start == *last_end => *last_end = end,
            _ => merged.push((start, end)),
        }
    }
    Ok(merged)
}
