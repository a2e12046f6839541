//! What a plug-in acts through.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use sandtable_protocols::overlay::{Endpoint, Frame, Layer, Link, LinkTimer};
use sandtable_sim::actor::{Address, Context, Message, Turn};

use super::core::Core;
use crate::Monitoring;
use crate::wire::{Body, CoreCtx, FrameworkTimer, Listing, Payload, SearchMessage, Wire};

/// A plug-in's context: messages of type `M`, timers named by `T`, and all of [`Turn`].
///
/// ```
/// # use std::time::Duration;
/// # use sandtable::apps::networld::*;
/// # use sandtable::{Address, Sim, overlay::Graph};
///
/// /// Calls its neighbours until one has answered.
/// #[derive(Default)]
/// struct Caller {
///     is_answered: bool,
/// }
///
/// impl Plugin for Caller {
///     type Message = bool;
///     type Timer = ();
///
///     fn on_start(&mut self, services: &mut Services<bool, ()>) {
///         self.on_timer(services, ());
///     }
///
///     fn on_timer(&mut self, services: &mut Services<bool, ()>, _: ()) {
///         for link in Vec::from_iter(services.monitoring().links()) {
///             services.send_once(link.to, true);
///         }
///         services.set_timer((), Duration::from_secs(1));
///     }
///
///     fn on_message(&mut self, it: &mut Services<bool, ()>, from: Address, is_call: bool) {
///         assert_ne!(from, it.endpoint().address);
///         if is_call {
///             it.send(from, false);
///         } else {
///             self.is_answered = true;
///             it.cancel_timer(());
///         }
///     }
/// }
/// # let config = FrameworkConfig::new(Substrate::graph(Graph::from_edges(2, [(0, 1)]), 1));
/// # let mut sim = Sim::new(1);
/// # sim.spawn_many(2, move |birth| Framework::new(birth, &config, Caller::default()));
/// # sim.run_for("5s");
/// # assert!(sim.view().actors::<Caller>().all(|it| it.is_answered));
/// ```
pub struct Services<'a, M, T> {
    pub(super) ctx: Context<'a, Wire<M>, Layer<FrameworkTimer, T>>,
    pub(super) core: &'a mut Core,
    pub(super) link: &'a mut Link<Payload<M>>,
    pub(super) local: &'a mut VecDeque<M>,
}

impl<M: Message, T> Services<'_, M, T> {
    /// This life of this peer.
    pub fn endpoint(&self) -> Endpoint {
        self.core.me
    }

    /// What this peer has measured of itself and of its links.
    pub fn monitoring(&self) -> &Monitoring {
        &self.core.monitoring
    }

    /// Sends a message until it is acknowledged or its receiver seems dead. Each life of the
    /// receiver gets it at most once, in any order. One to this peer arrives at once.
    pub fn send(&mut self, to: Address, message: M) {
        if to == self.me() {
            self.local.push_back(message);
        } else {
            self.send_payload(to, Payload::App(message));
        }
    }

    /// Sends a message that the network may lose or repeat, for what a later one replaces.
    pub fn send_once(&mut self, to: Address, message: M) {
        if to == self.me() {
            self.local.push_back(message);
        } else {
            self.with_link(|link, ctx| link.send_once(ctx, to, Payload::App(message)));
        }
    }

    /// Offers a resource, in place of any of that name, until this peer stops. Gives `None` if it
    /// is over 16 MiB, or the peer has 1,024 already.
    pub fn share(&mut self, name: impl Into<String>, content: Vec<u8>) -> Option<Listing> {
        self.with_core(|core, ctx| {
            let listing = core.transfers.share(ctx, name.into(), content)?;
            core.network.route(ctx, SearchMessage::Advert(listing.clone()));
            core.hear_network(ctx);
            Some(listing)
        })
    }

    // A refusal is not a notice, since a plug-in that tries again on one would never return.

    /// Looks for resources of this name, which ends in [`Notice::Found`] or [`Notice::NotFound`].
    /// Gives false, and no notice, if 256 other searches are open.
    ///
    /// [`Notice::Found`]: crate::Notice::Found
    /// [`Notice::NotFound`]: crate::Notice::NotFound
    pub fn search(&mut self, name: impl Into<String>) -> bool {
        self.with_core(|core, ctx| core.search(ctx, name.into()))
    }

    /// Gets a resource, which ends in [`Notice::Fetched`] or [`Notice::NotFetched`]. Gives false,
    /// and no notice, if 16 transfers are under way.
    ///
    /// [`Notice::Fetched`]: crate::Notice::Fetched
    /// [`Notice::NotFetched`]: crate::Notice::NotFetched
    pub fn fetch(&mut self, listing: Listing) -> bool {
        self.with_core(|core, ctx| core.transfers.fetch(ctx, &mut core.outbox, listing))
    }

    /// Adds to a player's score on the index. See [`Notice::Acknowledged`].
    ///
    /// [`Notice::Acknowledged`]: crate::Notice::Acknowledged
    ///
    /// ```
    #[doc = crate::example::two_peers!()]
    /// let player = PeerId(1).address();
    /// at(&mut sim, 0, |services| services.award(player, 30));
    /// sim.run_for("1s");
    /// assert!(sim.view().actor::<Notes>(0).unwrap().0.contains(&Notice::Acknowledged(player, 30)));
    /// ```
    pub fn award(&mut self, player: Address, points: u32) {
        self.with_core(|core, ctx| core.client.award(ctx, &mut core.outbox, player, points));
    }

    /// Asks an indexing server once for the high scores, and for the reports of up to 64 peers
    /// around one. If no [`Notice::Directory`] comes, the next call asks another server.
    ///
    /// [`Notice::Directory`]: crate::Notice::Directory
    ///
    /// ```
    #[doc = crate::example::two_peers!()]
    /// # sim.run_for("3s");
    /// at(&mut sim, 0, |services| services.consult_index(PeerId(1).address(), 1));
    /// let directory: Directory = answer(&mut sim);
    /// assert_eq!(directory.peers.len(), 1);
    /// ```
    pub fn consult_index(&mut self, around: Address, peers: u32) {
        self.with_core(|core, ctx| core.client.consult(ctx, around, peers));
    }

    /// See [`Context::set_timer`].
    pub fn set_timer(&mut self, timer: T, after: Duration) {
        self.ctx.set_timer(Layer::App(timer), after);
    }

    /// See [`Context::cancel_timer`].
    pub fn cancel_timer(&mut self, timer: T) {
        self.ctx.cancel_timer(Layer::App(timer));
    }

    pub(super) fn on_wire(&mut self, from: Address, Wire(body): Wire<M>) {
        match body {
            Body::Signal(signal) => self.with_core(|core, ctx| core.on_signal(ctx, from, signal)),
            Body::Link(frame) => self.with_link(|link, ctx| link.on_frame(ctx, from, frame)),
        }
    }

    pub(super) fn send_payload(&mut self, to: Address, payload: Payload<M>) {
        self.with_link(|link, ctx| link.send(ctx, link.latest(to), payload));
    }

    pub(super) fn with_core<R>(&mut self, act: impl FnOnce(&mut Core, &mut CoreCtx) -> R) -> R {
        let wrap = |signal| Wire(Body::Signal(signal));
        self.ctx.scope(wrap, Layer::Overlay, |ctx| act(self.core, ctx))
    }

    pub(super) fn with_link(
        &mut self,
        act: impl FnOnce(&mut Link<Payload<M>>, &mut Context<Frame<Payload<M>>, LinkTimer>),
    ) {
        let timer = |timer| Layer::Overlay(FrameworkTimer::Link(timer));
        self.ctx.scope(|frame| Wire(Body::Link(frame)), timer, |ctx| act(self.link, ctx));
    }
}

impl<M, T> Deref for Services<'_, M, T> {
    type Target = Turn;

    fn deref(&self) -> &Turn {
        &self.ctx
    }
}

impl<M, T> DerefMut for Services<'_, M, T> {
    fn deref_mut(&mut self) -> &mut Turn {
        &mut self.ctx
    }
}
