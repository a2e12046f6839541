//! What must cross between processes for a simulation to run live.

use std::any::{Any, type_name};
use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Frame, Refusal};
use crate::actor::{Actor, Ctx, Fact, Message, PeerId, Turn, short_type_name};
use crate::sim::Sim;
use crate::sim::process::{Effect, Native};

/// What a test or a workload has a peer do, as data, so that it can be sent to a live one.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use sandtable::host::Errand;
#[doc = crate::actor::countdown!()]
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Begin(u32);
///
/// impl Errand for Begin {
///     type Actor = Countdown;
///
///     fn run(self, peer: &mut Countdown, ctx: &mut Ctx<Countdown>) {
///         ctx.send(peer.next, self.0);
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.errand(0, Begin(9));
/// assert_eq!(sim.run().network.delivered, 10);
/// ```
pub trait Errand: Serialize + DeserializeOwned + 'static {
    /// The actor that runs it.
    type Actor: Actor;

    /// Runs as one of that actor's handlers.
    fn run(self, actor: &mut Self::Actor, ctx: &mut Ctx<Self::Actor>);
}

impl<M: Message> Sim<M> {
    /// As [`call`](Sim::call), but it also reaches a peer of a live run, a moment later.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::host::Errand;
    /// # #[derive(serde::Serialize, serde::Deserialize)]
    /// # struct Begin(u32);
    /// # impl Errand for Begin {
    /// #     type Actor = Countdown;
    /// #     fn run(self, peer: &mut Countdown, ctx: &mut Ctx<Countdown>) {
    /// #         ctx.send(peer.next, self.0);
    /// #     }
    /// # }
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// // `Begin` is the example of `Errand`.
    /// sim.at("1s", |sim| sim.errand(0, Begin(9)));
    /// assert_eq!(sim.run().network.delivered, 10);
    /// ```
    #[track_caller]
    pub fn errand<E: Errand<Actor: Actor<Message = M>>>(
        &mut self,
        peer: impl Into<PeerId>,
        errand: E,
    ) {
        let peer = peer.into();
        #[cfg(feature = "actix")]
        if let Some(stand_in) = super::live::StandIn::of(self, peer) {
            return stand_in.send_errand(&errand);
        }
        self.call(peer, |actor, ctx| errand.run(actor, ctx));
    }
}

/// Decodes one type of observation.
#[doc(hidden)]
pub struct FactReader {
    name: &'static str,
    read: fn(&[u8]) -> Option<Fact>,
}

impl FactReader {
    pub fn of<F: Any + Debug + Serialize + DeserializeOwned>() -> Self {
        let read = |bytes: &[u8]| postcard::from_bytes::<F>(bytes).ok().map(Fact::new);
        Self { name: short_type_name::<F>(), read }
    }
}

pub(super) type FactReaders = BTreeMap<&'static str, fn(&[u8]) -> Option<Fact>>;
type RunErrand<M> = fn(&[u8], &mut dyn Any, &mut Turn, &mut Vec<Effect<M>>) -> Option<()>;

/// The types that a live run carries: its messages, and the observations and errands named here.
/// Other observations stay in the process that made them.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use sandtable::host::{Errand, Portable};
/// # #[derive(serde::Serialize, serde::Deserialize)]
/// # struct Begin(u32);
/// # impl Errand for Begin {
/// #     type Actor = Countdown;
/// #     fn run(self, peer: &mut Countdown, ctx: &mut Ctx<Countdown>) {
/// #         ctx.send(peer.next, self.0);
/// #     }
/// # }
#[doc = crate::actor::countdown!()]
/// // Its messages and its observations are `u32`s, and `Begin` is the example of `Errand`.
/// let portable = Portable::<u32>::new().fact::<u32>().errand::<Begin>();
/// # #[cfg(feature = "actix")] {
/// # use sandtable::host::{Live, Place};
/// # let mut sim = Sim::new(1);
/// # sim.spawn(Countdown::new);
/// let place = Place::default().lasting("1ms");
/// assert_eq!(Live::new().run_peer(&sim, &portable, &place, |_, _, _| {})?.events, 2);
/// # }
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[must_use]
#[cfg_attr(not(feature = "actix"), allow(dead_code))]
pub struct Portable<M> {
    pub(super) frame: fn(&[u8], u64) -> Result<Frame<M>, Refusal>,
    pub(super) facts: FactReaders,
    pub(super) errands: BTreeMap<&'static str, RunErrand<M>>,
}

impl<M: Message + DeserializeOwned> Portable<M> {
    /// Messages alone.
    pub fn new() -> Self {
        Self { frame: Frame::decode, facts: BTreeMap::new(), errands: BTreeMap::new() }
    }

    /// The monitors hear observations of this type too. No two may have the same name.
    pub fn fact<F: Any + Debug + Serialize + DeserializeOwned>(self) -> Self {
        self.facts(&[FactReader::of::<F>()])
    }

    /// Peers take errands of this type too.
    pub fn errand<E: Errand<Actor: Actor<Message = M>>>(mut self) -> Self {
        self.errands.insert(type_name::<E>(), |bytes, native, turn, effects| {
            let errand = postcard::from_bytes::<E>(bytes).ok()?;
            let native = native.downcast_mut::<Native<E::Actor>>()?;
            native.enter(turn, effects, |actor, ctx| errand.run(actor, ctx));
            Some(())
        });
        self
    }
}

impl<M> Portable<M> {
    #[doc(hidden)]
    pub fn facts(mut self, readers: &[FactReader]) -> Self {
        self.facts.extend(readers.iter().map(|reader| (reader.name, reader.read)));
        self
    }
}

impl<M: Message + DeserializeOwned> Default for Portable<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> Clone for Portable<M> {
    fn clone(&self) -> Self {
        Self { frame: self.frame, facts: self.facts.clone(), errands: self.errands.clone() }
    }
}
