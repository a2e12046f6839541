//! What a link remembers about one other peer.

use std::time::Duration;

use sandtable_sim::actor::Instant;

use super::arrivals::Arrivals;
use super::frame::Receipt;
use super::timing::{RoundTrip, blend};
use super::window::Load;

/// The window bears this much by itself, and to allow for it would hide a short queue.
const HARMLESS_JITTER: Duration = Duration::from_millis(70);

pub(super) struct Contact {
    pub life: u32,
    pub round_trip: RoundTrip,
    /// The round trip when no queue is in the way.
    unloaded: Option<Duration>,
    /// The last round trip, and how much one usually differs from the one before.
    last_sample: Option<Duration>,
    jitter: Duration,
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
            last_sample: None,
            jitter: Duration::ZERO,
            missed: None,
            failed_at_stretch: None,
            last_used: Instant::ZERO,
            last_sent: None,
            next_number,
            arrivals: Arrivals::default(),
            debt: None,
        }
    }

    #[inline]
    pub fn receipt(&self, stamp: Instant) -> Receipt {
        Receipt { arrivals: self.arrivals.abridged(), stamp }
    }

    /// How much of a round trip was spent in queues. `queue` is the usual wait just now, and no
    /// path alone takes over `longest`: one that seemed to was measured through somebody's queue.
    pub fn wait_in(
        &mut self,
        sample: Duration,
        load: Load,
        queue: Duration,
        longest: Duration,
    ) -> Duration {
        let unloaded = match self.unloaded {
            // A pause or a clock's jump may have left it far too low, and such samples are few.
            Some(before) if load.is_light => {
                blend::<4>(before, sample).max(sample.saturating_sub(2 * self.jitter))
            }
            Some(before) if sample < before => blend::<4>(before, sample),
            Some(before) => before,
            None if load.is_light => sample,
            None => sample.saturating_sub(queue),
        };
        // The rest of a delay is the path's or the receiver's, and no smaller window would cure it.
        let not_ours = sample.saturating_sub(load.longest_wait);
        let unloaded = unloaded.min(longest).max(not_ours);
        // A queue makes each round trip much like the last, and jitter does not.
        let before = self.last_sample.replace(sample).unwrap_or(sample);
        self.jitter = blend::<4>(self.jitter, before.abs_diff(sample));
        let noise = (self.jitter * 3 / 2).saturating_sub(HARMLESS_JITTER);
        sample.saturating_sub((*self.unloaded.insert(unloaded) + noise).min(longest).max(not_ours))
    }

    pub fn unloaded_round_trip(&self) -> Duration {
        self.unloaded.unwrap_or_default()
    }
}
