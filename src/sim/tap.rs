//! A listener to everything that happens in a run.

use std::any::Any;
use std::fmt::Debug;
use std::time::Duration;

use super::{Life, Violation};
use crate::actor::{Digest, Fact, Instant, Message, PeerId, type_path};
use crate::net::DropCause;

/// Hears every event of a run in time order, and cannot change the run.
pub trait Tap: Any {
    /// Something happened.
    fn on_happening(&mut self, at: Instant, happening: &Happening);

    /// The set-up has something for taps that know its type, as a [panel](crate::Sim::panel) is
    /// for a page. A tap that wraps another should pass it on.
    fn on_offer(&mut self, _offer: &dyn Any) {}
}

/// An event, as a [`Tap`] hears it. What follows a delivery, a timer or a start at the same peer
/// is what that handler did.
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names and types say it all")]
pub enum Happening<'a> {
    /// A handler sent a message, which leaves after compute and the uplink's queue.
    Send { envelope: Envelope<'a>, leaves: Instant },
    /// A message reached its handler.
    Deliver { envelope: Envelope<'a> },
    /// A message was lost.
    Drop { envelope: Envelope<'a>, cause: DropCause },
    /// A handler set a timer or queued background work. `serial` counts that life's settings.
    Arm { peer: PeerId, serial: u32 },
    /// A timer fired, or background work ended.
    Timer { peer: PeerId, serial: u32, name: &'a dyn Debug },
    /// A peer started computing, in a handler or in the background.
    Compute { peer: PeerId, length: Duration, background: bool },
    /// A peer started, stopped, paused or resumed.
    Life { peer: PeerId, change: Life },
    /// A peer observed a fact.
    Observe { peer: PeerId, fact: &'a Fact },
    /// A fault began or ended. `index` is its place in the plan.
    Fault { index: usize, verb: &'static str, peers: &'a [PeerId] },
    /// A check failed.
    Violation { violation: &'a Violation },
}

/// A message on its way.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Envelope<'a> {
    /// The message's number, in order of sending. A copy made by the network has the same one.
    pub id: u64,
    /// The sender.
    pub from: PeerId,
    /// The receiver.
    pub to: PeerId,
    content: &'a dyn Content,
}

trait Content: Any + Debug {
    fn type_path(&self) -> String;
    fn digest(&self) -> Digest;
}

impl<M: Message> Content for M {
    fn type_path(&self) -> String {
        type_path(self)
    }

    fn digest(&self) -> Digest {
        Digest::of(self)
    }
}

impl<'a> Envelope<'a> {
    pub(super) fn new(id: u64, from: PeerId, to: PeerId, message: &'a impl Message) -> Self {
        Self { id, from, to, content: message }
    }

    /// The message's enum variants from the outside in, such as `Data::Routed::Publish`. The path
    /// goes on through a newtype variant or a field named `body`.
    pub fn type_path(&self) -> String {
        self.content.type_path()
    }

    /// The message's size.
    pub fn bytes(&self) -> u64 {
        self.digest().bytes()
    }

    /// The message's hash and size.
    pub fn digest(&self) -> Digest {
        self.content.digest()
    }

    /// The message, if it is an `M`.
    pub fn get<M: Any>(&self) -> Option<&'a M> {
        (self.content as &dyn Any).downcast_ref()
    }

    /// The message, for printing.
    pub fn content(&self) -> &'a dyn Debug {
        self.content
    }
}
