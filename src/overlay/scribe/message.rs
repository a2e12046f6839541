//! What Scribe peers say to each other and to their applications.

use serde::{Deserialize, Serialize};

use crate::overlay::facts::MulticastId;
use crate::overlay::{Endpoint, Key};

/// Scribe's payloads on the ring. A `serial` orders what one child says to its parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are described with their variants")]
#[non_exhaustive]
pub enum ScribeMessage<P> {
    /// A message on its way to the root.
    Publish { id: MulticastId, body: P },
    /// A message on its way down the tree.
    Forward { group: Key, id: MulticastId, body: P },
    /// Take me as a child, and tell me when your branch reaches the root.
    Graft { group: Key, serial: u32 },
    /// The answer to the `Graft` with this serial.
    Grafted { group: Key, serial: u32 },
    /// I am your child no more.
    Prune { group: Key, serial: u32 },
    /// I am still your child in these groups.
    Keep { groups: Vec<Key>, serial: u32 },
}

/// The name of Scribe's one timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Refresh;

/// What Scribe tells an application.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum GroupEvent<P> {
    /// A message of a group to which this peer subscribes.
    Message {
        /// The group.
        group: Key,
        /// The publisher.
        origin: Endpoint,
        /// What it published.
        payload: P,
    },
    /// This member's branch reaches the root, for the first time or again after a repair.
    /// Messages published before now may have been missed.
    Attached(Key),
}
