//! Models of one-way delay.

use std::sync::Arc;
use std::time::Duration;

use super::Matrix;
use crate::actor::{PeerId, Rng, nanos};
use crate::input::{IntoDuration, parse_duration_range};

/// How long a message takes from one peer to another, one way.
///
/// Text such as `"20ms"` or `"10ms..100ms"`, a `Duration` and a [`Matrix`] all convert into one.
///
/// ```
/// # use sandtable::Latency;
#[doc = crate::actor::countdown!()]
/// let one_hop = |latency: Latency| {
///     let mut sim = Sim::new(1);
///     sim.spawn_many(2, Countdown::new);
///     sim.network().latency(latency);
///     sim.inject(0, 1);
///     sim.run().simulated.as_secs_f64()
/// };
/// assert_eq!(one_hop(Latency::fixed("20ms")), 0.02);
/// assert!((0.01..0.1).contains(&one_hop(Latency::uniform("10ms", "100ms"))));
/// assert_eq!(one_hop(Latency::log_normal("40ms", 0.0)), 0.04);
/// assert_eq!(one_hop(Latency::by_distance("1ms", "2ms", &[[0.0, 0.0], [3.0, 4.0]])), 0.011);
/// ```
#[derive(Clone, Debug)]
pub struct Latency(Model);

#[derive(Clone, Debug)]
enum Model {
    Uniform { least: u64, width: u64 },
    LogNormal { median: u64, sigma: f64 },
    Distance { base: u64, per_unit: u64, positions: Arc<[[f64; 2]]> },
    Measured(Matrix),
    Invalid(String),
}

impl From<crate::input::SpanRange> for Latency {
    fn from(crate::input::SpanRange(least, most): crate::input::SpanRange) -> Self {
        Self::uniform(least, most)
    }
}

impl Latency {
    /// Every message takes the same time.
    #[track_caller]
    pub fn fixed(latency: impl IntoDuration) -> Self {
        Self(Model::Uniform { least: nanos(latency.into_duration()), width: 0 })
    }

    /// Each message draws its latency evenly from a range.
    #[track_caller]
    pub fn uniform(least: impl IntoDuration, most: impl IntoDuration) -> Self {
        let (least, most) = (least.into_duration(), most.into_duration());
        Self(match most.checked_sub(least) {
            Some(width) => Model::Uniform { least: nanos(least), width: nanos(width) },
            None => Model::Invalid(format!("the range {least:?}..{most:?} is reversed")),
        })
    }

    /// Each message draws from a log-normal distribution. `sigma`, from 0 to 3, is the deviation
    /// of the logarithm: at 0.5, one message in a hundred takes over 3.2 times the median.
    #[track_caller]
    pub fn log_normal(median: impl IntoDuration, sigma: f64) -> Self {
        Self(if (0.0..=3.0).contains(&sigma) {
            Model::LogNormal { median: nanos(median.into_duration()), sigma }
        } else {
            Model::Invalid(format!("sigma must be from 0 to 3, not {sigma}"))
        })
    }

    /// `base`, plus `per_unit` for each unit of distance between the two peers.
    ///
    /// Peer p sits at position p modulo their number. With no positions, each peer sits at a
    /// random point of the unit square.
    #[track_caller]
    pub fn by_distance(
        base: impl IntoDuration,
        per_unit: impl IntoDuration,
        positions: &[[f64; 2]],
    ) -> Self {
        let (base, per_unit) = (nanos(base.into_duration()), nanos(per_unit.into_duration()));
        Self(match positions.iter().find(|point| !point.iter().all(|axis| axis.abs() <= 1e9)) {
            Some(point) => Model::Invalid(format!("the position {point:?} is not within ±1e9")),
            None => Model::Distance { base, per_unit, positions: positions.into() },
        })
    }

    #[doc(hidden)]
    pub fn flaw(&self) -> Option<&str> {
        match &self.0 {
            Model::Invalid(cause) => Some(cause),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn draw(&self, seed: u64, from: PeerId, to: PeerId, rng: &mut Rng) -> u64 {
        match self.0 {
            Model::Uniform { least, width } => least.saturating_add(rng.below(width)),
            Model::LogNormal { median, sigma } => {
                (median as f64 * libm::exp(sigma * rng.normal())) as u64
            }
            _ => self.median(seed, from, to),
        }
    }

    pub(super) fn mean(&self, seed: u64, from: PeerId, to: PeerId) -> f64 {
        let sigma = if let Model::LogNormal { sigma, .. } = self.0 { sigma } else { 0.0 };
        self.median(seed, from, to) as f64 * libm::exp(sigma * sigma / 2.0)
    }

    pub(super) fn median(&self, seed: u64, from: PeerId, to: PeerId) -> u64 {
        match &self.0 {
            Model::Uniform { least, width } => least.saturating_add(width / 2),
            Model::LogNormal { median, .. } => *median,
            Model::Distance { base, per_unit, positions } => {
                let [from, to] = [from, to].map(|peer| position(seed, positions, peer));
                let (dx, dy) = (from[0] - to[0], from[1] - to[1]);
                base.saturating_add(((dx * dx + dy * dy).sqrt() * *per_unit as f64) as u64)
            }
            Model::Measured(matrix) => matrix.between(from, to),
            Model::Invalid(_) => 0,
        }
    }
}

fn position(seed: u64, positions: &[[f64; 2]], peer: PeerId) -> [f64; 2] {
    if positions.is_empty() {
        let mut rng = Rng::keyed(seed, "position", [peer.0.into()]);
        [rng.unit(), rng.unit()]
    } else {
        positions[peer.index() % positions.len()]
    }
}

impl From<&str> for Latency {
    fn from(text: &str) -> Self {
        match parse_duration_range(text) {
            Ok((least, most)) => Self::uniform(least, most),
            Err(error) => Self(Model::Invalid(error.cause().to_owned())),
        }
    }
}

impl From<Duration> for Latency {
    fn from(latency: Duration) -> Self {
        Self::fixed(latency)
    }
}

impl From<Matrix> for Latency {
    /// Peer p sits at host p modulo the number of hosts. Two peers at a host whose own latency is
    /// 0 are 1 ms apart.
    fn from(matrix: Matrix) -> Self {
        Self(Model::Measured(matrix))
    }
}
