//! The adapter that puts an application on Scribe.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};

use sandtable_sim::actor::{Message, TimerName};
use serde::{Deserialize, Serialize};

use super::message::Body;
use super::{GroupEvent, Scribe, ScribeMessage, ScribeTimer};
use crate::overlay::{Key, Layer, Ring, RingApp, RingEvent};

/// An application that uses multicast groups, and the ring beneath them if it likes.
pub trait ScribeApp: 'static {
    /// What it publishes, routes and sends.
    type Payload: Message;
    /// The names of its timers.
    type Timer: TimerName;

    /// The peer has started. What it subscribes to or publishes now waits until it has joined.
    fn on_start(&mut self, _groups: &mut Groups<Self::Payload, Self::Timer>) {}

    /// Scribe has something to tell.
    fn on_group_event(
        &mut self,
        groups: &mut Groups<Self::Payload, Self::Timer>,
        event: GroupEvent<Self::Payload>,
    );

    /// The DHT has something to tell.
    fn on_ring_event(
        &mut self,
        _groups: &mut Groups<Self::Payload, Self::Timer>,
        _event: RingEvent<Self::Payload>,
    ) {
    }

    /// A timer has run out, or background work has finished.
    fn on_timer(&mut self, _groups: &mut Groups<Self::Payload, Self::Timer>, _timer: Self::Timer) {}

    /// The peer is leaving gracefully. What it sends now goes out once, with no retry.
    fn on_leave(&mut self, _groups: &mut Groups<Self::Payload, Self::Timer>) {}
}

/// What an application on Scribe acts through. It derefs to the [`Ring`].
pub struct Groups<'a, P, T> {
    ring: Ring<'a, P, T>,
    requests: &'a mut Vec<Request<P>>,
}

enum Request<P> {
    Subscribe(Key),
    SubscribeAtRoot(Key),
    Unsubscribe(Key),
    Publish(Key, P),
}

impl<P, T> Groups<'_, P, T> {
    /// See [`Scribe::subscribe`].
    pub fn subscribe(&mut self, group: Key) {
        self.requests.push(Request::Subscribe(group));
    }

    /// See [`Scribe::subscribe_at_root`].
    pub fn subscribe_at_root(&mut self, group: Key) {
        self.requests.push(Request::SubscribeAtRoot(group));
    }

    /// See [`Scribe::unsubscribe`].
    pub fn unsubscribe(&mut self, group: Key) {
        self.requests.push(Request::Unsubscribe(group));
    }

    /// See [`Scribe::publish`].
    pub fn publish(&mut self, group: Key, payload: P) {
        self.requests.push(Request::Publish(group, payload));
    }
}

impl<'a, P, T> Deref for Groups<'a, P, T> {
    type Target = Ring<'a, P, T>;

    fn deref(&self) -> &Self::Target {
        &self.ring
    }
}

impl<P, T> DerefMut for Groups<'_, P, T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.ring
    }
}

/// What [`OnScribe`] puts on the ring.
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
/// # use sandtable::overlay::{GroupEvent, Groups, OnScribe, Order, Ring, ScribeApp};
/// # struct Idle;
/// # impl ScribeApp for Idle {
/// #     type Payload = u32;
/// #     type Timer = ();
/// #     fn on_group_event(&mut self, _: &mut Groups<u32, ()>, _: GroupEvent<u32>) {}
/// # }
/// # let (mut host, view) = (Recorder::new(), Alone { me });
/// use sandtable::overlay::scribe::ScribePayload;
///
/// let mut ring = Ring::<ScribePayload<u32>, _>::new(host.context(), &view);
/// OnScribe::new(Idle).with_app(&mut ring, |_, groups| groups.publish(Key(7), 70));
/// let (_, Order::Route(_, routed)) = host.take_sent().remove(0) else { panic!() };
/// assert_eq!(routed.payload(), Some(&70));
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ScribePayload<P>(Part<P>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "ScribePayload")]
enum Part<P> {
    Scribe(ScribeMessage<P>),
    /// What the application routes or sends directly.
    App(P),
}

impl<P: Clone> Part<P> {
    fn for_scribe(&self) -> Option<ScribeMessage<P>> {
        if let Self::Scribe(message) = self { Some(message.clone()) } else { None }
    }

    fn for_app(&self) -> Option<P> {
        if let Self::App(payload) = self { Some(payload.clone()) } else { None }
    }
}

impl<P> ScribePayload<P> {
    /// What the application has published, routed or sent, if this carries any.
    pub fn payload(&self) -> Option<&P> {
        match &self.0 {
            Part::App(body)
            | Part::Scribe(ScribeMessage(
                Body::Publish { body, .. } | Body::Forward { body, .. },
            )) => Some(body),
            Part::Scribe(_) => None,
        }
    }

    fn of_scribe(message: ScribeMessage<P>) -> Self {
        Self(Part::Scribe(message))
    }

    fn of_app(payload: P) -> Self {
        Self(Part::App(payload))
    }
}

impl<P: fmt::Debug> fmt::Debug for ScribePayload<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

type Ctx<'a, A> = Ring<'a, <OnScribe<A> as RingApp>::Payload, <OnScribe<A> as RingApp>::Timer>;

/// A [`RingApp`] made of Scribe and an application.
pub struct OnScribe<A: ScribeApp> {
    scribe: Scribe<A::Payload>,
    app: A,
    requests: Vec<Request<A::Payload>>,
}

impl<A: ScribeApp> OnScribe<A> {
    /// Puts `app` on Scribe.
    pub fn new(app: A) -> Self {
        Self { scribe: Scribe::default(), app, requests: Vec::new() }
    }

    /// Runs a closure as one of the application's handlers.
    pub fn with_app<O>(
        &mut self,
        ring: &mut Ctx<A>,
        handler: impl FnOnce(&mut A, &mut Groups<A::Payload, A::Timer>) -> O,
    ) -> O {
        let result = self.run_app(ring, handler);
        self.pass_on_events(ring);
        result
    }

    fn run_app<O>(
        &mut self,
        ring: &mut Ctx<A>,
        handler: impl FnOnce(&mut A, &mut Groups<A::Payload, A::Timer>) -> O,
    ) -> O {
        let result = ring.scope(ScribePayload::of_app, Layer::App, |ring| {
            handler(
                &mut self.app,
                &mut Groups { ring: ring.reborrow(), requests: &mut self.requests },
            )
        });
        for request in self.requests.drain(..) {
            ring.scope(ScribePayload::of_scribe, Layer::Overlay, |ring| match request {
                Request::Subscribe(group) => self.scribe.subscribe(ring, group),
                Request::SubscribeAtRoot(group) => self.scribe.subscribe_at_root(ring, group),
                Request::Unsubscribe(group) => self.scribe.unsubscribe(ring, group),
                Request::Publish(group, payload) => self.scribe.publish(ring, group, payload),
            });
        }
        result
    }

    fn pass_on_events(&mut self, ring: &mut Ctx<A>) {
        while let Some(event) = self.scribe.poll_event() {
            self.run_app(ring, |app, groups| app.on_group_event(groups, event));
        }
    }
}

impl<A: ScribeApp> RingApp for OnScribe<A> {
    type Payload = ScribePayload<A::Payload>;
    type Timer = Layer<ScribeTimer, A::Timer>;

    fn on_start(&mut self, ring: &mut Ctx<A>) {
        self.with_app(ring, A::on_start);
    }

    fn on_event(&mut self, ring: &mut Ctx<A>, event: RingEvent<Self::Payload>) {
        // A payload is moved, as every message comes this way and a copy may be dear.
        let (for_scribe, for_app) = match event {
            RingEvent::Direct { from, payload: ScribePayload(Part::Scribe(payload)) } => {
                (Some(RingEvent::Direct { from, payload }), None)
            }
            RingEvent::Direct { from, payload: ScribePayload(Part::App(payload)) } => {
                (None, Some(RingEvent::Direct { from, payload }))
            }
            event => (event.pick(|it| it.0.for_scribe()), event.pick(|it| it.0.for_app())),
        };
        if let Some(event) = for_scribe {
            ring.scope(ScribePayload::of_scribe, Layer::Overlay, |ring| {
                self.scribe.on_event(ring, event)
            });
        }
        if let Some(event) = for_app {
            self.run_app(ring, |app, groups| app.on_ring_event(groups, event));
        }
        self.pass_on_events(ring);
    }

    fn on_timer(&mut self, ring: &mut Ctx<A>, timer: Self::Timer) {
        match timer {
            Layer::Overlay(timer) => {
                ring.scope(ScribePayload::of_scribe, Layer::Overlay, |ring| {
                    self.scribe.on_timer(ring, timer)
                });
            }
            Layer::App(timer) => self.run_app(ring, |app, groups| app.on_timer(groups, timer)),
        }
        self.pass_on_events(ring);
    }

    fn on_leave(&mut self, ring: &mut Ctx<A>) {
        self.run_app(ring, A::on_leave);
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.scribe);
        show(&self.app);
    }
}
