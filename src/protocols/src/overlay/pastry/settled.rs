//! Builds finished tables directly, so that a large run need not begin with its joins.

use std::time::Duration;

use sandtable_sim::actor::{PeerId, Rng};

use super::leaves::Leaves;
use super::{PastryConfig, Routes};
use crate::overlay::Node;

/// A slot takes the nearest of this many of the peers that fit it.
const CANDIDATES: usize = 16;

type LatencyOf = Box<dyn Fn(PeerId, PeerId) -> Duration>;

pub(super) struct Settled {
    seed: u64,
    /// In order of id.
    nodes: Vec<Node>,
    latency: LatencyOf,
}

impl Settled {
    pub fn new(seed: u64, mut nodes: Vec<Node>, latency: LatencyOf) -> Self {
        nodes.sort_unstable();
        Self { seed, nodes, latency }
    }

    pub fn routes_of(&self, me: Node, config: &PastryConfig) -> Option<Routes> {
        let (place, count) = (self.nodes.binary_search(&me).ok()?, self.nodes.len());
        let (per_side, bits) = (config.leaves_per_side, config.digit_bits);
        let mut routes = Routes::new(me, config);
        let steps = (1..=per_side.min(count)).flat_map(|step| [step, count - step]);
        routes.leaves =
            Leaves::new(me.id, per_side, steps.map(|step| self.nodes[(place + step) % count]));

        let here = PeerId::at(me.endpoint.address);
        let mut rng = Rng::keyed(self.seed, "settled", [here.0.into()]);
        let mut sharing_prefix = &self.nodes[..];
        for row in 0..u128::BITS.div_ceil(bits) {
            let mut rest = sharing_prefix;
            while let Some(first) = rest.first() {
                let digit = first.id.digit(row, bits);
                let fitting;
                (fitting, rest) =
                    rest.split_at(rest.partition_point(|node| node.id.digit(row, bits) == digit));
                if digit == me.id.digit(row, bits) {
                    sharing_prefix = fitting;
                    continue;
                }
                let start = rng.below(fitting.len() as u64) as usize;
                for node in fitting[start..].iter().chain(&fitting[..start]).take(CANDIDATES) {
                    let there = PeerId::at(node.endpoint.address);
                    let round_trip = (self.latency)(here, there) + (self.latency)(there, here);
                    routes.table.offer(*node, Some(round_trip));
                }
            }
        }
        Some(routes)
    }
}
