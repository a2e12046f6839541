//! The `[gossip]` table.

use std::time::Duration;

use sandtable_kind::keys::check_range;
use sandtable_protocols::overlay::Topology;
use sandtable_protocols::overlay::gossip::{Adaptation, Boosting, GossipConfig, Spreading};
use sandtable_sim::input::{InputError, Share, Span};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

/// Each adaptive peer watches every other, so a period costs the square of their number.
const MOST_ADAPTIVE_PEERS: u32 = 10_000;
/// The talk's load, in steps from one message of a peer to its next.
const USUAL_INTERVAL: u32 = 30;
/// By default, the messages of a step have at most so many edges to cross between them.
const EDGES_FLOODED_PER_STEP: u64 = 5000;
/// Enough for a mean, however large the graph.
const FEWEST_MESSAGES: u64 = 20;
const MOST_STEPS: u32 = 1_000_000_000;
const LONGEST_RUN: Duration = Duration::from_secs(100 * 365 * 86_400);

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GossipKeys {
    protocol: Protocol,
    probability: Option<Share>,
    pub ttl: u32,
    pub cache: u32,
    pub steps: u32,
    pub step: Span,
    interval: Option<u32>,
    pub bytes: u32,
    /// These two are read with the scenario's other files.
    graph: Option<IgnoredAny>,
    graph_text: Option<IgnoredAny>,
    topology: Option<Family>,
    degree: Option<u32>,
    rewire: Option<Share>,
    setup: Value,
    period: Option<u32>,
    magnitude: Option<Share>,
    length: Option<u32>,
    threshold: Option<f64>,
    round_down: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Protocol {
    Flood,
    Fixed,
    Broadcast,
    Adaptive1,
    Adaptive2,
    Adaptive3,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Family {
    #[serde(alias = "erdos-renyi")]
    Random,
    ScaleFree,
    SmallWorld,
    Regular,
}

impl Default for GossipKeys {
    fn default() -> Self {
        Self {
            protocol: Protocol::Flood,
            probability: None,
            ttl: 8,
            cache: 256,
            steps: 500,
            step: Span(Duration::from_millis(100)),
            interval: None,
            bytes: 100,
            graph: None,
            graph_text: None,
            topology: None,
            degree: None,
            rewire: None,
            setup: 1.into(),
            period: None,
            magnitude: None,
            length: None,
            threshold: None,
            round_down: true,
        }
    }
}

impl GossipKeys {
    /// The time in which messages are created.
    pub fn length(&self) -> Duration {
        self.step.0.saturating_mul(self.steps)
    }

    /// The mean steps between a peer's messages. The talk's load costs the square of the peers, so
    /// the default thins it on a large graph, unless the protocol expects to hear from all peers.
    pub fn interval(&self, peers: u32, edges: u64) -> u32 {
        use Protocol::{Adaptive1, Adaptive2, Adaptive3};
        let is_adaptive = matches!(self.protocol, Adaptive1 | Adaptive2 | Adaptive3);
        let affordable = (u64::from(peers) * edges).div_ceil(EDGES_FLOODED_PER_STEP);
        let longest = u64::from(peers) * u64::from(self.steps) / FEWEST_MESSAGES;
        let thinned = affordable.min(longest).clamp(USUAL_INTERVAL.into(), MOST_STEPS.into());
        self.interval.unwrap_or(if is_adaptive { USUAL_INTERVAL } else { thinned as u32 })
    }

    pub fn has_idle_probability(&self) -> bool {
        self.protocol == Protocol::Flood && self.probability.is_some_and(|share| share.0 < 1.0)
    }

    /// Checks the keys too. An error's key is within the table.
    pub fn config(&self, peers: u32) -> Result<GossipConfig, InputError> {
        check_range("ttl", self.ttl, 1, u32::MAX)?;
        check_range("cache", self.cache, 0, 100_000_000)?;
        check_range("steps", self.steps, 1, MOST_STEPS)?;
        check_range("interval", self.interval.unwrap_or(USUAL_INTERVAL), 1, MOST_STEPS)?;
        if self.step.0.is_zero() || self.length() > LONGEST_RUN {
            let cause = "must be above zero, and all steps must fit in 100 years";
            return Err(InputError::at_key("step", cause));
        }
        let chance = self.probability.map_or(0.7, |share| share.0);
        let adaptation = self.adaptation()?;
        let adaptive = |boosting| {
            if peers > MOST_ADAPTIVE_PEERS {
                let cause = format!("it allows {MOST_ADAPTIVE_PEERS} peers, as each watches all");
                return Err(InputError::at_key("protocol", cause));
            } else if adaptation.expected == 0.0 {
                let cause = "a period is shorter than `interval`, so no message would be expected; \
                             lengthen `period`, or set this to false";
                return Err(InputError::at_key("round_down", cause));
            }
            let mut adaptation = adaptation;
            adaptation.boosting = boosting;
            Ok(Spreading::Adaptive(chance, adaptation))
        };
        let spreading = match self.protocol {
            Protocol::Flood => Spreading::Flood,
            Protocol::Fixed => Spreading::Fixed(chance),
            Protocol::Broadcast => Spreading::Broadcast(chance),
            Protocol::Adaptive1 => adaptive(Boosting::Receiver)?,
            Protocol::Adaptive2 => adaptive(Boosting::Creator)?,
            Protocol::Adaptive3 => adaptive(Boosting::Pair)?,
        };
        Ok(GossipConfig::new(spreading).ttl(self.ttl).cache(self.cache))
    }

    /// The named setup, with whatever is given in place of its values.
    fn adaptation(&self) -> Result<Adaptation, InputError> {
        let name = self.setup.as_str().map_or_else(|| self.setup.to_string(), str::to_lowercase);
        let number = name.trim_start_matches("setup").trim_start_matches([' ', '-', '#']).parse();
        let setup = number.ok().and_then(|it| Adaptation::setup(it, Boosting::Pair, self.step.0));
        let mut setup = setup.ok_or_else(|| {
            InputError::at_key("setup", format!("expected 1 to 6, found {}", self.setup))
        })?;
        let in_steps = |key, steps: Option<u32>, otherwise| match steps {
            Some(steps) => {
                check_range(key, steps, 1, MOST_STEPS).map(|()| self.step.0.saturating_mul(steps))
            }
            None => Ok(otherwise),
        };
        let threshold = self.threshold.unwrap_or(setup.threshold);
        if !(0.0..=1000.0).contains(&threshold) {
            let cause = format!("must be from 0 to 1000, not {threshold}");
            return Err(InputError::at_key("threshold", cause));
        }
        let period = in_steps("period", self.period, setup.period)?;
        let interval = self.step.0.saturating_mul(self.interval.unwrap_or(USUAL_INTERVAL));
        let expected = period.div_duration_f64(interval);
        (setup.period, setup.threshold) = (period, threshold);
        setup.expected = if self.round_down { expected.floor() } else { expected };
        setup.magnitude = self.magnitude.map_or(setup.magnitude, |share| share.0);
        setup.length = in_steps("length", self.length, setup.length)?;
        Ok(setup)
    }

    /// The topology and the mean degree of a generated graph.
    pub fn topology(&self, peers: u32) -> Result<(Topology, u32), InputError> {
        let has_file = self.graph.is_some() || self.graph_text.is_some();
        let given = [("topology", self.topology.is_some()), ("degree", self.degree.is_some())];
        if let Some((key, _)) = given.into_iter().find(|&(_, is_given)| is_given && has_file) {
            return Err(InputError::at_key(key, "has no meaning beside `graph`"));
        }
        let topology = match (self.topology.unwrap_or(Family::Random), self.rewire) {
            (Family::SmallWorld, rewire) => {
                Topology::SmallWorld { rewire: rewire.map_or(0.1, |share| share.0) }
            }
            (_, Some(_)) => {
                return Err(InputError::at_key("rewire", "only a `small-world` topology has it"));
            }
            (Family::Random, None) => Topology::Random,
            (Family::ScaleFree, None) => Topology::ScaleFree,
            (Family::Regular, None) => Topology::Regular,
        };
        let degree = self.degree.unwrap_or(4);
        topology.check(peers, degree).map(|()| (topology, degree))
    }
}
