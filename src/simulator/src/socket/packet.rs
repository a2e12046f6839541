//! What sockets send each other.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use crate::actor::Turn;

/// The message type of a simulation whose peers talk through sockets.
///
/// Stories and [triggers](crate::Trigger::message_named) know each by its kind: `Connect`,
/// `Accept`, `Data`, `Ack`, `Probe`, `Close`, `Reset` or `Datagram`.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::{Fault, Sim, Target, Trigger, socket::Packet};
///
/// let is_reply = |packet: &Packet| packet.bytes().starts_with(b"HTTP/1.1 200");
/// Sim::<Packet>::new(1).fault(Fault::crash(Target::sender()).on(Trigger::message(is_reply)));
/// ```
#[derive(Clone, Deserialize)]
#[serde(from = "Tagged<Body>")]
pub struct Packet {
    pub(super) head: Head,
    pub(super) body: Body,
}

/// Begins each packet's type with `Socket`, so that no protocol's own `Ack` is taken for one.
#[derive(Serialize, Deserialize)]
enum Tagged<B> {
    Socket { head: Head, body: B },
}

impl Serialize for Packet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Tagged::Socket { head: self.head, body: &self.body }.serialize(serializer)
    }
}

impl From<Tagged<Body>> for Packet {
    fn from(Tagged::Socket { head, body }: Tagged<Body>) -> Self {
        Self { head, body }
    }
}

/// Each end numbers its own connections, and never twice, so no old packet fits a new one.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Head {
    pub to: u64,
    pub from: u64,
    /// Where in its stream this packet belongs. A `Close` takes one place.
    pub at: u64,
    /// How far the sender has got in the opposite stream, and how much more of it it will take.
    pub received: u64,
    pub room: u32,
    pub is_resent: bool,
    pub is_corrupted: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Body {
    Connect {
        from: u16,
        to: u16,
    },
    Accept,
    Data(Bytes),
    Ack,
    /// Asks whether there is room again.
    Probe,
    Close,
    Reset,
    Datagram {
        from: u16,
        to: u16,
        bytes: Bytes,
    },
}

#[derive(Clone, Deserialize)]
pub(super) struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl Packet {
    /// A packet for the network, which may be set to corrupt it.
    pub(super) fn new(turn: &mut Turn, mut head: Head, mut body: Body) -> Self {
        let (share, rng) = (turn.corruption, &mut turn.rng);
        if let Body::Data(Bytes(bytes)) | Body::Datagram { bytes: Bytes(bytes), .. } = &mut body
            && share > 0.0
            && !bytes.is_empty()
            && rng.chance(share)
        {
            let bit = rng.below(8 * bytes.len() as u64) as usize;
            bytes[bit / 8] ^= 1 << (bit % 8);
            head.is_corrupted = true;
        }
        Self { head, body }
    }

    /// The bytes of a stream or a datagram that it carries, if any.
    pub fn bytes(&self) -> &[u8] {
        match &self.body {
            Body::Data(bytes) | Body::Datagram { bytes, .. } => &bytes.0,
            _ => &[],
        }
    }
}

impl fmt::Debug for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.body {
            Body::Connect { to, .. } => return write!(f, "Connect {{ port: {to} }}"),
            Body::Accept => return f.write_str("Accept"),
            Body::Ack => return f.write_str("Ack"),
            Body::Probe => return f.write_str("Probe"),
            Body::Close => return f.write_str("Close"),
            Body::Reset => return f.write_str("Reset"),
            Body::Data(_) => "Data",
            Body::Datagram { .. } => "Datagram",
        };
        let corrupted = if self.head.is_corrupted { "CORRUPTED, " } else { "" };
        let resent = if self.head.is_resent { "resent, " } else { "" };
        write!(f, "{name}({corrupted}{resent}\"")?;
        for byte in self.bytes() {
            match byte {
                b'\'' => f.write_str("'")?,
                0 => f.write_str("\\0")?,
                _ => write!(f, "{}", byte.escape_ascii())?,
            }
        }
        f.write_str("\")")
    }
}
