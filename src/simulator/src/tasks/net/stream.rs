//! A connection, for tasks.

use std::future::poll_fn;
use std::io::{self, ErrorKind, IoSlice};
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};

use tokio::io::ReadBuf;

use super::ToSocketAddrs;
use super::halves::{OwnedReadHalf, OwnedWriteHalf, ReadHalf, WriteHalf};
use crate::socket::{Connection, Event, SocketCtx, Sockets};
use crate::tasks::station::{self, Owner, Station};

/// A connection, as tokio's, with `AsyncRead` and `AsyncWrite`. The [module](crate::tasks) has an
/// example.
#[derive(Debug)]
pub struct TcpStream {
    owner: Owner,
    connection: Connection,
    local: SocketAddr,
    remote: SocketAddr,
}

impl TcpStream {
    /// Opens a connection. It is refused if nobody listens on that port, and times out after about
    /// two minutes if the peer is down or cut off.
    pub async fn connect(address: impl ToSocketAddrs) -> io::Result<Self> {
        let stream = Self::dial(super::names::look_up(address).await?)?;
        let (owner, id) = (stream.owner, stream.connection);
        poll_fn(|task| owner.poll(task, Event::Writable(id), |sockets, _| sockets.status(id)))
            .await?;
        Ok(stream)
    }

    fn dial(address: SocketAddr) -> io::Result<Self> {
        let mut stream = station::with(|station| {
            let to = station.address_of(address.ip())?;
            let connection = station.on_sockets(|it, ctx| it.connect(ctx, to, address.port()))?;
            Self::of(station, connection)
        })?;
        stream.remote = address;
        Ok(stream)
    }

    pub(super) fn of(station: &Station, connection: Connection) -> io::Result<Self> {
        let (port, (other, other_port)) = station.sockets.ends(connection)?;
        let ([ip, other_ip], owner) = (station.ips_with(other), Owner::of(&station.birth));
        Ok(Self {
            owner,
            connection,
            local: (ip, port).into(),
            remote: (other_ip, other_port).into(),
        })
    }

    /// The address of this end.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.local)
    }

    /// The address of the other end.
    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.remote)
    }

    /// Does nothing, since no write waits for the receipt of another.
    pub fn set_nodelay(&self, _nodelay: bool) -> io::Result<()> {
        Ok(())
    }

    /// Always true.
    pub fn nodelay(&self) -> io::Result<bool> {
        Ok(true)
    }

    /// Halves that borrow it.
    pub fn split(&mut self) -> (ReadHalf<'_>, WriteHalf<'_>) {
        (ReadHalf(self), WriteHalf(self))
    }

    /// Halves that can go to different tasks. Dropping the second ends the stream that goes out.
    pub fn into_split(self) -> (OwnedReadHalf, OwnedWriteHalf) {
        let stream = Arc::new(self);
        (OwnedReadHalf(Arc::clone(&stream)), OwnedWriteHalf(stream))
    }

    /// Reads, and leaves the bytes to be read again.
    pub async fn peek(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let id = self.connection;
        let mut peek =
            |it: &mut Sockets, ctx: &mut SocketCtx| io::Read::read(&mut it.peek(ctx, id)?, buffer);
        poll_fn(|task| self.owner.poll(task, Event::Readable(id), &mut peek)).await
    }

    /// Waits until [`try_read`](Self::try_read) has something to give.
    pub async fn readable(&self) -> io::Result<()> {
        // An error is for the read to give.
        let _ = self.peek(&mut []).await;
        Ok(())
    }

    /// Waits until [`try_write`](Self::try_write) would not block.
    pub async fn writable(&self) -> io::Result<()> {
        let id = self.connection;
        let is_free = |it: &mut Sockets, _: &mut SocketCtx| {
            it.is_writable(id).then_some(()).ok_or(ErrorKind::WouldBlock.into())
        };
        poll_fn(|task| self.owner.poll(task, Event::Writable(id), is_free)).await
    }

    /// Reads, or gives `WouldBlock`.
    pub fn try_read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.owner
            .with(|station| station.on_sockets(|it, ctx| it.read(ctx, self.connection, buffer)))
    }

    /// Writes, or gives `WouldBlock`.
    pub fn try_write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.owner
            .with(|station| station.on_sockets(|it, ctx| it.write(ctx, self.connection, bytes)))
    }

    pub(super) fn poll_bytes(&self, task: &Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let id = self.connection;
        self.owner.poll(task, Event::Readable(id), |sockets, ctx| {
            let count = sockets.peek(ctx, id)?.len().min(buffer.remaining());
            sockets.read(ctx, id, buffer.initialize_unfilled_to(count)).map(|it| buffer.advance(it))
        })
    }

    pub(super) fn poll_room(&self, task: &Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        let (id, parts) = (self.connection, &mut parts.iter().map(|part| &**part));
        self.owner
            .poll(task, Event::Writable(id), |sockets, ctx| sockets.write_parts(ctx, id, parts))
    }

    pub(super) fn end_writing(&self) {
        self.owner
            .if_running(|station| station.on_sockets(|it, ctx| it.shut_down(ctx, self.connection)));
    }
}

impl Drop for TcpStream {
    fn drop(&mut self) {
        self.owner.if_running(|station| {
            station.on_sockets(|sockets, ctx| sockets.close(ctx, self.connection));
            station.forget(Event::Readable(self.connection));
            station.forget(Event::Writable(self.connection));
        });
    }
}
