//! What a link puts on the network, and what it tells its user.

use std::fmt;
use std::time::Duration;

use sandtable_sim::actor::{Address, Bundle, Instant, Weight};
use serde::{Deserialize, Serialize};

use super::arrivals::Arrivals;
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
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Frame")]
pub(super) enum Kind<B> {
    /// Repeated until acknowledged. `weight` takes off what has gone ahead in pieces.
    Data { head: Head, body: Bundle<B>, weight: Weight },
    /// The same, for so many bytes of a large message.
    Piece { head: Head, weight: Weight },
    /// Sent once, to whoever is at the address.
    Datagram { life: u32, body: B },
    /// Asks for an `Ack`.
    Ping { life: u32, stamp: Instant },
    /// A receipt that found no data to ride on, or the answer to a `Ping`.
    Ack { life: u32, to_life: u32, receipt: Receipt, answers_ping: bool },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Head {
    pub life: u32,
    pub to_life: u32,
    pub number: u64,
    /// The sender has finished with every number below this.
    pub floor: u64,
    pub stamp: Instant,
    /// Whether its receipt may be delayed.
    pub may_wait: bool,
    pub receipt: Option<Receipt>,
}

/// Acknowledges every packet that has arrived so far.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Receipt {
    pub arrivals: Arrivals,
    pub stamp: Instant,
}

impl<B> Frame<B> {
    /// The messages that it carries.
    pub fn bodies(&self) -> &[B] {
        match &self.0 {
            Kind::Data { body, .. } => body,
            Kind::Datagram { body, .. } => std::slice::from_ref(body),
            Kind::Piece { .. } | Kind::Ping { .. } | Kind::Ack { .. } => &[],
        }
    }

    /// The first of those. A trigger is asked about each in turn, and this is then the one meant.
    pub fn body(&self) -> Option<&B> {
        if let Kind::Data { body, .. } = &self.0 { body.current() } else { self.bodies().first() }
    }

    /// The number by which the sender's link knows it, if the link repeats it until acknowledged.
    /// Each receiver has its own numbers.
    pub fn number(&self) -> Option<u64> {
        match &self.0 {
            Kind::Data { head, .. } | Kind::Piece { head, .. } => Some(head.number),
            _ => None,
        }
    }

    pub(super) fn life(&self) -> u32 {
        let (Kind::Data { head: Head { life, .. }, .. }
        | Kind::Piece { head: Head { life, .. }, .. }
        | Kind::Datagram { life, .. }
        | Kind::Ping { life, .. }
        | Kind::Ack { life, .. }) = self.0;
        life
    }
}

/// Only what the reader of a trace needs.
impl<B: fmt::Debug> fmt::Debug for Frame<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let packet = |f: &mut fmt::Formatter, name, head: &Head, field, value: &dyn fmt::Debug| {
            let mut packet = f.debug_struct(name);
            packet.field("number", &head.number);
            head.receipt.iter().for_each(|receipt| _ = packet.field("ack", receipt));
            packet.field(field, value).finish()
        };
        match &self.0 {
            Kind::Data { head, body, .. } => packet(f, "Data", head, "body", body),
            Kind::Piece { head, weight } => packet(f, "Piece", head, "bytes", &weight.0),
            Kind::Datagram { body, .. } => f.debug_struct("Datagram").field("body", body).finish(),
            Kind::Ping { .. } => f.write_str("Ping"),
            Kind::Ack { receipt, .. } => write!(f, "Ack({receipt:?})"),
        }
    }
}

impl fmt::Debug for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "..={}", self.arrivals.below.saturating_sub(1))?;
        self.arrivals.runs.iter().try_for_each(|(first, last)| write!(f, ", {first}..={last}"))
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
    /// A packet to this peer is unacknowledged.
    Resend(Address),
    /// The oldest receipt can wait no longer.
    Ack,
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
    /// This message was not sent, since the uplink is minutes behind and its queue is full.
    Refused(Endpoint, B),
}
