//! What gossiping peers send each other, and what they observe.

use serde::{Deserialize, Serialize};

use crate::actor::Address;

/// Names one message, of which there are many copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RumourId {
    /// Its creator.
    pub origin: Address,
    /// How many times the creator had started before.
    pub life: u32,
    /// Counts the messages of that life.
    pub serial: u32,
}

/// One copy of a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rumour<P> {
    /// The message's name.
    pub id: RumourId,
    /// How many hops this copy has made when it arrives.
    pub hops: u32,
    /// What the creator published.
    pub payload: P,
}

/// What crosses the network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum GossipMessage<P> {
    /// A copy of a message.
    Rumour(Rumour<P>),
    /// The sender gets too few of a creator's messages.
    Stimulus {
        /// That creator.
        creator: Address,
    },
    /// The sender has joined or restarted, and has the receiver as a neighbour.
    Link,
    /// The sender is leaving.
    Unlink,
    /// A payload for the receiver alone.
    Direct(P),
}

/// The peer has created a message.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Created {
    /// The message.
    pub id: RumourId,
}

/// The peer has got a copy of a message that was not in its cache.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Received {
    /// The message.
    pub id: RumourId,
    /// The neighbour that sent the copy.
    pub from: Address,
    /// How many hops the copy made.
    pub hops: u32,
}

/// The peer has got a stimulus.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stimulated {
    /// The neighbour that sent it.
    pub from: Address,
    /// The creator whose messages that neighbour misses.
    pub creator: Address,
}

/// The peer has been told that a neighbour has come or is going.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Greeted {
    /// The neighbour.
    pub from: Address,
    /// Whether it has come.
    pub linked: bool,
}
