//! What a step did to its disk, in the order that it did so.

use std::collections::BTreeSet;

use super::steps::Step;
use super::wording::{SHORT, Teller, is_same, listed};
use crate::sim::Written;
use crate::trace::log::{Kind, Row};

const MOST_CLAUSES: usize = 5;

/// Calls in a row that are of one sort.
struct Clause {
    verb: &'static str,
    is_at_risk: bool,
    objects: Vec<String>,
}

/// With a `foil`, it leaves out what that step does too.
pub(super) fn clauses(teller: &Teller, step: &Step, foil: Option<&Step>) -> Vec<String> {
    let calls = Vec::from_iter(
        step.effects.iter().copied().filter(|it| matches!(it.kind, Kind::Write | Kind::Sync)),
    );
    let foils = || foil.iter().flat_map(|foil| &foil.effects);
    let mut clauses = Vec::<Clause>::new();
    for (place, &row) in calls.iter().enumerate() {
        let (before, after) = (&calls[..place], &calls[place + 1..]);
        if foils().any(|it| is_same(it, row)) || goes_without_saying(before.last(), row, after) {
            continue;
        }
        let (name, text) = (format!("`{}`", row.label), &row.text);
        let (verb, object) = match written(row) {
            None => ("syncs", name),
            Some(Written::Made) => ("creates", name),
            Some(Written::Removed) => ("removes", name),
            Some(Written::Renamed) => ("renames", format!("`{text}` to {name}")),
            Some(_) if text.is_empty() => ("removes", name),
            // Where both write one key, only the value tells them apart.
            Some(_) if foils().any(|it| (it.kind, &it.label) == (row.kind, &row.label)) => {
                ("writes", format!("{name} as {}", teller.gist(row, SHORT, foil)))
            }
            Some(_) => ("writes", name),
        };
        let is_at_risk = row.kind == Kind::Write && !after.iter().any(|it| saves(it, row));
        match clauses.last_mut().filter(|it| (it.verb, it.is_at_risk) == (verb, is_at_risk)) {
            Some(clause) => clause.objects.push(object),
            None => clauses.push(Clause { verb, is_at_risk, objects: vec![object] }),
        }
    }
    let mut words = Vec::from_iter(clauses.iter().map(Clause::words));
    if let Some(more @ 2..) = words.len().checked_sub(MOST_CLAUSES - 1) {
        // The last calls are the likeliest to be unsynced.
        words.splice(1..=more, ["…".to_owned()]);
    }
    words
}

impl Clause {
    fn words(&self) -> String {
        let objects = match BTreeSet::from_iter(&self.objects).len() {
            many @ 3.. if self.verb == "writes" => format!("{many} keys"),
            _ => listed(self.objects.iter().cloned()),
        };
        format!("{} {objects}{}", self.verb, if self.is_at_risk { " with no sync" } else { "" })
    }
}

fn written(row: &Row) -> Option<Written> {
    (row.kind == Kind::Write).then(|| Written::ALL[row.size as usize])
}

/// Whether a call is the sync that makes a write safe.
fn saves(call: &Row, write: &Row) -> bool {
    let needed = match written(write) {
        None => return false,
        Some(Written::Value) => "",
        Some(Written::Bytes) => &write.label,
        Some(_) => write.label.rsplit_once('/').map_or("/", |(directory, _)| directory),
    };
    call.kind == Kind::Sync && call.label == needed
}

/// A sync of what has just been written, or the making of a file that is about to be.
fn goes_without_saying(last: Option<&&Row>, row: &Row, after: &[&Row]) -> bool {
    let is_filled = |it: &&Row| written(it) == Some(Written::Bytes) && it.label == row.label;
    match written(row) {
        None => row.label.is_empty() || last.is_some_and(is_filled),
        Some(Written::Made) => after.first().is_some_and(is_filled),
        Some(_) => false,
    }
}
