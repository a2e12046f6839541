//! All of one peer's sockets.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::io::{self, ErrorKind};

use rustc_hash::FxHashMap;

use super::packet::{Body, Bytes, Head, Packet};
use super::ports::{Ports, Reach};
use super::stream::{Phase, Stream};
use super::{Connection, Event, SocketCtx, SocketTimer};
use crate::actor::{Address, Birth};

/// As UDP's.
const LARGEST_DATAGRAM: usize = 65_507;
/// A port drops datagrams while so many wait to be received.
const MOST_DATAGRAMS: usize = 256;

/// What came to a datagram socket.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Datagram {
    /// The sender and its port.
    pub from: (Address, u16),
    /// What it sent.
    pub bytes: Vec<u8>,
}

/// One life's listeners, connections and datagram sockets. The [module](super) has an example.
///
/// Give it each packet and each of its timers, and then take its [events](Self::next_event). No
/// call waits: one that would have to gives `WouldBlock`.
pub struct Sockets {
    streams: FxHashMap<Connection, Box<Stream>>,
    /// The connections that others began, so that a repeated `Connect` makes no second one.
    accepted: BTreeMap<(Address, u64), Connection>,
    listeners: Ports<Connection>,
    mailboxes: Ports<Datagram>,
    events: VecDeque<Event>,
    last_id: u64,
    /// The connection of the last packet, which may owe a receipt.
    unsettled: Option<Connection>,
    settles_later: bool,
}

impl Sockets {
    /// None is open yet.
    pub fn new(birth: &Birth) -> Self {
        let life = birth.incarnation();
        Self {
            streams: FxHashMap::default(),
            accepted: BTreeMap::new(),
            listeners: Ports::new(life),
            mailboxes: Ports::new(life),
            events: VecDeque::new(),
            last_id: u64::from(life) << 32,
            unsettled: None,
            settles_later: false,
        }
    }

    /// For an owner that [settles](Self::settle_receipts) after any reply, which saves a timer.
    #[cfg(feature = "tokio")]
    pub(crate) fn settling_receipts_later(self) -> Self {
        Self { settles_later: true, ..self }
    }

    pub(crate) fn settle_receipts(&mut self, ctx: &mut SocketCtx) {
        let stream = self.unsettled.take().and_then(|id| self.streams.get_mut(&id));
        stream.into_iter().for_each(|stream| stream.settle_receipt(ctx));
    }

    /// The oldest event that has not been taken.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Takes connections on a port, or on any free one if it is 0, and gives the port.
    pub fn listen(&mut self, port: u16) -> io::Result<u16> {
        self.listen_to(port, Reach::Anyone)
    }

    pub(crate) fn listen_to(&mut self, port: u16, reach: Reach) -> io::Result<u16> {
        self.listeners.bind(port, reach)
    }

    /// Frees a port, and resets the connections that wait there.
    pub fn stop_listening(&mut self, ctx: &mut SocketCtx, port: u16) {
        for waiting in self.listeners.unbind(port) {
            self.change(ctx, waiting, Stream::reset);
        }
    }

    /// The next connection that waits at a port.
    pub fn accept(&mut self, port: u16) -> io::Result<Connection> {
        self.listeners.take(port)
    }

    /// Begins a connection. It can be written to at once, and is `Writable` once it has opened or
    /// failed.
    pub fn connect(
        &mut self,
        ctx: &mut SocketCtx,
        to: Address,
        port: u16,
    ) -> io::Result<Connection> {
        let own_port = self.listeners.bind(0, Reach::Nobody)?;
        Ok(self.begin(ctx, to, None, (own_port, port)))
    }

    fn begin(
        &mut self,
        ctx: &mut SocketCtx,
        to: Address,
        their_id: Option<u64>,
        ports: (u16, u16),
    ) -> Connection {
        self.last_id += 1;
        let id = Connection(self.last_id);
        self.streams.insert(id, Box::new(Stream::begin(ctx, id, to, their_id, ports)));
        id
    }

    /// `Ok` while a connection is open, `WouldBlock` before, and afterwards why it failed.
    pub fn status(&self, connection: Connection) -> io::Result<()> {
        match self.stream(connection)?.phase {
            Phase::Open => Ok(()),
            Phase::Broken(kind) => Err(kind.into()),
            Phase::Connecting | Phase::Accepting => Err(ErrorKind::WouldBlock.into()),
        }
    }

    /// A connection's own port, and the other end's address and port.
    pub fn ends(&self, connection: Connection) -> io::Result<(u16, (Address, u16))> {
        self.stream(connection).map(|it| (it.ports.0, (it.remote, it.ports.1)))
    }

    /// Reads what has come, however little that is. It gives 0 at the end of the stream.
    pub fn read(
        &mut self,
        ctx: &mut SocketCtx,
        connection: Connection,
        buffer: &mut [u8],
    ) -> io::Result<usize> {
        self.stream_mut(connection)?.read(ctx, buffer)
    }

    /// Appends all that has come, and says whether the stream has ended.
    pub fn read_all(
        &mut self,
        ctx: &mut SocketCtx,
        connection: Connection,
        bytes: &mut Vec<u8>,
    ) -> io::Result<bool> {
        let (stream, start) = (self.stream_mut(connection)?, bytes.len());
        bytes.resize(start + stream.inflow.unread.len(), 0);
        stream.read(ctx, &mut bytes[start..])?;
        match stream.phase {
            Phase::Broken(kind) if !stream.inflow.has_ended() => Err(kind.into()),
            _ => Ok(stream.inflow.has_ended()),
        }
    }

    /// What a read would give, which is left unread.
    #[cfg(feature = "tokio")]
    pub(crate) fn peek(
        &mut self,
        ctx: &mut SocketCtx,
        connection: Connection,
    ) -> io::Result<&[u8]> {
        let stream = self.stream_mut(connection)?;
        if stream.inflow.unread.is_empty() {
            stream.read(ctx, &mut [0])?;
        }
        Ok(stream.inflow.unread.make_contiguous())
    }

    /// Whether a write would not have to wait.
    #[cfg(feature = "tokio")]
    pub(crate) fn is_writable(&self, connection: Connection) -> bool {
        self.stream(connection)
            .ok()
            .is_none_or(|it| it.phase != Phase::Open || it.outflow.room() > 0)
    }

    /// Writes as many of the bytes as there is room for, and gives their number.
    pub fn write(
        &mut self,
        ctx: &mut SocketCtx,
        connection: Connection,
        bytes: &[u8],
    ) -> io::Result<usize> {
        self.write_parts(ctx, connection, &mut [bytes].into_iter())
    }

    pub(crate) fn write_parts(
        &mut self,
        ctx: &mut SocketCtx,
        connection: Connection,
        parts: &mut dyn Iterator<Item = &[u8]>,
    ) -> io::Result<usize> {
        self.stream_mut(connection)?.write(ctx, parts)
    }

    /// Ends the stream that goes out. The other can still be read.
    pub fn shut_down(&mut self, ctx: &mut SocketCtx, connection: Connection) {
        self.change(ctx, connection, Stream::shut_down);
    }

    /// Lets a connection go, as every one must be, a failed one too. What was written is still
    /// sent, but if anything is unread or comes later, the other end is reset.
    pub fn close(&mut self, ctx: &mut SocketCtx, connection: Connection) {
        self.change(ctx, connection, Stream::release);
    }

    /// Closes every connection, as a system does when a program exits.
    pub fn close_all(&mut self, ctx: &mut SocketCtx) {
        let mut all = Vec::from_iter(self.streams.keys().copied());
        all.sort_unstable();
        all.into_iter().for_each(|connection| self.close(ctx, connection));
    }

    /// Whether a connection has sent something that has yet to be acknowledged.
    #[cfg(feature = "tokio")]
    pub(crate) fn is_sending(&self) -> bool {
        let is_whole = |it: &Stream| !matches!(it.phase, Phase::Broken(_));
        self.streams.values().any(|it| is_whole(it) && !it.outflow.is_all_acked())
    }

    /// Takes datagrams on a port, or on any free one if it is 0, and gives the port.
    pub fn bind(&mut self, port: u16) -> io::Result<u16> {
        self.bind_to(port, Reach::Anyone)
    }

    pub(crate) fn bind_to(&mut self, port: u16, reach: Reach) -> io::Result<u16> {
        self.mailboxes.bind(port, reach)
    }

    /// Frees a datagram port.
    pub fn unbind(&mut self, port: u16) {
        self.mailboxes.unbind(port);
    }

    /// Sends a datagram from one port to another. [`Address::LAN`] broadcasts it.
    pub fn send_to(
        &mut self,
        ctx: &mut SocketCtx,
        from: u16,
        (peer, to): (Address, u16),
        bytes: &[u8],
    ) -> io::Result<()> {
        if bytes.len() > LARGEST_DATAGRAM {
            let words = format!("a datagram holds at most {LARGEST_DATAGRAM} bytes");
            return Err(io::Error::new(ErrorKind::InvalidInput, words));
        }
        let body = Body::Datagram { from, to, bytes: Bytes(bytes.to_vec()) };
        let packet = Packet::new(ctx, Head::default(), body);
        ctx.send(peer, packet);
        Ok(())
    }

    /// The next datagram that waits at a port.
    pub fn receive(&mut self, port: u16) -> io::Result<Datagram> {
        self.mailboxes.take(port)
    }

    /// Takes in a packet.
    pub fn on_packet(&mut self, ctx: &mut SocketCtx, from: Address, packet: Packet) {
        let (head, is_own) = (packet.head, from == ctx.me());
        let id = Connection(head.to);
        let fits = |it: &Stream| match it.phase {
            Phase::Connecting => it.remote == from,
            Phase::Broken(_) => false,
            Phase::Accepting | Phase::Open => (it.remote, it.their_id) == (from, head.from),
        };
        match packet.body {
            Body::Datagram { from: port, to, bytes } => {
                if let Some(waiting) =
                    self.mailboxes.open_to(to, is_own).filter(|it| it.len() < MOST_DATAGRAMS)
                {
                    waiting.push_back(Datagram { from: (from, port), bytes: bytes.0 });
                    self.events.push_back(Event::Datagram(to));
                }
            }
            Body::Connect { .. } if self.accepted.contains_key(&(from, head.from)) => {}
            Body::Connect { from: port, to } if self.listeners.open_to(to, is_own).is_some() => {
                let id = self.begin(ctx, from, Some(head.from), (to, port));
                self.accepted.insert((from, head.from), id);
            }
            _ if self.streams.get(&id).is_some_and(|it| fits(it)) => {
                self.change(ctx, id, |stream, ctx| stream.on_packet(ctx, packet));
                self.unsettled = Some(id);
                if !self.settles_later {
                    self.settle_receipts(ctx);
                }
            }
            Body::Reset => {}
            _ => {
                let head = Head { to: head.from, from: head.to, ..Head::default() };
                ctx.send(from.by_stream(), Packet { head, body: Body::Reset });
            }
        }
    }

    /// Takes in one of its timers.
    pub fn on_timer(&mut self, ctx: &mut SocketCtx, timer: SocketTimer) {
        let (SocketTimer::Resend(id) | SocketTimer::Ack(id) | SocketTimer::Cork(id)) = timer;
        self.change(ctx, id, |stream, ctx| stream.on_timer(ctx, timer));
    }

    /// Acts on a stream, and notes what that makes possible.
    fn change(
        &mut self,
        ctx: &mut SocketCtx,
        id: Connection,
        act: impl FnOnce(&mut Stream, &mut SocketCtx),
    ) {
        let Some(stream) = self.streams.get_mut(&id) else { return };
        let readable = |it: &Stream| (it.inflow.progress(), matches!(it.phase, Phase::Broken(_)));
        let (phase, was_full, before) =
            (stream.phase, stream.outflow.room() == 0, readable(stream));
        act(stream, ctx);
        if (phase, stream.phase) == (Phase::Accepting, Phase::Open) {
            match self.listeners.open_to(stream.ports.0, true) {
                Some(waiting) => {
                    waiting.push_back(id);
                    self.events.push_back(Event::Incoming(stream.ports.0));
                }
                None => stream.reset(ctx),
            }
        }
        if stream.is_over() {
            stream.fail(ctx, ErrorKind::NotConnected);
            let key = (stream.remote, stream.their_id);
            if self.accepted.get(&key) == Some(&id) {
                self.accepted.remove(&key);
            } else {
                self.listeners.unbind(stream.ports.0);
            }
            self.streams.remove(&id);
        } else if !stream.is_dropped() {
            let is_writable = stream.phase != phase || was_full && stream.outflow.room() > 0;
            self.events.extend(is_writable.then_some(Event::Writable(id)));
            self.events.extend((readable(stream) != before).then_some(Event::Readable(id)));
        }
    }

    fn stream(&self, connection: Connection) -> io::Result<&Stream> {
        let stream = self.streams.get(&connection).filter(|it| !it.is_dropped());
        Ok(stream.ok_or(ErrorKind::NotConnected)?)
    }

    fn stream_mut(&mut self, connection: Connection) -> io::Result<&mut Stream> {
        let stream = self.streams.get_mut(&connection).filter(|it| !it.is_dropped());
        Ok(stream.ok_or(ErrorKind::NotConnected)?)
    }
}

impl fmt::Debug for Sockets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sockets").field("connections", &self.streams.len()).finish()
    }
}
