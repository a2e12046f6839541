//! A listener to everything that happens in a run.

use std::any::Any;
use std::fmt::Debug;
use std::time::Duration;

use super::messages::Content;
use super::{Life, Strike, Violation};
use crate::actor::{Digest, Fact, Harm, Instant, PeerId};
use crate::net::DropCause;

/// Hears every event of a run in time order, and cannot change the run.
///
/// ```
/// # use sandtable::{Instant, sim::{Happening, Tap}};
#[doc = crate::actor::countdown!()]
/// struct Arrivals(Vec<f64>);
///
/// impl Tap for Arrivals {
///     fn on_happening(&mut self, at: Instant, happening: &Happening) {
///         if let Happening::Deliver { .. } = happening {
///             self.0.push(at.as_secs_f64());
///         }
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.network().latency("1s");
/// sim.tap(Arrivals(Vec::new())).inject(0, 2);
/// sim.run().assert_pass();
/// assert_eq!(sim.tap_mut::<Arrivals>().unwrap().0, [0.0, 1.0, 2.0]);
/// ```
pub trait Tap: Any {
    /// Something happened.
    fn on_happening(&mut self, at: Instant, happening: &Happening);

    /// The set-up has something for taps that know its type, as a [panel](crate::Sim::panel) is
    /// for a page. A tap that wraps another should pass it on.
    fn on_offer(&mut self, _offer: &dyn Any) {}
}

/// An event, as a [`Tap`] hears it. What follows a delivery, a timer or a start at the same peer
/// is what that handler did.
///
/// ```
/// # use sandtable::{Instant, sim::{Happening, Tap}};
#[doc = crate::actor::countdown!()]
/// struct Story(Vec<String>);
///
/// impl Tap for Story {
///     fn on_happening(&mut self, _at: Instant, happening: &Happening) {
///         self.0.push(match happening {
///             Happening::Life { peer, change, .. } => format!("{peer}: {change:?}"),
///             Happening::Observe { peer, fact, .. } => format!("{peer}: {fact:?}"),
///             _ => return,
///         });
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// let peer = sim.spawn(Countdown::new);
/// sim.tap(Story(Vec::new())).inject(peer, 1);
/// sim.run().assert_pass();
/// assert_eq!(sim.tap_mut::<Story>().unwrap().0, ["peer 0: Up", "peer 0: 1", "peer 0: 0"]);
/// ```
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names and types say it all")]
pub enum Happening<'a> {
    /// A handler sent a message, which is ready after compute, and leaves after the uplink's queue.
    #[non_exhaustive]
    Send { envelope: Envelope<'a>, ready: Instant, leaves: Instant },
    /// A message reached its handler.
    #[non_exhaustive]
    Deliver { envelope: Envelope<'a> },
    /// A message was lost.
    #[non_exhaustive]
    Drop { envelope: Envelope<'a>, cause: DropCause },
    /// Something befell a message on its way.
    #[doc(hidden)]
    #[non_exhaustive]
    Mishap { envelope: Envelope<'a>, mishap: Mishap },
    /// A handler begins, by a call from the test or because its peer is leaving.
    #[doc(hidden)]
    #[non_exhaustive]
    Call { peer: PeerId, is_leaving: bool },
    /// A handler used its disk, or a crash lost a write. A removal has no value. `edits` numbers
    /// the edit to a file that a write makes, or those that a sync saves.
    #[doc(hidden)]
    #[non_exhaustive]
    Disk {
        peer: PeerId,
        access: Access,
        key: &'a str,
        value: Option<&'a dyn Debug>,
        edits: &'a [u64],
    },
    /// What a handler has left of the parts that are [inspected](crate::Sim::inspect).
    #[doc(hidden)]
    #[non_exhaustive]
    State { peer: PeerId, parts: &'a [&'a dyn Debug] },
    /// A handler set a timer or queued background work. `serial` counts that life's settings.
    #[non_exhaustive]
    Arm { peer: PeerId, serial: u32 },
    /// A timer fired, or background work ended.
    #[non_exhaustive]
    Timer { peer: PeerId, serial: u32, name: &'a dyn Debug },
    /// A peer started computing, in a handler or in the background.
    #[non_exhaustive]
    Compute { peer: PeerId, length: Duration, background: bool },
    /// A peer started, stopped, paused or resumed.
    #[non_exhaustive]
    Life { peer: PeerId, change: Life },
    /// A peer observed a fact.
    #[non_exhaustive]
    Observe { peer: PeerId, fact: &'a Fact },
    /// A fault began or ended. `index` is its place in the plan.
    #[non_exhaustive]
    Fault { index: usize, verb: &'static str, peers: &'a [PeerId], strike: &'a Strike },
    /// A check failed.
    #[non_exhaustive]
    Violation { violation: &'a Violation },
}

#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Mishap {
    /// By a fault of delay.
    Delayed(Duration),
    /// By chance, it will arrive twice.
    Repeated,
    /// A hold, or a fault that picked it out, keeps it back.
    Kept,
}

#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Access {
    Read,
    Write(Written),
    Sync,
    Loss(Harm),
}

/// What a write changes, which decides the sync that saves it.
#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Written {
    /// Of a key.
    Value,
    /// Of a file.
    Bytes,
    Made,
    /// Its value is the old path.
    Renamed,
    Removed,
}

impl Written {
    pub(crate) const ALL: [Self; 5] =
        [Self::Value, Self::Bytes, Self::Made, Self::Renamed, Self::Removed];
}

/// A message on its way.
///
/// ```
/// # use sandtable::{Instant, sim::{Happening, Tap}};
#[doc = crate::actor::countdown!()]
/// struct Wiretap(Vec<String>);
///
/// impl Tap for Wiretap {
///     fn on_happening(&mut self, _at: Instant, happening: &Happening) {
///         let Happening::Send { envelope, .. } = happening else { return };
///         assert_eq!(envelope.bytes(), envelope.digest().bytes());
///         if envelope.get::<u32>() == Some(&0) {
///             let (name, content) = (envelope.type_path(), envelope.content());
///             self.0.push(format!("{name} {content:?} for {}", envelope.to));
///         }
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.tap(Wiretap(Vec::new())).inject(0, 2);
/// sim.run().assert_pass();
/// assert_eq!(sim.tap_mut::<Wiretap>().unwrap().0, ["u32 0 for peer 2"]);
/// ```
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

impl<'a> Envelope<'a> {
    pub(super) fn new(id: u64, from: PeerId, to: PeerId, content: &'a dyn Content) -> Self {
        Self { id, from, to, content }
    }

    /// The message's enum variants from the outside in, such as `Data::Routed::Publish`. The path
    /// goes on through a newtype variant or a field named `body`.
    pub fn type_path(&self) -> String {
        self.content.type_path()
    }

    /// The type path and the size of each message in it. Only a bundle holds more than one.
    #[doc(hidden)]
    pub fn parts(&self) -> Vec<(String, u64)> {
        self.content.parts()
    }

    /// A hash of what sort of message it is.
    pub(crate) fn form(&self) -> u64 {
        self.content.form()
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
