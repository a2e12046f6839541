//! A step in words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::steps::{Step, Steps, words_of};
use super::terms::Topics;
use super::{disk, seconds};
use crate::sim::Violation;
use crate::sim::upgrade::UPGRADE;
use crate::trace::log::{Kind, Row};
use crate::trace::value::{Field, Value, is_wrapped_plainly};
use crate::trace::words::{name, names};

/// The most bytes for what begins a step or is evidence, and for anything else.
const LONG: usize = 90;
pub(super) const SHORT: usize = 44;
/// Of each kind of effect.
const MOST_LISTED: usize = 3;
const MOST_BUNDLED: usize = 2;
/// Of a type's values in the whole run, so many are asked what varies.
const MOST_RIVALS: usize = 12;

pub(super) struct Teller<'a> {
    pub steps: &'a Steps<'a>,
    pub topics: &'a Topics,
    pub told: &'a BTreeSet<usize>,
    evidence: BTreeSet<u64>,
    /// The serials of the drops that have lines of their own.
    pub drops_told: BTreeSet<u64>,
    /// By type, the texts of the story's messages and observations, and of some others.
    rivals: BTreeMap<&'a str, [Vec<&'a Row>; 2]>,
    /// How many steps change each field. What changes seldom is told first.
    churn: BTreeMap<String, usize>,
}

impl<'a> Teller<'a> {
    pub fn new(
        steps: &'a Steps<'a>,
        topics: &'a Topics,
        told: &'a BTreeSet<usize>,
        violation: &Violation,
    ) -> Self {
        let mut rivals = BTreeMap::<_, [Vec<_>; 2]>::new();
        for (place, step) in steps.all.iter().enumerate() {
            let outputs = step.effects_of(Kind::Observe).chain(step.effects_of(Kind::Send));
            for row in [step.row.content()].into_iter().chain(outputs) {
                let set = &mut rivals.entry(&*row.label).or_default()
                    [usize::from(!told.contains(&place))];
                if set.len() < MOST_RIVALS && set.iter().all(|it: &&Row| it.text != row.text) {
                    set.push(row);
                }
            }
        }
        let mut churn = BTreeMap::new();
        for change in steps.all.iter().flat_map(|step| step.changes.iter().flatten()) {
            *churn.entry(words_of(&change.path)).or_default() += 1;
        }
        let evidence = violation.evidence.iter().map(|it| it.0).collect();
        Self { steps, topics, told, evidence, drops_told: BTreeSet::new(), rivals, churn }
    }

    /// A message or an observation, which above all shows how it differs from those of `foil`.
    pub fn gist(&self, row: &Row, most_bytes: usize, foil: Option<&Step>) -> String {
        let foils = foil.iter().flat_map(|step| &step.effects).filter(|it| it.label == row.label);
        let others = self.rivals.get(&*row.label).into_iter().flatten();
        let sets = [Vec::from_iter(foils.copied())].into_iter().chain(others.cloned());
        let sets = Vec::from_iter(
            sets.map(|set| Vec::from_iter(set.iter().map(|it| Value::of(&it.text)))),
        );
        let value = Value::of(&row.text);
        let mut cores = Vec::from_iter(value.cores(&row.label).into_iter().enumerate());
        // Of a bundle's messages, those that the checker speaks of come first.
        cores.sort_by_key(|(_, core)| Reverse(self.topics.bearing(core.text()).to_bits()));
        let bytes = if cores.len() > 1 { SHORT.max(most_bytes / MOST_BUNDLED) } else { most_bytes };
        let parts = cores.iter().take(MOST_BUNDLED).map(|&(place, core)| {
            let rivals = sets.iter().map(|set| {
                Vec::from_iter(set.iter().filter_map(|it| it.cores(&row.label).get(place).copied()))
            });
            core.gist(bytes, &Vec::from_iter(rivals))
        });
        let more =
            (cores.len() > MOST_BUNDLED).then(|| format!("{} more", cores.len() - MOST_BUNDLED));
        Vec::from_iter(parts.chain(more)).join(" + ")
    }

    pub fn loss(&self, drop: &Row) -> String {
        let message =
            drop.send.as_ref().map_or_else(|| type_of(drop), |it| self.gist(it, LONG, None));
        format!("{} never gets {message} from {}", name(drop.peer), name(drop.other))
    }

    pub fn step(&self, step: &Step) -> String {
        let mut clauses = vec![self.prompt(step.row)];
        clauses.extend(self.effects(step, None));
        clauses.join("; ")
    }

    /// What began a handler.
    pub fn prompt(&self, row: &Row) -> String {
        let peer = row.peer;
        match (row.kind, &*row.label) {
            (Kind::Start, UPGRADE) => format!("{peer} restarts as another version"),
            (Kind::Start, _) if row.size > 0 => format!("{peer} restarts"),
            (Kind::Start, _) => format!("{peer} starts"),
            (Kind::Call, "leave") => format!("{peer} is told to leave"),
            (Kind::Call, "live") => format!("{peer} reports"),
            (Kind::Call, _) => format!("{peer} is called by the test"),
            (Kind::Timer, _) if row.text == "()" => format!("{peer}'s timer fires"),
            (Kind::Timer, _) => format!("{peer}'s timer {} fires", row.label),
            _ => {
                let (message, sent) =
                    (self.gist(row.content(), LONG, None), seconds(row.content().at));
                let mishap = match (row.is_copy, row.is_late) {
                    (true, _) => format!(" AGAIN (a duplicate, sent at {sent})"),
                    (_, true) => format!(" LATE (sent at {sent})"),
                    _ => String::new(),
                };
                format!("{peer} gets {message} from {}{mishap}", name(row.other))
            }
        }
    }

    /// With a `foil`, it leaves out what that step does too, and is more exact about the rest.
    pub fn effects(&self, step: &Step, foil: Option<&Step>) -> Vec<String> {
        let is_shared =
            |row: &Row| foil.is_some_and(|foil| foil.effects.iter().any(|it| is_same(it, row)));
        let own = |kind| step.effects_of(kind).filter(|row| !is_shared(row));

        let reads = own(Kind::Read).filter(|_| step.row.kind == Kind::Start);
        let reads = listed(reads.map(|row| format!("`{}`", row.label)));
        let is_cited = |row: &&Row| foil.is_none() && self.evidence.contains(&row.size);
        let (cited, mut others): (Vec<_>, Vec<_>) = own(Kind::Observe).partition(is_cited);
        others.sort_by_key(|row| Reverse(self.topics.bearing(&row.text).to_bits()));
        let observations = match cited.is_empty() {
            true if foil.is_some() => listed(others.iter().map(|row| self.gist(row, SHORT, foil))),
            true => {
                let first = others.first().map(|row| self.gist(row, 2 * LONG / 3, None));
                let more = (others.len() > 1).then(|| format!(" and {} more", others.len() - 1));
                String::from_iter(first.into_iter().chain(more))
            }
            false => listed(cited.iter().map(|row| self.gist(row, LONG, foil))),
        };
        let is_news = step.row.kind != Kind::Start && foil.is_none();
        let mut changes = Vec::from_iter(step.changes.iter().flatten().filter(|_| is_news));
        changes.sort_by_key(|change| self.churn.get(&words_of(&change.path)));
        let clauses = [
            ("reads ", reads),
            ("", listed(changes.into_iter().map(change_words))),
            ("", disk::clauses(self, step, foil).join("; ")),
            ("observes ", observations),
            ("sends ", self.sends(step, own(Kind::Send), foil)),
        ];
        let clauses = clauses.into_iter().filter(|(_, what)| !what.is_empty());
        clauses.map(|(verb, what)| format!("{verb}{what}")).collect()
    }

    /// Which of some messages a fault in force keeps from arriving.
    fn losses(&self, sends: &[&Row]) -> Option<String> {
        let drop_of =
            |send: &&Row| self.steps.landings_of(send).first().filter(|it| it.kind == Kind::Drop);
        let drops = Vec::from_iter(
            sends.iter().filter_map(drop_of).filter(|it| !self.drops_told.contains(&it.serial)),
        );
        let cause = cause_words(&drops.first()?.text);
        Some(match drops.len() == sends.len() {
            true => format!(" (lost: {cause})"),
            false => format!(" (lost to {}: {cause})", names(drops.iter().map(|it| it.peer))),
        })
    }

    fn sends<'b>(
        &self,
        step: &Step,
        sends: impl Iterator<Item = &'b Row>,
        foil: Option<&Step>,
    ) -> String {
        let mut sorts = Vec::<Vec<&Row>>::new();
        for send in sends {
            // With a foil each is quoted, so it must be the very same.
            let is_like =
                |it: &Row| it.label == send.label && (foil.is_none() || it.text == send.text);
            match sorts.iter_mut().find(|sort| is_like(sort[0])) {
                Some(sort) => sort.push(send),
                None => sorts.push(vec![send]),
            }
        }
        let is_told = |send: &&Row| {
            let mut landings = self.steps.landings_of(send).iter();
            landings
                .any(|it| self.steps.place_of(it.serial).is_some_and(|it| self.told.contains(&it)))
        };
        // What the story goes on with comes first.
        sorts.sort_by_key(|sort| foil.is_some() || !sort.iter().any(is_told));
        let is_alone = sorts.len() == 1 && step.changes.as_ref().is_none_or(Vec::is_empty);
        listed(sorts.iter().map(|sort| {
            let to = names(sort.iter().map(|send| send.other));
            let to = to + &self.losses(sort).filter(|_| foil.is_none()).unwrap_or_default();
            let is_one_text = sort.iter().all(|send| send.text == sort[0].text);
            let is_one_text = is_one_text && !sort[0].label.contains(" + ");
            match foil {
                Some(_) => format!("{} to {to}", self.gist(sort[0], LONG, foil)),
                None if is_alone && is_one_text && !sort.iter().any(is_told) => {
                    format!("{} to {to}", self.gist(sort[0], SHORT, None))
                }
                None => format!("{} to {to}", type_of(sort[0])),
            }
        }))
    }
}

pub(super) fn is_same(one: &Row, other: &Row) -> bool {
    (one.kind, one.other, &one.label, &one.text)
        == (other.kind, other.other, &other.label, &other.text)
}

/// A message's name, as the page has it.
pub(super) fn type_of(row: &Row) -> String {
    if is_wrapped_plainly(&row.text, &row.label) {
        return row.label.clone();
    }
    let mut names =
        Vec::from_iter(row.label.split(" + ").filter_map(|path| path.rsplit("::").next()));
    let mut seen = BTreeSet::new();
    names.retain(|name| seen.insert(*name));
    names.join(" + ")
}

fn change_words(Field { path, before, after }: &Field) -> String {
    let [old, new] = [before, after].map(|text| Value::of(text));
    // The last name will do, with any place in a collection.
    let last_name = |path: &str| path.rfind('.').map_or(0, |dot| dot + 1);
    let start = path
        .find('[')
        .map_or(last_name(path.trim_end_matches(|it: char| it.is_numeric() || it == '.')), |end| {
            last_name(&path[..end])
        });
    let path = if path.is_empty() { "its state" } else { &path[start..] };
    match (before.is_empty(), after.is_empty()) {
        (true, _) => format!("{path}: + {}", new.gist(SHORT, &[])),
        (_, true) => format!("{path}: − {}", old.gist(SHORT, &[])),
        _ if old.name() != new.name() && before.len() + after.len() > SHORT => {
            let [old, new] = [old, new].map(|it| Value::of(it.name()).gist(SHORT / 2, &[]));
            format!("{path}: {old} → {new}")
        }
        _ => format!(
            "{path}: {} → {}",
            old.gist(SHORT / 2, &[vec![&new]]),
            new.gist(SHORT / 2, &[vec![&old]])
        ),
    }
}

/// Why a message was dropped.
pub(super) fn cause_words(cause: &str) -> String {
    match cause {
        "loss" | "burst" => "by chance".to_owned(),
        "fault" => "by a fault".to_owned(),
        other => other.replace(['-', '_'], " "),
    }
}

/// The first few that differ, and how many more there are.
pub(super) fn listed(items: impl Iterator<Item = String>) -> String {
    let mut seen = BTreeSet::new();
    let mut items = Vec::from_iter(items.filter(|item| seen.insert(item.clone())));
    if let Some(more @ 2..) = items.len().checked_sub(MOST_LISTED - 1) {
        items.truncate(MOST_LISTED - 1);
        items.push(format!("and {more} more"));
    }
    items.join(", ")
}
