//! What peers say inside their sessions.

mod control;
mod interest;
mod mail;
mod ring;
mod update;

pub(super) use control::Control;
pub(super) use interest::{Cell, Gossip, Listing, Matches, Referral, Registration, Rumour};
pub(super) use mail::{Item, Mail};
pub(super) use ring::{Payload, SealedLines};
use sandtable_protocols::overlay::lease::LeaseMessage;
use sandtable_protocols::overlay::pastry::PastryMessage;
use sandtable_protocols::overlay::{Endpoint, Key};
use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
pub(super) use update::{Properties, Stamp, Update};

use super::security::Certificate;
use super::{EntityId, Level, Levels, Mode, Offence};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Message {
    Plumbing(Control),
    Ring(PastryMessage<Payload>),
    Lease {
        name: u32,
        body: LeaseMessage<ByteBuf>,
    },

    /// From an entity's owner, or several from the server.
    Updates(Vec<Update>),
    Gone(EntityId),
    Gossip(Gossip),
    Register(Registration),
    Matches(Matches),
    /// From a cell server that is too busy to answer these: answer them from what you know.
    Referral(Referral),
    /// To the host of a bounded region: register this entity with yours.
    Enrol {
        host: u32,
        member: u32,
    },

    Mail(Mail),
    /// To the server: pass these on.
    Post(Vec<(Address, Mail)>),
    Posted {
        from: Endpoint,
        mail: Mail,
    },
    /// To a group's speaker: send me your lines from this one on.
    Missed {
        group: Key,
        next: u32,
    },
    Lines {
        group: Key,
        lines: SealedLines,
    },

    Login {
        account: String,
        password: String,
    },
    Admitted {
        certificate: Certificate,
        notice: Notice,
        recent: Vec<Address>,
    },
    Denied,
    Heartbeat(Heartbeat),
    Notice(Notice),
    Recent(Vec<Address>),
    Fetch {
        chunks: Vec<u32>,
    },
    Content {
        chunk: u32,
        of: u32,
        bytes: ByteBuf,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Heartbeat {
    /// The edition of the last notice heard.
    pub edition: u32,
    pub is_on_ring: bool,
    pub wants_recent: bool,
    /// Repeated until they have been removed.
    pub accused: Vec<(Address, Offence)>,
}

/// What the centre wants every player to know.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub edition: u32,
    pub mode: Mode,
    /// Whether any player lacks a public address. Until then nobody need ask for introductions.
    pub has_nats: bool,
    pub revoked: Vec<Address>,
}

impl Message {
    pub fn level(&self, levels: &Levels) -> Level {
        match self {
            Self::Login { .. } | Self::Admitted { .. } => Level::Encrypted,
            Self::Updates(_) | Self::Gone(_) | Self::Gossip(_) => levels.updates,
            Self::Mail(_) | Self::Post(_) | Self::Posted { .. } => levels.reliable,
            Self::Fetch { .. } | Self::Content { .. } => levels.content,
            _ => levels.upkeep,
        }
    }

    /// The number by which the ring's link knows it, if the link will repeat it.
    pub fn number(&self) -> Option<u64> {
        if let Self::Ring(frame) = self { frame.number() } else { None }
    }
}
