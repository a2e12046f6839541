//! What a peer sees: the [`Actor`] trait, its [`Context`], time, timers, storage and randomness.
//!
//! Start with [`Actor`]. Its handlers get a [`Context`] to send and set timers with, which derefs
//! to a [`Turn`] for the clock, randomness, the [`Disk`] and observations. A [`Sim`](crate::Sim)
//! runs many actors, and a [`Recorder`] tests one alone:
//!
//! ```
//! # use sandtable_sim as sandtable;
//! use sandtable::actor::Recorder;
//! use sandtable::{Actor, Address, Ctx, PeerId};
//!
//! struct Doubler;
//!
//! impl Actor for Doubler {
//!     type Message = u32;
//!     type Timer = ();
//!
//!     fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, number: u32) {
//!         ctx.send(from, 2 * number);
//!     }
//! }
//!
//! let (mut recorder, client) = (Recorder::new(), PeerId(1).address());
//! Doubler.on_message(&mut recorder.context(), client, 21);
//! assert_eq!(recorder.take_sent(), [(client, 42)]);
//! ```

mod address;
#[doc(hidden)]
pub mod ambient;
mod birth;
mod bundle;
mod context;
mod dice;
mod digest;
mod disk;
mod encoded;
mod example;
mod fact;
mod files;
mod label;
mod payload;
mod prefetch;
mod recorder;
mod rng;
mod safeguard;
mod seal;
mod time;
mod turn;

use std::any::Any;
use std::fmt::Debug;
use std::hash::Hash;

pub use address::{Address, PeerId, Roster};
pub use birth::Birth;
pub(crate) use birth::SEED_WAS_READ;
pub(crate) use bundle::about_part;
pub use bundle::{Bundle, Weight};
pub use context::Context;
pub(crate) use context::{Sink, TimerEffect};
pub(crate) use dice::{Dice, MOST_SIDES, Topic};
pub use digest::Digest;
pub(crate) use digest::{form_of, hash_by_std, hash_of, parts_of};
#[doc(hidden)]
pub use digest::{mix, short_type_name, type_path};
pub use disk::Disk;
#[cfg(feature = "actix")]
pub(crate) use disk::Unreadable;
pub(crate) use disk::{AsDebug, Change, Operation, Position, Stored, as_debug};
pub use encoded::Encoded;
pub(crate) use example::countdown;
#[cfg(feature = "actix")]
pub(crate) use fact::AsText;
pub use fact::{Evidence, Fact};
#[doc(hidden)]
pub use files::Harm;
pub(crate) use files::{Damage, Device, Edit, FileCall};
pub use files::{DiskError, File, Files, Metadata, OpenOptions};
pub use label::Label;
pub use payload::{Padding, Shared};
pub use prefetch::prefetch;
pub use recorder::Recorder;
pub use rng::Rng;
pub(crate) use rng::Stream;
#[doc(hidden)]
pub use rng::scramble;
pub use safeguard::Safeguard;
pub(crate) use seal::{Seal, SharedMemory};
use serde::Serialize;
pub use time::Instant;
#[doc(hidden)]
pub use time::nanos;
pub use turn::Turn;

/// What a message must be. `Serialize` gives it a size, a fingerprint and a line in the trace.
///
/// Every type with these traits is one.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::actor::{Digest, Message};
///
/// #[derive(Clone, Debug, serde::Serialize)]
/// enum Vote { For(u32), Abstain }
///
/// fn size(message: impl Message) -> u64 {
///     Digest::of(&message).bytes()
/// }
/// assert_eq!([size(Vote::For(7)), size(Vote::Abstain)], [5, 1]);
/// ```
pub trait Message: Clone + Debug + Serialize + 'static {}

impl<M: Clone + Debug + Serialize + 'static> Message for M {}

/// What names a timer: usually a small enum.
///
/// Every type with these traits is one. Equal values name the same timer.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use std::time::Duration;
/// #[derive(Clone, Debug, PartialEq, Eq, Hash)]
/// enum Timer { Heartbeat, Resend(u64) }
///
/// let mut recorder = sandtable::actor::Recorder::<(), Timer>::new();
/// for timer in [Timer::Heartbeat, Timer::Resend(1), Timer::Resend(2), Timer::Heartbeat] {
///     recorder.context().set_timer(timer, Duration::from_secs(1));
/// }
/// assert_eq!(recorder.timers().len(), 3);
/// ```
pub trait TimerName: Clone + Debug + Eq + Hash + 'static {}

impl<T: Clone + Debug + Eq + Hash + 'static> TimerName for T {}

/// The context that an actor's handlers get.
pub type Ctx<'a, A> = Context<'a, <A as Actor>::Message, <A as Actor>::Timer>;

/// A peer: a synchronous state machine whose only effects go through its context.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use std::time::Duration;
/// use sandtable::{Actor, Address, Ctx, Roster, Sim};
///
/// /// Tells a random peer the highest number that it knows, once a second.
/// struct Gossip { peers: Roster, highest: u32 }
///
/// impl Actor for Gossip {
///     type Message = u32;
///     type Timer = ();
///
///     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
///         ctx.set_timer((), Duration::from_secs(1));
///     }
///
///     fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
///         let peer = self.peers.pick(ctx.rng()).unwrap();
///         ctx.send(peer, self.highest);
///         ctx.set_timer((), Duration::from_secs(1));
///     }
///
///     fn on_message(&mut self, _ctx: &mut Ctx<Self>, _from: Address, heard: u32) {
///         self.highest = self.highest.max(heard);
///     }
/// }
///
/// let mut sim = Sim::new(7);
/// sim.spawn_many(10, |birth| Gossip { peers: birth.group(), highest: birth.peer().0 });
/// sim.network().loss(0.1);
/// sim.eventually("all agree", "1m", |view| view.actors::<Gossip>().all(|it| it.highest == 9));
/// sim.run().assert_pass();
/// ```
pub trait Actor: 'static {
    /// What it sends and receives. All actors in one simulation share this type.
    type Message: Message;
    /// The names of its timers; `()` if it has one or none.
    type Timer: TimerName;

    /// The peer has started, for the first time or after a crash.
    fn on_start(&mut self, _ctx: &mut Ctx<Self>) {}

    /// A message has arrived.
    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Self::Message);

    /// A timer has run out, or background work has finished.
    fn on_timer(&mut self, _ctx: &mut Ctx<Self>, _timer: Self::Timer) {}

    /// The peer is leaving gracefully. What it sends now still goes out; nothing runs afterwards.
    fn on_leave(&mut self, _ctx: &mut Ctx<Self>) {}

    /// Shows the layers inside this actor, so that tests and checkers can read them by type.
    fn parts<'a>(&'a self, _show: &mut dyn FnMut(&'a dyn Any)) {}

    /// This message may be about to arrive. Among many peers, an actor that passes the heap memory
    /// that it will read to [`prefetch`] runs faster. It must do nothing else.
    fn prefetch(&self, _message: &Self::Message) {}
}
