//! Reliable messages over a lossy network, and the detection of dead peers.

mod contact;
mod frame;
#[cfg(test)]
mod tests;
mod timing;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Endpoint;
use super::safeguards::{CONFIRM_DEATHS, DROP_REPEATS};
use crate::actor::{Address, Context, Instant};
use contact::Contact;
pub use frame::{Frame, LinkEvent, LinkTimer};
use timing::{RoundTrip, Unanswered};

type Ctx<'a, B> = Context<'a, Frame<B>, LinkTimer>;

const FIRST_TIMEOUT: Duration = Duration::from_secs(1);
const PROBES_TO_DOUBT: u32 = 2;
/// Resends back off up to this power of two, lest large ones choke a slow uplink for good.
const MOST_DOUBLINGS: u32 = 5;
/// A pause or a hold makes one round trip of minutes. Were that believed, a lost message would wait
/// minutes to be resent, so no wait is longer than this many times the patience.
const LONGEST_WAIT: u32 = 4;
const IDLE_CONTACT: Duration = Duration::from_secs(600);

/// Delivers each message once, in any order, or reports its receiver as failed.
///
/// Timeouts follow each peer's measured round trips, and the number of probes before a verdict
/// follows the measured loss.
pub struct Link<B> {
    life: u32,
    patience: Duration,
    contacts: FxHashMap<Address, Contact>,
    sweep_at_len: usize,
    unacknowledged: BTreeMap<u64, Outgoing<B>>,
    next_number: u64,
    any_round_trip: RoundTrip,
    unanswered: Unanswered,
    events: VecDeque<LinkEvent<B>>,
}

struct Outgoing<B> {
    to: Endpoint,
    body: B,
    resends: u32,
}

impl<B: Clone> Link<B> {
    /// A link for this life of a peer. No peer counts as dead before `patience` of silence.
    pub fn new(me: Endpoint, patience: Duration) -> Self {
        Self {
            life: me.life,
            patience,
            contacts: FxHashMap::default(),
            sweep_at_len: 32,
            unacknowledged: BTreeMap::new(),
            next_number: 0,
            any_round_trip: RoundTrip::default(),
            unanswered: Unanswered::new(),
            events: VecDeque::new(),
        }
    }

    /// The next thing to tell the link's user. Ask after every other call.
    pub fn poll_event(&mut self) -> Option<LinkEvent<B>> {
        self.events.pop_front()
    }

    /// Sends a message until it is acknowledged or its receiver fails.
    pub fn send(&mut self, ctx: &mut Ctx<B>, to: Endpoint, body: B) {
        if self.contact(ctx, to).is_none() {
            return self.events.push_back(LinkEvent::Failed(to, vec![body]));
        }
        self.next_number += 1;
        self.unacknowledged.insert(self.next_number, Outgoing { to, body, resends: 0 });
        self.transmit(ctx, self.next_number);
    }

    /// Sends a message once, to whoever is at an address.
    pub fn send_once(&self, ctx: &mut Ctx<B>, to: Address, body: B) {
        ctx.send(to, Frame::Datagram { life: self.life, body });
    }

    /// Asks once for an answer, to measure a round trip.
    pub fn ping(&self, ctx: &mut Ctx<B>, to: Address) {
        ctx.send(to, Frame::Ping { life: self.life, stamp: ctx.now() });
    }

    /// Pings a peer until it answers or fails.
    pub fn probe(&mut self, ctx: &mut Ctx<B>, peer: Endpoint) {
        if self.contact(ctx, peer).is_none() {
            self.events.push_back(LinkEvent::Failed(peer, Vec::new()));
        } else if self.begin_probing(ctx, peer) {
            self.ping(ctx, peer.address);
        }
    }

    /// Stops probing a peer, unless a message to it is unacknowledged.
    pub fn lose_interest(&mut self, ctx: &mut Ctx<B>, peer: Endpoint) {
        if self.unacknowledged.values().all(|outgoing| outgoing.to != peer) {
            self.stop_probing(ctx, peer);
        }
    }

    /// Takes back some of the unacknowledged messages to a peer. They may have arrived.
    pub fn recall(
        &mut self,
        ctx: &mut Ctx<B>,
        to: Endpoint,
        wanted: impl Fn(&B) -> bool,
    ) -> Vec<B> {
        let matching =
            self.unacknowledged.iter().filter(|(_, out)| out.to == to && wanted(&out.body));
        let numbers: Vec<u64> = matching.map(|(&number, _)| number).collect();
        numbers.into_iter().filter_map(|number| Some(self.settle(ctx, number)?.body)).collect()
    }

    /// Declares a peer failed without probing it, as when it has said goodbye.
    pub fn give_up_on(&mut self, ctx: &mut Ctx<B>, peer: Endpoint) {
        self.stop_probing(ctx, peer);
        let bodies = self.recall(ctx, peer, |_| true);
        self.events.push_back(LinkEvent::Failed(peer, bodies));
    }

    /// The latest life that has been heard of at an address, or else the first.
    pub fn latest(&self, address: Address) -> Endpoint {
        Endpoint { address, life: self.contacts.get(&address).map_or(0, |contact| contact.life) }
    }

    /// Whether a peer has missed a few probes in a row.
    pub fn doubts(&self, peer: Endpoint) -> bool {
        self.known(peer).is_some_and(|contact| contact.missed >= Some(PROBES_TO_DOUBT))
    }

    /// The smoothed round trip to a peer, if one has been measured.
    pub fn round_trip(&self, peer: Endpoint) -> Option<Duration> {
        self.known(peer)?.round_trip.mean()
    }

    /// How long an answer from a peer may take.
    pub fn timeout(&self, peer: Endpoint) -> Duration {
        let measured = self.known(peer).and_then(|contact| contact.round_trip.timeout());
        measured.map_or_else(|| self.any_timeout(), |timeout| timeout.min(self.longest_wait()))
    }

    /// How long an answer from a stranger may take.
    pub fn any_timeout(&self) -> Duration {
        self.any_round_trip.timeout().unwrap_or_default().clamp(FIRST_TIMEOUT, self.longest_wait())
    }

    fn longest_wait(&self) -> Duration {
        self.patience.saturating_mul(LONGEST_WAIT).max(FIRST_TIMEOUT)
    }

    /// A frame has arrived.
    pub fn on_frame(&mut self, ctx: &mut Ctx<B>, address: Address, frame: Frame<B>) {
        let (from, life) = (Endpoint { address, life: frame.life() }, self.life);
        let Some(contact) = self.contact(ctx, from) else { return };
        let ack = |number, stamp| Frame::Ack { life, to_life: from.life, number, stamp };
        match frame {
            Frame::Data { to_life, number, floor, stamp, body, .. } if to_life == life => {
                ctx.send(address, ack(Some(number), stamp));
                if contact.accept(number, floor) || !ctx.keeps(DROP_REPEATS) {
                    self.events.push_back(LinkEvent::Received(from, body));
                }
            }
            // Data for an earlier life gets a bare answer, which shows that that life is over.
            Frame::Data { stamp, .. } | Frame::Ping { stamp, .. } => {
                ctx.send(address, ack(None, stamp))
            }
            Frame::Datagram { body, .. } => self.events.push_back(LinkEvent::Received(from, body)),
            Frame::Ack { to_life, number, stamp, .. } if to_life == life => {
                self.on_ack(ctx, from, number, stamp);
            }
            Frame::Ack { .. } => {}
        }
    }

    /// Only an answer clears a doubt: anything else would not show that the peer hears this one.
    fn on_ack(&mut self, ctx: &mut Ctx<B>, from: Endpoint, number: Option<u64>, stamp: Instant) {
        let sample = (ctx.now() - stamp).min(self.longest_wait());
        self.any_round_trip.measure(sample);
        self.contacts.entry(from.address).and_modify(|contact| contact.round_trip.measure(sample));
        self.stop_probing(ctx, from);
        match number {
            None => self.events.push_back(LinkEvent::Answered(from, sample)),
            Some(number) => {
                let resends = self.settle(ctx, number).map(|outgoing| outgoing.resends);
                resends.into_iter().for_each(|resends| self.unanswered.note_answer_after(resends));
            }
        }
    }

    /// One of the link's timers has run out.
    pub fn on_timer(&mut self, ctx: &mut Ctx<B>, timer: LinkTimer) {
        match timer {
            LinkTimer::Resend(number) => {
                let Some(outgoing) = self.unacknowledged.get_mut(&number) else { return };
                outgoing.resends += 1;
                let to = outgoing.to;
                if !ctx.keeps(CONFIRM_DEATHS) {
                    return self.give_up_on(ctx, to);
                }
                self.transmit(ctx, number);
                self.begin_probing(ctx, to);
            }
            LinkTimer::Probe(peer) => self.on_missed_probe(ctx, peer),
        }
    }

    fn on_missed_probe(&mut self, ctx: &mut Ctx<B>, peer: Endpoint) {
        let Some(missed) = self.contact(ctx, peer).and_then(|contact| contact.missed.as_mut())
        else {
            return;
        };
        *missed += 1;
        let missed = *missed;
        if missed >= self.unanswered.probes_needed() {
            return self.give_up_on(ctx, peer);
        }
        self.ping(ctx, peer.address);
        ctx.set_timer(LinkTimer::Probe(peer), self.probe_interval(peer));
        if missed == PROBES_TO_DOUBT {
            self.events.push_back(LinkEvent::Doubted(peer));
        }
    }

    fn probe_interval(&self, peer: Endpoint) -> Duration {
        let probes = self.unanswered.probes_needed();
        self.timeout(peer).clamp(self.patience / probes, self.longest_wait() / probes)
    }

    fn begin_probing(&mut self, ctx: &mut Ctx<B>, peer: Endpoint) -> bool {
        let idle = self.contact(ctx, peer).filter(|contact| contact.missed.is_none());
        let begun = idle.map(|contact| contact.missed = Some(0)).is_some();
        if begun {
            ctx.set_timer(LinkTimer::Probe(peer), self.probe_interval(peer));
        }
        begun
    }

    fn stop_probing(&mut self, ctx: &mut Ctx<B>, peer: Endpoint) {
        let contact = self.contacts.get_mut(&peer.address).filter(|known| known.life == peer.life);
        if contact.and_then(|contact| contact.missed.take()).is_some() {
            ctx.cancel_timer(LinkTimer::Probe(peer));
        }
    }

    fn transmit(&mut self, ctx: &mut Ctx<B>, number: u64) {
        let Outgoing { to, ref body, resends } = self.unacknowledged[&number];
        let floor = self.unacknowledged.first_key_value().map_or(number, |(&first, _)| first);
        let (life, to_life, stamp, body) = (self.life, to.life, ctx.now(), body.clone());
        ctx.send(to.address, Frame::Data { life, to_life, number, floor, stamp, body });
        let backoff = 1 << resends.saturating_sub(1).min(MOST_DOUBLINGS);
        ctx.set_timer(
            LinkTimer::Resend(number),
            self.timeout(to).saturating_mul(backoff).min(self.longest_wait()),
        );
    }

    fn settle(&mut self, ctx: &mut Ctx<B>, number: u64) -> Option<Outgoing<B>> {
        ctx.cancel_timer(LinkTimer::Resend(number));
        self.unacknowledged.remove(&number)
    }

    fn known(&self, peer: Endpoint) -> Option<&Contact> {
        self.contacts.get(&peer.address).filter(|contact| contact.life == peer.life)
    }

    /// The record of a peer, unless a later life of it is known. An earlier one has then failed.
    fn contact(&mut self, ctx: &mut Ctx<B>, peer: Endpoint) -> Option<&mut Contact> {
        let now = ctx.now();
        match self.contacts.get(&peer.address).map(|contact| contact.life) {
            Some(life) if life > peer.life => return None,
            Some(life) if life < peer.life => {
                self.give_up_on(ctx, Endpoint { life, ..peer });
                self.contacts.remove(&peer.address);
            }
            None if self.contacts.len() >= self.sweep_at_len => {
                self.contacts.retain(|_, known| {
                    known.missed.is_some() || now - known.last_used < IDLE_CONTACT
                });
                self.sweep_at_len = 2 * self.contacts.len().max(16);
            }
            _ => {}
        }
        let contact = self.contacts.entry(peer.address).or_insert_with(|| Contact::new(peer.life));
        contact.last_used = now;
        Some(contact)
    }
}
