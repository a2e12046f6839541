//! The context of an application on the ring.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use sandtable_sim::actor::{Context, Turn};

use super::{Key, Node, Order, RingView};

/// What an application on a DHT acts through: payloads `P`, timers `T`, and all of [`Turn`].
///
/// A test can run an application with no simulator, on any [`RingView`]:
///
/// ```
/// use std::time::Duration;
///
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
/// let (mut host, view, key) = (Recorder::new(), Alone { me }, Key(7));
/// let mut ring = Ring::<Option<u32>, &str>::new(host.context(), &view);
/// assert!(ring.owns(key) && ring.next_hop(key).is_none());
/// assert_eq!(ring.replica_set(key, 4), [ring.node()]);
///
/// ring.route(key, None);
/// ring.scope(Some, |timer| timer, |inner| inner.send(me, 70));
/// ring.set_timer("retry", Duration::from_secs(1));
/// ring.cancel_timer("retry");
/// ring.work("sorted", Duration::from_secs(2));
///
/// let orders = Vec::from_iter(host.take_sent().into_iter().map(|(_, order)| order));
/// assert_eq!(orders, [Order::Route(key, None), Order::Send(me, Some(70))]);
/// assert_eq!(host.fire_next_timer(), Some("sorted"));
/// ```
pub struct Ring<'a, P, T> {
    ctx: Context<'a, Order<P>, T>,
    view: &'a dyn RingView,
}

impl<'a, P, T> Ring<'a, P, T> {
    /// A ring whose orders go to `ctx`, such as a [`Recorder`](sandtable_sim::actor::Recorder)'s.
    pub fn new(ctx: Context<'a, Order<P>, T>, view: &'a dyn RingView) -> Self {
        Self { ctx, view }
    }

    /// This peer.
    pub fn node(&self) -> Node {
        self.view.me()
    }

    /// See [`RingView::owns`].
    pub fn owns(&self, key: Key) -> bool {
        self.view.owns(key)
    }

    /// See [`RingView::next_hop`].
    pub fn next_hop(&self, key: Key) -> Option<Node> {
        self.view.next_hop(key)
    }

    /// See [`RingView::replica_set`].
    pub fn replica_set(&self, key: Key, count: usize) -> Vec<Node> {
        self.view.replica_set(key, count)
    }

    /// Whether messages are waiting for room on this peer's uplink. An application that sends
    /// something again after a time should not do so then.
    pub fn is_congested(&self) -> bool {
        self.view.is_congested()
    }

    /// Routes a payload to the key's owner. Loss does not stop it, but a crash on the way may.
    pub fn route(&mut self, key: Key, payload: P) {
        self.order(Order::Route(key, payload));
    }

    /// Sends a payload straight to a peer. It arrives once, in any order, unless that peer fails.
    pub fn send(&mut self, to: Node, payload: P) {
        self.order(Order::Send(to, payload));
    }

    fn order(&mut self, order: Order<P>) {
        self.ctx.pass_down(order);
    }

    /// See [`Context::set_timer`].
    pub fn set_timer(&mut self, timer: T, after: Duration) {
        self.ctx.set_timer(timer, after);
    }

    /// See [`Context::cancel_timer`].
    pub fn cancel_timer(&mut self, timer: T) {
        self.ctx.cancel_timer(timer);
    }

    /// See [`Context::work`].
    pub fn work(&mut self, done: T, compute: Duration) {
        self.ctx.work(done, compute);
    }

    /// Runs an inner layer, whose payloads and timers are wrapped in this layer's.
    pub fn scope<Q, U, R>(
        &mut self,
        payload: impl Fn(Q) -> P,
        timer: impl Fn(U) -> T,
        layer: impl FnOnce(&mut Ring<Q, U>) -> R,
    ) -> R {
        let wrap = |order| match order {
            Order::Route(key, inner) => Order::Route(key, payload(inner)),
            Order::Send(to, inner) => Order::Send(to, payload(inner)),
        };
        let view = self.view;
        self.ctx.scope(wrap, timer, |ctx| layer(&mut Ring { ctx: ctx.reborrow(), view }))
    }

    pub(super) fn reborrow(&mut self) -> Ring<'_, P, T> {
        Ring { ctx: self.ctx.reborrow(), view: self.view }
    }
}

impl<P, T> Deref for Ring<'_, P, T> {
    type Target = Turn;

    fn deref(&self) -> &Turn {
        &self.ctx
    }
}

impl<P, T> DerefMut for Ring<'_, P, T> {
    fn deref_mut(&mut self) -> &mut Turn {
        &mut self.ctx
    }
}
