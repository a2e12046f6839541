//! A datagram socket, for tasks.

use std::future::poll_fn;
use std::io::{self, ErrorKind, Read};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Mutex;
use std::task::{Context, Poll};

use tokio::io::ReadBuf;

use super::names::{ToSocketAddrs, look_up};
use crate::actor::Address;
use crate::socket::Event;
use crate::tasks::station::{self, Owner, Station, Wait};
use crate::tasks::wakers::lock;

/// A datagram socket, as tokio's. The network may lose, repeat and reorder what it sends.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::{Sim, socket::Packet, tasks::net::UdpSocket};
///
/// let mut sim = Sim::<Packet>::new(1);
/// sim.spawn_client("listener", "1s", async |_| {
///     let (socket, mut bytes) = (UdpSocket::bind("0.0.0.0:53").await?, [0; 16]);
///     let (count, from) = socket.recv_from(&mut bytes).await?;
///     assert_eq!((&bytes[..count], from.to_string()), (&b"hello"[..], "10.0.0.2:9".into()));
///     Ok(())
/// });
/// sim.spawn_async("caller", async |_| {
///     UdpSocket::bind("0.0.0.0:9").await?.send_to(b"hello", "listener:53").await?;
///     Ok(())
/// });
/// sim.run().assert_pass();
/// ```
#[derive(Debug)]
pub struct UdpSocket {
    owner: Owner,
    address: SocketAddr,
    partner: Mutex<Option<SocketAddr>>,
}

impl UdpSocket {
    /// Takes datagrams on a port, or on any free one if it is 0.
    pub async fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let mut address = look_up(address).await?;
        station::with(|station| {
            let reach = station.reach_of(address.ip())?;
            address.set_port(station.sockets.bind_to(address.port(), reach)?);
            Ok(Self { owner: Owner::of(&station.birth), address, partner: Mutex::new(None) })
        })
    }

    /// The address that it is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }

    /// Chooses where [`send`](Self::send) sends, and drops what comes from anywhere else.
    pub async fn connect(&self, address: impl ToSocketAddrs) -> io::Result<()> {
        let address = look_up(address).await?;
        *lock(&self.partner) = Some(address);
        Ok(())
    }

    /// The address that it is connected to.
    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        lock(&self.partner).ok_or(ErrorKind::NotConnected.into())
    }

    /// Does nothing: a datagram to 255.255.255.255 always goes to the peer's LAN.
    pub fn set_broadcast(&self, _on: bool) -> io::Result<()> {
        Ok(())
    }

    /// Sends a datagram.
    pub async fn send_to(&self, bytes: &[u8], to: impl ToSocketAddrs) -> io::Result<usize> {
        self.try_send_to(bytes, look_up(to).await?)
    }

    /// Sends a datagram to the address that it is connected to.
    pub async fn send(&self, bytes: &[u8]) -> io::Result<usize> {
        self.send_to(bytes, self.peer_addr()?).await
    }

    /// Sends a datagram, which never has to wait.
    pub fn try_send_to(&self, bytes: &[u8], to: SocketAddr) -> io::Result<usize> {
        self.owner.with(|station| {
            let is_broadcast = to.ip() == Ipv4Addr::BROADCAST;
            let peer = if is_broadcast { Address::LAN } else { station.address_of(to.ip())? };
            station.on_sockets(|it, ctx| {
                it.send_to(ctx, self.address.port(), (peer, to.port()), bytes)
            })?;
            Ok(bytes.len())
        })
    }

    /// The next datagram's length and sender. What does not fit is cut off.
    pub async fn recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        let buffer = &mut ReadBuf::new(buffer);
        let from = poll_fn(|task| self.poll_recv_from(task, buffer)).await?;
        Ok((buffer.filled().len(), from))
    }

    /// The next datagram's length.
    pub async fn recv(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.recv_from(buffer).await?.0)
    }

    /// As [`recv_from`](Self::recv_from), for a future that is written by hand.
    pub fn poll_recv_from(
        &self,
        task: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<SocketAddr>> {
        self.owner.with(|station| match self.next(station) {
            Ok((bytes, from)) => {
                buffer.put_slice(&bytes[..bytes.len().min(buffer.remaining())]);
                Poll::Ready(Ok(from))
            }
            Err(_) => station.wait(task, Wait::Socket(Event::Datagram(self.address.port()))),
        })
    }

    /// Receives, or gives `WouldBlock`.
    pub fn try_recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        let (bytes, from) = self.owner.with(|station| self.next(station))?;
        Ok((bytes.as_slice().read(buffer)?, from))
    }

    fn next(&self, station: &mut Station) -> io::Result<(Vec<u8>, SocketAddr)> {
        loop {
            let datagram = station.sockets.receive(self.address.port())?;
            let (peer, port) = datagram.from;
            let is_sender = |it: SocketAddr| {
                station.address_of(it.ip()).ok() == Some(peer) && it.port() == port
            };
            if lock(&self.partner).is_none_or(is_sender) {
                return Ok((datagram.bytes, (station.ips_with(peer)[1], port).into()));
            }
        }
    }
}

impl Drop for UdpSocket {
    fn drop(&mut self) {
        self.owner.if_running(|station| {
            station.sockets.unbind(self.address.port());
            station.forget(Event::Datagram(self.address.port()));
        });
    }
}
