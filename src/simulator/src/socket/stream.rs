//! One end of a connection, from its handshake to its close.

use std::io::{self, ErrorKind};
use std::time::Duration;

use super::inflow::Inflow;
use super::outflow::Outflow;
use super::packet::{Body, Head, Packet};
use super::{Connection, SocketCtx, SocketTimer, WINDOW};
use crate::actor::Address;

/// How long a receipt waits for a reply to travel with.
const ACK_DELAY: Duration = Duration::from_millis(40);
/// How long a ragged stream holds a write back, to join it to the next.
const CORK: Duration = Duration::from_millis(1);
/// How long an end that has been closed waits for the other to close.
const LINGER: Duration = Duration::from_secs(60);
/// As on Linux: about two minutes, and about fifteen.
const CONNECT_TRIES: u32 = 7;
const SEND_TRIES: u32 = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Connecting,
    /// It waits for the answer to its `Accept`, without which the `Connect` may be an old one.
    Accepting,
    Open,
    Broken(ErrorKind),
}

pub(super) struct Stream {
    id: Connection,
    pub remote: Address,
    pub their_id: u64,
    /// Its own, and the other end's.
    pub ports: (u16, u16),
    pub phase: Phase,
    pub inflow: Inflow,
    pub outflow: Outflow,
    /// Whether its owner has let it go.
    is_dropped: bool,
    is_ragged: bool,
    is_corked: bool,
    is_waiting: bool,
    owes_ack: bool,
    has_ack_timer: bool,
    /// How far the other end has been told that there is room.
    offered: u64,
    unanswered: u32,
}

impl Stream {
    /// Sends the first packet. `their_id` is known only at the end that accepts.
    pub fn begin(
        ctx: &mut SocketCtx,
        id: Connection,
        remote: Address,
        their_id: Option<u64>,
        ports: (u16, u16),
    ) -> Self {
        let mut stream = Self {
            id,
            remote,
            their_id: their_id.unwrap_or(0),
            ports,
            phase: if their_id.is_some() { Phase::Accepting } else { Phase::Connecting },
            inflow: Inflow::default(),
            outflow: Outflow::new(),
            is_dropped: false,
            is_ragged: ctx.rarely("ragged stream"),
            is_corked: false,
            is_waiting: false,
            owes_ack: false,
            has_ack_timer: false,
            offered: 0,
            unanswered: 0,
        };
        stream.outflow.timed = Some((0, ctx.now()));
        stream.greet(ctx);
        stream
    }

    fn greet(&mut self, ctx: &mut SocketCtx) {
        let (from, to) = self.ports;
        self.send(
            ctx,
            if self.phase == Phase::Accepting { Body::Accept } else { Body::Connect { from, to } },
        );
        self.wait(ctx, self.outflow.wait());
    }

    fn send(&mut self, ctx: &mut SocketCtx, body: Body) {
        self.send_at(ctx, self.outflow.furthest, body);
    }

    fn send_at(&mut self, ctx: &mut SocketCtx, at: u64, body: Body) {
        self.owes_ack = false;
        if std::mem::take(&mut self.has_ack_timer) {
            ctx.cancel_timer(SocketTimer::Ack(self.id));
        }
        let (received, room) = (self.inflow.progress(), self.inflow.room() as u32);
        self.offered = received + u64::from(room);
        let (to, from, is_resent) = (self.their_id, self.id.0, at < self.outflow.furthest);
        let head = Head { to, from, at, received, room, is_resent, is_corrupted: false };
        let packet = Packet::new(ctx, head, body);
        ctx.send(self.remote.by_stream(), packet);
    }

    fn wait(&mut self, ctx: &mut SocketCtx, time: Duration) {
        self.is_waiting = true;
        ctx.set_timer(SocketTimer::Resend(self.id), time);
    }

    fn stop_waiting(&mut self, ctx: &mut SocketCtx) {
        if std::mem::take(&mut self.is_waiting) {
            ctx.cancel_timer(SocketTimer::Resend(self.id));
        }
    }

    /// Sends all that may go, and says whether there was any.
    pub fn transmit(&mut self, ctx: &mut SocketCtx) -> bool {
        if self.phase != Phase::Open || self.is_corked {
            return false;
        }
        let before = self.outflow.sent;
        while let Some((at, body)) = self.outflow.next(self.is_ragged.then(|| ctx.rng())) {
            if at >= self.outflow.furthest && self.outflow.timed.is_none() {
                self.outflow.timed = Some((self.outflow.sent, ctx.now()));
            }
            self.send_at(ctx, at, body);
            self.outflow.furthest = self.outflow.furthest.max(self.outflow.sent);
        }
        if !self.is_waiting && !self.outflow.is_all_acked() {
            self.wait(ctx, self.outflow.wait());
        } else if !self.is_waiting && self.is_dropped {
            self.wait(ctx, LINGER);
        }
        self.outflow.sent > before
    }

    pub fn on_packet(&mut self, ctx: &mut SocketCtx, Packet { head, body }: Packet) {
        if let Body::Reset = body {
            let is_refused = self.phase == Phase::Connecting;
            return self.fail(
                ctx,
                if is_refused { ErrorKind::ConnectionRefused } else { ErrorKind::ConnectionReset },
            );
        }
        let has_opened = std::mem::replace(&mut self.phase, Phase::Open) != Phase::Open;
        let has_moved =
            self.outflow.on_receipt(ctx, head.received, head.received + u64::from(head.room));
        self.their_id = head.from;
        if has_opened || has_moved {
            self.stop_waiting(ctx);
        }
        // Nobody waits for a dropped stream, so answers alone do not keep it alive.
        if has_moved || !self.is_dropped {
            self.unanswered = 0;
        }
        let (is_data, mut is_urgent) = (matches!(body, Body::Data(_) | Body::Close), true);
        match body {
            Body::Data(bytes) => is_urgent = !self.inflow.take(head.at, bytes.0) || self.owes_ack,
            Body::Close => {
                // Its own `Close` is likely to follow, and to carry the receipt.
                is_urgent = self.inflow.end.replace(head.at).is_some() || self.outflow.is_closed;
            }
            Body::Ack => is_urgent = false,
            _ => {}
        }
        if self.is_dropped && !self.inflow.unread.is_empty() {
            return self.reset(ctx);
        }
        match (self.transmit(ctx), is_urgent) {
            (false, true) => self.send(ctx, Body::Ack),
            (false, false) => self.owes_ack |= is_data,
            (true, _) => {}
        }
    }

    /// Sees to it that a receipt goes in time, if no reply has taken it along.
    pub fn settle_receipt(&mut self, ctx: &mut SocketCtx) {
        if self.owes_ack
            && self.phase == Phase::Open
            && !std::mem::replace(&mut self.has_ack_timer, true)
        {
            ctx.set_timer(SocketTimer::Ack(self.id), ACK_DELAY);
        }
    }

    pub fn on_timer(&mut self, ctx: &mut SocketCtx, timer: SocketTimer) {
        match timer {
            SocketTimer::Ack(_) => self.send(ctx, Body::Ack),
            SocketTimer::Cork(_) => self.uncork(ctx),
            SocketTimer::Resend(_) => self.on_timeout(ctx),
        }
    }

    fn on_timeout(&mut self, ctx: &mut SocketCtx) {
        let is_open = self.phase == Phase::Open;
        (self.is_waiting, self.unanswered) = (false, self.unanswered + 1);
        let tries = if is_open { SEND_TRIES } else { CONNECT_TRIES };
        if self.unanswered >= tries || is_open && self.outflow.is_all_acked() {
            return self.fail(ctx, ErrorKind::TimedOut);
        }
        self.outflow.on_timeout();
        if !is_open {
            self.greet(ctx);
        } else if !self.transmit(ctx) && !self.is_corked {
            self.send(ctx, Body::Probe);
        }
    }

    fn uncork(&mut self, ctx: &mut SocketCtx) {
        if std::mem::take(&mut self.is_corked) {
            ctx.cancel_timer(SocketTimer::Cork(self.id));
        }
        self.transmit(ctx);
    }

    pub fn read(&mut self, ctx: &mut SocketCtx, buffer: &mut [u8]) -> io::Result<usize> {
        if self.inflow.unread.is_empty() && !self.inflow.has_ended() && !buffer.is_empty() {
            return Err(if let Phase::Broken(kind) = self.phase {
                kind
            } else {
                ErrorKind::WouldBlock
            }
            .into());
        }
        let count = self.inflow.read(buffer);
        let limit = self.inflow.progress() + self.inflow.room() as u64;
        if self.phase == Phase::Open && limit >= self.offered + WINDOW as u64 / 2 {
            self.send(ctx, Body::Ack);
        }
        Ok(count)
    }

    pub fn write(
        &mut self,
        ctx: &mut SocketCtx,
        parts: &mut dyn Iterator<Item = &[u8]>,
    ) -> io::Result<usize> {
        match self.phase {
            Phase::Broken(kind) if !self.inflow.has_ended() => return Err(kind.into()),
            Phase::Broken(_) => return Err(ErrorKind::BrokenPipe.into()),
            _ if self.outflow.is_closed => return Err(ErrorKind::BrokenPipe.into()),
            _ if self.outflow.room() == 0 => return Err(ErrorKind::WouldBlock.into()),
            _ => {}
        }
        let count = parts.map(|bytes| self.outflow.write(bytes)).sum();
        if self.is_ragged && !self.is_corked && ctx.rng().chance(0.4) {
            self.is_corked = true;
            ctx.set_timer(SocketTimer::Cork(self.id), CORK);
        }
        self.transmit(ctx);
        Ok(count)
    }

    pub fn shut_down(&mut self, ctx: &mut SocketCtx) {
        self.outflow.is_closed = true;
        self.uncork(ctx);
    }

    /// Its owner lets it go. What was written is still sent, unless something was never read.
    pub fn release(&mut self, ctx: &mut SocketCtx) {
        self.is_dropped = true;
        match self.phase {
            Phase::Open if !self.inflow.unread.is_empty() => self.reset(ctx),
            Phase::Connecting if self.outflow.is_all_acked() => {
                self.fail(ctx, ErrorKind::ConnectionAborted)
            }
            _ => self.shut_down(ctx),
        }
    }

    pub fn reset(&mut self, ctx: &mut SocketCtx) {
        if !matches!(self.phase, Phase::Broken(_)) {
            self.send(ctx, Body::Reset);
        }
        self.is_dropped = true;
        self.fail(ctx, ErrorKind::ConnectionAborted);
    }

    pub fn fail(&mut self, ctx: &mut SocketCtx, why: ErrorKind) {
        // Nobody has accepted it, so nobody would let it go.
        self.is_dropped |= self.phase == Phase::Accepting;
        self.phase = Phase::Broken(why);
        for timer in [SocketTimer::Resend, SocketTimer::Ack, SocketTimer::Cork] {
            ctx.cancel_timer(timer(self.id));
        }
    }

    pub fn is_dropped(&self) -> bool {
        self.is_dropped
    }

    /// Whether it can be forgotten.
    pub fn is_over(&self) -> bool {
        let is_broken = matches!(self.phase, Phase::Broken(_));
        self.is_dropped && (is_broken || self.inflow.has_ended() && self.outflow.is_all_acked())
    }
}
