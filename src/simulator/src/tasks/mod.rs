//! Peers that are async functions on tokio, with sockets and files in tokio's shape.
//!
//! Each life of a peer has a runtime of its own, whose clock is the peer's. `tokio::spawn`,
//! `tokio::time` and `tokio::sync` work as they are, and a crash ends every task. It needs the
//! feature `tokio`, and `docs/async.md` is the guide.
//!
//! ```
//! # use sandtable_sim as sandtable;
//! use sandtable::tasks::net::{TcpListener, TcpStream};
//! use sandtable::{Sim, socket::Packet};
//! use tokio::io::{AsyncReadExt, AsyncWriteExt};
//!
//! sandtable::check(20, |sim: &mut Sim<Packet>| {
//!     sim.network().latency("10ms..80ms").loss(0.1);
//!     sim.spawn_async("server", async |_| {
//!         let listener = TcpListener::bind("0.0.0.0:7").await?;
//!         loop {
//!             let (mut reader, mut writer) = listener.accept().await?.0.into_split();
//!             tokio::spawn(async move { tokio::io::copy(&mut reader, &mut writer).await });
//!         }
//!     });
//!     sim.spawn_client("client", "5m", async |_| {
//!         let mut stream = TcpStream::connect("server:7").await?;
//!         stream.write_u64(42).await?;
//!         assert_eq!(stream.read_u64().await?, 42);
//!         Ok(())
//!     });
//! });
//! ```

mod alarms;
mod carrier;
mod executor;
pub mod fs;
mod host;
pub mod net;
mod peephole;
mod peer;
mod process;
mod seeding;
mod spawn;
pub(crate) mod station;
mod wakers;

#[cfg(feature = "actix")]
pub(crate) use host::Host;
pub use peer::Peer;
#[cfg(feature = "actix")]
pub(crate) use process::{Program, TokioProcess};
pub(crate) use seeding::keep_first_builder;
#[cfg(feature = "actix")]
pub(crate) use wakers::lock;

/// What an async peer's function gives, so that `?` works on any error.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
