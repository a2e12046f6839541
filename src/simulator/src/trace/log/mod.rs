//! Turns happenings into rows that know their causes. The story and the page are both made of them.

mod archive;
mod row;

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Debug;
use std::rc::Rc;

use archive::Archive;
use row::FREE_BYTES;
pub(super) use row::{Kind, Row};
use serde_json::json;

use super::value::Value;
use super::words::{bounded, trouble};
use super::{Flights, Recent};
use crate::actor::{Address, Instant, PeerId, Safeguard, nanos};
use crate::sim::process::Token;
use crate::sim::upgrade::UPGRADE;
use crate::sim::{Access, Envelope, Happening, Life, Mishap, Report, Tap};

const MESSAGES_FOLLOWED: usize = 50_000;
/// A cancelled timer is never heard of again, so old settings must be forgotten.
const TIMERS_FOLLOWED: usize = 200_000;
const CLOCKS_STAND: &str = "; when it is set back, it stands still until it has caught up";
const TIMER_BYTES: usize = 44;
const LANDMARKS_KEPT: usize = 1000;
/// What long texts and states may take at first, and over a whole run that is known to fail.
const FIRST_RATION: usize = 500_000;
const FAILURE_RATION: u64 = 8_000_000;
const MOST_TEXT_BYTES: usize = 100_000;

/// A [`Tap`] that keeps a run's events within a bounded size.
pub(crate) struct Log {
    archive: Archive,
    /// The row that began the handler that is running.
    turn: Option<Rc<Row>>,
    /// Each send, with the handler that made it.
    flights: Flights<(Rc<Row>, Option<Rc<Row>>)>,
    late: Recent<u64, ()>,
    setters: Recent<(PeerId, u32), u64>,
    lives: BTreeMap<PeerId, u64>,
    states: BTreeMap<PeerId, Rc<str>>,
    /// The latest faults and wanted rows, which the archive might thin out.
    landmarks: VecDeque<Rc<Row>>,
    /// By their numbers, the observations to keep. By their serials, the rows to keep whole.
    cited: BTreeSet<u64>,
    wanted: BTreeSet<u64>,
    /// The bytes that long texts may yet take, and what each row adds to that.
    ration: usize,
    ration_per_row: usize,
    pub disabled: Vec<Safeguard>,
    /// The peers whose next life is of another version.
    upgrading: BTreeSet<PeerId>,
}

impl Default for Log {
    fn default() -> Self {
        Self {
            archive: Archive::default(),
            turn: None,
            flights: Flights::new(MESSAGES_FOLLOWED),
            late: Recent::new(MESSAGES_FOLLOWED),
            setters: Recent::new(TIMERS_FOLLOWED),
            lives: BTreeMap::new(),
            states: BTreeMap::new(),
            landmarks: VecDeque::new(),
            cited: BTreeSet::new(),
            wanted: BTreeSet::new(),
            ration: FIRST_RATION,
            ration_per_row: 0,
            disabled: Vec::new(),
            upgrading: BTreeSet::new(),
        }
    }
}

impl Log {
    /// For a run that is known to give this report. It keeps more, and the `wanted` rows whole.
    pub fn of_failure(report: &Report, wanted: BTreeSet<u64>) -> Self {
        let rows = 1 + 2 * report.events + report.network.sent;
        let evidence = report.violations.iter().take(1).flat_map(|it| &it.evidence);
        let cited = evidence.map(|evidence| evidence.0).collect();
        Self { ration_per_row: (FAILURE_RATION / rows) as usize, cited, wanted, ..Self::default() }
    }

    /// For a run that will be repeated if it fails. Its end is not kept whole, which saves making
    /// most rows of a long run.
    pub(super) fn do_without_end(&mut self) {
        self.archive.needs_no_end = true;
    }

    /// All that is kept, in order.
    pub(super) fn rows(&self) -> Vec<&Row> {
        let landmarks = self.landmarks.iter().flat_map(|row| row.send.iter().chain([row]));
        let mut rows = self.archive.rows();
        rows.extend(landmarks.map(|row| &**row));
        rows.sort_by_key(|row| row.serial);
        rows.dedup_by_key(|row| row.serial);
        rows
    }

    /// The first and last time of each stretch of which only a sample is kept.
    pub(super) fn thinned(&self) -> Vec<[u64; 2]> {
        self.archive.thinned()
    }

    pub(super) fn left_out(&self, kept: usize) -> Option<String> {
        self.archive.left_out(kept)
    }

    /// Keeps all that comes during a recovery, and the causes of the last row since a time.
    pub(super) fn keep(&mut self, is_recovering: bool, causes_since: Option<Instant>) {
        self.archive.set_recovering(is_recovering);
        causes_since.into_iter().for_each(|since| self.archive.keep_causes(since));
    }

    fn add(&mut self, row: Row) -> Rc<Row> {
        self.add_from(row, None)
    }

    fn add_from(&mut self, row: Row, sender: Option<Rc<Row>>) -> Rc<Row> {
        self.ration += self.ration_per_row;
        let row = self.archive.add(row, sender);
        let is_trouble =
            matches!(row.kind, Kind::Life | Kind::LostWrite | Kind::Fault | Kind::Repair);
        if is_trouble && self.landmarks.len() >= LANDMARKS_KEPT {
            let oldest = self.landmarks.iter().position(|it| it.kind == row.kind);
            oldest.into_iter().for_each(|place| _ = self.landmarks.remove(place));
        }
        if is_trouble || self.is_wanted(row.serial) {
            self.landmarks.push_back(Rc::clone(&row));
        }
        row
    }

    /// What a wanted handler does is wanted too.
    fn is_wanted(&self, serial: u64) -> bool {
        self.turn.iter().map(|turn| turn.serial).chain([serial]).any(|it| self.wanted.contains(&it))
    }

    fn text_of(&mut self, value: &dyn Debug) -> String {
        if self.is_wanted(self.archive.count()) {
            return bounded(value, MOST_TEXT_BYTES);
        }
        let text = bounded(value, (FREE_BYTES + self.ration).min(MOST_TEXT_BYTES));
        self.ration = self.ration.saturating_sub(text.len().saturating_sub(FREE_BYTES));
        text
    }

    fn begin_turn(&mut self, row: Row) {
        self.begin_turn_from(row, None);
    }

    fn begin_turn_from(&mut self, row: Row, sender: Option<Rc<Row>>) {
        self.turn = None;
        let row = self.add_from(row, sender);
        // Who set one of actix's timers is unknown, so the peer's last handler stands in.
        self.setters.insert((row.peer, Token::OUTSIDE.serial), row.serial);
        self.turn = Some(row);
    }

    /// A row for something that the running handler does.
    fn effect(&self, at: Instant, kind: Kind, peer: PeerId) -> Row {
        let turn = self.turn.as_ref().filter(|turn| (turn.at, turn.peer) == (at, peer));
        Row { cause: turn.map(|turn| turn.serial), ..Row::new(at, kind, peer) }
    }

    fn with_content(&mut self, row: Row, envelope: Envelope) -> Row {
        let text = self.text_of(envelope.content());
        Row { label: envelope.type_path(), text, size: envelope.bytes(), ..row }
    }

    fn landing(&mut self, at: Instant, kind: Kind, envelope: Envelope) -> (Row, Option<Rc<Row>>) {
        let is_late = self.late.take(&envelope.id).is_some();
        let row = Row { other: envelope.from, is_late, ..Row::new(at, kind, envelope.to) };
        match self.flights.land(envelope.id) {
            Some(((send, sender), is_copy)) => {
                (Row { cause: Some(send.serial), send: Some(send), is_copy, ..row }, sender)
            }
            None => (self.with_content(row, envelope), None),
        }
    }

    /// While the archive is sparing, whether a happening's row is of no use to its sample.
    fn can_skip(&mut self, happening: &Happening) -> bool {
        let is_sampled = self.archive.samples(self.archive.count());
        let skips_handler = match happening {
            Happening::Deliver { envelope } => !is_sampled && !self.flights.has(envelope.id),
            Happening::Timer { .. } | Happening::Call { .. } => !is_sampled,
            Happening::Send { .. } => {
                return self.turn.as_ref().is_none_or(|turn| !self.archive.samples(turn.serial));
            }
            Happening::Drop { envelope, .. } => return !self.flights.has(envelope.id),
            Happening::Observe { .. } | Happening::Disk { .. } | Happening::Compute { .. } => {
                return true;
            }
            _ => false,
        };
        if skips_handler {
            self.turn = None;
        }
        skips_handler
    }

    fn note_state(&mut self, at: Instant, peer: PeerId, parts: &[&dyn Debug]) {
        let text = match parts {
            [part] => bounded(part, MOST_TEXT_BYTES),
            parts => bounded(&parts, MOST_TEXT_BYTES),
        };
        let before = self.states.get(&peer).cloned();
        let is_same = before.as_deref() == Some(&text);
        let after: Rc<str> = before.clone().filter(|_| is_same).unwrap_or_else(|| text.into());
        self.states.insert(peer, Rc::clone(&after));
        let left = self.ration.checked_sub(if is_same { 0 } else { after.len() });
        self.ration = left.unwrap_or(self.ration);
        let state = (left.is_some() || self.is_wanted(self.archive.count()))
            .then(|| [before.unwrap_or_else(|| Rc::clone(&after)), after]);
        // Even with no state, so that the serials do not depend on the ration.
        self.add(Row { state, ..self.effect(at, Kind::State, peer) });
    }

    fn note_life(&mut self, at: Instant, peer: PeerId, change: Life) {
        if change == Life::Up {
            let size = *self.lives.entry(peer).and_modify(|lives| *lives += 1).or_default();
            let label = if self.upgrading.remove(&peer) { UPGRADE } else { "" }.to_owned();
            return self.begin_turn(Row { size, label, ..Row::new(at, Kind::Start, peer) });
        }
        self.add(Row {
            label: format!("{change:?}").to_lowercase(),
            ..Row::new(at, Kind::Life, peer)
        });
    }
}

impl Tap for Log {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        if self.archive.is_sparing() && self.can_skip(happening) {
            return self.archive.skip(at);
        }
        match *happening {
            Happening::Send { envelope, .. } => {
                let send = Row { other: envelope.to, ..self.effect(at, Kind::Send, envelope.from) };
                let send = self.with_content(send, envelope);
                let sender = self.turn.clone().filter(|turn| send.cause == Some(turn.serial));
                let send = self.add(send);
                self.flights.depart(envelope.id, (send, sender));
            }
            Happening::Mishap { envelope, mishap } if mishap != Mishap::Repeated => {
                self.late.insert(envelope.id, ());
            }
            Happening::Deliver { envelope } => {
                let (row, sender) = self.landing(at, Kind::Deliver, envelope);
                self.begin_turn_from(row, sender);
            }
            Happening::Drop { envelope, cause } => {
                let text = json!(cause).as_str().unwrap_or_default().to_owned();
                let (row, sender) = self.landing(at, Kind::Drop, envelope);
                self.add_from(Row { text, ..row }, sender);
            }
            Happening::Arm { peer, serial } => {
                self.turn.iter().for_each(|turn| self.setters.insert((peer, serial), turn.serial));
            }
            Happening::Timer { peer, serial, name } => {
                let (cause, text) = (self.setters.take(&(peer, serial)), self.text_of(name));
                let label = Value::of(&text).unwrapped().gist(TIMER_BYTES, &[]);
                self.begin_turn(Row { cause, label, text, ..Row::new(at, Kind::Timer, peer) });
            }
            Happening::Call { peer, is_leaving } => {
                let label = if is_leaving { "leave" } else { "test" }.to_owned();
                self.begin_turn(Row { label, ..Row::new(at, Kind::Call, peer) });
            }
            Happening::Compute { peer, length, background } => {
                let row = self.effect(at, Kind::Compute, peer);
                // Background work may have waited in a queue, so the last handler need not be its cause.
                let cause = row.cause.filter(|_| !background);
                self.add(Row { cause, size: nanos(length), ..row });
            }
            Happening::Life { peer, change } => self.note_life(at, peer, change),
            Happening::Observe { peer, fact } => {
                if self.effect(at, Kind::Observe, peer).cause.is_none() {
                    // Of a real process, only the observations are heard.
                    let label = "live".to_owned();
                    self.begin_turn(Row { label, ..Row::new(at, Kind::Call, peer) });
                }
                let (label, text, size) =
                    (fact.name().into(), self.text_of(fact), fact.evidence().0);
                let row =
                    self.add(Row { label, text, size, ..self.effect(at, Kind::Observe, peer) });
                if self.cited.contains(&size) {
                    self.landmarks.extend(self.turn.iter().cloned().chain([row]));
                }
            }
            Happening::Disk { peer, access, key, value, edits } => {
                let row = match access {
                    Access::Read => self.effect(at, Kind::Read, peer),
                    Access::Write(what) => {
                        Row { size: what as u64, ..self.effect(at, Kind::Write, peer) }
                    }
                    Access::Sync => self.effect(at, Kind::Sync, peer),
                    Access::Loss(harm) => {
                        Row { size: harm as u64, ..Row::new(at, Kind::LostWrite, peer) }
                    }
                };
                let text = value.map(|value| self.text_of(value)).unwrap_or_default();
                self.add(Row { label: key.to_owned(), text, edits: edits.into(), ..row });
            }
            Happening::State { peer, parts } => self.note_state(at, peer, parts),
            Happening::Fault { index, verb, peers, strike } => {
                self.archive.keep_what_follows();
                self.upgrading.extend(peers.iter().filter(|_| verb == UPGRADE));
                if let Some(text) = trouble(strike, peers) {
                    let kind = if verb == strike.kind.verb() { Kind::Fault } else { Kind::Repair };
                    let row = Row::new(at, kind, PeerId::at(Address::OUTSIDE));
                    let label = if strike.skew().0 == 0 { "" } else { CLOCKS_STAND }.to_owned();
                    self.add(Row { label, text, size: index as u64, ..row });
                }
            }
            Happening::Mishap { .. } | Happening::Violation { .. } => {}
        }
    }

    fn on_offer(&mut self, offer: &dyn Any) {
        self.disabled.extend(offer.downcast_ref::<Safeguard>());
    }
}
