//! What a peer sees: the [`Actor`] trait, its [`Context`], time, timers, storage and randomness.

mod address;
mod birth;
mod context;
mod digest;
mod disk;
mod encoded;
mod fact;
mod label;
mod payload;
mod prefetch;
mod recorder;
mod rng;
mod safeguard;
mod time;
mod turn;

use std::any::Any;
use std::fmt::Debug;
use std::hash::Hash;

use serde::Serialize;

pub use address::{Address, PeerId, Roster};
pub use birth::Birth;
pub use context::Context;
pub(crate) use context::{Sink, TimerEffect};
pub use digest::Digest;
pub(crate) use digest::{mix, short_type_name, type_path};
pub use disk::Disk;
pub use encoded::Encoded;
#[cfg(feature = "actix")]
pub(crate) use fact::AsText;
pub use fact::Fact;
pub use label::Label;
pub use payload::{Padding, Shared};
pub use prefetch::prefetch;
pub use recorder::Recorder;
pub use rng::Rng;
pub(crate) use rng::scramble;
pub use safeguard::Safeguard;
pub(crate) use safeguard::safeguards;
pub use time::Instant;
pub(crate) use time::nanos;
pub use turn::Turn;

/// What a message must be. `Serialize` gives it a size, a fingerprint and a line in the trace.
pub trait Message: Clone + Debug + Serialize + 'static {}

impl<M: Clone + Debug + Serialize + 'static> Message for M {}

/// What names a timer: usually a small enum.
pub trait TimerName: Clone + Debug + Eq + Hash + 'static {}

impl<T: Clone + Debug + Eq + Hash + 'static> TimerName for T {}

/// The context that an actor's handlers get.
pub type Ctx<'a, A> = Context<'a, <A as Actor>::Message, <A as Actor>::Timer>;

/// A peer: a synchronous state machine whose only effects go through its context.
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
