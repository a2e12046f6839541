//! The log as a list of handlers, each with what it did and what it followed from.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::actor::{Digest, Evidence, Instant, PeerId, mix};
use crate::trace::log::{Kind, Log, Row};
use crate::trace::value::{Field, Value};

/// One handler.
pub(super) struct Step<'a> {
    pub row: &'a Row,
    pub effects: Vec<&'a Row>,
    /// What it changed in its actor; `None` if that cannot be seen.
    pub changes: Option<Vec<Field<'a>>>,
    /// The step that sent its message, or set its timer.
    pub cause: Option<usize>,
    /// The steps that wrote what it read from its disk.
    pub writers: Vec<usize>,
    /// The same peer's step before it.
    pub previous: Option<usize>,
    /// Equal for steps that take the same sort of input, and do the same sorts of thing.
    pub shape: u64,
}

impl<'a> Step<'a> {
    pub fn effects_of(&self, kind: Kind) -> impl Iterator<Item = &'a Row> {
        self.effects.iter().copied().filter(move |row| row.kind == kind)
    }

    /// Whether it is seen to leave a mark on its peer, or to tell the checkers anything.
    pub fn leaves_mark(&self) -> bool {
        self.changes.as_ref().is_some_and(|changes| !changes.is_empty())
            || self.effects.iter().any(|row| matches!(row.kind, Kind::Write | Kind::Observe))
    }

    /// Whether it is known to leave its peer as it was.
    pub fn is_idle(&self) -> bool {
        self.changes.is_some() && !self.leaves_mark()
    }

    /// Whether nothing came in, and nothing is seen to come of it. A restart is news in itself.
    pub fn is_silent(&self) -> bool {
        let is_news =
            self.row.kind == Kind::Deliver || self.row.kind == Kind::Start && self.row.size > 0;
        !is_news && !self.leaves_mark() && self.effects_of(Kind::Send).next().is_none()
    }

    /// Whether it is a connection's own business, of which no application hears.
    pub fn is_socket_upkeep(&self) -> bool {
        let is_upkeep = |row: &Row| match row.label.rsplit_once("Socket::") {
            Some((_, kind)) => {
                matches!(kind, "Accept" | "Ack" | "Probe" | "Reset")
                    || row.text.contains("(resent, ")
            }
            None => row.kind == Kind::Timer && row.text.contains("Socket"),
        };
        let is_greeting = self.row.content().label.ends_with("Socket::Connect");
        (is_greeting || is_upkeep(self.row.content()))
            && self.changes.as_ref().is_none_or(Vec::is_empty)
            && self.effects.iter().all(|row| row.kind == Kind::Send && is_upkeep(row))
    }

    /// The type of its message, or the variant of its timer, without any numbers.
    pub fn prompt(&self) -> String {
        match self.row.kind {
            Kind::Timer => words_of(&self.row.text),
            _ => self.row.content().label.clone(),
        }
    }

    fn work_out_shape(&self) -> u64 {
        let sort = |row: &&Row| match row.kind {
            Kind::Send => Some(Digest::of(&(&row.label, flags_of(&row.text))).hash()),
            Kind::Observe => Some(Digest::of(&row.label).hash()),
            Kind::Write | Kind::Sync => Some(row.kind as u64),
            _ => None,
        };
        let changes = self.changes.iter().flatten().map(|change| {
            Digest::of(&(words_of(&change.path), change.before.is_empty(), change.after.is_empty()))
                .hash()
        });
        let mut sorts = Vec::from_iter(self.effects.iter().filter_map(sort).chain(changes));
        sorts.sort_unstable();
        sorts.dedup();
        let input = (self.row.kind as u8, self.prompt(), flags_of(&self.row.content().text));
        sorts.into_iter().fold(Digest::of(&input).hash(), mix)
    }
}

/// Without any numbers.
pub(super) fn words_of(text: &str) -> String {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    Vec::from_iter(words.filter(|word| word.chars().all(|it| !it.is_numeric()))).concat()
}

/// What tells a refusal from a grant, and a heartbeat from news.
fn flags_of(text: &str) -> [bool; 4] {
    ["true", "false", "None", "[]"].map(|flag| text.contains(flag))
}

pub(super) struct Steps<'a> {
    pub all: Vec<Step<'a>>,
    /// The rows that are neither handlers nor their effects.
    pub others: Vec<&'a Row>,
    /// By the serial of a send, its deliveries and drops.
    pub landings: FxHashMap<u64, Vec<&'a Row>>,
    /// The stretches of time of which the log has only a sample.
    thinned: Vec<[u64; 2]>,
    places: FxHashMap<u64, usize>,
}

impl<'a> Steps<'a> {
    pub fn of(log: &'a Log) -> Self {
        let thinned = log.thinned();
        let (landings, places) = (FxHashMap::default(), FxHashMap::default());
        let mut steps = Self { all: Vec::new(), others: Vec::new(), landings, thinned, places };
        let (mut latest, mut written) = (BTreeMap::new(), BTreeMap::<(PeerId, &str), _>::new());
        for row in log.rows() {
            if let Some(send) = &row.send {
                steps.landings.entry(send.serial).or_default().push(row);
            }
            let cause = steps.behind(row);
            if row.kind.is_handler() {
                let previous = latest.insert(row.peer, steps.all.len());
                steps.places.insert(row.serial, steps.all.len());
                let (effects, writers) = (Vec::new(), Vec::new());
                steps.all.push(Step {
                    row,
                    effects,
                    changes: None,
                    cause,
                    writers,
                    previous,
                    shape: 0,
                });
                continue;
            }
            let Some(place) = cause.filter(|_| row.kind != Kind::Drop) else {
                steps.others.push(row);
                continue;
            };
            let step = &mut steps.all[place];
            step.effects.push(row);
            match (row.kind, &row.state) {
                (Kind::Write, _) => _ = written.insert((row.peer, &row.label), place),
                (Kind::Read, _) => step.writers.extend(written.get(&(row.peer, &row.label))),
                (_, Some([before, after])) if before == after => step.changes = Some(Vec::new()),
                (_, Some([before, after])) => {
                    let mut fields = Value::of(before).beside(&Value::of(after));
                    fields.retain(|field| field.before != field.after);
                    step.changes = Some(fields);
                }
                _ => {}
            }
        }
        steps.all.iter_mut().for_each(|step| step.shape = step.work_out_shape());
        steps
    }

    /// The step that a row is an effect of, or that sent its message or set its timer.
    pub fn behind(&self, row: &Row) -> Option<usize> {
        self.place_of(row.content().cause?)
    }

    pub fn is_whole(&self, from: Instant, to: Instant) -> bool {
        self.thinned.iter().all(|&[first, last]| last < from.0 || to.0 < first)
    }

    pub fn place_of(&self, serial: u64) -> Option<usize> {
        self.places.get(&serial).copied()
    }

    pub fn observing(&self, evidence: Evidence) -> Option<usize> {
        self.all
            .iter()
            .position(|it| it.effects_of(Kind::Observe).any(|row| row.size == evidence.0))
    }

    pub fn landings_of(&self, send: &Row) -> &[&'a Row] {
        self.landings.get(&send.serial).map_or(&[], Vec::as_slice)
    }

    /// The steps that a step's messages began.
    pub fn receivers(&self, step: &Step) -> impl Iterator<Item = usize> {
        let landings = step.effects_of(Kind::Send).flat_map(|send| self.landings_of(send));
        landings.filter_map(|row| self.place_of(row.serial))
    }

    /// The timer, the start or the call from which a step's messages stem.
    pub fn origin<'b>(&'b self, step: &'b Step<'a>, most_hops: usize) -> Option<&'b Step<'a>> {
        let causes = std::iter::successors(Some(step), |step| Some(&self.all[step.cause?]));
        causes.take(most_hops + 1).find(|it| it.row.kind != Kind::Deliver)
    }

    /// A peer's steps from one of them backwards.
    pub fn back_from(&self, step: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(step, |&step| self.all[step].previous)
    }
}
