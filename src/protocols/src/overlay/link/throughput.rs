//! How much an uplink has been seen to carry.

use std::time::Duration;

use sandtable_sim::actor::Instant;

/// Long enough that receipts which come in a bunch change little.
const PERIOD: Duration = Duration::from_secs(4);
/// What is left of the best rate after each period, since a real uplink may become slower.
const FADING: f64 = 0.995;

/// In bytes a second.
#[derive(Default)]
pub(super) struct Throughput {
    best: f64,
    bytes: u64,
    since: Instant,
}

impl Throughput {
    #[inline]
    pub fn note_delivered(&mut self, now: Instant, bytes: u64) {
        if now - self.since >= PERIOD {
            let latest = self.bytes as f64 / (now - self.since).as_secs_f64();
            self.best = latest.max(self.best * FADING);
            (self.bytes, self.since) = (0, now);
        }
        self.bytes += bytes;
    }

    /// The longest that so many bytes can have taken to leave, with a wide margin.
    #[inline]
    pub fn longest_for(&self, bytes: u64) -> Duration {
        Duration::from_nanos((2e9 * bytes as f64 / self.best) as u64)
    }
}
