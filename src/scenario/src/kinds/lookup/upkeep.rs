//! Measures the messages that the ring spends on itself.

use std::collections::BTreeSet;
use std::ops::Range;

use sandtable_kind::result::ratio;
use sandtable_kind::{Column, Stage};
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::sim::{Envelope, Happening, Life, Tap};

/// Counts every message but the lookups' own hops and the acknowledgements of those.
pub(super) struct UpkeepMeter<M> {
    is_hop: fn(&M) -> bool,
    window: Range<Instant>,
    messages: u64,
    series: Column,
    /// The links on which the next message acknowledges one or more hops.
    owed: BTreeSet<(PeerId, PeerId)>,
    live: u32,
    counted_to: Instant,
    peer_seconds: f64,
}

impl<M> UpkeepMeter<M> {
    pub fn new(stage: &Stage, is_hop: fn(&M) -> bool) -> Self {
        Self {
            is_hop,
            window: Instant::ZERO..Instant::ZERO,
            messages: 0,
            series: stage.series().rate("upkeep_per_peer_s"),
            owed: BTreeSet::new(),
            live: 0,
            counted_to: Instant::ZERO,
            peer_seconds: 0.0,
        }
    }

    pub fn measure(&mut self, window: Range<Instant>) {
        self.window = window;
    }

    /// Messages for each second that a peer was up.
    pub fn rate(&mut self, now: Instant) -> Option<f64> {
        self.count_time(now);
        ratio(self.messages as f64, self.peer_seconds)
    }

    fn count_time(&mut self, now: Instant) {
        let elapsed = now.min(self.window.end) - self.counted_to.max(self.window.start);
        self.peer_seconds += f64::from(self.live) * elapsed.as_secs_f64();
        self.counted_to = now;
    }
}

impl<M: 'static> Tap for UpkeepMeter<M> {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let is_hop = |envelope: &Envelope| envelope.get().is_some_and(self.is_hop);
        match happening {
            Happening::Send { envelope, .. } => {
                let acknowledges = self.owed.remove(&(envelope.from, envelope.to));
                if !acknowledges && !is_hop(envelope) {
                    self.messages += u64::from(self.window.contains(&at));
                    self.series.add(at, 1.0 / f64::from(self.live.max(1)));
                }
            }
            Happening::Deliver { envelope, .. } if is_hop(envelope) => {
                self.owed.insert((envelope.to, envelope.from));
            }
            &Happening::Life { change, .. } => {
                self.count_time(at);
                self.live =
                    self.live + u32::from(change == Life::Up) - u32::from(change.is_departure());
            }
            _ => {}
        }
    }
}
