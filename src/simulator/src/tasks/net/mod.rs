//! Sockets in the shape of `tokio::net`, for async peers and actix actors.
//!
//! Each is `Send + Sync`, and belongs to the life that opened it. Peer 0 is at 10.0.0.1, peer 1 at
//! 10.0.0.2, and so on. `docs/sockets.md` says how they behave.

mod halves;
mod listener;
mod names;
mod stream;
mod udp;

pub use listener::TcpListener;
pub(super) use names::Names;
pub use names::{ToSocketAddrs, ip_of, lookup_host, peer_at};
pub use stream::TcpStream;
pub use udp::UdpSocket;

/// The halves of a [`TcpStream`].
pub mod tcp {
    pub use super::halves::{OwnedReadHalf, OwnedWriteHalf, ReadHalf, WriteHalf};
}
