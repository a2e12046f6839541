//! What is delivered once and in order, and its receipts.

use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::EntityId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Item {
    Properties {
        entity: u32,
        version: u32,
        bytes: ByteBuf,
    },
    Whisper(String),
    Speech {
        entity: u32,
        text: String,
    },
    Action {
        entity: EntityId,
        bytes: ByteBuf,
    },
    /// To the server: validate this action, and tell these peers.
    Proposal {
        entity: u32,
        bytes: ByteBuf,
        audience: Vec<Address>,
    },
}

/// `to_life` is the life of the receiver that the sender means.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Mail {
    Items { to_life: u32, items: Vec<(u64, Item)> },
    Receipt { to_life: u32, up_to: u64 },
}
