//! Finds out whether a silent peer is dead.

use std::time::Duration;

use sandtable_sim::actor::{Address, Context};

use super::frame::{Kind, Timer};
use super::{Frame, Link, LinkEvent, LinkTimer};
use crate::overlay::Endpoint;

const PROBES_TO_DOUBT: u32 = 2;

impl<B: Clone> Link<B> {
    /// Asks once for an answer, to measure a round trip.
    pub fn ping(&self, ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>, to: Address) {
        ctx.send(to, Frame(Kind::Ping { life: self.life, stamp: ctx.now() }).into());
    }

    /// Pings a peer until it answers or fails.
    pub fn probe(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        peer: Endpoint,
    ) {
        if self.contact(ctx, peer).is_none() {
            self.events.push_back(LinkEvent::Failed(peer, Vec::new()));
        } else if self.begin_probing(ctx, peer) {
            self.ping(ctx, peer.address);
        }
    }

    /// Stops probing a peer, unless a message to it is unacknowledged.
    pub(crate) fn lose_interest(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        peer: Endpoint,
    ) {
        if self.unacknowledged.values().all(|outgoing| outgoing.to != peer) {
            self.stop_probing(ctx, peer);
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
        self.stop_probing(ctx, peer);
        let bodies = self.recall(ctx, peer, |_| true);
        self.events.push_back(LinkEvent::Failed(peer, bodies));
    }

    /// Whether a peer has missed a few probes in a row.
    pub fn doubts(&self, peer: Endpoint) -> bool {
        self.known(peer).is_some_and(|contact| contact.missed >= Some(PROBES_TO_DOUBT))
    }

    pub(super) fn on_missed_probe(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        peer: Endpoint,
    ) {
        let Some(missed) = self.contact(ctx, peer).and_then(|contact| contact.missed.as_mut())
        else {
            return;
        };
        *missed += 1;
        let missed = *missed;
        if missed >= self.loss.probes_needed() {
            return self.give_up_on(ctx, peer);
        }
        self.ping(ctx, peer.address);
        ctx.set_timer(LinkTimer(Timer::Probe(peer)).into(), self.probe_interval(peer));
        if missed == PROBES_TO_DOUBT {
            self.events.push_back(LinkEvent::Doubted(peer));
        }
    }

    fn probe_interval(&self, peer: Endpoint) -> Duration {
        let probes = self.loss.probes_needed();
        self.timeout(peer).clamp(self.patience / probes, self.longest_wait() / probes)
    }

    pub(super) fn begin_probing(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        peer: Endpoint,
    ) -> bool {
        let idle = self.contact(ctx, peer).filter(|contact| contact.missed.is_none());
        let begun = idle.map(|contact| contact.missed = Some(0)).is_some();
        if begun {
            ctx.set_timer(LinkTimer(Timer::Probe(peer)).into(), self.probe_interval(peer));
        }
        begun
    }

    pub(super) fn stop_probing(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        peer: Endpoint,
    ) {
        let contact = self.contacts.get_mut(&peer.address).filter(|known| known.life == peer.life);
        if contact.and_then(|contact| contact.missed.take()).is_some() {
            ctx.cancel_timer(LinkTimer(Timer::Probe(peer)).into());
        }
    }
}
