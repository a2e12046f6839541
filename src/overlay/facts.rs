//! What the overlay's peers observe. A protocol that observes the same is judged by the same
//! [checkers](super::check).

use serde::{Deserialize, Serialize};

use super::{Endpoint, Key, Node};

/// The peer has become part of a ring, and now owns keys.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Joined {
    /// The peer itself.
    pub node: Node,
}

/// The peer has started a ring of its own, as the first peer or because nobody answered it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Founded;

/// The peer has taken a routed message as the owner of its key.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Arrived {
    /// The key that the message was routed to.
    pub key: Key,
}

/// The peer has decided that another is dead.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Suspected {
    /// The other peer.
    pub endpoint: Endpoint,
}

/// The peer's parent in a group's tree has changed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Parent {
    /// The group.
    pub group: Key,
    /// The new parent; `None` for a root, and for a peer that has left the tree.
    pub parent: Option<Endpoint>,
}

/// The peer has gained or lost a child in a group's tree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Child {
    /// The group.
    pub group: Key,
    /// The child.
    pub child: Endpoint,
    /// Whether the peer now forwards to it.
    pub linked: bool,
}

/// The peer has subscribed to a group, or unsubscribed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Member {
    /// The group.
    pub group: Key,
    /// Whether the peer is now a member.
    pub subscribed: bool,
}

/// A member has learnt that its branch reaches the group's root.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Attached {
    /// The group.
    pub group: Key,
}

/// Names one multicast message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MulticastId {
    /// Its publisher.
    pub origin: Endpoint,
    /// Counts that publisher's messages.
    pub serial: u32,
}

/// The peer has published a message to a group.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Multicast {
    /// The group.
    pub group: Key,
    /// The message.
    pub id: MulticastId,
}

/// A member has been handed a group's message.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Heard {
    /// The group.
    pub group: Key,
    /// The message.
    pub id: MulticastId,
}
