//! How long to wait for an answer, and how often to ask, from what has been measured.

use std::time::Duration;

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

impl RoundTrip {
    #[inline]
    pub fn measure(&mut self, sample: Duration) {
        self.0 = Some(match self.0 {
            None => Smoothed { mean: sample, spread: sample / 2 },
            Some(Smoothed { mean, spread }) => Smoothed {
                mean: (mean * 7 + sample) / 8,
                spread: (spread * 3 + mean.abs_diff(sample)) / 4,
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

/// The share of attempts that get no answer from peers that turn out to be alive.
pub(super) struct LossEstimate {
    failures: f64,
    attempts: f64,
}

/// The accepted chance that loss alone makes a live peer miss a whole series of probes.
const RISK: f64 = 1e-9;

impl LossEstimate {
    /// Until it has measured anything, a peer assumes a poor network.
    pub fn new() -> Self {
        Self { failures: 2.0, attempts: 10.0 }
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
        (libm::log(RISK) / libm::log(self.failures / self.attempts)).ceil().clamp(5.0, 100.0) as u32
    }
}
