//! Which column of a trace holds what.

use crate::input::InputError;
use crate::input::table::{Cell, Row, Unit, is_number};
use crate::input::wording::quote;

/// The best names come first, so `node_id` wins over `node_name`, and `peer` over `id`.
const PEER: [&[&str]; 3] = [
    &["peer", "node", "host", "peerid", "nodeid", "hostid"],
    &["peername", "nodename", "hostname"],
    &["name", "id"],
];
#[rustfmt::skip]
const START: &[&str] = &[
    "start", "started", "begin", "join", "joined", "arrival", "login", "from", "up", "online",
];
#[rustfmt::skip]
const END: &[&str] = &[
    "end", "ended", "stop", "finish", "leave", "left", "departure", "logout", "to", "down", "offline",
];
const LENGTH: &[&str] = &["duration", "length"];
/// `time` and `timestamp` leave nothing once their filler is gone.
const MOMENT: &[&str] = &["", "t", "when"];
/// Words that do not change what a column of times holds. Any other may, as in `end_reason`.
#[rustfmt::skip]
const FILLER: &[&str] = &[
    "time", "timestamp", "ts", "at", "in", "of", "session", "event", "peer", "node", "unix", "epoch",
    "utc", "offset",
];

/// Names for a column that may say whether the peer was up, and the values that say it was not.
const STATE: &[&str] = &["state", "status", "type", "available", "availability", "alive", "isup"];
const DOWN: &[&str] = &["0", "down", "off", "offline", "false", "no", "dead", "unavailable"];

/// The columns of a session list, counted from 0.
pub(super) struct Columns {
    pub peer: usize,
    pub start: TimeColumn,
    pub end: TimeColumn,
    /// Whether `end` holds the session's length instead.
    pub end_is_length: bool,
    /// The Failure Trace Archive's: whether the node was up, and the system that it is part of.
    pub event_type: Option<usize>,
    pub platform: Option<usize>,
    /// Other columns, which could change what a row means.
    states: Vec<usize>,
    /// How many cells a row may have.
    pub width: usize,
}

/// A column of times, and the unit that its name gives.
pub(super) struct TimeColumn {
    pub index: usize,
    pub unit: Option<Unit>,
}

impl TimeColumn {
    pub fn at(index: usize) -> Self {
        Self { index, unit: None }
    }

    /// The unit of its bare numbers, in a file whose unit is otherwise `usual`.
    pub fn unit_or<'a>(&'a self, usual: &'a str) -> &'a str {
        self.unit.as_ref().map_or(usual, |unit| &unit.word)
    }
}

impl Columns {
    /// The columns of a list with no header: peer, start and end.
    pub fn by_position() -> Self {
        let (start, end) = (TimeColumn::at(1), TimeColumn::at(2));
        Self {
            peer: 0,
            start,
            end,
            end_is_length: false,
            event_type: None,
            platform: None,
            states: Vec::new(),
            width: 3,
        }
    }

    /// Takes the units from a row such as `,ms,ms` below the header. Says whether it is such a row.
    pub fn take_units(&mut self, row: Row<'_>) -> Result<bool, InputError> {
        let text = |column: &TimeColumn| {
            let text = row.cells().nth(column.index).map_or("", |cell| cell.text);
            text.trim_matches(['(', ')', '[', ']'])
        };
        let fits = |column| text(column) == "-" || Unit::named(text(column), row.line).is_some();
        if !fits(&self.start) || !fits(&self.end) || row.cells().any(|cell| is_number(cell.text)) {
            return Ok(false);
        }
        for column in [&mut self.start, &mut self.end] {
            let below = Unit::named(text(column), row.line);
            column.unit = Unit::agreed(column.unit.take().into_iter().chain(below))?;
        }
        Ok(true)
    }

    pub fn named_by(row: Row<'_>) -> Result<Self, InputError> {
        let names = Names::of(row);
        if let Some(index) = names.plain(&["unit", "units", "timeunit"], "unit")? {
            let cause =
                "a column of units is not read; put the unit in the names, as in `start_ms`";
            return Err(names.columns[index].0.error(cause));
        }
        let is_state = |&index: &usize| STATE.contains(&&*names.columns[index].1.concat());
        let start = names.time(START, "start")?.ok_or_else(|| names.lacks(START, "start"))?;
        let named_end = names.time(END, "end")?;
        let end_is_length = named_end.is_none();
        let end = if end_is_length { names.time(LENGTH, "length")? } else { named_end };
        let end = end.ok_or_else(|| names.lacks(END, "end"))?;
        Ok(Self {
            peer: names.peer(&[start.index, end.index])?,
            start,
            end,
            end_is_length,
            event_type: names.plain(&["eventtype"], "event's type")?,
            platform: names.plain(&["platformid"], "platform")?,
            states: (0..names.columns.len()).filter(is_state).collect(),
            width: names.columns.len(),
        })
    }

    /// A row that may stand for a downtime must not be taken for a session.
    pub fn check_is_session(&self, cells: &[Cell<'_>]) -> Result<(), InputError> {
        let mut states = self.states.iter().filter_map(|&index| cells.get(index));
        let down = states.find(|cell| DOWN.iter().any(|it| it.eq_ignore_ascii_case(cell.text)));
        down.filter(|_| self.event_type.is_none()).map_or(Ok(()), |cell| {
            Err(cell.error(format!(
                "{} may mean that the peer was down; if so remove such rows, and if not rename the column",
                quote(cell.text)
            )))
        })
    }
}

/// The cells of a header, each with its words.
pub(super) struct Names<'a> {
    line: usize,
    columns: Vec<(Cell<'a>, Vec<String>)>,
}

impl<'a> Names<'a> {
    pub fn of(row: Row<'a>) -> Self {
        Self { line: row.line, columns: row.headings().collect() }
    }

    /// Whether the row speaks of a start and an end, as the header of a session list does.
    pub fn head_sessions(&self) -> bool {
        let is_prose = self.columns.iter().any(|(_, words)| words == &["and"] || words == &["or"]);
        let (start, end) = (self.mention(START), self.mention(END).or(self.mention(LENGTH)));
        !is_prose && start.zip(end).is_some_and(|(start, end)| start.text != end.text)
    }

    /// Whether the row names a moment, as the header of a list of events does.
    pub fn head_events(&self) -> bool {
        let has_number = self.columns.iter().any(|(cell, _)| is_number(cell.text));
        !has_number && !matches!(self.moment(), Ok(None))
    }

    /// Whether the row is the header of a table of the Failure Trace Archive.
    pub fn head_archive(&self) -> bool {
        self.head_sessions() && !matches!(self.plain(&["eventtype"], ""), Ok(None))
    }

    /// The column of the time at which an event happens.
    pub fn moment(&self) -> Result<Option<TimeColumn>, InputError> {
        self.time(MOMENT, "time")
    }

    /// The peer's column. Of three, it is the one that is not `taken`, whatever its name.
    pub fn peer(&self, taken: &[usize]) -> Result<usize, InputError> {
        for known in PEER {
            if let Some(index) = self.plain(known, "peer")? {
                return Ok(index);
            }
        }
        let only_other = (0..3).find(|index| self.columns.len() == 3 && !taken.contains(index));
        only_other.ok_or_else(|| self.lacks(PEER[0], "peer"))
    }

    fn plain(&self, known: &[&str], what: &str) -> Result<Option<usize>, InputError> {
        self.only(what, |words| known.contains(&&*words.concat()))
    }

    /// A name may give a unit, as `start_ms` does.
    fn time(&self, known: &[&str], what: &str) -> Result<Option<TimeColumn>, InputError> {
        let unit = |word: &String| Unit::named(word, self.line);
        let index = self.only(what, |words| {
            let telling =
                words.iter().filter(|it| !FILLER.contains(&it.as_str()) && unit(it).is_none());
            let name = String::from_iter(telling.map(String::as_str));
            let is_time = !name.is_empty() || words.iter().any(|word| word.starts_with("time"));
            is_time && known.contains(&name.trim_end_matches("time"))
        })?;
        let Some(index) = index else { return Ok(None) };
        let unit = Unit::agreed(self.columns[index].1.iter().filter_map(unit))?;
        Ok(Some(TimeColumn { index, unit }))
    }

    fn only(
        &self,
        what: &str,
        fits: impl Fn(&[String]) -> bool,
    ) -> Result<Option<usize>, InputError> {
        let mut found = self.columns.iter().enumerate().filter(|(_, (_, words))| fits(words));
        match (found.next(), found.next()) {
            (Some((_, (one, _))), Some((_, (other, _)))) => {
                let (first, second) = (quote(one.text), quote(other.text));
                Err(other
                    .error(format!("{first} and {second} could both be the {what}; rename one")))
            }
            (first, _) => Ok(first.map(|(index, _)| index)),
        }
    }

    fn mention(&self, known: &[&str]) -> Option<Cell<'a>> {
        let is_known = |word: &String| known.contains(&word.trim_end_matches("time"));
        self.columns.iter().find(|(_, words)| words.iter().any(is_known)).map(|&(cell, _)| cell)
    }

    fn lacks(&self, known: &[&str], what: &str) -> InputError {
        match self.mention(known) {
            Some(cell) => cell.error(format!(
                "{} may not be the {what}; if it is, call it `{what}`{}",
                quote(cell.text),
                if what == "peer" { "" } else { ", with a unit such as `ms` or none" }
            )),
            None => InputError::new(format!("the header names no {what}")).at_line(self.line),
        }
    }
}
