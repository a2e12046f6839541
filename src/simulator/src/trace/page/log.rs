//! Turns happenings into rows that know their causes.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::archive::{Archive, Kind, Row};
use crate::actor::{Address, Instant, PeerId, nanos};
use crate::sim::process::Token;
use crate::sim::{Envelope, Happening, Life};
use crate::trace::words::{abridge, bounded};
use crate::trace::{Flights, Recent, Turns};

const MOST_CONTENT_BYTES: usize = 400;
const MESSAGES_FOLLOWED: usize = 50_000;
/// A cancelled timer is never heard of again, so old settings must be forgotten.
const TIMERS_FOLLOWED: usize = 200_000;

pub(super) struct Log {
    pub archive: Archive,
    turns: Turns,
    /// The row that began the handler that is running.
    turn: Option<u64>,
    flights: Flights<Rc<Row>>,
    setters: Recent<(PeerId, u32), u64>,
}

impl Default for Log {
    fn default() -> Self {
        let (flights, setters) = (Flights::new(MESSAGES_FOLLOWED), Recent::new(TIMERS_FOLLOWED));
        Self { archive: Archive::default(), turns: Turns::default(), turn: None, flights, setters }
    }
}

impl Log {
    pub fn hear(&mut self, at: Instant, happening: &Happening) {
        if let Some(peer) = self.turns.unannounced(at, happening) {
            self.begin_turn(Row::new(at, Kind::Call, peer));
        }
        let in_turn = |kind, peer| Row { cause: self.turn, ..Row::new(at, kind, peer) };
        match *happening {
            Happening::Mishap { .. } => {}
            Happening::Send { envelope, .. } => {
                let cause = self.turn.filter(|_| envelope.from.address() != Address::OUTSIDE);
                let send =
                    Row { cause, other: envelope.to, ..Row::new(at, Kind::Send, envelope.from) };
                let send = self.archive.add(with_content(send, envelope));
                self.flights.depart(envelope.id, send);
            }
            Happening::Deliver { envelope } => {
                let row = self.landing(at, Kind::Deliver, envelope);
                self.begin_turn(row);
            }
            Happening::Drop { envelope, cause } => {
                let text = json!(cause).as_str().unwrap_or_default().to_owned();
                let row = Row { text, ..self.landing(at, Kind::Drop, envelope) };
                self.archive.add(row);
            }
            Happening::Arm { peer, serial } => {
                self.turn.into_iter().for_each(|turn| self.setters.insert((peer, serial), turn));
            }
            Happening::Timer { peer, serial, name } => {
                let cause = self.setters.take(&(peer, serial));
                self.begin_turn(Row {
                    cause,
                    text: abridge(name),
                    ..Row::new(at, Kind::Timer, peer)
                });
            }
            Happening::Compute { peer, length, background } => {
                // Background work may have waited in a queue, so the last handler need not be its cause.
                let cause = self.turn.filter(|_| !background);
                self.archive.add(Row {
                    cause,
                    size: nanos(length),
                    ..Row::new(at, Kind::Compute, peer)
                });
            }
            Happening::Life { peer, change: Life::Up } => {
                self.begin_turn(Row::new(at, Kind::Start, peer));
            }
            Happening::Life { peer, change } => {
                let label = format!("{change:?}").to_lowercase();
                self.archive.add(Row { label, ..Row::new(at, Kind::Life, peer) });
            }
            Happening::Observe { peer, fact } => {
                let (label, text) = (fact.name().to_owned(), abridge(fact));
                self.archive.add(Row { label, text, ..in_turn(Kind::Observe, peer) });
            }
            Happening::Fault { .. } => self.archive.keep_what_follows(),
            Happening::Violation { .. } => {}
        }
    }

    fn begin_turn(&mut self, row: Row) {
        let row = self.archive.add(row);
        self.turn = Some(row.serial);
        // Who set one of actix's timers is unknown, so the peer's last handler stands in.
        self.setters.insert((row.peer, Token::OUTSIDE.serial), row.serial);
    }

    fn landing(&mut self, at: Instant, kind: Kind, envelope: Envelope) -> Row {
        let row = Row { other: envelope.from, ..Row::new(at, kind, envelope.to) };
        match self.flights.land(envelope.id) {
            Some((send, _)) => Row { cause: Some(send.serial), send: Some(send), ..row },
            None => with_content(row, envelope),
        }
    }

    /// Each row is nine numbers, which `web/log.js` reads. Its texts are in a table.
    pub fn data(&self, left_out: &mut Vec<String>) -> Value {
        let kept = self.archive.rows();
        let (mut texts, mut places) = (Vec::new(), BTreeMap::new());
        let mut numbers = Vec::with_capacity(9 * kept.len());
        let (mut serial, mut at) = (0, 0);
        for row in &kept {
            let [label, text] = [&row.label, &row.text].map(|text| {
                *places.entry(text).or_insert_with(|| {
                    texts.push(text);
                    texts.len() as u64 - 1
                })
            });
            // The test, whose number is the largest, becomes 0.
            let [peer, other] = [row.peer, row.other].map(|peer| peer.0.wrapping_add(1).into());
            let back = row.cause.map_or(0, |cause| row.serial - cause);
            let (skip, wait) = (row.serial - serial, row.at.0.saturating_sub(at));
            numbers.extend([skip, wait, row.kind as u64, peer, other, back, label, text, row.size]);
            (serial, at) = (row.serial, at + wait);
        }
        left_out.extend(self.archive.left_out(kept.len()));
        json!({"rows": numbers, "texts": texts, "thinned": self.archive.thinned()})
    }
}

fn with_content(row: Row, envelope: Envelope) -> Row {
    let text = bounded(envelope.content(), MOST_CONTENT_BYTES);
    Row { label: envelope.type_path(), text, size: envelope.bytes(), ..row }
}
