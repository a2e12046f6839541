//! The `[networld]` table.

use std::time::Duration;

use sandtable_kind::Stage;
use sandtable_kind::keys::check_range;
use sandtable_protocols::overlay::Dht;
use sandtable_protocols::overlay::{Graph, Topology};
use sandtable_sim::input::{InputError, Share, Span};
use serde::Deserialize;

use super::inputs::{self, Input};
use crate::{Device, FrameworkConfig, GameConfig, Role, Substrate};

const PERIODS: std::ops::RangeInclusive<Duration> =
    Duration::from_millis(10)..=Duration::from_secs(365 * 86_400);

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct NetWorldKeys {
    substrate: Family,
    degree: u32,
    ttl: u32,
    pub duration: Span,
    servers: u32,
    devices: Vec<Device>,
    probe: Span,
    window: u32,
    pub report: Span,
    bots: Option<u32>,
    skill: Share,
    browse: Span,
    redesign: Span,
    pub person: Option<u32>,
    pub inputs: Vec<Input>,
}

/// Stored scenarios of format 1 may have the other names.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Family {
    #[serde(alias = "unstructured")]
    Graph,
    #[serde(alias = "pastry")]
    Ring,
}

impl Default for NetWorldKeys {
    fn default() -> Self {
        let game = GameConfig::default();
        Self {
            substrate: Family::Graph,
            degree: 4,
            ttl: 8,
            duration: Span(Duration::from_secs(120)),
            servers: 3,
            devices: Device::MIX.into(),
            probe: Span(Duration::from_secs(2)),
            window: 30,
            report: Span(Duration::from_secs(10)),
            bots: None,
            skill: Share(game.skill),
            browse: Span(game.browse),
            redesign: Span(game.redesign),
            person: None,
            inputs: Vec::new(),
        }
    }
}

impl NetWorldKeys {
    /// An error's key is within the table.
    pub fn validate(&self, peers: u32) -> Result<(), InputError> {
        check_range("degree", self.degree, 2, 16)?;
        check_range("ttl", self.ttl, 1, u32::MAX)?;
        check_range("servers", self.servers, 1, 16)?;
        check_range("window", self.window, 1, u32::MAX)?;
        if self.substrate == Family::Ring && self.degree % 2 == 1 {
            return Err(InputError::at_key("degree", "must be even on a ring"));
        }
        if self.devices.is_empty() {
            return Err(InputError::at_key("devices", "names no device"));
        }
        let Self { duration, probe, report, browse, redesign, .. } = *self;
        let names = ["duration", "probe", "report", "browse", "redesign"];
        let mut spans = names.into_iter().zip([duration, probe, report, browse, redesign]);
        if let Some((key, _)) = spans.find(|(_, span)| !PERIODS.contains(&span.0)) {
            return Err(InputError::at_key(key, "must be from 10ms to 365d"));
        }
        match self.person {
            Some(person) => check_range("person", person, 0, peers - 1)?,
            None if self.inputs.is_empty() => {}
            None => return Err(InputError::at_key("inputs", "needs a `person` to make them")),
        }
        inputs::validate(&self.inputs, peers, duration)
    }

    pub fn servers(&self, peers: u32) -> u32 {
        self.servers.min(peers)
    }

    /// How many probe periods and reports it takes for a change to reach the index, generously.
    pub fn reporting_time(&self) -> Duration {
        (self.probe.0 + self.report.0) * 6
    }

    pub fn substrate(&self, stage: &Stage) -> Result<Substrate, InputError> {
        Ok(match self.substrate {
            Family::Ring => {
                let pastry = stage.pastry();
                let leaves = pastry.most_replicas() - 1;
                if self.degree > leaves {
                    let cause =
                        format!("a leaf set holds only {leaves}; see `overlay.leaves_per_side`");
                    return Err(InputError::at_key("networld.degree", cause));
                }
                Substrate::ring(pastry, self.degree as usize / 2)
            }
            Family::Graph => {
                let graph =
                    Graph::generate(Topology::Random, stage.peers(), self.degree, stage.seed());
                Substrate::graph(graph.map_err(|error| error.under("networld"))?, self.ttl)
            }
        })
    }

    pub fn framework(&self, stage: &Stage, substrate: Substrate) -> FrameworkConfig {
        let config = FrameworkConfig::new(substrate).servers(self.servers(stage.peers()));
        let config = config.patience(stage.patience()).probes(self.probe.0, self.window);
        config.report(self.report.0).devices(&self.devices)
    }

    pub fn game(&self, stage: &Stage) -> GameConfig {
        let (browse, redesign) = (self.browse.0, self.redesign.0);
        GameConfig { seat: stage.patience(), skill: self.skill.0, browse, redesign }
    }

    /// Bots play at the first peers, but for the person's.
    pub fn roles(&self) -> impl Fn(u32) -> Role + use<> {
        let (person, bots) = (self.person, self.bots.unwrap_or(u32::MAX));
        move |peer| match person {
            Some(person) if peer == person => Role::Person,
            _ if peer - u32::from(person.is_some_and(|person| peer > person)) < bots => Role::Bot,
            _ => Role::Passive,
        }
    }
}
