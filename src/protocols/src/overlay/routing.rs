//! The small interface through which everything above a DHT knows it.

use std::any::Any;

use sandtable_sim::actor::{Address, Context, Message, TimerName};

use super::{Endpoint, Key, Node};

/// What a peer knows of the ring just now.
///
/// ```
/// use sandtable::PeerId;
/// use sandtable::overlay::{Endpoint, Key, Node, RingView};
///
/// /// A ring of one peer.
/// struct Alone {
///     me: Node,
/// }
///
/// impl RingView for Alone {
///     fn me(&self) -> Node {
///         self.me
///     }
///     fn owns(&self, _: Key) -> bool {
///         true
///     }
///     fn next_hop(&self, _: Key) -> Option<Node> {
///         None
///     }
///     fn replica_set(&self, _: Key, count: usize) -> Vec<Node> {
///         vec![self.me; count.min(1)]
///     }
/// }
///
/// let me = Node { id: Key(1), endpoint: Endpoint { address: PeerId(0).address(), life: 0 } };
/// assert_eq!(Alone { me }.replica_set(Key(7), 4), [me]);
/// ```
pub trait RingView {
    /// This peer.
    fn me(&self) -> Node;

    /// Whether this peer has joined, and believes that it owns the key.
    fn owns(&self, key: Key) -> bool;

    /// Where a message for the key would go next; `None` at its owner, or before joining. Each hop
    /// must bring it strictly closer, by the DHT's own measure, so that routes cannot loop.
    fn next_hop(&self, key: Key) -> Option<Node>;

    /// Up to `count` peers, this one perhaps among them, in the order in which they would own the
    /// key. It is only complete near the key.
    fn replica_set(&self, key: Key, count: usize) -> Vec<Node>;

    /// Whether messages are waiting for room on this peer's uplink.
    fn is_congested(&self) -> bool {
        false
    }
}

/// What an application asks of the DHT. Every DHT must obey every order, so there will be no more.
///
/// ```
/// use sandtable::actor::Recorder;
/// use sandtable::overlay::{Order, Ring};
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
///
/// let mut host = Recorder::<Order<u32>, ()>::new();
/// Ring::new(host.context(), &Alone { me }).route(Key(7), 70);
/// assert_eq!(host.take_sent()[0].1, Order::Route(Key(7), 70));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Order<P> {
    /// Deliver this once to the key's owner.
    Route(Key, P),
    /// Deliver this once to a peer, or report that peer as failed.
    Send(Node, P),
}

/// What the DHT tells an application.
///
/// ```
/// use sandtable::overlay::RingEvent;
/// # use sandtable::PeerId;
/// # use sandtable::overlay::{Endpoint, Key, Node};
/// # let from = Node {id: Key(1), endpoint: Endpoint {address: PeerId(0).address(), life: 0}};
///
/// // Two layers share the ring: one sends `Ok`s, and the other `Err`s.
/// let event = RingEvent::<Result<u8, char>>::Direct { from, payload: Ok(7) };
/// assert_eq!(event.pick(|payload| payload.ok()), Some(RingEvent::Direct { from, payload: 7 }));
/// assert_eq!(event.pick(|payload| payload.err()), None);
///
/// // Both hear what has no payload.
/// let event = RingEvent::<Result<u8, char>>::Joined;
/// assert_eq!(event.pick(|payload| payload.err()), Some(RingEvent::Joined));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum RingEvent<P> {
    /// This peer is now part of the ring.
    Joined,
    /// A routed message has reached its key's owner, which is this peer.
    Routed {
        /// The key that it was routed to.
        key: Key,
        /// The peer that routed it.
        origin: Node,
        /// How many times it was forwarded.
        hops: u32,
        /// What it carries.
        payload: P,
    },
    /// A peer has sent this one a message directly.
    Direct {
        /// The sender.
        from: Node,
        /// What it carries.
        payload: P,
    },
    /// Which keys this peer owns, or its replica sets, may have changed.
    NeighboursChanged,
    /// A peer has left or seems dead. What was sent to it and not acknowledged is given up.
    Failed(Endpoint),
}

impl<P> RingEvent<P> {
    /// Splits a layered payload: the same event with the part that `pick` keeps, if it keeps one.
    pub fn pick<'a, Q>(&'a self, pick: impl FnOnce(&'a P) -> Option<Q>) -> Option<RingEvent<Q>> {
        Some(match *self {
            Self::Joined => RingEvent::Joined,
            Self::Routed { key, origin, hops, ref payload } => {
                RingEvent::Routed { key, origin, hops, payload: pick(payload)? }
            }
            Self::Direct { from, ref payload } => {
                RingEvent::Direct { from, payload: pick(payload)? }
            }
            Self::NeighboursChanged => RingEvent::NeighboursChanged,
            Self::Failed(endpoint) => RingEvent::Failed(endpoint),
        })
    }
}

/// A DHT: a state machine that takes [`Order`]s and gives [`RingEvent`]s.
///
/// This one has a single peer. `examples/chord` is a whole one.
///
/// ```
/// use std::collections::VecDeque;
///
/// use sandtable::overlay::{KeyRouting, Order, RingEvent};
/// use sandtable::{Address, Context};
/// # use sandtable::PeerId;
/// # use sandtable::overlay::{Endpoint, Key, Node, RingView};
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
///
/// struct Alone {
///     me: Node,
///     events: VecDeque<RingEvent<u32>>,
/// }
///
/// impl KeyRouting for Alone {
///     type Payload = u32;
///     type Message = ();
///     type Timer = ();
///
///     fn on_start(&mut self, _: &mut Context<(), ()>) {
///         self.events.push_back(RingEvent::Joined);
///     }
///
///     fn on_order(&mut self, _: &mut Context<(), ()>, order: Order<u32>) {
///         let origin = self.me;
///         self.events.push_back(match order {
///             Order::Route(key, payload) => RingEvent::Routed { key, origin, hops: 0, payload },
///             Order::Send(to, payload) if to == origin => RingEvent::Direct { from: to, payload },
///             Order::Send(to, _) => RingEvent::Failed(to.endpoint),
///         });
///     }
///
///     fn poll_event(&mut self) -> Option<RingEvent<u32>> {
///         self.events.pop_front()
///     }
///
///     fn on_message(&mut self, _: &mut Context<(), ()>, _: Address, _: ()) {}
///     fn on_timer(&mut self, _: &mut Context<(), ()>, _: ()) {}
/// }
///
/// let mut router = Alone { me, events: VecDeque::new() };
/// router.on_order(&mut sandtable::actor::Recorder::new().context(), Order::Send(me, 7));
/// assert_eq!(router.poll_event(), Some(RingEvent::Direct { from: me, payload: 7 }));
/// ```
pub trait KeyRouting: RingView + 'static {
    /// What it carries for the application.
    type Payload: Message;
    /// What it puts on the network.
    type Message: Message;
    /// The names of its timers.
    type Timer: TimerName;

    /// The peer has started.
    fn on_start(&mut self, ctx: &mut Context<Self::Message, Self::Timer>);

    /// A message has arrived.
    fn on_message(
        &mut self,
        ctx: &mut Context<Self::Message, Self::Timer>,
        from: Address,
        message: Self::Message,
    );

    /// A timer has run out.
    fn on_timer(&mut self, ctx: &mut Context<Self::Message, Self::Timer>, timer: Self::Timer);

    /// The application wants something sent.
    fn on_order(
        &mut self,
        ctx: &mut Context<Self::Message, Self::Timer>,
        order: Order<Self::Payload>,
    );

    /// A handler begins. What it sends may be kept back until [`uncork`](Self::uncork), so that
    /// messages for one peer travel together.
    fn cork(&mut self) {}

    /// That handler ends.
    fn uncork(&mut self, _ctx: &mut Context<Self::Message, Self::Timer>) {}

    /// The peer is leaving gracefully.
    fn on_leave(&mut self, _ctx: &mut Context<Self::Message, Self::Timer>) {}

    /// The next thing to tell the application.
    fn poll_event(&mut self) -> Option<RingEvent<Self::Payload>>;

    /// Shows the state that checkers read; see [`Actor::parts`](sandtable_sim::Actor::parts).
    fn parts<'a>(&'a self, _show: &mut dyn FnMut(&'a dyn Any)) {}
}
