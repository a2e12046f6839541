//! The lanes that share an uplink, and which message takes which.

use sandtable_protocols::overlay::pastry::Body;

use crate::message::{Control, Message, Payload};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lane {
    /// Handshakes, acknowledgements and leases, whose delay would cause more traffic.
    Urgent,
    Upkeep,
    Game,
    /// A cell server's answers and copies.
    Cells,
    RelayedUpkeep,
    RelayedGame,
}

impl Lane {
    /// What a byte counts for. Traffic that is soon outdated gives way to what would be repeated.
    pub(super) fn cost(self) -> u64 {
        match self {
            Self::Urgent | Self::Upkeep | Self::RelayedUpkeep => 1,
            Self::Game | Self::Cells | Self::RelayedGame => 4,
        }
    }
}

impl Message {
    pub fn lane(&self) -> Lane {
        match self {
            Self::Updates(_) | Self::Gone(_) | Self::Gossip(_) => Lane::Game,
            Self::Plumbing(Control::Relay { is_game: true, .. }) => Lane::Game,
            Self::Plumbing(Control::Relayed { is_game: true, .. }) => Lane::RelayedGame,
            Self::Plumbing(Control::Relayed { .. }) => Lane::RelayedUpkeep,
            Self::Plumbing(Control::Relay { .. }) => Lane::Upkeep,
            Self::Matches(_) => Lane::Cells,
            Self::Ring(frame) => match frame.body() {
                None => Lane::Urgent,
                Some(Body::Direct { body: Payload::Store(_), .. }) => Lane::Cells,
                Some(_) => Lane::Upkeep,
            },
            Self::Plumbing(_) | Self::Heartbeat(_) | Self::Lease { .. } => Lane::Urgent,
            _ => Lane::Upkeep,
        }
    }
}
