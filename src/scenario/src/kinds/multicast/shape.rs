//! Measures how long the trees' paths are, and how their work is spread.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_kind::result::ratio;
use sandtable_protocols::overlay::facts::{Child, Heard, Multicast, MulticastId};
use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};
use sandtable_sim::net::Network;

use crate::Stage;

pub(super) struct Shape {
    network: Network,
    seed: u64,
    limit: Duration,
    published: BTreeMap<MulticastId, Instant>,
    through_trees: Duration,
    direct: Duration,
    children: BTreeMap<PeerId, u32>,
}

impl Shape {
    pub fn new(stage: &Stage) -> Self {
        let (network, seed, limit) = (stage.network().clone(), stage.seed(), stage.repair_limit());
        Self {
            network,
            seed,
            limit,
            published: BTreeMap::new(),
            through_trees: Duration::ZERO,
            direct: Duration::ZERO,
            children: BTreeMap::new(),
        }
    }

    /// The time that deliveries took, over what direct messages from their publishers would have.
    pub fn stretch(&self) -> Option<f64> {
        ratio(self.through_trees.as_secs_f64(), self.direct.as_secs_f64())
    }

    /// For each peer that has any, its children in all trees.
    pub fn children(&self) -> impl Iterator<Item = u32> {
        self.children.values().copied().filter(|&count| count > 0)
    }
}

impl Monitor for Shape {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Heard { id, .. }) = fact.get() {
            let publisher = PeerId::at(id.origin.address);
            if let Some(&published) = self.published.get(&id).filter(|_| publisher != peer) {
                self.through_trees += check.now() - published;
                self.direct += self.network.median_latency(self.seed, publisher, peer);
            }
        } else if let Some(&Multicast { id, .. }) = fact.get() {
            self.published.insert(id, check.now());
        } else if let Some(&Child { linked, .. }) = fact.get() {
            let count = self.children.entry(peer).or_default();
            *count = count.saturating_add_signed(if linked { 1 } else { -1 });
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        if change.is_departure() {
            self.children.remove(&peer);
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.published.retain(|_, &mut published| check.now() - published < self.limit);
        Status::Watching
    }
}
