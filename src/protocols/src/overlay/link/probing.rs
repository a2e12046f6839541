//! Finds out whether a silent peer is dead.

use std::time::Duration;

use sandtable_sim::actor::{Address, Context, Instant};
use serde::Serialize;

use super::frame::{Kind, Timer};
use super::{Frame, Link, LinkEvent, LinkTimer, Wire, on_wire};
use crate::overlay::Endpoint;

const PROBES_TO_DOUBT: u32 = 2;

impl<B: Clone + Serialize> Link<B> {
    /// Asks once for an answer, to measure a round trip.
    pub fn ping(&self, ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>, to: Address) {
        on_wire(ctx, |ctx| self.send_ping(ctx, to));
    }

    pub(super) fn send_ping(&self, ctx: &mut Wire<B>, to: Address) {
        ctx.send(to, Frame(Kind::Ping { life: self.life, stamp: ctx.now() }));
    }

    /// Pings a peer until it answers or fails.
    pub fn probe(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        peer: Endpoint,
    ) {
        on_wire(ctx, |ctx| {
            if self.contact(ctx, peer).is_none() {
                self.events.push_back(LinkEvent::Failed(peer, Vec::new()));
            } else if self.begin_probing(ctx, peer) {
                self.send_ping(ctx, peer.address);
            }
        });
    }

    /// Stops probing a peer, unless a message to it is unacknowledged.
    pub(crate) fn lose_interest(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        peer: Endpoint,
    ) {
        if !self.outbound.contains_key(&peer.address) {
            on_wire(ctx, |ctx| self.stop_probing(ctx, peer));
        }
    }

    /// Declares a peer failed without probing it, as when it has said goodbye.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use sandtable::PeerId;
    /// # use sandtable::actor::Recorder;
    /// # use sandtable::overlay::{Endpoint, Frame, Link, LinkEvent, LinkTimer};
    /// # let [me, peer] = [0, 1].map(|peer| Endpoint { address: PeerId(peer).address(), life: 0 });
    /// # let mut link = Link::<u32>::new(me, Duration::from_secs(4));
    /// # let mut host = Recorder::<Frame<u32>, LinkTimer>::new();
    /// link.send(&mut host.context(), peer, 7);
    /// link.give_up_on(&mut host.context(), peer);
    /// assert_eq!(link.poll_event(), Some(LinkEvent::Failed(peer, vec![7])));
    /// ```
    pub fn give_up_on(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        peer: Endpoint,
    ) {
        on_wire(ctx, |ctx| self.fail(ctx, peer));
    }

    pub(super) fn fail(&mut self, ctx: &mut Wire<B>, peer: Endpoint) {
        self.stop_probing(ctx, peer);
        let bodies = self.take_back(ctx, peer, &|_| true);
        self.events.push_back(LinkEvent::Failed(peer, bodies));
        self.flush(ctx);
    }

    /// Whether a peer has missed a few probes in a row.
    pub fn doubts(&self, peer: Endpoint) -> bool {
        self.known(peer).is_some_and(|contact| contact.missed >= Some(PROBES_TO_DOUBT))
    }

    pub(super) fn on_missed_probe(&mut self, ctx: &mut Wire<B>, peer: Endpoint) {
        let Some(missed) = self.contact(ctx, peer).and_then(|contact| contact.missed.as_mut())
        else {
            return;
        };
        *missed += 1;
        let missed = *missed;
        if missed >= self.loss.probes_needed() {
            let stretch = Some(self.patience.stretch(ctx.now()));
            self.contacts.entry(peer.address).and_modify(|it| it.failed_at_stretch = stretch);
            return self.fail(ctx, peer);
        }
        self.send_ping(ctx, peer.address);
        ctx.set_timer(LinkTimer(Timer::Probe(peer)), self.probe_interval(ctx.now(), peer));
        if missed == PROBES_TO_DOUBT {
            self.events.push_back(LinkEvent::Doubted(peer));
        }
    }

    /// A peer that is sending pieces has a full uplink, and its answers wait behind them. If it
    /// cannot hear this one, it soon gives up and sends no more.
    pub(super) fn put_off_verdict(&mut self, peer: Endpoint) {
        if let Some(contact) = self.contacts.get_mut(&peer.address) {
            contact.missed = contact.missed.min(Some(PROBES_TO_DOUBT));
        }
    }

    /// The first probes decide only whether to avoid the peer, so they are not stretched.
    fn probe_interval(&self, now: Instant, peer: Endpoint) -> Duration {
        let probes = self.loss.probes_needed();
        let interval = self.timeout(peer).min(self.longest_wait() / probes);
        let stretch = if self.doubts(peer) { self.patience.stretch(now) } else { 1 };
        interval.max(self.patience.least().saturating_mul(stretch) / probes)
    }

    pub(super) fn begin_probing(&mut self, ctx: &mut Wire<B>, peer: Endpoint) -> bool {
        let idle = self.contact(ctx, peer).filter(|contact| contact.missed.is_none());
        let begun = idle.map(|contact| contact.missed = Some(0)).is_some();
        if begun {
            ctx.set_timer(LinkTimer(Timer::Probe(peer)), self.probe_interval(ctx.now(), peer));
        }
        begun
    }

    pub(super) fn stop_probing(&mut self, ctx: &mut Wire<B>, peer: Endpoint) {
        let contact = self.contacts.get_mut(&peer.address).filter(|known| known.life == peer.life);
        if contact.and_then(|contact| contact.missed.take()).is_some() {
            ctx.cancel_timer(LinkTimer(Timer::Probe(peer)));
        }
    }
}
