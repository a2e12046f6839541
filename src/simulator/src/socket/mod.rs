//! Connections and datagram sockets, as a layer of an ordinary actor.
//!
//! A connection is a small TCP over the simulated network, so every fault acts on it as on real
//! packets. Async peers have the same sockets in tokio's shape. `docs/sockets.md` is the guide.
//!
//! ```
//! # use sandtable_sim as sandtable;
//! use sandtable::socket::{Event, Packet, SocketTimer, Sockets};
//! use sandtable::{Actor, Address, Ctx, PeerId, Sim};
//!
//! /// Peer 1 says a word to peer 0.
//! struct Node { sockets: Sockets, heard: Vec<u8> }
//!
//! impl Actor for Node {
//!     type Message = Packet;
//!     type Timer = SocketTimer;
//!
//!     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
//!         self.sockets.listen(80).unwrap();
//!         if ctx.me() == PeerId(1).address() {
//!             let connection = self.sockets.connect(ctx, PeerId(0).address(), 80).unwrap();
//!             self.sockets.write(ctx, connection, b"hello").unwrap();
//!         }
//!     }
//!
//!     fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, packet: Packet) {
//!         self.sockets.on_packet(ctx, from, packet);
//!         while let Some(event) = self.sockets.next_event() {
//!             match event {
//!                 Event::Incoming(port) => _ = self.sockets.accept(port),
//!                 Event::Readable(it) => _ = self.sockets.read_all(ctx, it, &mut self.heard),
//!                 _ => {}
//!             }
//!         }
//!     }
//!
//!     fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: SocketTimer) {
//!         self.sockets.on_timer(ctx, timer);
//!     }
//! }
//!
//! let mut sim = Sim::new(1);
//! sim.spawn_many(2, |birth| Node { sockets: Sockets::new(birth), heard: Vec::new() });
//! sim.network().loss(0.3);
//! sim.run().assert_pass();
//! assert_eq!(sim.view().actor::<Node>(0).unwrap().heard, b"hello");
//! ```

mod inflow;
mod outflow;
mod packet;
mod ports;
mod sockets;
mod stream;

use std::fmt;

pub use packet::Packet;
#[cfg(feature = "tokio")]
pub(crate) use ports::Reach;
pub use sockets::{Datagram, Sockets};

use crate::actor::Context;

/// How many bytes each end holds of what it has yet to send, and of what has yet to be read.
const WINDOW: usize = 64 << 10;

/// The context that [`Sockets`] act through. An actor with other messages or timers makes one with
/// [`Context::scope`].
pub type SocketCtx<'a> = Context<'a, Packet, SocketTimer>;

/// Names one of a peer's connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Connection(u64);

/// A timer of [`Sockets`], to be given back to them when it fires.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SocketTimer {
    /// A packet has had no receipt.
    Resend(Connection),
    /// A receipt has waited long enough for a reply to travel with.
    Ack(Connection),
    /// A write has waited long enough for another to join it.
    Cork(Connection),
}

impl fmt::Debug for SocketTimer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Resend(_) => "SocketResend",
            Self::Ack(_) => "SocketAck",
            Self::Cork(_) => "SocketCork",
        })
    }
}

/// What has become possible since a packet came or a timer fired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Event {
    /// A connection waits at this port to be [accepted](Sockets::accept).
    Incoming(u16),
    /// A [read](Sockets::read) would now give bytes, the end or an error.
    Readable(Connection),
    /// The connection has opened or failed, or has room again for a [write](Sockets::write).
    Writable(Connection),
    /// A datagram waits at this port to be [received](Sockets::receive).
    Datagram(u16),
}
