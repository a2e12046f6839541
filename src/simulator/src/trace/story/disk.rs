//! What a step did to its disk, in the order that it did so.

use std::cmp::Reverse;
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
    is_of_files: bool,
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
        let (is_at_risk, is_of_files) = (is_at_risk(row, after), !row.edits.is_empty());
        let is_alike = |it: &&mut Clause| {
            (it.verb, it.is_at_risk) == (verb, is_at_risk)
                && (verb != "writes" || it.is_of_files == is_of_files)
        };
        match clauses.last_mut().filter(is_alike) {
            Some(clause) => clause.objects.push(object),
            None => clauses.push(Clause { verb, is_at_risk, is_of_files, objects: vec![object] }),
        }
    }
    abridged(&clauses)
}

/// Of too many clauses, it keeps those at risk before all, then the first, then the last.
fn abridged(clauses: &[Clause]) -> Vec<String> {
    let mut kept = Vec::from_iter(0..clauses.len());
    if kept.len() > MOST_CLAUSES {
        kept.sort_by_key(|&place| Reverse((clauses[place].is_at_risk, place == 0, place)));
        kept.truncate(MOST_CLAUSES - 1);
    }
    let words = |(place, it): (usize, &Clause)| kept.contains(&place).then(|| it.words());
    let mut words = Vec::from_iter(clauses.iter().enumerate().map(words));
    words.dedup_by(|one, other| one.is_none() && other.is_none());
    words.into_iter().map(|it| it.unwrap_or_else(|| "…".to_owned())).collect()
}

impl Clause {
    fn words(&self) -> String {
        let objects = match BTreeSet::from_iter(&self.objects).len() {
            many @ 3.. if self.verb == "writes" => {
                format!("{many} {}", if self.is_of_files { "files" } else { "keys" })
            }
            _ => listed(self.objects.iter().cloned()),
        };
        format!("{} {objects}{}", self.verb, if self.is_at_risk { " with no sync" } else { "" })
    }
}

fn written(row: &Row) -> Option<Written> {
    (row.kind == Kind::Write).then(|| Written::ALL[row.size as usize])
}

/// Whether it is a write that none of the later calls saves.
fn is_at_risk(row: &Row, after: &[&Row]) -> bool {
    let saves = |sync: &&Row| match row.edits.first() {
        Some(edit) => sync.edits.contains(edit),
        None => sync.label.is_empty(),
    };
    row.kind == Kind::Write && !after.iter().any(|it| it.kind == Kind::Sync && saves(it))
}

/// A sync of what has just been written, or the making of a file that is about to be, unless only
/// its name is at risk.
fn goes_without_saying(last: Option<&&Row>, row: &Row, after: &[&Row]) -> bool {
    let is_filled = |it: &&Row| written(it) == Some(Written::Bytes) && it.label == row.label;
    match (written(row), after) {
        (None, _) => row.label.is_empty() || last.is_some_and(is_filled),
        (Some(Written::Made), [next, rest @ ..]) => {
            is_filled(next) && (!is_at_risk(row, after) || is_at_risk(next, rest))
        }
        _ => false,
    }
}
