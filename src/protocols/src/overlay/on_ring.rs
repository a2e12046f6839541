//! The adapter that makes an actor of a DHT and an application.

use std::any::Any;
use std::convert::identity;

use sandtable_sim::actor::{Actor, Address, Context, Ctx, Message, TimerName};

use super::facts::{Arrived, Joined};
use super::{KeyRouting, Order, Pastry, Ring, RingEvent};

/// An application that routes by key.
pub trait RingApp: 'static {
    /// What it routes and sends.
    type Payload: Message;
    /// The names of its timers.
    type Timer: TimerName;

    /// The peer has started, and has yet to join. What it routes now waits until it has.
    fn on_start(&mut self, _ring: &mut Ring<Self::Payload, Self::Timer>) {}

    /// The DHT has something to tell.
    fn on_event(
        &mut self,
        ring: &mut Ring<Self::Payload, Self::Timer>,
        event: RingEvent<Self::Payload>,
    );

    /// A timer has run out, or background work has finished.
    fn on_timer(&mut self, _ring: &mut Ring<Self::Payload, Self::Timer>, _timer: Self::Timer) {}

    /// The peer is leaving gracefully. What it sends now goes out once, with no retry.
    fn on_leave(&mut self, _ring: &mut Ring<Self::Payload, Self::Timer>) {}

    /// Shows the layers inside; see [`Actor::parts`].
    fn parts<'a>(&'a self, _show: &mut dyn FnMut(&'a dyn Any)) {}
}

/// A timer of an adapter: its own protocol's, or the application's.
///
/// ```
/// use std::time::Duration;
///
/// use sandtable::actor::Recorder;
/// use sandtable::overlay::Layer;
///
/// let mut host = Recorder::<(), Layer<&str, &str>>::new();
/// host.context().scope(|sent| sent, Layer::Overlay, |ctx| ctx.set_timer("tick", Duration::ZERO));
/// host.context().set_timer(Layer::App("tick"), Duration::from_secs(1));
/// assert_eq!(host.fire_next_timer(), Some(Layer::Overlay("tick")));
/// assert_eq!(host.fire_next_timer(), Some(Layer::App("tick")));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layer<O, A> {
    /// The overlay protocol's.
    Overlay(O),
    /// The application's.
    App(A),
}

/// An actor that runs an application on a DHT, which is [`Pastry`] unless another is given.
///
/// ```
/// use sandtable::Sim;
/// use sandtable::overlay::{Key, OnRing, Pastry, Ring, RingApp, RingEvent, RingView};
///
/// struct Inbox(Vec<u32>);
///
/// impl RingApp for Inbox {
///     type Payload = u32;
///     type Timer = ();
///
///     fn on_event(&mut self, _: &mut Ring<u32, ()>, event: RingEvent<u32>) {
///         if let RingEvent::Routed { payload, .. } = event {
///             self.0.push(payload);
///         }
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// let alone = sim.spawn(|birth| OnRing::new(Pastry::new(birth), Inbox(Vec::new())));
/// sim.run_for("1s");
/// let inbox = sim.call(alone, |peer: &mut OnRing<Inbox>, ctx| {
///     peer.with_app(ctx, |_, ring| ring.route(Key(7), 70));
///     let (pastry, inbox) = peer.layers_mut();
///     assert!(pastry.owns(Key(7)));
///     std::mem::take(&mut inbox.0)
/// });
/// assert_eq!(inbox, Some(vec![70]));
/// ```
pub struct OnRing<A: RingApp, R = Pastry<<A as RingApp>::Payload>> {
    router: R,
    app: A,
    orders: Vec<Order<A::Payload>>,
}

impl<A: RingApp, R: KeyRouting<Payload = A::Payload>> OnRing<A, R> {
    /// Puts `app` on `router`.
    pub fn new(router: R, app: A) -> Self {
        Self { router, app, orders: Vec::new() }
    }

    /// The router and the application, for an actor that has this one inside it.
    pub fn layers_mut(&mut self) -> (&mut R, &mut A) {
        (&mut self.router, &mut self.app)
    }

    /// Runs a closure as one of the application's handlers; for use in
    /// [`Sim::call`](sandtable_sim::Sim::call).
    pub fn with_app<O>(
        &mut self,
        ctx: &mut Ctx<Self>,
        handler: impl FnOnce(&mut A, &mut Ring<A::Payload, A::Timer>) -> O,
    ) -> O {
        self.router.cork();
        let result = self.run_app(ctx, handler);
        self.pass_on_events(ctx);
        result
    }

    fn run_app<O>(
        &mut self,
        ctx: &mut Ctx<Self>,
        handler: impl FnOnce(&mut A, &mut Ring<A::Payload, A::Timer>) -> O,
    ) -> O {
        // Its orders wait until it has returned, since it reads the router meanwhile.
        let result = ctx.divert(
            |_, order| self.orders.push(order),
            Layer::App,
            |ctx| {
                let ctx = ctx.reborrow();
                handler(&mut self.app, &mut Ring::new(ctx, &self.router))
            },
        );
        for order in self.orders.drain(..) {
            ctx.scope(identity, Layer::Overlay, |ctx| self.router.on_order(ctx, order));
        }
        result
    }

    fn run_router(
        &mut self,
        ctx: &mut Ctx<Self>,
        handler: impl FnOnce(&mut R, &mut Context<R::Message, R::Timer>),
    ) {
        self.router.cork();
        ctx.scope(identity, Layer::Overlay, |ctx| handler(&mut self.router, ctx));
        self.pass_on_events(ctx);
    }

    fn pass_on_events(&mut self, ctx: &mut Ctx<Self>) {
        while let Some(event) = self.router.poll_event() {
            match event {
                RingEvent::Joined => ctx.observe(Joined { node: self.router.me() }),
                RingEvent::Routed { key, .. } => ctx.observe(Arrived { key }),
                _ => {}
            }
            self.run_app(ctx, |app, ring| app.on_event(ring, event));
        }
        ctx.scope(identity, Layer::Overlay, |ctx| self.router.uncork(ctx));
    }
}

impl<A: RingApp, R: KeyRouting<Payload = A::Payload>> Actor for OnRing<A, R> {
    type Message = R::Message;
    type Timer = Layer<R::Timer, A::Timer>;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.run_app(ctx, A::on_start);
        self.run_router(ctx, R::on_start);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: R::Message) {
        self.run_router(ctx, |router, ctx| router.on_message(ctx, from, message));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Self::Timer) {
        match timer {
            Layer::Overlay(timer) => {
                self.run_router(ctx, |router, ctx| router.on_timer(ctx, timer))
            }
            Layer::App(timer) => self.with_app(ctx, |app, ring| app.on_timer(ring, timer)),
        }
    }

    fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
        self.run_app(ctx, A::on_leave);
        ctx.scope(identity, Layer::Overlay, |ctx| self.router.on_leave(ctx));
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.router);
        self.router.parts(show);
        show(&self.app);
        self.app.parts(show);
    }
}
