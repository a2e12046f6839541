//! The passive integration: the engine as a proxy in front of a client that knows nothing of it.

use std::any::Any;
use std::convert::identity;

use sandtable_protocols::overlay::Layer;
use sandtable_sim::actor::{Actor, Address, Context, Ctx, Message};
use serde::{Deserialize, Serialize};

use super::{Facade, Game, Packet, Player};

/// The message type of a simulation with proxies: the engine's packets, and the game's own `M`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Proxied<M> {
    /// Between engines.
    Engine(Packet),
    /// Between the unchanged client and server.
    Own(M),
}

/// What becomes of a message that a client sends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Diversion<M> {
    /// The engine has taken care of it.
    Taken,
    /// This goes to where the client sent it.
    Pass(M),
}

/// Turns a client's messages into calls on the engine, and what the engine knows into messages that
/// seem to come from the server. Its [`Game`] handlers log in and hear the engine's events.
pub trait Translator: Game {
    /// The messages of the client and the server.
    type Message: Message;

    /// The client has sent a message.
    fn divert(
        &mut self,
        world: &mut Facade<Self::Properties, Self::Action>,
        message: Self::Message,
    ) -> Diversion<Self::Message>;

    /// The next message to give the client as if from the server. It is asked after every handler.
    fn poll_message(&mut self) -> Option<Self::Message>;
}

/// An actor made of an unchanged client, a translator and the engine. The
/// [module](super#in-front-of-an-unchanged-client) has an example.
pub struct Proxy<C, T> {
    client: C,
    server: Address,
    player: Player<T>,
}

impl<C: Actor, T: Translator<Message = C::Message>> Proxy<C, T> {
    /// Puts `player` between `client` and the `server` that it talks to.
    pub fn new(client: C, server: Address, player: Player<T>) -> Self {
        Self { client, server, player }
    }

    fn with_client(&mut self, ctx: &mut Ctx<Self>, handler: impl FnOnce(&mut C, &mut Ctx<C>)) {
        let mut sent = Vec::new();
        let keep = |to, message| sent.push((to, message));
        ctx.divert(keep, Layer::App, |ctx| handler(&mut self.client, ctx));
        for (to, message) in sent {
            let diversion = if to == self.server {
                ctx.scope(Proxied::Engine, Layer::Overlay, |ctx| {
                    self.player
                        .with_game(ctx, |translator, world| translator.divert(world, message))
                })
            } else {
                Diversion::Pass(message)
            };
            if let Diversion::Pass(message) = diversion {
                ctx.send(to, Proxied::Own(message));
            }
        }
    }

    fn with_player(
        &mut self,
        ctx: &mut Ctx<Self>,
        handler: impl FnOnce(&mut Player<T>, &mut Ctx<Player<T>>),
    ) {
        ctx.scope(Proxied::Engine, Layer::Overlay, |ctx| handler(&mut self.player, ctx));
    }

    fn feed_client(&mut self, ctx: &mut Ctx<Self>) {
        while let Some(message) = self.player.game.poll_message() {
            let server = self.server;
            self.with_client(ctx, |client, ctx| client.on_message(ctx, server, message));
        }
    }
}

impl<C: Actor, T: Translator<Message = C::Message>> Actor for Proxy<C, T> {
    type Message = Proxied<C::Message>;
    type Timer = Layer<super::Timer, C::Timer>;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.with_player(ctx, Player::on_start);
        self.with_client(ctx, C::on_start);
        self.feed_client(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Self::Message) {
        match message {
            Proxied::Engine(it) => self.with_player(ctx, |to, ctx| to.on_message(ctx, from, it)),
            Proxied::Own(it) => self.with_client(ctx, |to, ctx| to.on_message(ctx, from, it)),
        }
        self.feed_client(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Self::Timer) {
        match timer {
            Layer::Overlay(it) => self.with_player(ctx, |player, ctx| player.on_timer(ctx, it)),
            Layer::App(it) => self.with_client(ctx, |client, ctx| client.on_timer(ctx, it)),
        }
        self.feed_client(ctx);
    }

    fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
        self.with_client(ctx, C::on_leave);
        self.with_player(ctx, Player::on_leave);
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.client);
        self.client.parts(show);
        self.player.parts(show);
    }
}

/// Puts an actor that speaks only one half of [`Proxied`] in a simulation with proxies.
pub struct Unchanged<A: Actor, M> {
    actor: A,
    wrap: fn(A::Message) -> Proxied<M>,
    unwrap: fn(Proxied<M>) -> Option<A::Message>,
}

impl<A: Actor<Message = M>, M> Unchanged<A, M> {
    /// The game's own server, or a client with no proxy.
    pub fn own(actor: A) -> Self {
        let unwrap = |message| if let Proxied::Own(own) = message { Some(own) } else { None };
        Self { actor, wrap: Proxied::Own, unwrap }
    }
}

impl<A: Actor<Message = Packet>, M> Unchanged<A, M> {
    /// The [`Centre`](super::Centre), or a [`Player`] that uses the façade.
    pub fn engine(actor: A) -> Self {
        let unwrap = |message| if let Proxied::Engine(it) = message { Some(it) } else { None };
        Self { actor, wrap: Proxied::Engine, unwrap }
    }
}

impl<A: Actor, M: Message> Unchanged<A, M> {
    fn run(
        &mut self,
        ctx: &mut Context<Proxied<M>, A::Timer>,
        handler: impl FnOnce(&mut A, &mut Ctx<A>),
    ) {
        ctx.scope(self.wrap, identity, |ctx| handler(&mut self.actor, ctx));
    }
}

impl<A: Actor, M: Message> Actor for Unchanged<A, M> {
    type Message = Proxied<M>;
    type Timer = A::Timer;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.run(ctx, A::on_start);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Proxied<M>) {
        if let Some(message) = (self.unwrap)(message) {
            self.run(ctx, |actor, ctx| actor.on_message(ctx, from, message));
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: A::Timer) {
        self.run(ctx, |actor, ctx| actor.on_timer(ctx, timer));
    }

    fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
        self.run(ctx, A::on_leave);
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.actor);
        self.actor.parts(show);
    }
}
