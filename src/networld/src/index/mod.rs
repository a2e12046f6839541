//! The indexing servers, which hold the graph and the scores, and every peer's client of them.

mod client;
mod server;

pub(super) use client::Client;
pub(super) use server::Server;

/// A score is safe once so many servers hold it, or all if there are fewer.
pub(super) const COPIES: usize = 2;
