//! What the store's peers observe. A value appears as the hash of its
//! [digest](sandtable_sim::actor::Digest).

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::RequestId;
use crate::overlay::Key;

/// The application has asked for a put or a removal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WriteBegun {
    /// A random number that names the write.
    pub write: u64,
    /// The key.
    pub key: Key,
    /// The entry's name.
    pub name: u64,
    /// `None` for a removal.
    pub value: Option<u64>,
    /// `None` for ever.
    pub lifetime: Option<Duration>,
}

/// The peer has been asked to keep a write, and now has it or a later one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WriteKept {
    /// The write.
    pub write: u64,
}

/// The application has been told that its write is stored.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WriteEnded {
    /// The write.
    pub write: u64,
}

/// The application has asked for a key's entries.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ReadBegun {
    /// The request.
    pub request: RequestId,
    /// The key.
    pub key: Key,
}

/// The application has been given a key's entries.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadEnded {
    /// The request.
    pub request: RequestId,
    /// Each entry's name and value.
    pub found: Vec<(u64, u64)>,
}
