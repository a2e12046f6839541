//! What every kind's run has in common: the network, the faults, the ring's settings, the outputs.

use std::time::Duration;

use super::keys::{Bootstrap, Vocabulary};
use super::outputs::Products;
use super::venue::Venue;
use super::{Metrics, Outputs, Scenario, safeguards};
use crate::actor::{Message, PeerId};
use crate::host::Portable;
use crate::input::InputError;
use crate::net::Network;
use crate::overlay::PastryConfig;
use crate::overlay::check::REPAIR_LIMIT;
use crate::sim::{Churn, Report, Sim};

/// Founding peers join this far apart, or closer if they would take longer than the window.
const JOIN_GAP: Duration = Duration::from_millis(20);
const JOIN_WINDOW: Duration = Duration::from_secs(60);

pub(super) struct Stage<'a> {
    scenario: &'a Scenario,
    venue: Venue,
    outputs: Outputs,
    /// Figures of the venue, to go with the kind's own.
    pub metrics: Metrics,
    #[cfg(feature = "actix")]
    pub peer_report: Option<crate::host::PeerReport>,
    churn: Option<Churn>,
    pub seed: u64,
    pub peers: u32,
    pub network: Network,
    pub ring: PastryConfig,
    /// How long after a fault the ring, the trees and the masters must be right.
    pub repair_limit: Duration,
}

impl<'a> Stage<'a> {
    pub fn new(scenario: &'a Scenario, venue: Venue, outputs: Outputs) -> Result<Self, InputError> {
        let (common, files) = (&scenario.common, &scenario.files);
        let (seed, peers, overlay) = (common.seed, common.peers, &common.overlay);
        let network =
            common.network.build(files.matrix.as_ref()).map_err(|error| error.under("network"))?;
        let churn = common.churn.as_ref().map(|churn| churn.build(files.sessions.as_deref()));
        let churn = churn.transpose().map_err(|error| error.under("churn"))?;

        // Timeouts adapt to round trips, but a stranger's first answer must not come too late.
        let sample = (1..peers.clamp(2, 32))
            .map(|peer| network.median_latency(seed, PeerId(0), PeerId(peer)));
        let latency = sample.max().unwrap_or_default();
        let patience = overlay
            .patience
            .map_or(Duration::from_secs(4).max(latency.saturating_mul(8)), |span| span.0);
        let heartbeat = overlay.heartbeat.0;
        let join_gap = overlay.join_gap.map_or(JOIN_GAP.min(JOIN_WINDOW / peers), |span| span.0);

        let starts_up =
            |&peer: &PeerId| churn.as_ref().is_none_or(|churn| churn.is_up_at_start(peer));
        let founders = Vec::from_iter((0..peers).map(PeerId).filter(starts_up));
        let mut ring =
            PastryConfig::default().heartbeat(heartbeat).patience(patience).join_gap(join_gap);
        if overlay.bootstrap == Bootstrap::Settled {
            let network = network.clone();
            ring = ring.settled(seed, founders.clone(), move |from, to| {
                network.median_latency(seed, from, to)
            });
        }
        let ring = ring.founders(founders);
        let scaled_limit =
            REPAIR_LIMIT.max(heartbeat.saturating_mul(9)).max(patience.saturating_mul(45));
        let repair_limit = overlay
            .repair_within
            .map_or(scaled_limit.saturating_add(ring.last_join(peers)), |span| span.0);
        Ok(Self {
            scenario,
            venue,
            outputs,
            metrics: Metrics::new(),
            #[cfg(feature = "actix")]
            peer_report: None,
            churn,
            seed,
            peers,
            network,
            ring,
            repair_limit,
        })
    }

    pub fn is_live(&self) -> bool {
        !matches!(self.venue, Venue::Simulation(_))
    }

    pub fn has_churn(&self) -> bool {
        self.churn.is_some()
    }

    pub fn is_settled(&self) -> bool {
        self.scenario.common.overlay.bootstrap == Bootstrap::Settled
    }

    /// Gives a simulation whose peers and checkers are in place its network and faults, and runs it.
    pub fn perform<M: Message>(
        &mut self,
        sim: &mut Sim<M>,
        vocabulary: &Vocabulary,
        products: Products,
        portable: impl FnOnce() -> Portable<M>,
    ) -> Result<Report, InputError> {
        let common = &self.scenario.common;
        *sim.network() = self.network.clone();
        sim.deadline(common.deadline.0).event_budget(common.event_budget).check_every("1s");
        for safeguard in safeguards()
            .filter(|safeguard| common.disable.iter().any(|name| name == safeguard.name()))
        {
            sim.disable(safeguard);
        }
        if let Some(churn) = self.churn.clone() {
            sim.churn(churn);
        }
        let unseen =
            |_| Some(Err("a live run cannot see who has a role; aim with `on`".to_owned()));
        let role: &dyn Fn(_) -> _ = if self.is_live() { &unseen } else { vocabulary.role };
        let vocabulary = &Vocabulary { role, ..*vocabulary };
        for (index, fault) in common.fault.iter().enumerate() {
            sim.fault(
                fault.build(vocabulary).map_err(|error| error.under(&format!("fault[{index}]")))?,
            );
        }
        sim.validate()?;
        if common.stops_at_once {
            sim.stop_at(Duration::ZERO);
        }
        match self.venue.clone() {
            Venue::Simulation(host) => {
                let _ = portable;
                self.outputs.attach(sim, products)?;
                let report = sim.host(host).run();
                self.outputs.finish(sim).map(|()| report)
            }
            #[cfg(feature = "actix")]
            Venue::Processes(live) => {
                if !crate::host::Live::is_peer_process() {
                    self.outputs.attach(sim, products)?;
                }
                let result = live.run(sim.check_every("100ms"), &portable())?;
                self.metrics.insert("refused_frames".to_owned(), result.refused.total().into());
                self.outputs.finish(sim).map(|()| result.report)
            }
            #[cfg(feature = "actix")]
            Venue::OnePeer(live, place) => {
                let run = |hear| live.run_peer(sim, &portable(), &place, hear);
                self.peer_report = Some(self.outputs.recording(&products, run)?);
                Ok(sim.stop_at(Duration::ZERO).run())
            }
        }
    }
}
