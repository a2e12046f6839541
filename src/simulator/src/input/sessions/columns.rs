//! Which column of a session list holds what.

use crate::input::quantity::is_time_unit;
use crate::input::table::Row;

// Each list has its best name first, so `peer` wins over `session_id`.
const PEER: &[&str] = &["peer", "node", "host", "peerid", "nodeid", "name", "id"];
const START: &[&str] =
    &["start", "starttime", "begin", "join", "arrival", "login", "from", "up", "online"];
const END: &[&str] =
    &["end", "endtime", "stop", "finish", "leave", "departure", "logout", "to", "down", "offline"];
const LENGTH: &[&str] = &["duration", "length"];

/// The columns of a session list, counted from 0.
pub(super) struct Columns {
    pub peer: usize,
    pub start: TimeColumn,
    pub end: TimeColumn,
    /// Whether `end` holds the session's length instead.
    pub end_is_length: bool,
    /// How many cells a row may have.
    pub width: usize,
}

/// A column of times, and the unit of its bare numbers.
pub(super) struct TimeColumn {
    pub index: usize,
    pub unit: String,
}

impl Columns {
    /// The columns of a list with no header: peer, start and end, in seconds.
    pub(super) fn by_position() -> Self {
        let seconds = |index| TimeColumn { index, unit: "s".to_owned() };
        Self { peer: 0, start: seconds(1), end: seconds(2), end_is_length: false, width: 3 }
    }

    /// The columns that a row names, if it is a header. A name may give a unit, as `start_ms` does.
    pub(super) fn named_by(row: Row<'_>) -> Option<Self> {
        let names = Vec::from_iter(row.headings().map(|(_, words)| words));
        let find = |known: &[&str], taken: &[usize]| {
            let free = || (0..names.len()).filter(|index| !taken.contains(index));
            known.iter().find_map(|known| {
                free().find(|&index| names[index].iter().any(|word| word == known))
            })
        };
        let start = find(START, &[])?;
        let named_end = find(END, &[start]);
        let end = named_end.or_else(|| find(LENGTH, &[start]))?;
        let only_other = (0..3).find(|index| names.len() == 3 && ![start, end].contains(index));
        let peer = find(PEER, &[start, end]).or(only_other)?;
        let time = |index: usize| {
            let unit = names[index].iter().rfind(|word| is_time_unit(word));
            TimeColumn { index, unit: unit.map_or("s", String::as_str).to_owned() }
        };
        Some(Self {
            peer,
            start: time(start),
            end: time(end),
            end_is_length: named_end.is_none(),
            width: names.len(),
        })
    }
}
