//! Faults of the network that are in force for a time.

use crate::actor::{Instant, PeerId};

/// Some peers, or all but some. The second kind takes in peers that join later.
#[derive(Clone, Debug)]
pub(crate) struct PeerSet {
    listed: Vec<PeerId>,
    inverted: bool,
}

impl PeerSet {
    pub fn of(mut listed: Vec<PeerId>) -> Self {
        listed.sort_unstable();
        Self { listed, inverted: false }
    }

    pub fn all_but(listed: Vec<PeerId>) -> Self {
        Self { inverted: true, ..Self::of(listed) }
    }

    pub fn contains(&self, peer: PeerId) -> bool {
        self.listed.binary_search(&peer).is_ok() != self.inverted
    }
}

/// The links from one set of peers to another, and back unless it is one-way.
#[derive(Clone, Debug)]
pub(crate) struct Links {
    pub from: PeerSet,
    pub to: PeerSet,
    pub one_way: bool,
}

impl Links {
    pub fn covers(&self, from: PeerId, to: PeerId) -> bool {
        let forward = |from, to| self.from.contains(from) && self.to.contains(to);
        from != to && (forward(from, to) || !self.one_way && forward(to, from))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LinkEffect {
    Cut,
    Hold,
    Loss(f64),
    /// Extra latency in nanoseconds, drawn from `least..least + width`.
    Delay {
        least: u64,
        width: u64,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct LinkFault {
    /// Its index in the plan.
    pub fault: usize,
    /// Tells apart the firings of a fault that repeats.
    pub firing: u32,
    pub since: Instant,
    pub links: Links,
    pub effect: LinkEffect,
}
