//! What a link remembers about one other peer.

use std::time::Duration;

use sandtable_sim::actor::Instant;

use super::arrivals::Arrivals;
use super::frame::Receipt;
use super::timing::RoundTrip;

pub(super) struct Contact {
    pub life: u32,
    pub round_trip: RoundTrip,
    /// The round trip when no queue is in the way.
    unloaded: Option<Duration>,
    /// How many probes it has missed, while it is being probed.
    pub missed: Option<u32>,
    /// If it has been taken for dead, how far the patience was then stretched.
    pub failed_at_stretch: Option<u32>,
    pub last_used: Instant,
    pub last_sent: Option<Instant>,
    pub next_number: u64,
    pub arrivals: Arrivals,
    pub debt: Option<Debt>,
}

/// A receipt that is owed.
#[derive(Clone, Copy)]
pub(super) struct Debt {
    /// That of the latest packet, and when it came.
    pub stamp: Instant,
    pub since: Instant,
}

impl Contact {
    pub fn new(life: u32, next_number: u64) -> Self {
        Self {
            life,
            round_trip: RoundTrip::default(),
            unloaded: None,
            missed: None,
            failed_at_stretch: None,
            last_used: Instant::ZERO,
            last_sent: None,
            next_number,
            arrivals: Arrivals::default(),
            debt: None,
        }
    }

    pub fn receipt(&self, stamp: Instant) -> Receipt {
        Receipt { arrivals: self.arrivals.abridged(), stamp }
    }

    /// How much of a round trip was spent in queues. `queue` is the usual wait just now.
    pub fn wait_in(&mut self, sample: Duration, is_unloaded: bool, queue: Duration) -> Duration {
        let unloaded = match self.unloaded {
            Some(before) if is_unloaded || sample < before => (before * 3 + sample) / 4,
            Some(before) => before,
            None if is_unloaded => sample,
            None => sample.saturating_sub(queue),
        };
        sample.saturating_sub(*self.unloaded.insert(unloaded))
    }

    pub fn unloaded_round_trip(&self) -> Duration {
        self.unloaded.unwrap_or_default()
    }
}
