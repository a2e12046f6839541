//! All that a game does, it does through this.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Turn};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::{decode, encode};
use super::engine::Ctx;
use super::facts::Steered;
use super::{Engine, EntityId, Mode, Motion, Refusal, Scene};

/// A game's way to the engine, with its own properties `P` and actions `A`. It derefs to [`Turn`]
/// for the clock, randomness and the disk.
///
/// In these examples players 1 to 3 are online. `with` acts as one of them, through
/// [`Player::with_game`](super::Player::with_game), and `heard` lists the events that it has had.
///
/// # Entities
///
/// ```
#[doc = example!(online)]
/// let [_, knight] = [1, 2].map(|peer| with(&mut sim, peer, |world| {
///     world.join_scene(Scene(3));
///     world.limit_capacity(Some(16_000));
///     world.publish(Motion::still(Point::new(0.0, 0.0)), &"asleep".to_owned()).unwrap()
/// }));
/// sim.run_for("3s");
/// with(&mut sim, 2, |world| {
///     let here = world.motion(knight)?.at;
///     world.steer(knight, Motion::new(here, Point::new(5.0, 0.0)))?;
///     world.update(knight, &"walking".to_owned())
/// })?;
/// sim.run_for("2s");
/// let seen: Other<String> = with(&mut sim, 1, |world| world.others().next().unwrap());
/// assert_eq!((seen.id, seen.properties.as_deref()), (knight, Some("walking")));
/// assert!(seen.motion.at.distance(Point::new(10.0, 0.0)) < 1.0);
///
/// with(&mut sim, 2, |world| world.withdraw(knight))?;
/// sim.run_for("1s");
/// assert_eq!(heard(&sim, 1).last(), Some(&Event::Vanished(knight)));
/// # Ok::<(), Refusal>(())
/// ```
///
/// # What must arrive
///
/// ```
#[doc = example!(online)]
/// # let [_, knight] = [1, 2].map(|peer| with(&mut sim, peer, |world| world.publish(Motion::default(), &String::new()).unwrap()));
/// # sim.run_for("3s");
/// // Player 2's knight is in player 1's view.
/// let listener = with(&mut sim, 1, |world| world.me());
/// with(&mut sim, 2, |world| {
///     assert_eq!(world.mode(), Mode::P2p);
///     world.update_reliably(knight, &"armed".to_owned())?;
///     world.act(knight, &7)?;
///     world.say(knight, "take that")?;
///     world.whisper(listener, "sorry")
/// })?;
/// sim.run_for("1s");
/// assert!(matches!(heard(&sim, 1)[..], [
///     ..,
///     Event::Updated { .. },
///     Event::Acted { action: 7, .. },
///     Event::Chat { channel: Channel::Proximity(_), .. },
///     Event::Chat { channel: Channel::Private, .. },
/// ]));
/// # Ok::<(), Refusal>(())
/// ```
///
/// # Groups
///
/// ```
#[doc = example!(online)]
/// with(&mut sim, 1, |world| {
///     world.join_group("guild")?;
///     world.tell_group("guild", "back soon")?;
///     world.leave_group("guild")
/// })?;
/// with(&mut sim, 2, |world| world.join_group("guild"))?;
/// sim.run_for("5s");
/// assert!(matches!(heard(&sim, 2).last(), Some(Event::Chat { text, .. }) if text == "back soon"));
/// # Ok::<(), Refusal>(())
/// ```
///
/// # Controllers
///
/// ```
#[doc = example!(online)]
/// const DRAGON: u32 = 0;
/// let voters = [1, 2, 3].map(|peer| PeerId(peer).address());
/// (1..=3).for_each(|peer| with(&mut sim, peer, |world| world.stand_for(DRAGON, &voters)));
/// sim.run_for("10s");
/// let hoard = |gold: &mut u32| *gold += 1;
/// let ran = (1..=3).filter_map(|peer| with(&mut sim, peer, |it| it.run(DRAGON, hoard)).unwrap());
/// assert_eq!(ran.count(), 1);
/// ```
pub struct Facade<'a, P, A> {
    engine: &'a mut Engine,
    ctx: Ctx<'a>,
    types: PhantomData<fn(P, A)>,
}

/// Another peer's entity, as this peer sees it.
///
/// ```
#[doc = example!(online)]
/// // Players 1 and 2 are online, and `with` acts as one of them.
/// for peer in [1, 2] {
///     with(&mut sim, peer, |it| it.publish(Motion::default(), &format!("knight {peer}"))).unwrap();
/// }
/// sim.run_for("3s");
/// let other: Other<String> = with(&mut sim, 1, |world| world.others().next().unwrap());
/// assert_eq!(other.properties.unwrap(), "knight 2");
/// ```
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
    pub(crate) fn new(engine: &'a mut Engine, ctx: &'a mut Ctx) -> Self {
        Self { engine, ctx: ctx.reborrow(), types: PhantomData }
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
    /// A player whose entity outruns the [top speed](super::Settings::top_speed) is removed.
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

    /// Leaves a group. Those who join it in the next ten minutes are still given what it said.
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
    ///
    /// ```
    #[doc = example!(online, "|centre| centre.content(*b\"a map\")")]
    /// // The centre was built with `content(*b"a map")`.
    /// with(&mut sim, 1, |world| world.download());
    /// sim.run_for("1s");
    /// assert_eq!(heard(&sim, 1).last(), Some(&Event::Downloaded(b"a map".to_vec())));
    /// ```
    pub fn download(&mut self) {
        self.engine.download.get_or_insert_default();
    }

    /// Asks others to keep their updates to this player within so many bits a second, in all.
    pub fn limit_capacity(&mut self, bits_per_second: Option<u64>) {
        self.engine.capacity =
            bits_per_second.map(|bits| (bits / 8).clamp(1, u32::MAX.into()) as u32);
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
