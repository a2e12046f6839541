//! The actor that runs a game on the engine.

use std::any::Any;

use sandtable_sim::actor::{Actor, Address, Birth, Ctx};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Cheat, Engine, Event, Facade, Packet, Settings, Timer};

/// One player's side of a game.
pub trait Game: 'static {
    /// What others see of an entity, besides its motion.
    type Properties: Serialize + DeserializeOwned;
    /// What an entity can do that the server must validate.
    type Action: Serialize + DeserializeOwned;

    /// The player's machine has started: time to log in.
    fn on_start(&mut self, world: &mut Facade<Self::Properties, Self::Action>);

    /// Called every [`FRAME`](super::FRAME).
    fn on_frame(&mut self, _world: &mut Facade<Self::Properties, Self::Action>) {}

    /// The engine has something to tell.
    fn on_event(
        &mut self,
        _world: &mut Facade<Self::Properties, Self::Action>,
        _event: Event<Self::Properties, Self::Action>,
    ) {
    }
}

/// An actor made of a game and its engine.
///
/// ```
#[doc = example!(game)]
/// // `sim` has a centre and three players, and `Listener` is a game.
/// # let (mut sim, settings) = game(|centre| centre);
/// let peer = sim.spawn(move |birth| {
///     Player::new(birth, &settings, Listener(Vec::new())).behind_nat(true)
/// });
/// sim.network().nat(peer, sandtable::net::Nat::Symmetric);
/// sim.run_for("10s");
/// let joined = sim.call(peer, |player: &mut Player<Listener>, ctx| {
///     player.with_game(ctx, |_game, world| world.join_group("guild"))
/// });
/// assert_eq!(joined, Some(Ok(())));
/// ```
pub struct Player<G> {
    pub(crate) engine: Engine,
    pub(crate) game: G,
}

impl<G: Game> Player<G> {
    /// A player whose address is public, so that anyone can reach it and it may serve as a relay.
    ///
    /// # Panics
    /// If the settings do not [validate](Settings::validate).
    #[track_caller]
    pub fn new(birth: &Birth, settings: &Settings, game: G) -> Self {
        Self { engine: Engine::new(birth, settings), game }
    }

    /// Says whether the player has only a private address, as any machine can tell of itself. It
    /// need not know what kind of NAT or firewall it is behind.
    #[must_use]
    pub fn behind_nat(mut self, is_behind: bool) -> Self {
        self.engine.set_public(!is_behind);
        self
    }

    /// Tampers with its engine, to test that the others catch it.
    #[must_use]
    pub(crate) fn cheating(mut self, cheat: Option<Cheat>) -> Self {
        self.engine.cheat = cheat;
        self
    }

    /// Runs a closure as one of the game's handlers; for use in
    /// [`Sim::call`](sandtable_sim::Sim::call).
    pub fn with_game<R>(
        &mut self,
        ctx: &mut Ctx<Self>,
        handler: impl FnOnce(&mut G, &mut Facade<G::Properties, G::Action>) -> R,
    ) -> R {
        let result = handler(&mut self.game, &mut Facade::new(&mut self.engine, ctx));
        self.settle(ctx);
        result
    }

    fn settle(&mut self, ctx: &mut Ctx<Self>) {
        self.engine.flush(ctx);
        while let Some(event) = self.engine.events.pop_front() {
            if let Some(event) = event.typed() {
                self.game.on_event(&mut Facade::new(&mut self.engine, ctx), event);
                self.engine.flush(ctx);
            }
        }
    }
}

impl<G: Game> Actor for Player<G> {
    type Message = Packet;
    type Timer = Timer;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.engine.on_start(ctx);
        self.with_game(ctx, G::on_start);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, packet: Packet) {
        self.engine.on_packet(ctx, from, packet);
        self.settle(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Timer) {
        if self.engine.on_timer(ctx, timer) {
            self.game.on_frame(&mut Facade::new(&mut self.engine, ctx));
            self.engine.on_frame(ctx);
        }
        self.settle(ctx);
    }

    fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
        self.engine.on_leave(ctx);
        self.engine.flush(ctx);
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.game);
        self.engine.parts(show);
    }
}
