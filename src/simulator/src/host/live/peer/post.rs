//! A live peer's frames, in and out.

use std::net::SocketAddr;
use std::time::{self, Duration};

use actix::{AsyncContext, Context, Handler};

use super::{Audience, LivePeer};
use crate::actor::{Instant, PeerId};
use crate::host::frame::{Body, Frame};
use crate::host::live::pipe::News;
use crate::host::live::shaper::Outbound;
use crate::host::live::sockets::Arrival;
use crate::sim::messages::MessageRef;

const ASK_INTERVAL: Duration = Duration::from_millis(200);

impl Handler<Arrival> for LivePeer {
    type Result = ();

    fn handle(&mut self, arrival: Arrival, ctx: &mut Context<Self>) {
        let decode = |bytes: Vec<u8>| {
            (self.codec.decode)(&bytes, self.report.run, &mut *self.outbox.messages)
        };
        let Frame { from, port, stamp, body } = match arrival.bytes.and_then(decode) {
            Ok(frame) => frame,
            Err(refusal) => return self.report.refused.count(refusal),
        };
        let source = SocketAddr::new(arrival.from, arrival.port.unwrap_or(port));
        if let Audience::Supervisor(supervisor) = &mut self.audience {
            supervisor.come_after(stamp);
        }
        from.into_iter().for_each(|life| self.directory.learn(life, source));
        match (body, from) {
            (Body::Message(message), Some(from)) => {
                self.last_heard = Some(source);
                self.deliver(ctx, from.peer.address(), message);
            }
            (Body::Knock { wanted, nonce }, _) => {
                let answer = self.directory.answer_knock(self.life.peer, source, wanted, nonce);
                answer.into_iter().for_each(|answer| self.signal(source, answer));
            }
            (Body::Where, _) => self.signal(source, Body::Addresses(self.directory.all())),
            (Body::Addresses(listed), _) => {
                self.directory.learn_from(arrival.from, listed);
                self.send_parked();
            }
            (Body::Message(message), None) => self.outbox.messages.discard(message),
            _ => {}
        }
    }
}

impl LivePeer {
    pub(super) fn send(&mut self, to: PeerId, message: MessageRef) {
        self.report.network.sent += 1;
        let Some(frame) = self.encode(Body::Message(message)) else {
            return self.report.network.dropped += 1;
        };
        self.report.network.bytes += frame.len() as u64;
        let is_repeated = self.shaper.accept(self.run_clock(), Outbound { to, frame });
        self.report.network.duplicated += u64::from(is_repeated);
    }

    /// Peers that run alone share no clock, and count from their own starts.
    fn run_clock(&self) -> Instant {
        Instant::ZERO
            + match &self.audience {
                Audience::Supervisor(supervisor) => supervisor.clock(),
                Audience::Caller(_) => self.born.elapsed(),
            }
    }

    /// Puts the frames whose latency has passed on the real network, and waits for the next.
    pub(super) fn send_due(&mut self, ctx: &mut Context<Self>) {
        while let Some(outbound) = self.shaper.pop_due(self.run_clock()) {
            self.transmit(ctx, outbound);
        }
        self.report.network.dropped += self.shaper.take_dropped();
        let hits = self.shaper.take_hits();
        if let Audience::Supervisor(supervisor) = &mut self.audience
            && !hits.is_empty()
        {
            supervisor.tell(News::Hits(hits));
        }
        let is_sooner = |&due: &Instant| self.send_alarm.is_none_or(|(_, set_for)| due < set_for);
        if let Some(due) = self.shaper.next_due().filter(is_sooner) {
            self.send_alarm.into_iter().for_each(|(alarm, _)| _ = ctx.cancel_future(alarm));
            let ring = |peer: &mut Self, ctx: &mut Context<Self>| {
                peer.send_alarm = None;
                peer.send_due(ctx);
            };
            self.send_alarm = Some((ctx.run_later(due - self.run_clock(), ring), due));
        }
    }

    fn transmit(&mut self, ctx: &mut Context<Self>, Outbound { to, frame }: Outbound) {
        let is_on_its_way = match self.directory.address_of(to) {
            _ if to == self.life.peer => {
                let (from, port) = (self.report.address.ip(), None);
                ctx.address().do_send(Arrival { from, port, bytes: Ok(frame) });
                true
            }
            Some(address) => self.sockets.send(address, frame),
            None => !to.address().is_special() && self.directory.park(to, frame),
        };
        self.report.network.dropped += u64::from(!is_on_its_way);
    }

    fn encode(&mut self, body: Body<MessageRef>) -> Option<Vec<u8>> {
        let stamp = match &mut self.audience {
            Audience::Supervisor(supervisor) => supervisor.stamp(),
            Audience::Caller(_) => 0,
        };
        let frame = Frame { from: Some(self.life), port: self.report.address.port(), stamp, body };
        let bytes = (self.codec.encode)(frame, self.report.run, &mut *self.outbox.messages);
        bytes.map_err(|refusal| self.report.refused.count(refusal)).ok()
    }

    /// Sends a frame of the host's own.
    fn signal(&mut self, to: SocketAddr, body: Body<MessageRef>) {
        if let Some(frame) = self.encode(body) {
            self.sockets.send(to, frame);
        }
    }

    pub(super) fn send_parked(&mut self) {
        for (address, frame) in self.directory.unpark() {
            let is_sent = address.is_some_and(|address| self.sockets.send(address, frame));
            self.report.network.dropped += u64::from(!is_sent);
        }
    }

    /// Whoever spoke last has most likely named the unknown peer.
    pub(super) fn ask_for_addresses(&mut self) {
        self.next_question = time::Instant::now() + ASK_INTERVAL;
        for address in self.last_heard.into_iter().chain(self.directory.next_to_ask()) {
            self.signal(address, Body::Where);
        }
    }
}
