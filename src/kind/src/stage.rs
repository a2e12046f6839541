//! What every kind's run has in common: the network, the faults, the ring's settings, the outputs.

use std::time::Duration;

use sandtable_protocols::overlay::PastryConfig;
use sandtable_protocols::overlay::check::{REPAIR_LIMIT, UplinksKeepUp};
use sandtable_sim::actor::{Message, PeerId, Safeguard};
use sandtable_sim::host::Portable;
use sandtable_sim::input::InputError;
use sandtable_sim::net::Network;
use sandtable_sim::sim::{Churn, Report, Sim};

use super::keys::{Bootstrap, Common, Files, NetworkKeys, Vocabulary};
use super::measure::{Measuring, TimeSeries};
use super::outputs::{Products, RecordBook};
use super::runner::Runner;
use super::{Metrics, Outputs, Play, ScenarioReport};

/// Founding peers join this far apart, or closer if they would take longer than the window.
const JOIN_GAP: Duration = Duration::from_millis(20);
const JOIN_WINDOW: Duration = Duration::from_secs(60);
const BITS_WITHIN_PATIENCE: u64 = 128_000;
/// What each unit of work adds to the default event budget, with 10 more for each peer.
const EVENTS_PER_UNIT: u64 = 1000;
/// And each second of a peer on a ring: many times what it needs, even under heavy churn.
const UPKEEP_EVENTS: u64 = 100;

/// What a scenario gives its kind: the keys that all kinds share, and a way to run.
///
/// ```
/// # use sandtable::scenario::{Catalogue, Keys, Kind, Play, ScenarioReport, Stage};
/// # use sandtable::{InputError, Sim};
/// # use sandtable::overlay::check::RingConverges;
/// # use sandtable::overlay::{OnRing, Pastry, Ring, RingApp, RingEvent};
/// # use sandtable::PeerId;
/// # struct Idle;
/// # impl RingApp for Idle {
/// #     type Payload = ();
/// #     type Timer = ();
/// #     fn on_event(&mut self, _: &mut Ring<(), ()>, _: RingEvent<()>) {}
/// # }
/// # struct BareRing;
/// # impl Kind for BareRing {
/// #     fn read(_: &Keys) -> Result<Self, InputError> { Ok(Self) }
/// fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
///     // Peer 0 is the operator's: it stays up, and has a fast uplink.
///     stage.spare_from_churn(PeerId(0));
///     stage.network_mut().uplink(0, 1_000_000_000);
///
///     let (mut sim, ring) = (Sim::new(stage.seed()), stage.pastry());
///     sim.spawn_many(stage.peers(), move |me| OnRing::new(Pastry::with_config(me, &ring), Idle));
///     sim.monitor(RingConverges::within(stage.repair_limit()));
///
///     let joining = if stage.is_settled() { 0 } else { stage.founders().len() as u32 };
///     let latency = stage.network().median_latency(stage.seed(), PeerId(0), PeerId(1));
///     let formed = stage.join_gap() * joining + stage.patience() + latency;
///     sim.stop_at(if stage.is_live() { 2 * formed } else { formed });
///     stage.perform(Play::new(sim))
/// }
/// # }
/// # let catalogue = Catalogue::default().kind::<BareRing>("ring").scenario("ring", "kind = 'ring'");
///
/// catalogue.load("ring", &["peers=5"])?.run()?.report.assert_pass();
/// # Ok::<(), sandtable::InputError>(())
/// ```
pub struct Stage<'a> {
    common: &'a Common,
    safeguards: &'a [Safeguard],
    runner: Runner,
    outputs: Outputs,
    measuring: Measuring,
    churn: Option<Churn>,
    #[cfg(feature = "actix")]
    #[doc(hidden)]
    pub peer_report: Option<sandtable_sim::host::PeerReport>,
    seed: u64,
    peers: u32,
    network: Network,
    repair_limit: Duration,
    founders: Vec<PeerId>,
    patience: Duration,
    join_gap: Duration,
}

impl<'a> Stage<'a> {
    #[doc(hidden)]
    pub fn new(
        common: &'a Common,
        files: &Files,
        safeguards: &'a [Safeguard],
        runner: Runner,
        outputs: Outputs,
    ) -> Result<Self, InputError> {
        let (seed, peers, overlay) = (common.seed, common.peers, &common.overlay);
        let network =
            common.network.build(files.matrix.as_ref()).map_err(|error| error.under("network"))?;
        let churn = common.churn.as_ref().map(|churn| churn.build(files.sessions.as_deref()));
        let churn = churn.transpose().map_err(|error| error.under("churn"))?;

        // Timeouts adapt to round trips, but a stranger's first answer must not come too late.
        let sample = (1..peers.clamp(2, 32))
            .map(|peer| network.median_latency(seed, PeerId(0), PeerId(peer)));
        let latency = sample.max().unwrap_or_default();
        // Nor must a peer seem dead while its uplink carries the little that a link queues on it.
        let slowest = common.network.slowest_uplink().unwrap_or(u64::MAX).max(1);
        let usual = Duration::from_secs(4.max(BITS_WITHIN_PATIENCE / slowest));
        let patience = overlay.patience.map_or(usual.max(latency.saturating_mul(8)), |span| span.0);
        let heartbeat = overlay.heartbeat.0;
        let join_gap = overlay.join_gap.map_or(JOIN_GAP.min(JOIN_WINDOW / peers), |span| span.0);

        let starts_up =
            |&peer: &PeerId| churn.as_ref().is_none_or(|churn| churn.is_up_at_start(peer));
        let founders = Vec::from_iter((0..peers).map(PeerId).filter(starts_up));
        let is_settled = overlay.bootstrap == Bootstrap::Settled;
        let last_join = join_gap.saturating_mul(if is_settled { 0 } else { peers });
        let scaled_limit =
            REPAIR_LIMIT.max(heartbeat.saturating_mul(9)).max(patience.saturating_mul(45));
        let repair_limit =
            overlay.repair_within.map_or(scaled_limit.saturating_add(last_join), |span| span.0);
        Ok(Self {
            common,
            safeguards,
            measuring: Measuring::new(common.measure, !matches!(runner, Runner::Simulation(_)))?,
            runner,
            outputs,
            founders,
            patience,
            join_gap,
            #[cfg(feature = "actix")]
            peer_report: None,
            churn,
            seed,
            peers,
            network,
            repair_limit,
        })
    }

    /// The run's seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// How many peers to spawn.
    pub fn peers(&self) -> u32 {
        self.peers
    }

    /// Those of them that start with the run, in order: all, unless churn says otherwise.
    pub fn founders(&self) -> &[PeerId] {
        &self.founders
    }

    /// The network model, for checkers and metrics.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The same, for a kind that gives it defaults of its own before it performs.
    pub fn network_mut(&mut self) -> &mut Network {
        &mut self.network
    }

    /// Pastry, as the `[overlay]` table sets it.
    pub fn pastry(&self) -> PastryConfig {
        self.pastry_among(|_| true)
    }

    /// Likewise, for a ring that only some of the peers are on.
    ///
    /// ```
    /// # use sandtable::{PeerId, overlay::PastryConfig, scenario::Stage};
    /// fn without_the_server(stage: &Stage) -> PastryConfig {
    ///     stage.pastry_among(|peer| peer != PeerId(0))
    /// }
    /// ```
    pub fn pastry_among(&self, is_member: impl Fn(PeerId) -> bool) -> PastryConfig {
        let members = Vec::from_iter(self.founders.iter().copied().filter(|&peer| is_member(peer)));
        let keys = &self.common.overlay;
        let ring = PastryConfig::default().heartbeat(keys.heartbeat.0);
        let ring = keys.leaves_per_side.into_iter().fold(ring, PastryConfig::leaves_per_side);
        let ring = keys.digit_bits.into_iter().fold(ring, PastryConfig::digit_bits);
        let ring = ring.patience(self.patience).join_gap(self.join_gap).founders(members.clone());
        let (seed, network) = (self.seed, self.network.clone());
        let latency = move |from, to| network.median_latency(seed, from, to);
        if self.is_settled() { ring.settled(seed, members, latency) } else { ring }
    }

    /// The scenario's `overlay.patience`, or what suits its network.
    pub fn patience(&self) -> Duration {
        self.patience
    }

    /// The scenario's `overlay.join_gap`, or what suits its size.
    pub fn join_gap(&self) -> Duration {
        self.join_gap
    }

    /// How long after a fault the ring, the trees and the masters must be right.
    pub fn repair_limit(&self) -> Duration {
        self.repair_limit
    }

    /// The run's time series, to which a kind adds columns of its own.
    pub fn series(&self) -> &TimeSeries {
        &self.measuring.series
    }

    #[doc(hidden)]
    pub fn record_book(&self) -> RecordBook {
        self.outputs.book.clone()
    }

    pub(crate) fn deadline(&self) -> Duration {
        self.common.deadline.0
    }

    /// Whether the peers start with their tables built.
    pub fn is_settled(&self) -> bool {
        self.common.overlay.bootstrap == Bootstrap::Settled
    }

    /// Whether the peers are real processes.
    pub fn is_live(&self) -> bool {
        !matches!(self.runner, Runner::Simulation(_))
    }

    /// Whether this process runs one live peer, and no checker.
    #[doc(hidden)]
    pub fn is_one_peer(&self) -> bool {
        match self.runner {
            #[cfg(feature = "actix")]
            Runner::OnePeer(..) => true,
            _ => false,
        }
    }

    #[doc(hidden)]
    pub fn network_keys(&self) -> &NetworkKeys {
        &self.common.network
    }

    /// Keeps a peer out of the scenario's churn, as an operator's own machine would be.
    pub fn spare_from_churn(&mut self, peer: PeerId) {
        self.churn = self.churn.take().map(|churn| churn.sparing([peer]));
        let starts_up = self.churn.as_ref().is_some_and(|churn| churn.is_up_at_start(peer));
        if let Err(place) = self.founders.binary_search(&peer)
            && starts_up
            && peer.0 < self.peers
        {
            self.founders.insert(place, peer);
        }
    }

    #[doc(hidden)]
    pub fn has_churn(&self) -> bool {
        self.churn.is_some()
    }

    /// Fits the event budget to a ring that does nothing but a play's units of work and its upkeep.
    #[doc(hidden)]
    pub fn fit_budget<M: Message>(&self, sim: &mut Sim<M>) {
        let heartbeats = (1.0 / self.common.overlay.heartbeat.0.as_secs_f64()) as u64;
        sim.allow_only_upkeep(UPKEEP_EVENTS * (1 + heartbeats));
    }

    /// Gives a play the scenario's network, faults, churn and outputs, and runs it.
    pub fn perform<M: Message>(&mut self, play: Play<M>) -> Result<ScenarioReport, InputError> {
        let Play { mut sim, mut vocabulary, products, portable, measures } = play;
        if self.is_live() {
            let cause = "a live run cannot see who has a role; aim with `on`";
            vocabulary.roles = Some(Box::new(|_| Some(Err(cause.to_owned()))));
        }
        let per_unit = EVENTS_PER_UNIT + 10 * u64::from(self.peers);
        sim.allow_events(products.units_of_work.saturating_mul(per_unit));
        self.configure(&mut sim, &vocabulary)?;
        self.measuring.attach(&mut sim, self.is_live());
        let (report, mut of_runner) = self.run(&mut sim, products, portable, &vocabulary)?;
        let mut metrics = Metrics::new();
        measures.into_iter().for_each(|measure| measure(&mut sim, &report, &mut metrics));
        metrics.append(&mut of_runner);
        self.measuring.report(&mut sim, report.simulated, &mut metrics);
        Ok(ScenarioReport::new(&self.common.kind, report, metrics))
    }

    fn configure<M: Message>(
        &self,
        sim: &mut Sim<M>,
        vocabulary: &Vocabulary,
    ) -> Result<(), InputError> {
        let common = self.common;
        *sim.network() = self.network.clone();
        sim.deadline(common.deadline.0).check_every("1s");
        if let Some(events) = common.event_budget {
            sim.event_budget(events);
        }
        if common.rare_branches {
            sim.open_rare_branches();
        }
        if sim.monitor_mut::<UplinksKeepUp>().is_none() {
            sim.monitor(UplinksKeepUp::default());
        }
        for &safeguard in self.safeguards {
            if common.disable.iter().any(|name| name == safeguard.name()) {
                sim.disable(safeguard);
            }
        }
        if let Some(churn) = self.churn.clone() {
            sim.churn(churn);
        }
        for (index, keys) in common.fault.iter().enumerate() {
            let fault = keys.build(vocabulary, self.peers);
            sim.fault(fault.map_err(|error| error.under(&format!("fault[{index}]")))?);
        }
        common.calm_from.into_iter().for_each(|at| sim.calm_from(at.0));
        if let Some((chaos, case)) = &self.outputs.chaos {
            sim.unleash(chaos, case, self.peers, vocabulary.names());
        }
        sim.probe(self.outputs.probe.clone());
        if common.order.is_some() && !matches!(self.runner, Runner::Simulation(_)) {
            return Err(InputError::at_key("order", "real processes cannot keep to an order"));
        }
        sim.follow(common.order.clone());
        if common.stops_at_once {
            sim.stop_at(Duration::ZERO);
        }
        let joiners = (common.peers_with_joiners() - u64::from(common.peers)) as u32;
        common.network.check_peers(sim.view().peers().len() as u32 + joiners)?;
        sim.validate()
    }

    #[cfg_attr(not(feature = "actix"), expect(unused_variables))]
    fn run<M: Message>(
        &mut self,
        sim: &mut Sim<M>,
        products: Products,
        portable: Option<fn() -> Portable<M>>,
        vocabulary: &Vocabulary,
    ) -> Result<(Report, Metrics), InputError> {
        let portable = || {
            let unfit = || InputError::at_key("kind", "this kind cannot run live");
            portable.map(|portable| portable().facts(&vocabulary.portable)).ok_or_else(unfit)
        };
        match self.runner.clone() {
            Runner::Simulation(host) => {
                self.outputs.attach(sim, products, &self.common.kind)?;
                let report = sim.host(host).run();
                self.outputs.finish(sim, &report).map(|()| (report, Metrics::new()))
            }
            #[cfg(feature = "actix")]
            Runner::Processes(live) => {
                if !sandtable_sim::host::Live::is_peer_process() {
                    self.outputs.attach(sim, products, &self.common.kind)?;
                }
                let result = live.run(sim.check_every("100ms"), &portable()?)?;
                let metrics = crate::metrics! { refused_frames: result.refused.total() };
                self.outputs.finish(sim, &result.report).map(|()| (result.report, metrics))
            }
            #[cfg(feature = "actix")]
            Runner::OnePeer(live, place) => {
                let run = |hear| live.run_peer(sim, &portable()?, &place, hear);
                self.peer_report = Some(self.outputs.recording(&products, run)?);
                Ok((sim.stop_at(Duration::ZERO).run(), Metrics::new()))
            }
        }
    }
}
