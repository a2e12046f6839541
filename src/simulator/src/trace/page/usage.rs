//! How each peer spent its time: computing, idle, or away.

use std::ops::Range;

use serde_json::{Value, json};

use super::grouped;
use crate::actor::{Instant, PeerId};
use crate::sim::{Happening, Life, Report};
use crate::trace::busy::Busy;

const MOST_PEERS: usize = 1024;
const MOST_BUCKETS: u64 = 256;

#[derive(Clone, Default)]
pub(super) struct Usage {
    peers: Vec<PeerUsage>,
    /// A bucket is two to this power nanoseconds long, which doubles as the run goes on.
    scale: u32,
    /// Handlers in each bucket, of all peers.
    handlers: Vec<u64>,
}

#[derive(Clone, Default)]
struct PeerUsage {
    busy: Busy,
    running_since: Option<Instant>,
    running: u64,
    compute: Vec<u64>,
    handlers: Vec<u64>,
}

impl Usage {
    pub fn hear(&mut self, at: Instant, happening: &Happening) {
        match *happening {
            Happening::Deliver { envelope } => self.count_handler(envelope.to, at),
            Happening::Timer { peer, .. } => self.count_handler(peer, at),
            Happening::Compute { peer, length, background } => {
                self.settle(peer, at).into_iter().for_each(|it| it.busy.begin(length, background));
            }
            Happening::Life { peer, change } => {
                let Some(peer) = self.settle(peer, at) else { return };
                peer.running_since = matches!(change, Life::Up | Life::Resumed).then_some(at);
                if peer.running_since.is_none() {
                    peer.busy.stop();
                }
            }
            _ => {}
        }
    }

    fn count_handler(&mut self, peer: PeerId, at: Instant) {
        self.reach(at);
        add(&mut self.handlers, at.0 >> self.scale, 1);
        if let Some(peer) = self.peers.get_mut(peer.index()) {
            add(&mut peer.handlers, at.0 >> self.scale, 1);
        }
    }

    /// Widens the buckets until they reach this time.
    fn reach(&mut self, at: Instant) {
        while at.0 >> self.scale >= MOST_BUCKETS {
            self.scale += 1;
            let of_peers = self.peers.iter_mut().flat_map(|it| [&mut it.compute, &mut it.handlers]);
            for buckets in of_peers.chain([&mut self.handlers]) {
                *buckets = buckets.chunks(2).map(|pair| pair.iter().sum()).collect();
            }
        }
    }

    fn settle(&mut self, peer: PeerId, now: Instant) -> Option<&mut PeerUsage> {
        self.reach(now);
        let needed = (peer.index() + 1).min(MOST_PEERS).max(self.peers.len());
        self.peers.resize_with(needed, PeerUsage::default);
        let peer = self.peers.get_mut(peer.index())?;
        if let Some(since) = &mut peer.running_since {
            peer.running += now.0.saturating_sub(std::mem::replace(since, now).0);
        }
        for span in peer.busy.settle(now) {
            spread(&mut peer.compute, self.scale, span);
        }
        Some(peer)
    }

    pub fn data(&self, report: &Report, left_out: &mut Vec<String>) -> Value {
        if report.peers.total as usize > MOST_PEERS {
            let most = grouped(MOST_PEERS as u64);
            left_out.push(format!("Compute and idle time are shown for the first {most} peers."));
        }
        let mut usage = self.clone();
        usage.reach(report.simulated);
        (0..self.peers.len() as u32)
            .for_each(|peer| _ = usage.settle(PeerId(peer), report.simulated));
        let (width, computes) =
            (1u64 << usage.scale, usage.peers.iter().any(|it| !it.compute.is_empty()));
        let peers = usage.peers.iter().map(|peer| {
            let percent = |&nanos: &u64| (nanos as f64 * 100.0 / width as f64).ceil() as u64;
            let buckets: Vec<_> =
                if computes { peer.compute.iter().map(percent).collect() } else { peer.handlers.clone() };
            let [compute, handlers] = [&peer.compute, &peer.handlers].map(|it| it.iter().sum::<u64>());
            json!({"compute": compute, "running": peer.running, "handlers": handlers, "buckets": buckets})
        });
        json!({"width": width, "computes": computes, "handlers": usage.handlers, "peers": Vec::from_iter(peers)})
    }
}

fn add(buckets: &mut Vec<u64>, bucket: u64, amount: u64) {
    let bucket = bucket as usize;
    buckets.resize(buckets.len().max(bucket + 1), 0);
    buckets[bucket] += amount;
}

fn spread(buckets: &mut Vec<u64>, scale: u32, mut span: Range<u64>) {
    while !span.is_empty() {
        let edge = (span.start | ((1 << scale) - 1)).saturating_add(1).min(span.end);
        add(buckets, span.start >> scale, edge - span.start);
        span.start = edge;
    }
}
