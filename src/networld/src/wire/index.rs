//! What peers tell the index, and what it answers.

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};

use crate::{LinkQuality, Status};

/// What a peer tells the index of itself.
///
/// ```
#[doc = crate::example::two_peers!()]
/// # sim.run_for("3s");
/// # at(&mut sim, 0, |services| services.consult_index(PeerId(1).address(), 1));
/// # let directory = answer(&mut sim);
/// let report: &Report = &directory.peers[0];
/// assert_eq!((report.peer.address, report.links[0].to), (PeerId(1).address(), PeerId(0).address()));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The life of the peer that made it.
    pub peer: Endpoint,
    /// Counts that life's reports.
    pub(crate) serial: u32,
    /// What it measured of itself.
    pub status: Status,
    /// Its live links.
    pub links: Vec<LinkQuality>,
}

/// An indexing server's answer.
///
/// ```
#[doc = crate::example::two_peers!()]
/// let me = PeerId(0).address();
/// at(&mut sim, 1, |services| services.award(me, 30));
/// # sim.run_for("3s");
/// at(&mut sim, 0, |services| services.consult_index(me, 0));
/// let directory: Directory = answer(&mut sim);
/// assert_eq!((directory.score, directory.high_scores), (30, vec![(me, 30)]));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Directory {
    /// The eight highest scores, the best first.
    pub high_scores: Vec<(Address, u64)>,
    /// The asker's own score.
    pub score: u64,
    /// The reports of the peers that were asked about, the nearest first.
    pub peers: Vec<Report>,
}

/// All the points that one life of a peer has given one player. A total only grows, so repeats
/// and overtaking do no harm.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub issuer: Endpoint,
    pub player: Address,
    pub total: u32,
}
