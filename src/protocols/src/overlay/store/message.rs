//! What stores say to each other and to their applications.

use serde::{Deserialize, Serialize};

use super::entry::Record;
use crate::overlay::Key;

/// Names one of a peer's requests, so that its answer can be told from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RequestId(pub(super) u32);

/// The store's payload on the ring.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoreMessage<V>(pub(super) Body<V>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Body<V> {
    /// Routed to the key's owner.
    Request {
        id: RequestId,
        query: Query<V>,
    },
    Answer {
        id: RequestId,
        reply: Reply<V>,
    },
    /// The owner puts a request to another replica.
    Poll {
        ticket: u32,
        key: Key,
        query: Query<V>,
    },
    Polled {
        ticket: u32,
        version: u32,
        records: Vec<Record<V>>,
    },
    /// Entries that the receiver may lack.
    Copies {
        batch: u32,
        shelves: Vec<(Key, Vec<Record<V>>)>,
    },
    Copied {
        batch: u32,
    },
    /// I keep this key no longer, whatever you may think.
    Dropped {
        key: Key,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Query<V> {
    /// The version that a write to this entry must exceed.
    Version {
        name: u64,
    },
    Write(Record<V>),
    /// A replica sends its entries only if their summary is not this, the owner's.
    Read {
        summary: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Reply<V> {
    Version(u32),
    Written,
    Entries(Vec<(u64, V)>),
    Full,
}

/// The name of one of the store's timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StoreTimer(pub(super) Timer);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Timer {
    Flush,
    Tidy,
    Retry(RequestId),
}

/// What the store tells an application: one event for each request.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum StoreEvent<V> {
    /// A put or a removal is on four peers, or on all that the owner knows of.
    Written(RequestId),
    /// The unexpired entries that a get found, in order of name.
    Entries(RequestId, Vec<(u64, V)>),
    /// The owner has no [room](super::Store::most_entries) for another entry under the key. The
    /// write may take effect all the same if an earlier owner had it too.
    Full(RequestId),
    /// No answer came in three minutes, or 1,024 requests were under way already. A write may take
    /// effect all the same.
    GaveUp(RequestId),
}
