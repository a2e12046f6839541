//! All that a game does, it does through this.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::engine::Ctx;
use super::facts::Steered;
use super::message::{decode, encode};
use super::{Engine, EntityId, Mode, Motion, Refusal, Scene};
use crate::actor::{Address, Context, Turn};
use crate::overlay::Endpoint;

/// A game's way to the engine, with its own properties `P` and actions `A`. It derefs to [`Turn`]
/// for the clock, randomness and the disk.
pub struct Facade<'a, P, A> {
    engine: &'a mut Engine,
    ctx: Ctx<'a>,
    types: PhantomData<fn(P, A)>,
}

/// Another peer's entity, as this peer sees it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Other<P> {
    /// Its name.
    pub id: EntityId,
    /// Where it is now, by dead reckoning.
    pub motion: Motion,
    /// Its properties. In a crowd, they may come a few seconds after it does.
    pub properties: Option<P>,
}

impl<'a, P: Serialize + DeserializeOwned, A: Serialize> Facade<'a, P, A> {
    pub(super) fn new(engine: &'a mut Engine, ctx: &'a mut Ctx) -> Self {
        Self { engine, ctx: Context { turn: ctx.turn, sink: ctx.sink }, types: PhantomData }
    }

    /// Gets a certificate and joins the ring. [`Online`](super::Event::Online) or
    /// [`Denied`](super::Event::Denied) follows. A certificate on the disk is used again.
    pub fn log_in(&mut self, account: &str, password: &str) {
        self.engine.log_in(&mut self.ctx, account, password);
    }

    /// This player, as others name it.
    pub fn me(&self) -> Endpoint {
        self.engine.me()
    }

    /// The mode that this player last heard of.
    pub fn mode(&self) -> Mode {
        self.engine.mode()
    }

    /// Sets the scene in which entities are published from now on; at first, scene 0. Those that
    /// are published already stay where they are until they are withdrawn.
    pub fn join_scene(&mut self, scene: Scene) {
        self.engine.scene = scene;
    }

    /// Puts an entity in the scene. It sees, and is seen, once the player is online.
    pub fn publish(&mut self, motion: Motion, properties: &P) -> Result<EntityId, Refusal> {
        self.engine.publish(&mut self.ctx, motion, encode(properties))
    }

    /// Takes an entity out. To jump further than the top speed allows, withdraw and publish anew.
    pub fn withdraw(&mut self, entity: EntityId) -> Result<(), Refusal> {
        self.engine.withdraw(&mut self.ctx, entity)
    }

    /// Where one of this player's entities has got to.
    pub fn motion(&mut self, entity: EntityId) -> Result<Motion, Refusal> {
        Ok(self.engine.entity(entity)?.motion(self.ctx.now()))
    }

    /// Sets an entity's place and velocity. Others are told when their reckoning has gone wrong.
    pub fn steer(&mut self, entity: EntityId, motion: Motion) -> Result<(), Refusal> {
        motion.is_sound().then_some(()).ok_or(Refusal::OutOfBounds)?;
        let entity = self.engine.entity(entity)?;
        (entity.motion, entity.at) = (motion, self.ctx.now());
        self.ctx.observe(Steered { entity: entity.id, scene: entity.scene, motion });
        Ok(())
    }

    /// Sets an entity's properties. Others get the latest, and may miss some on the way.
    pub fn update(&mut self, entity: EntityId, properties: &P) -> Result<(), Refusal> {
        self.engine.set_properties(&mut self.ctx, entity, encode(properties), false)
    }

    /// Sets an entity's properties, and gives those in earshot an
    /// [`Updated`](super::Event::Updated) event with this very value.
    pub fn update_reliably(&mut self, entity: EntityId, properties: &P) -> Result<(), Refusal> {
        self.engine.set_properties(&mut self.ctx, entity, encode(properties), true)
    }

    /// Does something critical, of which those in earshot hear once the server has validated it.
    pub fn act(&mut self, entity: EntityId, action: &A) -> Result<(), Refusal> {
        self.engine.act(&mut self.ctx, entity, encode(action))
    }

    /// The other peers' entities in view of this one's, in order of id.
    pub fn others(&self) -> impl Iterator<Item = Other<P>> {
        let shown = self.engine.replicas.iter().filter(|(_, replica)| replica.is_shown);
        shown.map(|(id, replica)| Other {
            id,
            motion: replica.motion(self.ctx.now()),
            properties: replica.properties.as_ref().and_then(|it| decode(&it.bytes)),
        })
    }

    /// Says a line to one player, wherever it is.
    pub fn whisper(&mut self, to: Endpoint, text: &str) -> Result<(), Refusal> {
        self.engine.whisper(&mut self.ctx, to, text)
    }

    /// Says a line to those in earshot of an entity.
    pub fn say(&mut self, entity: EntityId, text: &str) -> Result<(), Refusal> {
        self.engine.say(&mut self.ctx, entity, text)
    }

    /// Joins a group, and is given its members' earlier lines too. Whoever knows its name can.
    pub fn join_group(&mut self, name: &str) -> Result<(), Refusal> {
        self.engine.set_membership(&mut self.ctx, name, true)
    }

    /// Leaves a group.
    pub fn leave_group(&mut self, name: &str) -> Result<(), Refusal> {
        self.engine.set_membership(&mut self.ctx, name, false)
    }

    /// Says a line to the other members of a group.
    pub fn tell_group(&mut self, name: &str, text: &str) -> Result<(), Refusal> {
        self.engine.tell_group(&mut self.ctx, name, text)
    }

    /// Takes part in running a controller, if this player is one of its voters. All of them must
    /// give the same list, and a majority must be up. The one that is chosen hears
    /// [`Controlling`](super::Event::Controlling).
    pub fn stand_for(&mut self, controller: u32, voters: &[Address]) {
        self.engine.stand_for(&mut self.ctx, controller, voters);
    }

    /// Runs a step of a controller, if this peer is the only one that may at this instant, and
    /// gives its result. The state starts as the default, and moves with the controller.
    pub fn run<S: Default + Serialize + DeserializeOwned, R>(
        &mut self,
        controller: u32,
        mut step: impl FnMut(&mut S) -> R,
    ) -> Result<Option<R>, Refusal> {
        let mut result = None;
        self.engine.run_controller(&mut self.ctx, controller, &mut |saved| {
            let mut state = saved.and_then(decode).unwrap_or_default();
            result = Some(step(&mut state));
            encode(&state)
        })?;
        Ok(result)
    }

    /// Fetches the centre's content. [`Downloaded`](super::Event::Downloaded) follows.
    pub fn download(&mut self) {
        self.engine.download.get_or_insert_default();
    }

    /// Asks others to keep their updates to this player within so many bits a second, in all.
    pub fn limit_capacity(&mut self, bits_per_second: Option<u32>) {
        self.engine.capacity = bits_per_second.map(|bits| (bits / 8).max(1));
    }
}

impl<P, A> Deref for Facade<'_, P, A> {
    type Target = Turn;

    fn deref(&self) -> &Turn {
        &self.ctx
    }
}

impl<P, A> DerefMut for Facade<'_, P, A> {
    fn deref_mut(&mut self) -> &mut Turn {
        &mut self.ctx
    }
}
