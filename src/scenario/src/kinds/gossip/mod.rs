//! The kind `gossip`: every peer of a graph creates messages, which should reach all the others.

mod keys;
mod measure;
mod player;
mod receipts;
mod second_phase;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use keys::GossipKeys;
use measure::{Traffic, measure};
use player::{Create, Player};
use receipts::Receipts;
use sandtable_kind::playtime::Playtime;
use sandtable_kind::registry::Registry;
use sandtable_kind::ring::gossip_types;
use sandtable_kind::second_phase::SecondPhase;
use sandtable_kind::{Keys, Kind};
use sandtable_protocols::overlay::check::GossipDelivery;
use sandtable_protocols::overlay::gossip::{
    Created, Gossip, GossipConfig, GossipMessage, OnGossip,
};
use sandtable_protocols::overlay::{Graph, Topology};
use sandtable_sim::actor::{Instant, Padding};
use sandtable_sim::check::Chaos;
use sandtable_sim::host::Portable;
use sandtable_sim::input::wording::count;
use sandtable_sim::input::{GraphFile, InputError};
use sandtable_sim::net::Latency;
use sandtable_sim::sim::Sim;

use crate::{Play, ScenarioReport, SpreadPanel, Stage};

type Wire = GossipMessage<Padding>;

/// Far longer than a hop between processes takes.
const LIVE_LINGER: Duration = Duration::from_millis(500);

pub(crate) struct GossipKind {
    keys: GossipKeys,
    config: GossipConfig,
    topology: (Topology, u32),
    file: Option<(GraphFile, Graph)>,
    peers: u32,
    interval: u32,
}

impl GossipKind {
    fn graph(&self, seed: u64) -> Result<Graph, InputError> {
        match (&self.file, self.topology) {
            (Some((_, graph)), _) => Ok(graph.clone()),
            (None, (topology, degree)) => Graph::generate(topology, self.peers, degree, seed),
        }
    }

    fn checker(&self, stage: &Stage, graph: &Graph) -> GossipDelivery {
        let checker = GossipDelivery::new(&self.config);
        if stage.is_live() {
            checker.lingering(LIVE_LINGER)
        } else if !self.config.floods() {
            checker
        } else if stage.network_keys().has_one_latency() {
            checker.flooding_in_step(graph)
        } else {
            checker.flooding(graph)
        }
    }

    /// About how many messages are under way at once, if each takes as many steps as it has hops.
    fn concurrent_messages(&self) -> u64 {
        let GossipKeys { ttl, steps, .. } = self.keys;
        let steps = ttl.min(steps).min(self.peers.ilog2());
        u64::from(self.peers) * u64::from(steps) / u64::from(self.interval)
    }

    /// About how many messages a run has.
    fn messages(&self, peers: u32) -> u64 {
        u64::from(peers) * u64::from(self.keys.steps) / u64::from(self.interval)
    }
}

pub(super) fn add_to(registry: Registry) -> Registry {
    registry
        .kind::<GossipKind>("gossip")
        .scenario("gossip", include_str!("scenarios/gossip.toml"))
        .experiment("gossip", include_str!("experiments/gossip.toml"))
}

impl Kind for GossipKind {
    fn read(all: &Keys) -> Result<Self, InputError> {
        let (keys, peers): (GossipKeys, _) = (all.table("gossip")?, all.peers());
        let config = keys
            .config(all.common.peers_with_joiners() as u32)
            .map_err(|error| error.under("gossip"))?;
        let topology = keys.topology(peers).map_err(|error| error.under("gossip"))?;
        let file = all.files.graph.as_ref().map(|file| (file.clone(), Graph::from(file)));
        let generated = u64::from(peers) * u64::from(topology.1.min(peers - 1)) / 2;
        let edges = file.as_ref().map_or(generated, |(_, graph)| graph.edge_count() as u64);
        let interval = keys.interval(peers, edges);
        Ok(Self { keys, config, topology, file, peers, interval })
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let components = self.file.as_ref().map(|(_, graph)| graph.components());
        if let Some(sizes @ [largest, _, ..]) = components.as_deref() {
            warnings.push(format!(
                "the graph has {} components, so no message can reach all peers; the largest has \
                 {largest} of its {}",
                sizes.len(),
                count(self.peers as usize, "node")
            ));
        }
        if self.keys.has_idle_probability() {
            warnings.push("`gossip.probability` has no effect on the protocol `flood`".to_owned());
        }
        if self.messages(self.peers) == 0 {
            let text =
                "perhaps no message is created; raise `gossip.steps` or lower `gossip.interval`";
            warnings.push(text.to_owned());
        }
        let (concurrent, cache) = (self.concurrent_messages(), self.keys.cache);
        if concurrent > cache.into() {
            warnings.push(format!(
                "about {concurrent} messages may be under way at once, but `gossip.cache` holds \
                 {cache}, so peers may forget messages and relay them again"
            ));
        }
        warnings
    }

    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        vec![("gossip.steps", self.keys.steps), ("gossip.ttl", self.keys.ttl)]
    }

    fn chaos(&self, peers: u32) -> Chaos {
        let about = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
        let (length, messages) = (self.keys.length(), self.messages(peers));
        let chaos = Chaos::during_work(length, length / 2).aimed_at("Created", about(messages));
        chaos.aimed_at("Received", about(messages.saturating_mul(peers.into()) / 2))
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        if !stage.network_keys().has_latency() {
            stage.network_mut().latency(Latency::fixed(self.keys.step.0));
        }
        let graph = self.graph(stage.seed())?;
        let (config, player, links) =
            (self.config, Player::new(&self.keys, self.interval), graph.clone());
        let mut sim = Sim::new(stage.seed());
        sim.spawn_many(stage.peers(), move |birth| {
            OnGossip::new(Gossip::new(birth, &config, links.neighbours_at(birth)), player)
        });
        let first_copy = Rc::new(Cell::new(None));
        let file = self.file.as_ref().map(|(file, _)| file.clone());
        let receipts = Receipts {
            file: file.clone(),
            is_on: Rc::new(Cell::new(true)),
            first_copy: (!stage.is_one_peer()).then(|| Rc::clone(&first_copy)),
        };
        let checker = self.checker(stage, &graph);
        sim.monitor(checker.on_first_copy(move |number| first_copy.set(Some(number))));
        sim.monitor(Traffic::default());
        sim.monitor(Playtime::until(Instant::ZERO + self.keys.length(), "gossip-finishes"));
        let is_recording = Rc::clone(&receipts.is_on);
        SecondPhase::plan(&mut sim, stage, self.second_phase(&graph, is_recording));
        let drawn = graph.clone();
        sim.panel(move || {
            SpreadPanel::new(&drawn).names(file.as_ref().map_or(&[], GraphFile::names))
        });

        let play = Play::new(sim)
            .vocabulary(gossip_types())
            .portable(|| Portable::new().errand::<Create>());
        let play = play.records(move |records, peer, fact| receipts.record(records, peer, fact));
        let messages = self.messages(stage.peers());
        let play = play.progress(messages, |fact| fact.get::<Created>().is_some());
        stage.perform(play.measure(move |sim, report, metrics| {
            let delivered = report.network.delivered;
            let measured =
                SecondPhase::first_metrics(sim).or_else(|| measure(sim, delivered, &graph));
            metrics.extend(measured.unwrap_or_default());
        }))
    }
}
