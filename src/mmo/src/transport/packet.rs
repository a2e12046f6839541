//! What crosses the network, and the ways by which it can.

use sandtable_sim::actor::{Address, Label, Padding};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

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
        use crate::message::encode;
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

/// How a peer reaches another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Path {
    /// By datagrams.
    Direct,
    /// By a connection out through a firewall, to a peer with a public address.
    Stream,
    /// Through this relay.
    Tunnel(Address),
}

impl Path {
    pub(super) fn is_worse_than(self, other: Self) -> bool {
        let rank = |path| match path {
            Self::Direct => 0,
            Self::Stream => 1,
            Self::Tunnel(_) => 2,
        };
        rank(self) > rank(other)
    }
}

/// The transport's own messages, which travel sealed like any other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Control {
    /// Shows that a path works, and keeps its mappings alive.
    Nudge,
    /// To the centre: have this peer punch a hole for me.
    Call {
        peer: Address,
    },
    /// From the centre: punch a hole for this peer.
    Called {
        by: Address,
    },
    /// From the centre: if no hole opens, or at once if none can, use this relay.
    Detour {
        peer: Address,
        relay: Address,
        at_once: bool,
    },
    /// From a relay to the centre: find another for this tunnel.
    Overloaded {
        from: Address,
        to: Address,
    },
    /// From the centre: if the tunnel to this peer has the old relay, use the new one.
    Reroute {
        peer: Address,
        old: Address,
        new: Address,
    },
    /// To a relay. It cannot see what the bytes are, so it is told whether they can give way.
    Relay {
        to: Address,
        is_game: bool,
        bytes: ByteBuf,
    },
    Relayed {
        from: Address,
        is_game: bool,
        bytes: ByteBuf,
    },
}
