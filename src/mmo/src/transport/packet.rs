//! What crosses the network.

use sandtable_sim::actor::{Label, Padding};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::Path;
use crate::security::Sealed;

/// IPv4 and UDP.
const DATAGRAM_HEADERS: u64 = 28;
/// IPv4 and TCP.
const STREAM_HEADERS: u64 = 40;

/// The message type of a simulation of the engine. Its size counts the Internet's headers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Packet {
    headers: Padding,
    pub(super) body: Body,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Body {
    Hello(ByteBuf),
    Answer(ByteBuf),
    Sealed(Sealed),
    /// Opens the sender's NAT to the receiver.
    Punch,
    /// To a LAN: I am here.
    Beacon,
}

impl Packet {
    pub(super) fn new(body: Body, by_stream: bool) -> Self {
        Self { headers: Padding(if by_stream { STREAM_HEADERS } else { DATAGRAM_HEADERS }), body }
    }

    pub(super) fn path(&self) -> Path {
        if self.headers.0 == STREAM_HEADERS { Path::Stream } else { Path::Direct }
    }

    /// The type of the message that is sealed inside, if one is. Only a simulation knows it.
    pub(crate) fn label(&self) -> Option<&Label> {
        self.sealed().map(|sealed| &sealed.body)
    }

    /// What an eavesdropper would see of the message inside.
    #[cfg(test)]
    pub(crate) fn sealed_bytes(&self) -> Option<&[u8]> {
        self.sealed().map(|sealed| &sealed.bytes[..])
    }

    #[cfg(test)]
    pub(crate) fn has_body_of(&self, other: &Self) -> bool {
        use crate::codec::encode;
        encode(&self.body) == encode(&other.body)
    }

    pub(crate) fn is_broadcast(&self) -> bool {
        matches!(self.body, Body::Beacon)
    }

    fn sealed(&self) -> Option<&Sealed> {
        match &self.body {
            Body::Sealed(sealed) => Some(sealed),
            _ => None,
        }
    }
}
