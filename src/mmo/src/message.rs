//! What peers say inside their sessions.

use sandtable_protocols::overlay::lease::LeaseMessage;
use sandtable_protocols::overlay::pastry::{Body, PastryMessage};
use sandtable_protocols::overlay::{Endpoint, Key};
use sandtable_sim::actor::Address;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::groups::SealedLines;
use super::interest::{Gossip, Matches, Referral, Registration};
use super::objects::Update;
use super::security::Certificate;
use super::services::Payload;
use super::streams::Mail;
use super::transport::{Control, Lane};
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

/// # Panics
/// If the value's `Serialize` fails, or does not know the lengths of its lists.
pub(crate) fn encode<T: Serialize + ?Sized>(value: &T) -> ByteBuf {
    let bytes = postcard::to_extend(value, Vec::with_capacity(128));
    bytes.unwrap_or_else(|cause| panic!("a value could not be encoded: {cause}")).into()
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
