//! What live peers put on the wire.

use std::net::SocketAddr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::actor::PeerId;

/// The largest frame that a live peer sends or takes.
pub const MOST_FRAME_BYTES: usize = 16 << 20;

const MAGIC: [u8; 4] = *b"SNDT";
const VERSION: u16 = 1;
/// The magic, the version, the run and the length of the rest. All are little-endian.
pub(super) const PREFIX_BYTES: usize = 18;

/// One frame between live peers whose messages are `M`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame<M> {
    /// The sender, unless it has yet to be given a number.
    pub(super) from: Option<Life>,
    /// The port on which the sender listens, which a stream does not show.
    pub(super) port: u16,
    /// Orders observations across processes; the receiver's next one is stamped later than this.
    pub(super) stamp: u64,
    pub(super) body: Body<M>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Life {
    pub peer: PeerId,
    pub incarnation: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Body<M> {
    Message(M),
    /// From a newcomer. `nonce` tells a repeat from a restart.
    Knock {
        wanted: Option<PeerId>,
        nonce: u64,
    },
    Admit {
        life: Life,
        nonce: u64,
    },
    /// Only peer 0 hands out numbers, and it is there.
    KnockAt(SocketAddr),
    /// Asks for `Addresses`.
    Where,
    Addresses(Vec<(Life, SocketAddr)>),
}

/// Why a frame was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It is no frame, or it is cut short or damaged.
    Garbage,
    /// It is in another version of the format.
    OtherVersion,
    /// It belongs to a run with another seed or scenario.
    OtherRun,
    /// It is over [`MOST_FRAME_BYTES`].
    Oversized,
}

impl<M> Frame<M> {
    /// A frame that carries a message from a peer's first life, which listens on `port`.
    pub fn of_message(from: PeerId, port: u16, message: M) -> Self {
        let from = Some(Life { peer: from, incarnation: 0 });
        Self { from, port, stamp: 0, body: Body::Message(message) }
    }

    pub(super) fn map<N>(self, convert: impl FnOnce(M) -> N) -> Frame<N> {
        let body = match self.body {
            Body::Message(message) => Body::Message(convert(message)),
            Body::Knock { wanted, nonce } => Body::Knock { wanted, nonce },
            Body::Admit { life, nonce } => Body::Admit { life, nonce },
            Body::KnockAt(address) => Body::KnockAt(address),
            Body::Where => Body::Where,
            Body::Addresses(listed) => Body::Addresses(listed),
        };
        Frame { from: self.from, port: self.port, stamp: self.stamp, body }
    }

    /// Its bytes, for the [run](super::PeerReport::run) with this id.
    pub fn encode(&self, run: u64) -> Result<Vec<u8>, Refusal>
    where
        M: Serialize,
    {
        let prefix = [&MAGIC[..], &VERSION.to_le_bytes(), &run.to_le_bytes(), &[0; 4]].concat();
        let mut bytes = postcard::to_extend(self, prefix).map_err(|_| Refusal::Garbage)?;
        if bytes.len() > MOST_FRAME_BYTES {
            return Err(Refusal::Oversized);
        }
        let length = (bytes.len() - PREFIX_BYTES) as u32;
        bytes[PREFIX_BYTES - 4..PREFIX_BYTES].copy_from_slice(&length.to_le_bytes());
        Ok(bytes)
    }

    /// Reads one whole frame of this run.
    pub fn decode(bytes: &[u8], run: u64) -> Result<Self, Refusal>
    where
        M: DeserializeOwned,
    {
        let (prefix, rest) = bytes.split_first_chunk().ok_or(Refusal::Garbage)?;
        if rest_length(prefix, run)? != rest.len() {
            return Err(Refusal::Garbage);
        }
        match postcard::take_from_bytes(rest) {
            Ok((frame, [])) => Ok(frame),
            _ => Err(Refusal::Garbage),
        }
    }
}

/// How many bytes follow a prefix. A stream is judged by this before anything is allocated.
pub(super) fn rest_length(prefix: &[u8; PREFIX_BYTES], run: u64) -> Result<usize, Refusal> {
    let [.., a, b, c, d] = *prefix;
    let length = u32::from_le_bytes([a, b, c, d]) as usize;
    if prefix[..4] != MAGIC {
        Err(Refusal::Garbage)
    } else if prefix[4..6] != VERSION.to_le_bytes() {
        Err(Refusal::OtherVersion)
    } else if prefix[6..14] != run.to_le_bytes() {
        Err(Refusal::OtherRun)
    } else if length > MOST_FRAME_BYTES - PREFIX_BYTES {
        Err(Refusal::Oversized)
    } else {
        Ok(length)
    }
}
