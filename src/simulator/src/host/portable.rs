//! What must cross between processes for a simulation to run live.

use std::any::{Any, type_name};
use std::fmt::Debug;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::Codec;
use crate::actor::{Actor, Ctx, Fact, Message, short_type_name};
use crate::sim::native::Native;

/// What a test or a workload has a peer do, as data, so that it can be sent to a live one.
///
/// ```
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

/// The types that a live run carries: its messages, and the observations, errands and stored
/// values named here.
/// Other observations stay in the process that made them.
///
/// ```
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
pub struct Portable<M> {
    pub(super) codec: Codec,
    messages: PhantomData<fn(M)>,
}

impl<M: Message + DeserializeOwned> Portable<M> {
    /// Messages alone.
    pub fn new() -> Self {
        Self { codec: Codec::of::<M>(), messages: PhantomData }
    }

    /// The monitors hear observations of this type too. No two may have the same name.
    pub fn fact<F: Any + Debug + Serialize + DeserializeOwned>(self) -> Self {
        self.facts(&[FactReader::of::<F>()])
    }

    /// A peer that restarts can read values of this type from its disk too. It always can `()`,
    /// `bool`, `i32`, `i64`, `u32`, `u64`, `usize`, `String` and `Vec<u8>`.
    pub fn stored<V: Message + DeserializeOwned>(mut self) -> Self {
        self.codec.add_stored::<V>();
        self
    }

    /// Peers take errands of this type too.
    pub fn errand<E: Errand<Actor: Actor<Message = M>>>(mut self) -> Self {
        self.codec.add_errand(type_name::<E>(), |bytes, native, turn, outbox| {
            let errand = postcard::from_bytes::<E>(bytes).ok()?;
            let native = native.downcast_mut::<Native<E::Actor>>()?;
            native.enter(turn, outbox, |actor, ctx| errand.run(actor, ctx));
            Some(())
        });
        self
    }
}

impl<M> Portable<M> {
    #[doc(hidden)]
    pub fn facts(mut self, readers: &[FactReader]) -> Self {
        readers.iter().for_each(|reader| self.codec.add_fact(reader.name, reader.read));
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
        Self { codec: self.codec.clone(), messages: PhantomData }
    }
}
