//! The settings that all peers of a gossip overlay share.

use std::time::Duration;

/// How a peer decides which neighbours get a copy of a message that it relays.
///
/// ```
#[doc = crate::overlay::gossip::example::line_of_three!()]
/// let config = GossipConfig::new(Spreading::Fixed(0.0));
/// let (mut sim, _) = on_a_line(config);
/// assert_eq!(sim.run().network.delivered, 1, "a creator sends to all, but nobody relays");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Spreading {
    /// All of them.
    Flood,
    /// Each of them with this probability.
    Fixed(f64),
    /// All of them with this probability, and otherwise none.
    Broadcast(f64),
    /// Each of them with a probability that stimuli raise above this baseline.
    Adaptive(f64, Adaptation),
}

/// What a stimulus raises the probability for.
///
/// ```
/// use sandtable::overlay::gossip::{Adaptation, Boosting};
///
/// let algorithm_3 = Adaptation::setup(1, Boosting::Pair, std::time::Duration::from_millis(100));
/// assert_eq!(algorithm_3.unwrap().boosting, Boosting::Pair);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Boosting {
    /// Algorithm 1: all messages, towards the neighbour that sent the stimulus.
    Receiver,
    /// Algorithm 2: one creator's messages, towards all neighbours.
    Creator,
    /// Algorithm 3: one creator's messages, towards the neighbour that sent the stimulus.
    Pair,
}

/// When peers send stimuli, and what one does.
///
/// ```
/// use std::time::Duration;
/// use sandtable::overlay::gossip::{Adaptation, Boosting, GossipConfig, Spreading};
///
/// let mut adaptation = Adaptation::setup(5, Boosting::Pair, Duration::from_millis(100)).unwrap();
/// assert_eq!(adaptation.period, Duration::from_secs(3));
/// adaptation.magnitude = 0.1;
/// let config = GossipConfig::new(Spreading::Adaptive(0.3, adaptation));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Adaptation {
    /// What a stimulus raises the probability for.
    pub boosting: Boosting,
    /// How often a peer reviews the copies that it got; above zero.
    pub period: Duration,
    /// How many messages each creator is expected to make in a period.
    pub expected: f64,
    /// A creator is missed if fewer copies came than this many times `expected`.
    pub threshold: f64,
    /// What a stimulus adds to the present probability, which stays at most 1.
    pub magnitude: f64,
    /// The time in which the probability falls back to the baseline, from the last stimulus.
    pub length: Duration,
}

impl Adaptation {
    /// One of the six setups of D'Angelo, Ferretti and Marzolla, numbered from 1, for a step of
    /// this length. It expects one message a period: they make one in 30 steps, and round down.
    pub fn setup(number: u32, boosting: Boosting, step: Duration) -> Option<Self> {
        let (period, magnitude, length, threshold) = match number {
            1 => (50, 0.5, 1000, 1.0),
            2 => (50, 0.5, 5000, 1.0),
            3 => (50, 0.5, 1000, 0.75),
            4 => (50, 0.7, 10_000, 1.0),
            5 => (30, 0.25, 10_000, 1.0),
            6 => (30, 0.25, 10_000, 0.5),
            _ => return None,
        };
        let (period, length) = (step.saturating_mul(period), step.saturating_mul(length));
        Some(Self { boosting, period, expected: 1.0, threshold, magnitude, length })
    }
}

/// The settings of [`Gossip`](super::Gossip). The default floods.
///
/// ```
#[doc = crate::overlay::gossip::example::line_of_three!()]
/// let config = GossipConfig::new(Spreading::Flood).cache(16);
/// let copies = [1, 2].map(|hops| on_a_line(config.ttl(hops)).0.run().network.delivered);
/// assert_eq!(copies, [1, 2]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct GossipConfig {
    pub(in crate::overlay) spreading: Spreading,
    pub(in crate::overlay) ttl: u32,
    pub(in crate::overlay) cache: u32,
}

impl Default for GossipConfig {
    fn default() -> Self {
        Self::new(Spreading::Flood)
    }
}

impl GossipConfig {
    /// A way of spreading, with the default TTL and cache.
    pub fn new(spreading: Spreading) -> Self {
        Self { spreading, ttl: 8, cache: 256 }
    }

    /// The most hops that a copy makes; by default 8. With 0, nothing is sent.
    pub fn ttl(self, hops: u32) -> Self {
        Self { ttl: hops, ..self }
    }

    /// How many message ids a peer remembers; by default 256. With 0, every copy looks new.
    pub fn cache(self, ids: u32) -> Self {
        Self { cache: ids, ..self }
    }

    /// Whether every relay sends to every neighbour.
    #[doc(hidden)]
    pub fn floods(&self) -> bool {
        match self.spreading {
            Spreading::Flood => true,
            Spreading::Fixed(chance)
            | Spreading::Broadcast(chance)
            | Spreading::Adaptive(chance, _) => chance >= 1.0,
        }
    }
}
