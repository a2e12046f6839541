//! The keys that all kinds of scenario share. `docs/scenarios.md` describes each.

mod churn;
mod fault;
mod files;
mod nat;
mod network;
mod vocabulary;

use std::time::Duration;

use churn::ChurnKeys;
pub use fault::{Aims, FaultTable};
pub use files::Files;
pub use network::NetworkKeys;
use sandtable_protocols::overlay::PastryConfig;
use sandtable_sim::actor::{PeerId, Safeguard};
use sandtable_sim::input::{Document, InputError, Span, suggest};
use serde::Deserialize;
use serde::de::IgnoredAny;
pub use vocabulary::{Role, Vocabulary};

/// The version of the scenario format that this release writes and reads.
const FORMAT: u32 = 1;
pub const MOST_PEERS: u32 = 1_000_000;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Common {
    /// [`check_format`] has read it.
    #[serde(rename = "format")]
    _format: Option<u32>,
    /// Where an editor finds the schema.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    pub kind: String,
    #[serde(default = "one")]
    pub seed: u64,
    #[serde(default = "sixteen")]
    pub peers: u32,
    #[serde(default = "thirty_days")]
    pub deadline: Span,
    pub event_budget: Option<u64>,
    #[serde(default)]
    pub disable: Vec<String>,
    #[serde(default)]
    pub rare_branches: bool,
    pub calm_from: Option<Span>,
    pub order: Option<sandtable_sim::sim::Order>,
    pub challenge: Option<sandtable_sim::check::Challenge>,
    #[serde(default)]
    pub network: NetworkKeys,
    pub churn: Option<ChurnKeys>,
    #[serde(default, rename = "fault")]
    fault_tables: Vec<IgnoredAny>,
    /// [`Common::read`] reads them one by one.
    #[serde(skip)]
    pub fault: Vec<FaultTable>,
    #[serde(default)]
    pub overlay: OverlayKeys,
    #[serde(default)]
    pub measure: crate::measure::MeasureKeys,
    /// No key: set for a run that is only there to be set up.
    #[serde(skip)]
    pub stops_at_once: bool,
}

fn one<N: From<u8>>() -> N {
    1.into()
}

fn sixteen() -> u32 {
    16
}

fn thirty_days() -> Span {
    Span(Duration::from_secs(30 * 86_400))
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OverlayKeys {
    pub bootstrap: Bootstrap,
    pub heartbeat: Span,
    pub patience: Option<Span>,
    pub leaves_per_side: Option<u32>,
    pub digit_bits: Option<u32>,
    pub join_gap: Option<Span>,
    pub repair_within: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bootstrap {
    Join,
    Settled,
}

impl Default for OverlayKeys {
    fn default() -> Self {
        let heartbeat = Span(Duration::from_secs(20));
        Self {
            bootstrap: Bootstrap::Join,
            heartbeat,
            patience: None,
            leaves_per_side: None,
            digit_bits: None,
            join_gap: None,
            repair_within: None,
        }
    }
}

/// A scenario or an experiment without a version has format 1.
pub fn check_format(document: &Document) -> Result<(), InputError> {
    document.value().get("format").map_or(Ok(()), |_| document.check_format(FORMAT, "scenario"))
}

impl Common {
    /// Reads the top level of a scenario, but for the kinds' `tables`.
    pub fn read(document: &Document, tables: &[&str]) -> Result<Self, InputError> {
        let mut common: Self = document.parse_except(tables)?;
        for index in 0..common.fault_tables.len() {
            common.fault.push(FaultTable::read(document, index)?);
        }
        Ok(common)
    }

    pub fn validate(&self, safeguards: &[Safeguard]) -> Result<(), InputError> {
        check_range("peers", self.peers, 1, MOST_PEERS)?;
        if self.peers_with_joiners() > MOST_PEERS.into() {
            return Err(InputError::at_key("fault", format!("joins make over {MOST_PEERS} peers")));
        }
        for (key, is_zero) in [
            ("deadline", self.deadline.0.is_zero()),
            ("event_budget", self.event_budget == Some(0)),
        ] {
            if is_zero {
                return Err(InputError::at_key(key, "must be above zero"));
            }
        }
        if self.overlay.heartbeat.0 < Duration::from_millis(10) {
            return Err(InputError::at_key("overlay.heartbeat", "must be 10ms or more"));
        }
        for (key, value, range) in [
            (
                "overlay.leaves_per_side",
                self.overlay.leaves_per_side,
                PastryConfig::LEAVES_PER_SIDE,
            ),
            ("overlay.digit_bits", self.overlay.digit_bits, PastryConfig::DIGIT_BITS),
        ] {
            value.map_or(Ok(()), |value| check_range(key, value, *range.start(), *range.end()))?;
        }
        self.challenge
            .iter()
            .try_for_each(|it| it.validate().map_err(|it| it.under("challenge")))?;
        let known = || safeguards.iter().map(|safeguard| safeguard.name());
        match self.disable.iter().position(|name| known().all(|known| known != name)) {
            Some(index) => {
                let name = &self.disable[index];
                Err(InputError::at_key(
                    format!("disable[{index}]"),
                    format!("unknown safeguard {name:?}; {}", suggest(name, known())),
                ))
            }
            None => Ok(()),
        }
    }

    /// A warning, if churn leaves the run much smaller than `peers` suggests.
    pub fn absentees(&self, files: &Files) -> Option<String> {
        let churn = self.churn.as_ref()?.build(files.sessions.as_deref()).ok()?;
        let cause = if files.sessions.is_some() { "the trace has" } else { "`downtime` leaves" };
        let peers = self.peers as usize;
        let up = (0..self.peers).filter(|&peer| churn.is_up_at_start(PeerId(peer))).count();
        // Many traces keep Unix times, so that nobody is up for decades.
        let advice = match files.sessions.as_ref().map_or(0.0, |it| it.start().as_secs_f64().ceil())
        {
            first if up == 0 && first > 0.0 => {
                format!("to begin with its first session, set `churn.from` to \"{first}s\"")
            }
            _ => "see `live_peers`".to_owned(),
        };
        (4 * up < 3 * peers).then(|| {
            format!("churn: {cause} only {up} of the {peers} peers up at the start; {advice}")
        })
    }

    pub fn peers_with_joiners(&self) -> u64 {
        self.fault
            .iter()
            .map(|it| it.strike.joiners(0))
            .fold(self.peers.into(), u64::saturating_add)
    }
}

pub fn check_range(key: &str, value: u32, least: u32, most: u32) -> Result<(), InputError> {
    if (least..=most).contains(&value) {
        Ok(())
    } else {
        Err(InputError::at_key(key, format!("must be from {least} to {most}, not {value}")))
    }
}
