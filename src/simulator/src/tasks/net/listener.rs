//! Takes connections.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::task::{Context, Poll, ready};

use super::{TcpStream, ToSocketAddrs};
use crate::socket::Event;
use crate::tasks::station::{self, Owner};

/// A listener, as tokio's. The [module](crate::tasks) has an example.
#[derive(Debug)]
pub struct TcpListener {
    owner: Owner,
    address: SocketAddr,
}

impl TcpListener {
    /// Listens on a port, or on any free one if it is 0. Only its own peer reaches one that is bound
    /// to a loopback address.
    pub async fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let mut address = super::names::look_up(address).await?;
        station::with(|station| {
            let reach = station.reach_of(address.ip())?;
            address.set_port(station.sockets.listen_to(address.port(), reach)?);
            Ok(Self { owner: Owner::of(&station.birth), address })
        })
    }

    /// The next connection, and the address of its other end.
    pub async fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        poll_fn(|task| self.poll_accept(task)).await
    }

    /// As [`accept`](Self::accept), for a future that is written by hand.
    pub fn poll_accept(&self, task: &mut Context<'_>) -> Poll<io::Result<(TcpStream, SocketAddr)>> {
        let port = self.address.port();
        let connection =
            ready!(self.owner.poll(task, Event::Incoming(port), |it, _| it.accept(port)))?;
        let stream = station::with(|station| TcpStream::of(station, connection))?;
        Poll::Ready(stream.peer_addr().map(|address| (stream, address)))
    }

    /// The address that it is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

impl Drop for TcpListener {
    fn drop(&mut self) {
        self.owner.if_running(|station| {
            station.on_sockets(|sockets, ctx| sockets.stop_listening(ctx, self.address.port()));
            station.forget(Event::Incoming(self.address.port()));
        });
    }
}
