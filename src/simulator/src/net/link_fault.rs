//! Faults of the network that are in force for a time.

use serde::{Deserialize, Serialize};

use crate::actor::{Instant, PeerId};

/// A fault's index in the plan, and how many times it had fired before.
pub(crate) type Firing = (usize, u32);

/// Some peers, or all but some. The second kind takes in peers that join later.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PeerSet {
    listed: Vec<PeerId>,
    /// A bit for each that is listed, by its number's low bits. Most others need no search.
    sieve: u64,
    inverted: bool,
}

impl PeerSet {
    pub fn of(mut listed: Vec<PeerId>) -> Self {
        listed.sort_unstable();
        let sieve = listed.iter().fold(0, |sieve, peer| sieve | 1 << (peer.0 % 64));
        Self { listed, sieve, inverted: false }
    }

    pub fn all_but(listed: Vec<PeerId>) -> Self {
        Self { inverted: true, ..Self::of(listed) }
    }

    #[inline]
    pub fn contains(&self, peer: PeerId) -> bool {
        let may_be_listed = self.sieve >> (peer.0 % 64) & 1 == 1;
        (may_be_listed && self.listed.binary_search(&peer).is_ok()) != self.inverted
    }
}

/// The links from one set of peers to another, and back unless it is one-way.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Links {
    pub from: PeerSet,
    pub to: PeerSet,
    pub one_way: bool,
}

impl Links {
    #[inline]
    pub fn covers(&self, from: PeerId, to: PeerId) -> bool {
        let forward = |from, to| self.from.contains(from) && self.to.contains(to);
        from != to && (forward(from, to) || !self.one_way && forward(to, from))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LinkFault {
    pub firing: Firing,
    pub since: Instant,
    pub links: Links,
    pub effect: LinkEffect,
}
