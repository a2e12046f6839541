//! Counts peers, and what they send.

use std::collections::BTreeMap;

use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::sim::{Check, Happening, Life, Monitor, Tap};

use super::{Column, TimeSeries};
use crate::{Metrics, metrics};

pub(super) struct Census(pub Column);

impl Monitor for Census {
    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(Vec::new())
    }

    fn on_life(&mut self, check: &mut Check, _peer: PeerId, _change: Life) {
        self.0.add(check.now(), check.population().live.into());
    }
}

pub(super) struct Traffic {
    all: Rates,
    series: TimeSeries,
    /// `None` unless it is wanted, as finding a message's type takes time.
    by_type: Option<BTreeMap<String, OfType>>,
}

struct Rates {
    messages: Column,
    bytes: Column,
}

struct OfType {
    series: TimeSeries,
    rates: Rates,
    by_peer: BTreeMap<PeerId, Sent>,
}

#[derive(Default)]
struct Sent {
    messages: u64,
    bytes: u64,
}

impl Rates {
    fn in_series(series: &TimeSeries) -> Self {
        Self { messages: series.rate("messages_per_s"), bytes: series.rate("bytes_per_s") }
    }

    fn add(&self, at: Instant, bytes: u64) {
        self.messages.add(at, 1.0);
        self.bytes.add(at, bytes as f64);
    }
}

impl Traffic {
    pub fn new(series: &TimeSeries, is_by_type: bool) -> Self {
        Self {
            all: Rates::in_series(series),
            series: series.clone(),
            by_type: is_by_type.then(BTreeMap::new),
        }
    }

    pub fn by_peer(&self) -> Vec<Metrics> {
        let mut all = Vec::new();
        for (name, of_type) in self.by_type.iter().flatten() {
            all.extend(of_type.by_peer.iter().map(|(peer, sent)| (peer, name, sent)));
        }
        all.sort_by_key(|&(peer, ..)| peer);
        let row = |(peer, name, sent): (_, _, &Sent)| {
            metrics! { peer: peer, type: name, messages: sent.messages, bytes: sent.bytes }
        };
        all.into_iter().map(row).collect()
    }

    pub fn over_time(&self, end: Instant) -> Vec<Metrics> {
        let rows = self.by_type.iter().flatten().flat_map(|(name, of_type)| {
            let named = move |row| metrics! { type: name }.into_iter().chain(row).collect();
            of_type.series.rows(end).into_iter().map(named)
        });
        rows.collect()
    }
}

impl Tap for Traffic {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let Happening::Send { envelope, .. } = happening else { return };
        if self.series.has_ended() {
            return;
        }
        self.all.add(at, envelope.bytes());
        let Some(by_type) = &mut self.by_type else { return };
        for (name, bytes) in envelope.parts() {
            let of_type = by_type.entry(name).or_insert_with(|| {
                let series = self.series.sibling();
                OfType { rates: Rates::in_series(&series), series, by_peer: BTreeMap::new() }
            });
            of_type.rates.add(at, bytes);
            let sent = of_type.by_peer.entry(envelope.from).or_default();
            (sent.messages, sent.bytes) = (sent.messages + 1, sent.bytes + bytes);
        }
    }
}
