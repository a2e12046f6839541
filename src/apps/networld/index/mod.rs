//! The indexing servers, which hold the graph and the scores, and every peer's client of them.

mod client;
mod server;

use serde::Serialize;

use super::{LinkQuality, Status};
use crate::actor::Address;
use crate::overlay::Endpoint;
pub(super) use client::Client;
pub(super) use server::Server;

/// A score is safe once so many servers hold it, or all if there are fewer.
pub(super) const COPIES: usize = 2;

/// What a peer tells the index of itself.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The life of the peer that made it.
    pub peer: Endpoint,
    /// Counts that life's reports.
    pub serial: u32,
    /// What it measured of itself.
    pub status: Status,
    /// Its live links.
    pub links: Vec<LinkQuality>,
}

/// An indexing server's answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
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
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Tally {
    pub issuer: Endpoint,
    pub player: Address,
    pub total: u32,
}
