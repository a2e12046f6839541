//! The application framework: a plug-in gets messaging, search, transfer and an index, on either
//! substrate.

mod core;
mod search;
mod services;
mod substrate;
mod transfer;

use std::any::Any;
use std::collections::VecDeque;

use sandtable_protocols::overlay::{Endpoint, Layer, Link, LinkEvent};
use sandtable_sim::actor::{Actor, Address, Birth, Ctx, Message, TimerName};
pub use services::Services;

use self::core::Core;
use super::wire::{FrameworkTimer, Payload, Wire};
use super::{FrameworkConfig, Notice};

/// An application on the [`Framework`]. It cannot tell which substrate it runs on.
pub trait Plugin: 'static {
    /// What it sends.
    type Message: Message;
    /// The names of its timers.
    type Timer: TimerName;

    /// The peer has started.
    fn on_start(&mut self, _services: &mut Services<Self::Message, Self::Timer>) {}

    /// The same plug-in on a peer, perhaps this one, has sent a message.
    fn on_message(
        &mut self,
        services: &mut Services<Self::Message, Self::Timer>,
        from: Address,
        message: Self::Message,
    );

    /// A peer seems dead, and never acknowledged this message. It may have arrived.
    fn on_undelivered(
        &mut self,
        _services: &mut Services<Self::Message, Self::Timer>,
        _to: Address,
        _message: Self::Message,
    ) {
    }

    /// The framework has something to tell.
    fn on_notice(&mut self, _services: &mut Services<Self::Message, Self::Timer>, _: Notice) {}

    /// A timer has run out.
    fn on_timer(&mut self, _services: &mut Services<Self::Message, Self::Timer>, _: Self::Timer) {}
}

/// The actor that runs a [`Plugin`].
pub struct Framework<P: Plugin> {
    core: Core,
    link: Link<Payload<P::Message>>,
    /// What the plug-in has sent to its own peer.
    local: VecDeque<P::Message>,
    plugin: P,
}

impl<P: Plugin> Framework<P> {
    /// One peer. The first peers of its group are the indexing servers.
    pub fn new(birth: &Birth, config: &FrameworkConfig, plugin: P) -> Self {
        let link = Link::new(Endpoint::of(birth), config.patience);
        Self { core: Core::new(birth, config), link, local: VecDeque::new(), plugin }
    }

    /// Runs a closure as one of the plug-in's handlers; for use in
    /// [`Sim::call`](sandtable_sim::Sim::call).
    ///
    /// ```
    #[doc = crate::example::two_peers!()]
    /// let listing = sim.call(0, |peer: &mut Framework<Notes>, ctx| {
    ///     peer.with_plugin(ctx, |_plugin, services| services.share("map", vec![0; 900]))
    /// });
    /// assert_eq!(listing.flatten().unwrap().bytes, 900);
    /// ```
    pub fn with_plugin<R>(
        &mut self,
        ctx: &mut Ctx<Self>,
        handler: impl FnOnce(&mut P, &mut Services<P::Message, P::Timer>) -> R,
    ) -> R {
        let Self { core, link, local, plugin } = self;
        let ctx = ctx.reborrow();
        let services = &mut Services { ctx, core, link, local };
        let result = handler(plugin, services);
        settle(plugin, services);
        result
    }
}

/// Passes on all that the layers have for each other, and what follows from that.
fn settle<P: Plugin>(plugin: &mut P, services: &mut Services<P::Message, P::Timer>) {
    loop {
        if let Some((to, note)) = services.core.outbox.notes.pop_front() {
            services.send_payload(to, Payload::Note(note));
        } else if let Some(peer) = services.core.outbox.suspects.pop() {
            // The link may know of a later life, which came and went between two probes.
            services.with_link(|link, ctx| link.probe(ctx, link.latest(peer.address).max(peer)));
        } else if let Some(event) = services.link.poll_event() {
            hear_link(plugin, services, event);
        } else if let Some(notice) = services.core.outbox.notices.pop_front() {
            plugin.on_notice(services, notice);
        } else if let Some(message) = services.local.pop_front() {
            plugin.on_message(services, services.me(), message);
        } else {
            return;
        }
    }
}

fn hear_link<P: Plugin>(
    plugin: &mut P,
    services: &mut Services<P::Message, P::Timer>,
    event: LinkEvent<Payload<P::Message>>,
) {
    match event {
        LinkEvent::Received(from, Payload::App(message)) => {
            plugin.on_message(services, from.address, message);
        }
        LinkEvent::Received(from, Payload::Note(note)) => {
            services.with_core(|core, ctx| core.on_note(ctx, from.address, note));
        }
        // It has only restarted, and its new life is there to take them.
        LinkEvent::Failed(peer, payloads) if services.link.latest(peer.address) > peer => {
            payloads.into_iter().for_each(|payload| services.send_payload(peer.address, payload));
        }
        LinkEvent::Failed(peer, payloads) => {
            services.with_core(|core, ctx| core.on_failure(ctx, peer));
            for payload in payloads {
                if let Payload::App(message) = payload {
                    plugin.on_undelivered(services, peer.address, message);
                }
            }
        }
        _ => {}
    }
}

impl<P: Plugin> Actor for Framework<P> {
    type Message = Wire<P::Message>;
    type Timer = Layer<FrameworkTimer, P::Timer>;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.with_plugin(ctx, |plugin, services| {
            services.with_core(Core::on_start);
            plugin.on_start(services);
        });
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Self::Message) {
        self.with_plugin(ctx, |_, services| services.on_wire(from, message));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Self::Timer) {
        self.with_plugin(ctx, |plugin, services| match timer {
            Layer::Overlay(FrameworkTimer::Link(timer)) => {
                services.with_link(|link, ctx| link.on_timer(ctx, timer));
            }
            Layer::Overlay(timer) => services.with_core(|core, ctx| core.on_timer(ctx, timer)),
            Layer::App(timer) => plugin.on_timer(services, timer),
        });
    }

    fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
        self.with_plugin(ctx, |_, services| services.with_core(Core::on_leave));
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.plugin);
        show(&self.core.monitoring);
        self.core.server.iter().for_each(|server| show(server));
    }
}
