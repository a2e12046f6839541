//! Certificates, handshakes and sealed packets. The cryptography is `snow`'s and `ed25519-dalek`'s.

mod certificate;
mod handshake;
mod primitives;
mod session;

pub(super) use certificate::Certificate;
pub use certificate::{Operator, OperatorKey};
pub(super) use handshake::{Caller, Credentials, Introduction};
pub(super) use primitives::{Cipher, hash, public_key, secret};
use serde::{Deserialize, Serialize};
pub(super) use session::{Rejection, Sealed, Session};

/// How a message is protected.
///
/// ```
/// use sandtable::apps::mmo::{Level, Levels};
///
/// assert_eq!(Levels::default().updates, Level::Encrypted);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// Anyone on the way can read it, but nobody can change or forge it.
    Authenticated,
    /// Nobody on the way can read it either.
    #[default]
    Encrypted,
}

/// What gets a player removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Offence {
    /// It spoke for another peer's entity.
    Forgery,
    /// It repeated its packets more often than a network does.
    Replay,
    /// It sent more than an uplink's budget allows.
    Flood,
    /// It moved an entity faster than the top speed.
    Teleport,
    /// It asked the server for an action that the game's rules forbid.
    IllegalAction,
}
