//! What the overlay's peers observe. A protocol that observes the same is judged by the same
//! [checkers](super::check).
//!
//! They are plain records, since such a protocol must make them. So none will gain a field: what is
//! new will come as a new fact.
//!
//! A DHT of your own owes the ring's checkers these. [`OnRing`](super::OnRing) makes the last two.
//!
//! ```
//! use sandtable::overlay::check::ClosestOwns;
//! use sandtable::overlay::facts::{Arrived, Founded, Joined, Suspected};
//! use sandtable::overlay::{Endpoint, Key, Node};
//! # use sandtable::{Actor, Address, Ctx, PeerId, Sim};
//! # struct Mine;
//! # impl Actor for Mine {
//! #     type Message = ();
//! #     type Timer = ();
//! #     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: ()) {}
//! # }
//!
//! let mut sim = Sim::new(1);
//! sim.spawn_many(2, |_| Mine);
//! sim.monitor(ClosestOwns::default());
//! let endpoint = |peer| Endpoint { address: PeerId(peer).address(), life: 0 };
//! sim.call(0, |_: &mut Mine, ctx| {
//!     ctx.observe(Founded);
//!     ctx.observe(Joined { node: Node { id: Key(10), endpoint: endpoint(0) } });
//! });
//! sim.call(1, |_: &mut Mine, ctx| {
//!     ctx.observe(Joined { node: Node { id: Key(20), endpoint: endpoint(1) } });
//!     // Nothing has failed, so this is no excuse for taking peer 0's key.
//!     ctx.observe(Suspected { endpoint: endpoint(0) });
//!     ctx.observe(Arrived { key: Key(11) });
//! });
//! assert!(sim.run().violation("closest-peer-owns").is_some());
//! ```
//!
//! A multicast of your own makes the rest.
//!
//! ```
//! use sandtable::overlay::check::MulticastDelivery;
//! use sandtable::overlay::facts::{Attached, Child, Heard, Member, Multicast, MulticastId, Parent};
//! use sandtable::overlay::{Endpoint, Key};
//! # use sandtable::{Actor, Address, Ctx, PeerId, Sim};
//! # struct Mine;
//! # impl Actor for Mine {
//! #     type Message = ();
//! #     type Timer = ();
//! #     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: ()) {}
//! # }
//!
//! let mut sim = Sim::new(1);
//! sim.spawn_many(2, |_| Mine);
//! sim.monitor(MulticastDelivery::default());
//! let [root, leaf] = [0, 1].map(|peer| Endpoint { address: PeerId(peer).address(), life: 0 });
//! let (group, id) = (Key(7), MulticastId { origin: leaf, serial: 1 });
//! sim.call(0, |_: &mut Mine, ctx| ctx.observe(Child { group, child: leaf, linked: true }));
//! sim.call(1, |_: &mut Mine, ctx| {
//!     ctx.observe(Member { group, subscribed: true });
//!     ctx.observe(Parent { group, parent: Some(root) });
//!     ctx.observe(Attached { group });
//!     ctx.observe(Multicast { group, id });
//!     ctx.observe(Heard { group, id });
//!     ctx.observe(Heard { group, id });
//! });
//! assert!(sim.run().violation("multicast-at-most-once").is_some());
//! ```

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Endpoint, Key, Node};

/// The peer has started, and its DHT asks to be judged strictly. It promises to observe
/// [`Adjacent`], [`Relayed`], [`Doubted`] and [`Suspected`] without fail. Of a DHT that makes no
/// promise, the checkers must assume that any fault may have misled any peer, and that any peer may
/// have had any message.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Promised {
    /// The peer itself.
    pub node: Node,
    /// It takes no peer for dead before this much silence, and three messages unanswered. It doubts
    /// the peer for half of that time at least.
    pub patience: Duration,
}

/// The peer has started, and keeps another number of neighbours than the 8 on each side that the
/// checkers otherwise assume. It may lose its way only if that many go at once.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LeafSetSize {
    /// How many it keeps on each side.
    pub per_side: u32,
}

/// The peer has changed its mind about who lies next to it on the ring. While it is right about
/// that, nothing excuses its taking another's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adjacent {
    /// The id of the next peer clockwise; its own, if it knows of no other.
    pub clockwise: Key,
    /// Likewise the other way round.
    pub anticlockwise: Key,
}

/// The peer has been given a routed message that it must pass on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Relayed {
    /// The key that the message is routed to.
    pub key: Key,
}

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

/// The peer has begun to think that another may be dead.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Doubted {
    /// The other peer.
    pub endpoint: Endpoint,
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

/// A peer's messages have waited over a minute for its uplink, which cannot carry what it is given.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overloaded {
    /// How long the oldest has waited.
    pub waited: Duration,
    /// How many wait.
    pub messages: u64,
}
