//! A `networld` run's metrics and records.

use std::collections::BTreeMap;

use sandtable_kind::result::ratio;
use sandtable_kind::{Metrics, Records, metrics};
use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::net::Network;
use sandtable_sim::sim::{Happening, Report, Tap};
use serde_json::json;

use super::{Sim, Watch};
use crate::check::{IndexMatchesGraph, Scores};
use crate::facts::{Acknowledged, Departed, Entered, LinkChanged};
use crate::{Monitoring, Talk, Wire};

/// A message of monitoring that is larger carries a load, and does not measure delay.
const MOST_PROBE_BYTES: u64 = 100;

/// The bytes that each peer sends, and those of each service at peers that are no servers.
pub(super) struct Meter {
    servers: usize,
    by_peer: Vec<u64>,
    by_service: BTreeMap<&'static str, u64>,
    /// The seconds that each link's probes and echoes spent on the uplink, and their number.
    waits: BTreeMap<(PeerId, PeerId), (f64, f64)>,
}

impl Meter {
    pub fn new(servers: u32) -> Self {
        let servers = servers as usize;
        Self {
            servers,
            by_peer: vec![0; servers],
            by_service: BTreeMap::new(),
            waits: BTreeMap::new(),
        }
    }

    fn metrics(&self, report: &Report) -> Metrics {
        let kbps = |bytes: u64, peers: usize| {
            ratio(bytes as f64 / 125.0, peers as f64 * report.simulated.as_secs_f64())
        };
        let (servers, peers) = self.by_peer.split_at(self.servers);
        let of = |service| kbps(self.by_service.get(service).copied().unwrap_or(0), peers.len());
        metrics! {
            peer_kbps: kbps(peers.iter().sum(), peers.len()),
            max_peer_kbps: kbps(peers.iter().copied().max().unwrap_or(0), 1),
            server_kbps: kbps(servers.iter().sum(), servers.len()),
            game_kbps: of("plugin"),
            transfer_kbps: of("transfer"),
            monitoring_kbps: of("monitoring"),
            index_kbps: of("index"),
            substrate_kbps: of("substrate"),
            link_kbps: of("link"),
        }
    }
}

impl Tap for Meter {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let Happening::Send { envelope, leaves, .. } = happening else { return };
        let (from, bytes) = (envelope.from.index(), envelope.bytes());
        self.by_peer.resize(self.by_peer.len().max(from + 1), 0);
        self.by_peer[from] += bytes;
        let Some(service) = envelope.get::<Wire<Talk>>().map(Wire::service) else { return };
        if from >= self.servers {
            *self.by_service.entry(service).or_default() += bytes;
        }
        if service == "monitoring" && bytes <= MOST_PROBE_BYTES {
            let (seconds, count) = self.waits.entry((envelope.from, envelope.to)).or_default();
            (*seconds, *count) = (*seconds + (*leaves - at).as_secs_f64(), *count + 1.0);
        }
    }
}

/// How far the worst link's figures are from the network model's, as shares of those.
fn errors(sim: &mut Sim, network: &Network) -> Option<Metrics> {
    let waits = std::mem::take(&mut sim.tap_mut::<Meter>()?.waits);
    let (view, mut delay, mut loss) = (sim.view(), None::<f64>, None::<f64>);
    let note = |worst: &mut Option<f64>, measured: f32, truth: f64| {
        let error = (truth > 0.0).then(|| (f64::from(measured) / truth - 1.0).abs());
        *worst = worst.iter().copied().chain(error).reduce(f64::max);
    };
    let one_way_ms = |from, to| {
        let sending = waits.get(&(from, to)).map_or(0.0, |&(seconds, count)| seconds / count);
        1000.0 * (network.mean_latency(sim.seed(), from, to).as_secs_f64() + sending)
    };
    for (from, it) in view.peers().filter_map(|peer| Some((peer, view.actor::<Monitoring>(peer)?)))
    {
        for (to, link) in it.links().map(|link| (PeerId::at(link.to), link)) {
            note(&mut delay, link.delay_ms, (one_way_ms(from, to) + one_way_ms(to, from)) / 2.0);
            let kept =
                (1.0 - network.loss_between(from, to)) * (1.0 - network.loss_between(to, from));
            note(&mut loss, link.loss, 1.0 - kept.sqrt());
        }
    }
    Some(metrics! { delay_error: delay, loss_error: loss })
}

pub(super) fn measure(sim: &mut Sim, report: &Report, network: &Network) -> Option<Metrics> {
    let counts = sim.monitor_mut::<Watch>()?.counts;
    let (points, acknowledged) = sim.monitor_mut::<Scores>()?.points();
    let mut metrics = metrics! {
        crossings: counts.crossings,
        diverted_share: ratio(counts.diverted as f64, counts.crossings as f64),
        crossing_s: ratio(counts.crossing_time.as_secs_f64(), counts.crossings as f64),
        solved: counts.solved,
        failed: counts.failed,
        refused_puzzles: counts.refused,
        points: points,
        acknowledged_points: acknowledged,
        transfers: counts.transfers,
        index_repair_s: sim.monitor_mut::<IndexMatchesGraph>()?.longest_repair().as_secs_f64(),
    };
    metrics.extend(errors(sim, network)?);
    metrics.extend(sim.tap_mut::<Meter>()?.metrics(report));
    Some(metrics)
}

pub(super) fn record(records: &mut Records, peer: PeerId, fact: &Fact) {
    if let Some(&Entered { room }) = fact.get() {
        records.write(json!({ "record": "enter", "player": peer, "room": room }));
    } else if let Some(&Departed { from, to }) = fact.get() {
        records.write(json!({ "record": "depart", "player": peer, "from": from, "to": to }));
    } else if let Some(&LinkChanged { to, up }) = fact.get() {
        records.write(json!({ "record": "link", "peer": peer, "to": to, "up": up }));
    } else if let Some(&Acknowledged { issuer, player, total }) = fact.get() {
        let life = issuer.life;
        records.write(
            json!({ "record": "score", "room": peer, "life": life, "player": player, "total": total }),
        );
    }
}
