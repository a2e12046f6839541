//! What a link puts on the network, and what it tells its user.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::actor::Instant;
use crate::overlay::Endpoint;

/// A link's messages. `life` is the sender's, and `to_life` the one that it believes it addresses.
/// `stamp` is the asker's clock, echoed so that every answer measures a round trip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are described above")]
#[non_exhaustive]
pub enum Frame<B> {
    /// Repeated until acknowledged. The sender has finished with every number below `floor`.
    Data { life: u32, to_life: u32, number: u64, floor: u64, stamp: Instant, body: B },
    /// Sent once, to whoever is at the address.
    Datagram { life: u32, body: B },
    /// Asks for an `Ack`.
    Ping { life: u32, stamp: Instant },
    /// Answers `Data`, with its number, or a `Ping`.
    Ack { life: u32, to_life: u32, number: Option<u64>, stamp: Instant },
}

impl<B> Frame<B> {
    /// What it carries, if anything.
    pub fn body(&self) -> Option<&B> {
        match self {
            Self::Data { body, .. } | Self::Datagram { body, .. } => Some(body),
            Self::Ping { .. } | Self::Ack { .. } => None,
        }
    }

    pub(super) fn life(&self) -> u32 {
        let (Self::Data { life, .. }
        | Self::Datagram { life, .. }
        | Self::Ping { life, .. }
        | Self::Ack { life, .. }) = *self;
        life
    }
}

/// The names of a link's timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LinkTimer {
    /// The message with this number is unacknowledged.
    Resend(u64),
    /// This peer has not answered a probe.
    Probe(Endpoint),
}

/// What a link tells its user.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LinkEvent<B> {
    /// A message from a peer.
    Received(Endpoint, B),
    /// A peer has answered a ping, after this long.
    Answered(Endpoint, Duration),
    /// A peer has missed a few probes, so it is better avoided, but may well be alive.
    Doubted(Endpoint),
    /// A peer has restarted or seems dead. These messages to it were never acknowledged.
    Failed(Endpoint, Vec<B>),
}
