//! How long to wait for an answer, and how often to ask, from what has been measured.

use std::time::Duration;

use sandtable_sim::actor::{Instant, nanos};

pub(super) const FIRST_TIMEOUT: Duration = Duration::from_secs(1);

/// Moves a mean one part in `N` towards a sample. Whole nanoseconds divide far faster than a
/// `Duration` does, and every receipt comes here.
#[inline]
pub(super) fn blend<const N: u64>(mean: Duration, sample: Duration) -> Duration {
    Duration::from_nanos(nanos(mean).saturating_mul(N - 1).saturating_add(nanos(sample)) / N)
}

/// A smoothed round trip and its spread, weighted as in TCP (RFC 6298).
#[derive(Clone, Copy, Default)]
pub(super) struct RoundTrip(Option<Smoothed>);

#[derive(Clone, Copy)]
struct Smoothed {
    mean: Duration,
    spread: Duration,
}

/// Keeps a steady link from timing out on a hair's breadth.
const LEAST_MARGIN: Duration = Duration::from_millis(20);
/// A sample so many times quicker than the mean shows that a delay is over. To take it for spread
/// would lengthen the timeout, just when a shut window brings few samples.
const FAR_QUICKER: u32 = 8;

impl RoundTrip {
    #[inline]
    pub fn measure(&mut self, sample: Duration) {
        self.0 = Some(match self.0 {
            None => Smoothed { mean: sample, spread: sample / 2 },
            Some(Smoothed { mean, spread }) if sample < mean / FAR_QUICKER => {
                Smoothed { mean: (mean + sample) / 2, spread: spread / 2 }
            }
            Some(Smoothed { mean, spread }) => Smoothed {
                mean: blend::<8>(mean, sample),
                spread: blend::<4>(spread, mean.abs_diff(sample)),
            },
        });
    }

    #[inline]
    pub fn mean(self) -> Option<Duration> {
        self.0.map(|smoothed| smoothed.mean)
    }

    #[inline]
    pub fn timeout(self) -> Option<Duration> {
        self.0.map(|Smoothed { mean, spread }| mean + (spread * 4).max(LEAST_MARGIN))
    }
}

/// The share of packets to live peers that must be sent again.
pub(super) struct LossEstimate {
    failures: f64,
    attempts: f64,
}

/// The accepted chance that loss alone makes a live peer miss a whole series of probes.
const RISK: f64 = 1e-9;

impl LossEstimate {
    /// Until it has measured anything, a peer assumes a poor network.
    pub fn new() -> Self {
        Self { failures: 1.0, attempts: 10.0 }
    }

    #[inline]
    pub fn note_answer_after(&mut self, failures: u32) {
        self.failures += f64::from(failures);
        self.attempts += f64::from(failures) + 1.0;
        if self.attempts > 1000.0 {
            (self.failures, self.attempts) = (self.failures / 2.0, self.attempts / 2.0);
        }
    }

    /// How many probes in a row must go unanswered before a peer counts as dead.
    pub fn probes_needed(&self) -> u32 {
        // A later receipt makes up for a lost one, but a probe must get there and back.
        let arrives = 1.0 - self.failures / self.attempts;
        (libm::log(RISK) / libm::log(1.0 - arrives * arrives)).ceil().clamp(5.0, 100.0) as u32
    }
}

/// How long a peer must be silent to count as dead. As in the failure detectors of Chandra and
/// Toueg, each mistake makes it longer, so that a network with outages is learnt.
pub(super) struct Patience {
    least: Duration,
    stretch: u32,
    last_mistake: Instant,
}

const MOST_STRETCH: u32 = 8;
/// The stretch halves after each such time without a mistake.
const MEMORY: Duration = Duration::from_secs(1800);
/// A pause or a hold makes one round trip of minutes. Were that believed, a lost message would wait
/// minutes to be resent, so no wait is longer than this many times the patience.
const LONGEST_WAIT: u32 = 4;

impl Patience {
    pub fn new(least: Duration) -> Self {
        Self { least, stretch: 1, last_mistake: Instant::ZERO }
    }

    #[inline]
    pub fn least(&self) -> Duration {
        self.least
    }

    #[inline]
    pub fn longest_wait(&self) -> Duration {
        self.least.saturating_mul(LONGEST_WAIT).max(FIRST_TIMEOUT)
    }

    pub fn stretch(&self, now: Instant) -> u32 {
        let halvings = (now - self.last_mistake).as_secs() / MEMORY.as_secs();
        (self.stretch >> halvings.min(8)).max(1)
    }

    /// A peer that was taken for dead under this stretch has spoken. One outage may cause many such
    /// mistakes, and they count once.
    pub fn note_mistake(&mut self, now: Instant, stretch: u32) {
        self.stretch = self.stretch(now).max(4 * stretch).min(MOST_STRETCH);
        self.last_mistake = now;
    }
}
