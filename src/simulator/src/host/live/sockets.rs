//! Carries frames: small ones as UDP datagrams, and larger ones over TCP on the same port.
//!
//! Either way a frame may be lost, as protocols expect. Every buffer has a bound.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use actix::Recipient;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::{sleep, timeout};

use crate::host::frame::{MOST_FRAME_BYTES, PREFIX_BYTES, Refusal, rest_length};
use crate::input::InputError;

/// It fits any path's MTU, so IP never cuts it into fragments that can be lost one by one.
const MOST_DATAGRAM_BYTES: usize = 1200;
pub(super) const LARGEST_UDP_PAYLOAD: usize = 65_536;
/// For frames being read, and again for frames waiting to be written.
const MOST_BUFFERED_BYTES: usize = 4 * MOST_FRAME_BYTES;
const MOST_STREAMS: usize = 400;
/// How long a stream may take over connecting or over one frame, and how long it may be idle.
const PATIENCE: Duration = Duration::from_secs(30);

/// A port that is held for both UDP and TCP.
pub(super) struct Bound {
    pub address: SocketAddr,
    pub datagrams: std::net::UdpSocket,
    streams: std::net::TcpListener,
}

impl Bound {
    pub fn to(wanted: SocketAddr) -> Result<Self, InputError> {
        let attempt = || {
            let streams = std::net::TcpListener::bind(wanted)?;
            let address = streams.local_addr()?;
            Ok::<_, io::Error>(Self {
                address,
                datagrams: std::net::UdpSocket::bind(address)?,
                streams,
            })
        };
        // A port that is free for TCP may be taken for UDP.
        let retries = if wanted.port() == 0 { 20 } else { 0 };
        let bound = (0..retries).find_map(|_| attempt().ok()).map_or_else(attempt, Ok);
        bound.map_err(|error| InputError::new(format!("cannot listen on {wanted}: {error}")))
    }
}

/// The bytes of a frame that has come, or why they were not read.
pub(super) struct Arrival {
    pub from: IpAddr,
    /// The port that a datagram came from.
    pub port: Option<u16>,
    pub bytes: Result<Vec<u8>, Refusal>,
}

impl actix::Message for Arrival {
    type Result = ();
}

type Queued = (Vec<u8>, OwnedSemaphorePermit);

/// An address as a socket that is bound to `own` must spell it. Peers are told only the plain form.
pub(super) fn as_from(own: SocketAddr, to: SocketAddr) -> SocketAddr {
    match (own, to) {
        (SocketAddr::V6(_), SocketAddr::V4(to)) => (to.ip().to_ipv6_mapped(), to.port()).into(),
        _ => to,
    }
}

pub(super) struct Sockets {
    address: SocketAddr,
    datagrams: std::net::UdpSocket,
    streams: BTreeMap<SocketAddr, mpsc::UnboundedSender<Queued>>,
    room: Arc<Semaphore>,
}

impl Sockets {
    /// Starts to listen. Each arrival is handled before its socket is read again.
    pub fn open(bound: Bound, run: u64, peer: Recipient<Arrival>) -> io::Result<Self> {
        bound.datagrams.set_nonblocking(true)?;
        bound.streams.set_nonblocking(true)?;
        let datagrams = bound.datagrams.try_clone()?;
        // On Windows a clone need not share the mode.
        datagrams.set_nonblocking(true)?;
        actix::spawn(read_datagrams(UdpSocket::from_std(bound.datagrams)?, peer.clone()));
        actix::spawn(accept_streams(TcpListener::from_std(bound.streams)?, run, peer));
        let room = Arc::new(Semaphore::new(MOST_BUFFERED_BYTES));
        Ok(Self { address: bound.address, datagrams, streams: BTreeMap::new(), room })
    }

    /// Sends or queues a frame, and says whether there was room to.
    pub fn send(&mut self, to: SocketAddr, frame: Vec<u8>) -> bool {
        if frame.len() <= MOST_DATAGRAM_BYTES {
            return self.datagrams.send_to(&frame, as_from(self.address, to)).is_ok();
        }
        if self.streams.get(&to).is_none_or(|queue| queue.is_closed()) {
            self.streams.retain(|_, queue| !queue.is_closed());
            if self.streams.len() >= MOST_STREAMS {
                self.streams.pop_first();
            }
            let (queue, frames) = mpsc::unbounded_channel();
            actix::spawn(write_stream(to, frames));
            self.streams.insert(to, queue);
        }
        let room = Arc::clone(&self.room).try_acquire_many_owned(frame.len() as u32);
        room.is_ok_and(|room| self.streams[&to].send((frame, room)).is_ok())
    }

    /// Whether every queued frame has been written or given up.
    pub fn is_flushed(&self) -> bool {
        self.room.available_permits() == MOST_BUFFERED_BYTES
    }
}

async fn read_datagrams(socket: UdpSocket, peer: Recipient<Arrival>) {
    let mut buffer = vec![0; LARGEST_UDP_PAYLOAD];
    loop {
        // Some systems report here that an earlier datagram found nobody, which is just a loss.
        let Ok((length, from)) = socket.recv_from(&mut buffer).await else { continue };
        let bytes = Ok(buffer[..length].to_vec());
        if peer
            .send(Arrival { from: from.ip().to_canonical(), port: Some(from.port()), bytes })
            .await
            .is_err()
        {
            return;
        }
    }
}

async fn accept_streams(listener: TcpListener, run: u64, peer: Recipient<Arrival>) {
    let [places, room] = [MOST_STREAMS, MOST_BUFFERED_BYTES].map(Semaphore::new).map(Arc::new);
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((mut stream, from)) = listener.accept().await else {
            // Out of file descriptors, most likely.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (peer, room) = (peer.clone(), Arc::clone(&room));
        actix::spawn(async move {
            let _place = place;
            while let Ok(Some((bytes, _room))) =
                timeout(2 * PATIENCE, read_frame(&mut stream, run, &room)).await
            {
                // After a bad prefix, there is no telling where the next frame starts.
                let is_lost = bytes.is_err();
                if peer
                    .send(Arrival { from: from.ip().to_canonical(), port: None, bytes })
                    .await
                    .is_err()
                    || is_lost
                {
                    return;
                }
            }
        });
    }
}

/// `None` if the stream ends between frames, or breaks because its sender has died.
async fn read_frame(
    stream: &mut TcpStream,
    run: u64,
    room: &Arc<Semaphore>,
) -> Option<(Result<Vec<u8>, Refusal>, Option<OwnedSemaphorePermit>)> {
    let cut_short = |error: io::Error| {
        (error.kind() == ErrorKind::UnexpectedEof).then_some((Err(Refusal::Garbage), None))
    };
    let mut prefix = [0; PREFIX_BYTES];
    stream.read_exact(&mut prefix[..1]).await.ok()?;
    if let Err(error) = stream.read_exact(&mut prefix[1..]).await {
        return cut_short(error);
    }
    let length = match rest_length(&prefix, run) {
        Ok(rest) => PREFIX_BYTES + rest,
        Err(refusal) => return Some((Err(refusal), None)),
    };
    let room = Arc::clone(room).acquire_many_owned(length as u32).await.ok()?;
    let mut bytes = vec![0; length];
    bytes[..PREFIX_BYTES].copy_from_slice(&prefix);
    match stream.read_exact(&mut bytes[PREFIX_BYTES..]).await {
        Ok(_) => Some((Ok(bytes), Some(room))),
        Err(error) => cut_short(error),
    }
}

/// Ends at the first error, which loses what is queued. The next frame opens a new stream.
async fn write_stream(
    to: SocketAddr,
    mut frames: mpsc::UnboundedReceiver<Queued>,
) -> io::Result<()> {
    let mut stream = timeout(PATIENCE, TcpStream::connect(to)).await??;
    stream.set_nodelay(true)?;
    while let Some((frame, _room)) = timeout(PATIENCE, frames.recv()).await? {
        timeout(PATIENCE, stream.write_all(&frame)).await??;
    }
    Ok(())
}
