//! What a link puts on the network, and what it tells its user.

use std::fmt;
use std::time::Duration;

use sandtable_sim::actor::Instant;
use serde::{Deserialize, Serialize};

use crate::overlay::Endpoint;

/// What a [`Link`](super::Link) puts on the network.
///
/// ```
/// # use std::time::Duration;
/// # use sandtable::PeerId;
/// # use sandtable::actor::Recorder;
/// # use sandtable::overlay::{Endpoint, Frame, Link, LinkEvent, LinkTimer};
/// # let [me, peer] = [0, 1].map(|peer| Endpoint { address: PeerId(peer).address(), life: 0 });
/// # let mut link = Link::<u32>::new(me, Duration::from_secs(4));
/// # let mut host = Recorder::<Frame<u32>, LinkTimer>::new();
/// link.send(&mut host.context(), peer, 7);
/// link.ping(&mut host.context(), peer.address);
/// let [(_, data), (_, ping)] = &host.take_sent()[..] else { panic!() };
/// assert_eq!((data.body(), data.number()), (Some(&7), Some(1)));
/// assert_eq!((ping.body(), ping.number()), (None, None));
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Frame<B>(pub(super) Kind<B>);

/// `life` is the sender's, and `to_life` the one that it believes it addresses.
/// `stamp` is the asker's clock, echoed so that every answer measures a round trip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Frame")]
pub(super) enum Kind<B> {
    /// Repeated until acknowledged. The sender has finished with every number below `floor`.
    Data { life: u32, to_life: u32, number: u64, floor: u64, stamp: Instant, body: B },
    /// Sent once, to whoever is at the address.
    Datagram { life: u32, body: B },
    /// Asks for an `Ack`.
    Ping { life: u32, stamp: Instant },
    /// Answers `Data`, with its number, or a `Ping`.
    Ack { life: u32, to_life: u32, number: Option<u64>, stamp: Instant },
}

impl<B> Frame<B> {
    /// What it carries, if anything.
    pub fn body(&self) -> Option<&B> {
        match &self.0 {
            Kind::Data { body, .. } | Kind::Datagram { body, .. } => Some(body),
            Kind::Ping { .. } | Kind::Ack { .. } => None,
        }
    }

    /// The number by which the sender's link knows it, if the link repeats it until acknowledged.
    pub fn number(&self) -> Option<u64> {
        if let Kind::Data { number, .. } = self.0 { Some(number) } else { None }
    }

    pub(super) fn life(&self) -> u32 {
        let (Kind::Data { life, .. }
        | Kind::Datagram { life, .. }
        | Kind::Ping { life, .. }
        | Kind::Ack { life, .. }) = self.0;
        life
    }
}

impl<B: fmt::Debug> fmt::Debug for Frame<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The name of one of a link's timers.
///
/// ```
/// # use std::time::Duration;
/// # use sandtable::PeerId;
/// # use sandtable::actor::Recorder;
/// # use sandtable::overlay::{Endpoint, Frame, Link, LinkEvent, LinkTimer};
/// # let [me, peer] = [0, 1].map(|peer| Endpoint { address: PeerId(peer).address(), life: 0 });
/// # let mut link = Link::<u32>::new(me, Duration::from_secs(4));
/// #[derive(PartialEq)]
/// enum Timer {
///     Link(LinkTimer),
///     Heartbeat,
/// }
///
/// impl From<LinkTimer> for Timer {
///     fn from(timer: LinkTimer) -> Self {
///         Self::Link(timer)
///     }
/// }
///
/// let mut host = Recorder::<Frame<u32>, Timer>::new();
/// link.send(&mut host.context(), peer, 7);
/// assert!(matches!(host.fire_next_timer(), Some(Timer::Link(_))));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LinkTimer(pub(super) Timer);

impl fmt::Debug for LinkTimer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Timer {
    /// The message with this number is unacknowledged.
    Resend(u64),
    /// This peer has not answered a probe.
    Probe(Endpoint),
}

/// What a link tells its user.
///
/// ```
/// # use std::time::Duration;
/// # use sandtable::PeerId;
/// # use sandtable::actor::Recorder;
/// # use sandtable::overlay::{Endpoint, Frame, Link, LinkEvent, LinkTimer};
/// # let [me, peer] = [0, 1].map(|peer| Endpoint { address: PeerId(peer).address(), life: 0 });
/// # let mut link = Link::<u32>::new(me, Duration::from_secs(4));
/// # let mut host = Recorder::<Frame<u32>, LinkTimer>::new();
/// link.send(&mut host.context(), peer, 7);
/// while let Some(timer) = host.fire_next_timer() {
///     link.on_timer(&mut host.context(), timer);
/// }
/// assert_eq!(link.poll_event(), Some(LinkEvent::Doubted(peer)));
/// assert_eq!(link.poll_event(), Some(LinkEvent::Failed(peer, vec![7])));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LinkEvent<B> {
    /// A message from a peer.
    Received(Endpoint, B),
    /// A peer has answered a ping, after this long.
    Answered(Endpoint, Duration),
    /// A peer has missed a few probes, so it is better avoided, but may well be alive.
    Doubted(Endpoint),
    /// A peer has restarted or seems dead. These messages to it were never acknowledged.
    Failed(Endpoint, Vec<B>),
}
