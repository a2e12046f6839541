//! What became of the lookups: their totals, their records and their time series.

use std::time::Duration;

use sandtable_kind::result::ratio;
use sandtable_kind::{Column, Distribution, Metrics, RecordBook, Stage, metrics};
use sandtable_protocols::overlay::Key;
use sandtable_sim::actor::{Instant, PeerId};
use serde::Serialize;

/// A lookup that has ended, or has been given up.
#[derive(Serialize)]
pub(super) struct Journey {
    pub number: u64,
    pub key: Key,
    pub from: PeerId,
    /// `None` if it is lost.
    pub to: Option<PeerId>,
    pub hops: u32,
    pub started: Instant,
    pub wrong: bool,
    pub warm_up: bool,
}

#[derive(Serialize)]
struct Record<'a> {
    record: &'static str,
    #[serde(flatten)]
    journey: &'a Journey,
    lost: bool,
}

pub(super) struct Account {
    book: RecordBook,
    success: Column,
    latency: Column,
    hops: Column,
}

impl Account {
    pub fn new(stage: &Stage) -> Self {
        let [success, latency, hops] =
            ["success", "mean_latency_s", "mean_hops"].map(|name| stage.series().mean(name));
        Self { book: stage.record_book(), success, latency, hops }
    }

    pub fn enter(&self, now: Instant, journey: &Journey) {
        let (lost, started) = (journey.to.is_none(), journey.started);
        self.book
            .write(now, Record { record: if lost { "lost" } else { "lookup" }, journey, lost });
        if journey.warm_up {
            return;
        }
        self.success.add(started, f64::from(!lost && !journey.wrong));
        if !lost {
            self.latency.add(started, (now - started).as_secs_f64());
            self.hops.add(started, journey.hops.into());
        }
    }
}

#[derive(Default)]
pub(super) struct Tally {
    pub asked: u64,
    /// Lookups that were due while no peer was on the ring.
    pub skipped: u64,
    pub wrong: u64,
    hops: u64,
    /// In seconds, for each lookup that has ended.
    latencies: Vec<f32>,
    latency_distribution: Distribution,
    hop_distribution: Distribution,
    routed_time: Duration,
    direct_time: Duration,
}

impl Tally {
    pub fn count(&mut self, journey: &Journey, took: Duration, direct: Duration) {
        self.wrong += u64::from(journey.wrong);
        self.hops += u64::from(journey.hops);
        self.latencies.push(took.as_secs_f32());
        self.latency_distribution.add(took.as_secs_f64());
        self.hop_distribution.add(journey.hops.into());
        self.routed_time += took;
        self.direct_time += direct;
    }

    pub fn has_missed(&self) -> bool {
        self.wrong + self.lost() + self.skipped > 0
    }

    pub fn lost(&self) -> u64 {
        self.asked - self.latencies.len() as u64
    }

    /// A live run has no model of the network.
    pub fn metrics(mut self, is_live: bool) -> Metrics {
        let (found, routed) = (self.latencies.len() as f64, self.routed_time.as_secs_f64());
        self.latencies.sort_unstable_by(f32::total_cmp);
        let percentile = |share: f64| {
            let rank = ((share * found).ceil() as usize).saturating_sub(1);
            self.latencies.get(rank).map(|&seconds| (f64::from(seconds) * 1e6).round() / 1e6)
        };
        metrics! {
            lookups: self.asked,
            wrong: self.wrong,
            lost: self.lost(),
            skipped: self.skipped,
            success: ratio(found - self.wrong as f64, self.asked as f64),
            mean_hops: ratio(self.hops as f64, found),
            stretch: (!is_live).then_some(ratio(routed, self.direct_time.as_secs_f64())),
            mean_latency_s: ratio(routed, found),
            latency_p50_s: percentile(0.5),
            latency_p90_s: percentile(0.9),
            latency_p99_s: percentile(0.99),
            latency_distribution: self.latency_distribution.rows("latency_s"),
            hop_distribution: self.hop_distribution.rows("hops"),
        }
    }
}
