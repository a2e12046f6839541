//! The adapter that makes an actor of gossip and an application.

use std::any::Any;
use std::convert::identity;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use sandtable_sim::actor::{Actor, Address, Context, Ctx, Message, TimerName, Turn};

use super::{Body, Gossip, GossipEvent, GossipMessage, Review, RumourId};
use crate::overlay::Layer;

/// An application that spreads its payloads by gossip.
pub trait GossipApp: 'static {
    /// What it publishes and sends.
    type Payload: Message;
    /// The names of its timers.
    type Timer: TimerName;

    /// The peer has started.
    fn on_start(&mut self, _around: &mut Neighbourhood<Self::Payload, Self::Timer>) {}

    /// A payload has arrived.
    fn on_event(
        &mut self,
        around: &mut Neighbourhood<Self::Payload, Self::Timer>,
        event: GossipEvent<Self::Payload>,
    );

    /// A timer has run out, or background work has finished.
    fn on_timer(
        &mut self,
        _around: &mut Neighbourhood<Self::Payload, Self::Timer>,
        _timer: Self::Timer,
    ) {
    }

    /// The peer is leaving gracefully. What it publishes now still goes out.
    fn on_leave(&mut self, _around: &mut Neighbourhood<Self::Payload, Self::Timer>) {}

    /// Shows the layers inside; see [`Actor::parts`].
    fn parts<'a>(&'a self, _show: &mut dyn FnMut(&'a dyn Any)) {}
}

/// What a [`GossipApp`] acts through: payloads of type `P`, timers named by `T`, and [`Turn`].
///
/// ```
/// # use std::time::Duration;
/// # use sandtable::overlay::{Graph, gossip::*};
/// # use sandtable::Sim;
///
/// /// Works out a number and publishes it. Whoever hears one thanks its creator.
/// #[derive(Default)]
/// struct Miner {
///     thanks: usize,
/// }
///
/// impl GossipApp for Miner {
///     type Payload = u32;
///     type Timer = &'static str;
///
///     fn on_start(&mut self, around: &mut Neighbourhood<u32, &'static str>) {
///         around.work("found", Duration::from_millis(20));
///         around.set_timer("give up", Duration::from_secs(60));
///     }
///
///     fn on_timer(&mut self, around: &mut Neighbourhood<u32, &'static str>, timer: &str) {
///         assert_eq!((timer, around.neighbours().len()), ("found", 1));
///         around.cancel_timer("give up");
///         around.publish(7);
///         around.stop_stimulating();
///     }
///
///     fn on_event(&mut self, it: &mut Neighbourhood<u32, &'static str>, event: GossipEvent<u32>) {
///         match event {
///             GossipEvent::Rumour(rumour) => it.send(rumour.id.origin, 0),
///             _ => self.thanks += 1,
///         }
///     }
/// }
/// # let (mut sim, pair, config) = (Sim::new(1), Graph::from_edges(2, [(0, 1)]), GossipConfig::default());
/// # sim.spawn_many(2, move |it| OnGossip::new(Gossip::new(it, &config, pair.neighbours_at(it)), Miner::default()));
/// # sim.run().assert_pass();
/// # assert!(sim.view().actors::<Miner>().all(|it| it.thanks == 1));
/// ```
pub struct Neighbourhood<'a, P, T> {
    gossip: &'a mut Gossip,
    ctx: Context<'a, GossipMessage<P>, Layer<Review, T>>,
}

impl<P: Clone, T> Neighbourhood<'_, P, T> {
    /// Starts a message on its way to all other peers.
    pub fn publish(&mut self, payload: P) -> RumourId {
        self.ctx.scope(identity, Layer::Overlay, |ctx| self.gossip.publish(ctx, payload))
    }

    /// Sends a payload to one peer, once. It need not be a neighbour.
    pub fn send(&mut self, to: Address, payload: P) {
        self.ctx.send(to, GossipMessage(Body::Direct(payload)));
    }

    /// The peer's neighbours. Some may be down.
    pub fn neighbours(&self) -> &[Address] {
        self.gossip.neighbours()
    }

    /// Sends no more stimuli, for when no more messages are expected. It still heeds those of others.
    pub fn stop_stimulating(&mut self) {
        self.ctx.cancel_timer(Layer::Overlay(Review));
    }

    /// As [`Context::set_timer`].
    pub fn set_timer(&mut self, timer: T, after: Duration) {
        self.ctx.set_timer(Layer::App(timer), after);
    }

    /// As [`Context::cancel_timer`].
    pub fn cancel_timer(&mut self, timer: T) {
        self.ctx.cancel_timer(Layer::App(timer));
    }

    /// As [`Context::work`].
    pub fn work(&mut self, done: T, compute: Duration) {
        self.ctx.work(Layer::App(done), compute);
    }
}

impl<P, T> Deref for Neighbourhood<'_, P, T> {
    type Target = Turn;

    fn deref(&self) -> &Turn {
        &self.ctx
    }
}

impl<P, T> DerefMut for Neighbourhood<'_, P, T> {
    fn deref_mut(&mut self) -> &mut Turn {
        &mut self.ctx
    }
}

/// An actor that runs an application on [`Gossip`].
pub struct OnGossip<A> {
    gossip: Gossip,
    app: A,
}

impl<A: GossipApp> OnGossip<A> {
    /// Puts `app` on `gossip`.
    pub fn new(gossip: Gossip, app: A) -> Self {
        Self { gossip, app }
    }

    /// Runs a closure as one of the application's handlers; for use in
    /// [`Sim::call`](sandtable_sim::Sim::call).
    pub fn with_app<O>(
        &mut self,
        ctx: &mut Ctx<Self>,
        handler: impl FnOnce(&mut A, &mut Neighbourhood<A::Payload, A::Timer>) -> O,
    ) -> O {
        let ctx = ctx.reborrow();
        handler(&mut self.app, &mut Neighbourhood { gossip: &mut self.gossip, ctx })
    }
}

impl<A: GossipApp> Actor for OnGossip<A> {
    type Message = GossipMessage<A::Payload>;
    type Timer = Layer<Review, A::Timer>;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.scope(identity, Layer::Overlay, |ctx| self.gossip.on_start(ctx));
        self.with_app(ctx, A::on_start);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Self::Message) {
        let event =
            ctx.scope(identity, Layer::Overlay, |ctx| self.gossip.on_message(ctx, from, message));
        if let Some(event) = event {
            self.with_app(ctx, |app, around| app.on_event(around, event));
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Self::Timer) {
        match timer {
            Layer::Overlay(timer) => {
                ctx.scope(identity, Layer::Overlay, |ctx| self.gossip.on_timer(ctx, timer));
            }
            Layer::App(timer) => self.with_app(ctx, |app, around| app.on_timer(around, timer)),
        }
    }

    fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
        self.with_app(ctx, A::on_leave);
        ctx.scope(identity, Layer::Overlay, |ctx| self.gossip.on_leave(ctx));
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.gossip);
        show(&self.app);
        self.app.parts(show);
    }

    fn prefetch(&self, message: &Self::Message) {
        self.gossip.prefetch(message);
    }
}
