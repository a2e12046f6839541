//! What the ring carries: registrations, the store's messages, and group chat.

use sandtable_protocols::overlay::scribe::ScribeMessage;
use sandtable_protocols::overlay::store::StoreMessage;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Listing, Registration};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Payload {
    Register(Registration),
    Store(StoreMessage<Vec<Listing>>),
    Scribe(ScribeMessage<SealedLines>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SealedLines {
    pub nonce: u64,
    pub bytes: ByteBuf,
}
