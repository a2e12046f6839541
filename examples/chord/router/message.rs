//! What Chord peers say to each other.

use sandtable::overlay::{Key, LinkTimer, Node};
use serde::{Deserialize, Serialize};

/// The bodies of Chord's frames. An `id` is the sender's, and lists are nearest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Body<P> {
    Routed(Parcel<P>),
    /// An application's payload for the receiver itself.
    Direct {
        id: Key,
        body: P,
    },
    /// From a newcomer: are you on a ring?
    Seek,
    /// The answer to `Seek`.
    Here,
    /// The answer to `Join`: the keys from your first predecessor to you are now yours.
    Welcome {
        id: Key,
        predecessors: Vec<Node>,
        successors: Vec<Node>,
    },
    /// From a peer that has been welcomed, to each neighbour.
    Hello {
        id: Key,
    },
    /// The answer to `Hello`.
    Met {
        id: Key,
        neighbours: Vec<Node>,
    },
    /// I take you for my successor. Answer with `Neighbours`.
    Notify {
        id: Key,
        predecessors: Vec<Node>,
    },
    /// The answer to `Notify`. A predecessor also gets it whenever it changes.
    Neighbours {
        id: Key,
        predecessor: Option<Node>,
        successors: Vec<Node>,
    },
    /// The answer to `Find`.
    Found {
        id: Key,
    },
    /// The sender is leaving.
    Goodbye,
}

/// Something on its way to a key's owner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parcel<P> {
    pub key: Key,
    pub origin: Node,
    pub hops: u32,
    /// Whether it has passed the key, so that its owner can only lie behind.
    pub overshot: bool,
    pub body: Errand<P>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Errand<P> {
    /// An application's payload. `serial` counts the origin's.
    Deliver { serial: u64, body: P },
    /// The origin, whose id is the key, wants its share of the ring.
    Join,
    /// The origin wants to know who owns the key.
    Find,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timer {
    Link(LinkTimer),
    /// Time to look for a ring, or to greet its members, again if need be.
    Seek,
    /// Time to stabilise and to renew a finger.
    Upkeep,
}

impl From<LinkTimer> for Timer {
    fn from(timer: LinkTimer) -> Self {
        Self::Link(timer)
    }
}
