//! What Scribe peers say to each other and to their applications.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::overlay::facts::MulticastId;
use crate::overlay::{Endpoint, Key};

/// Scribe's payload on the ring.
///
/// ```
/// # use sandtable::PeerId;
/// # use sandtable::overlay::{Endpoint, Key, Node, RingView};
/// # struct Alone { me: Node }
/// # impl RingView for Alone {
/// #     fn me(&self) -> Node {
/// #         self.me
/// #     }
/// #     fn owns(&self, _: Key) -> bool {
/// #         true
/// #     }
/// #     fn next_hop(&self, _: Key) -> Option<Node> {
/// #         None
/// #     }
/// #     fn replica_set(&self, _: Key, count: usize) -> Vec<Node> {
/// #         vec![self.me; count.min(1)]
/// #     }
/// # }
/// # let me = Node { id: Key(1), endpoint: Endpoint { address: PeerId(0).address(), life: 0 } };
/// # use sandtable::actor::Recorder;
/// # use sandtable::overlay::{Order, Ring, RingEvent, Scribe, ScribeMessage, ScribeTimer};
/// # let (mut scribe, view) = (Scribe::<u32>::default(), Alone { me });
/// # let mut host = Recorder::<Order<ScribeMessage<u32>>, ScribeTimer>::new();
/// scribe.publish(&mut Ring::new(host.context(), &view), Key(7), 70);
/// let (_, order): (_, Order<ScribeMessage<u32>>) = host.take_sent().remove(0);
/// assert!(matches!(order, Order::Route(Key(7), _)));
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ScribeMessage<P>(pub(super) Body<P>);

impl<P: fmt::Debug> fmt::Debug for ScribeMessage<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A `serial` orders what one child says to its parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "ScribeMessage")]
pub(super) enum Body<P> {
    /// A message on its way to the root.
    Publish { id: MulticastId, body: P },
    /// A message on its way down the tree.
    Forward { group: Key, id: MulticastId, body: P },
    /// Take me as a child, and tell me when your branch reaches the root.
    Graft { group: Key, serial: u32 },
    /// The answer to the `Graft` with this serial.
    Grafted { group: Key, serial: u32, is_root: bool },
    /// I am your child no more.
    Prune { group: Key, serial: u32 },
    /// I am still your child in these groups.
    Keep { groups: Vec<Key>, serial: u32 },
    /// Routed to a group's key: who is the root?
    FindRoot,
    /// The answer to that.
    Root { group: Key, has_room: bool },
}

/// The name of one of Scribe's timers.
///
/// ```
/// # use sandtable::PeerId;
/// # use sandtable::overlay::{Endpoint, Key, Node, RingView};
/// # struct Alone { me: Node }
/// # impl RingView for Alone {
/// #     fn me(&self) -> Node {
/// #         self.me
/// #     }
/// #     fn owns(&self, _: Key) -> bool {
/// #         true
/// #     }
/// #     fn next_hop(&self, _: Key) -> Option<Node> {
/// #         None
/// #     }
/// #     fn replica_set(&self, _: Key, count: usize) -> Vec<Node> {
/// #         vec![self.me; count.min(1)]
/// #     }
/// # }
/// # let me = Node { id: Key(1), endpoint: Endpoint { address: PeerId(0).address(), life: 0 } };
/// # use sandtable::actor::Recorder;
/// # use sandtable::overlay::{Order, Ring, RingEvent, Scribe, ScribeMessage, ScribeTimer};
/// # let (mut scribe, view) = (Scribe::<u32>::default(), Alone { me });
/// # let mut host = Recorder::<Order<ScribeMessage<u32>>, ScribeTimer>::new();
/// scribe.subscribe(&mut Ring::new(host.context(), &view), Key(7));
/// let timer: ScribeTimer = host.fire_next_timer().unwrap();
/// scribe.on_timer(&mut Ring::new(host.context(), &view), timer);
/// assert_eq!(host.timers().len(), 1, "it goes on while there is a tree to keep up");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScribeTimer(());

pub(super) const REFRESH: ScribeTimer = ScribeTimer(());

impl fmt::Debug for ScribeTimer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Refresh")
    }
}

/// What Scribe tells an application.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum GroupEvent<P> {
    /// A message of a group to which this peer subscribes.
    #[non_exhaustive]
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
