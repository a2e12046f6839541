//! What gossiping peers send each other, and what they observe.

use std::fmt;

use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};

/// Names one message, of which there are many copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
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

/// The opaque message type of a simulation that gossips payloads of type `P`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct GossipMessage<P>(pub(super) Body<P>);

impl<P> GossipMessage<P> {
    /// Makes a copy one that its receiver takes but does not relay.
    #[doc(hidden)]
    pub fn use_up_hops(&mut self) {
        if let Body::Rumour(rumour) = &mut self.0 {
            rumour.hops = u32::MAX;
        }
    }
}

impl<P: fmt::Debug> fmt::Debug for GossipMessage<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Body<P> {
    /// A copy of a message.
    Rumour(Rumour<P>),
    /// The sender gets too few of a creator's messages.
    Stimulus { creator: Address },
    /// The sender has joined or restarted, and has the receiver as a neighbour.
    Link,
    /// The sender is leaving.
    Unlink,
    /// A payload for the receiver alone.
    Direct(P),
}

/// The peer has created a message.
///
/// ```
#[doc = crate::overlay::gossip::example::line_of_three!()]
/// # let (mut sim, _) = on_a_line(GossipConfig::default());
/// sim.invariant("only peer 0 speaks", |_, created: &Created| {
///     if created.id.origin == PeerId(0).address() { Ok(()) } else { Err("another did".into()) }
/// });
/// sim.run().assert_pass();
/// ```
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Created {
    /// The message.
    pub id: RumourId,
}

/// The peer has got a copy of a message that was not in its cache.
///
/// ```
#[doc = crate::overlay::gossip::example::line_of_three!()]
/// # let (mut sim, _) = on_a_line(GossipConfig::default());
/// sim.invariant("all are near", |_, copy: &Received| {
///     if copy.hops < 2 { Ok(()) } else { Err(format!("{} hops", copy.hops)) }
/// });
/// assert!(sim.run().violation("all are near").is_some());
/// ```
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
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
