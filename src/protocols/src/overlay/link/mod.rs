//! Reliable messages over a lossy network, and the detection of dead peers.

mod contact;
mod frame;
mod probing;
#[cfg(test)]
mod tests;
mod timing;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use contact::Contact;
pub use frame::{Frame, LinkEvent, LinkTimer};
use frame::{Kind, Timer};
use rustc_hash::FxHashMap;
use sandtable_sim::actor::{Address, Context, Instant};
use timing::{LossEstimate, RoundTrip};

use super::Endpoint;
use super::recent::Sweeper;
use super::safeguards::{CONFIRM_DEATHS, DROP_REPEATS};

const FIRST_TIMEOUT: Duration = Duration::from_secs(1);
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
///
/// Its methods take the context of the actor or layer that owns it, whose message type must be
/// `From<Frame<B>>` and whose timer type `From<LinkTimer>`.
///
/// ```
/// use std::time::Duration;
///
/// use sandtable::overlay::{Endpoint, Frame, Link, LinkEvent, LinkTimer};
/// use sandtable::{Actor, Address, Ctx, Sim};
///
/// struct Counter {
///     link: Link<u32>,
///     other: Address,
///     sum: u32,
/// }
///
/// impl Actor for Counter {
///     type Message = Frame<u32>;
///     type Timer = LinkTimer;
///
///     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
///         (1..=10).for_each(|number| self.link.send(ctx, self.link.latest(self.other), number));
///     }
///
///     fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, frame: Frame<u32>) {
///         self.link.on_frame(ctx, from, frame);
///         while let Some(event) = self.link.poll_event() {
///             if let LinkEvent::Received(_, number) = event {
///                 self.sum += number;
///             }
///         }
///     }
///
///     fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: LinkTimer) {
///         self.link.on_timer(ctx, timer);
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.network().loss(0.2).duplicate(0.2);
/// sim.spawn_many(2, |birth| Counter {
///     link: Link::new(Endpoint::of(birth), Duration::from_secs(4)),
///     other: birth.group().iter().find(|&it| it != birth.address()).unwrap(),
///     sum: 0,
/// });
/// sim.run_for("1m");
/// assert!(sim.view().actors::<Counter>().all(|counter| counter.sum == 55));
/// ```
///
/// An answer to a ping measures the round trip, which then sets the timeout:
///
/// ```
/// # use std::time::Duration;
/// # use sandtable::PeerId;
/// # use sandtable::actor::Recorder;
/// # use sandtable::overlay::{Endpoint, Frame, Link, LinkEvent, LinkTimer};
/// # let [me, peer] = [0, 1].map(|peer| Endpoint { address: PeerId(peer).address(), life: 0 });
/// # let mut link = Link::<u32>::new(me, Duration::from_secs(4));
/// # let mut host = Recorder::<Frame<u32>, LinkTimer>::new();
/// # let mut their_link = Link::<u32>::new(peer, Duration::from_secs(4));
/// # let mut their_host = Recorder::<Frame<u32>, LinkTimer>::for_peer(PeerId(1));
/// link.ping(&mut host.context(), peer.address);
/// their_link.on_frame(&mut their_host.context(), me.address, host.take_sent().remove(0).1);
/// host.advance(Duration::from_millis(100));
/// link.on_frame(&mut host.context(), peer.address, their_host.take_sent().remove(0).1);
/// assert_eq!(link.round_trip(peer), Some(Duration::from_millis(100)));
/// assert_eq!([link.timeout(peer), link.any_timeout()].map(|it| it.as_millis()), [300, 1000]);
/// ```
///
/// A peer that misses its probes is doubted well before it fails:
///
/// ```
/// # use std::time::Duration;
/// # use sandtable::PeerId;
/// # use sandtable::actor::Recorder;
/// # use sandtable::overlay::{Endpoint, Frame, Link, LinkEvent, LinkTimer};
/// # let [me, peer] = [0, 1].map(|peer| Endpoint { address: PeerId(peer).address(), life: 0 });
/// # let mut link = Link::<u32>::new(me, Duration::from_secs(4));
/// # let mut host = Recorder::<Frame<u32>, LinkTimer>::new();
/// link.probe(&mut host.context(), peer);
/// while !link.doubts(peer) {
///     let timer = host.fire_next_timer().unwrap();
///     link.on_timer(&mut host.context(), timer);
/// }
/// assert_eq!(link.poll_event(), Some(LinkEvent::Doubted(peer)));
/// assert_eq!(link.poll_event(), None);
/// ```
pub struct Link<B> {
    life: u32,
    patience: Duration,
    contacts: FxHashMap<Address, Contact>,
    sweeper: Sweeper<32>,
    unacknowledged: BTreeMap<u64, Outgoing<B>>,
    next_number: u64,
    any_round_trip: RoundTrip,
    loss: LossEstimate,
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
            sweeper: Sweeper::default(),
            unacknowledged: BTreeMap::new(),
            next_number: 0,
            any_round_trip: RoundTrip::default(),
            loss: LossEstimate::new(),
            events: VecDeque::new(),
        }
    }

    pub(crate) fn patience(&self) -> Duration {
        self.patience
    }

    /// The next thing to tell the link's user. Ask after every other call.
    pub fn poll_event(&mut self) -> Option<LinkEvent<B>> {
        self.events.pop_front()
    }

    /// Sends a message until it is acknowledged or its receiver fails.
    pub fn send(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        to: Endpoint,
        body: B,
    ) {
        if self.contact(ctx, to).is_none() {
            return self.events.push_back(LinkEvent::Failed(to, vec![body]));
        }
        self.next_number += 1;
        self.unacknowledged.insert(self.next_number, Outgoing { to, body, resends: 0 });
        self.transmit(ctx, self.next_number);
    }

    /// Sends a message once, to whoever is at an address.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use sandtable::PeerId;
    /// # use sandtable::actor::Recorder;
    /// # use sandtable::overlay::{Endpoint, Frame, Link, LinkEvent, LinkTimer};
    /// # let [me, peer] = [0, 1].map(|peer| Endpoint { address: PeerId(peer).address(), life: 0 });
    /// # let mut link = Link::<u32>::new(me, Duration::from_secs(4));
    /// # let mut host = Recorder::<Frame<u32>, LinkTimer>::new();
    /// link.send_once(&mut host.context(), peer.address, 7);
    /// assert_eq!((host.take_sent().len(), host.fire_next_timer()), (1, None));
    /// ```
    pub fn send_once(
        &self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        to: Address,
        body: B,
    ) {
        ctx.send(to, Frame(Kind::Datagram { life: self.life, body }).into());
    }

    /// Takes back some of the unacknowledged messages to a peer. They may have arrived.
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
    /// link.send(&mut host.context(), peer, 8);
    /// assert_eq!(link.recall(&mut host.context(), peer, |&body| body == 8), [8]);
    /// ```
    pub fn recall(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        to: Endpoint,
        wanted: impl Fn(&B) -> bool,
    ) -> Vec<B> {
        let matching =
            self.unacknowledged.iter().filter(|(_, out)| out.to == to && wanted(&out.body));
        let numbers: Vec<u64> = matching.map(|(&number, _)| number).collect();
        numbers.into_iter().filter_map(|number| Some(self.settle(ctx, number)?.body)).collect()
    }

    /// The latest life that has been heard of at an address, or else the first.
    pub fn latest(&self, address: Address) -> Endpoint {
        Endpoint { address, life: self.contacts.get(&address).map_or(0, |contact| contact.life) }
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
    pub fn on_frame(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        address: Address,
        frame: Frame<B>,
    ) {
        let (from, life) = (Endpoint { address, life: frame.life() }, self.life);
        let Some(contact) = self.contact(ctx, from) else { return };
        let ack =
            |number, stamp| Frame(Kind::Ack { life, to_life: from.life, number, stamp }).into();
        match frame.0 {
            Kind::Data { to_life, number, floor, stamp, body, .. } if to_life == life => {
                ctx.send(address, ack(Some(number), stamp));
                if contact.accept(number, floor) || !ctx.keeps(DROP_REPEATS) {
                    self.events.push_back(LinkEvent::Received(from, body));
                }
            }
            // Data for an earlier life gets a bare answer, which shows that that life is over.
            Kind::Data { stamp, .. } | Kind::Ping { stamp, .. } => {
                ctx.send(address, ack(None, stamp))
            }
            Kind::Datagram { body, .. } => self.events.push_back(LinkEvent::Received(from, body)),
            Kind::Ack { to_life, number, stamp, .. } if to_life == life => {
                self.on_ack(ctx, from, number, stamp);
            }
            Kind::Ack { .. } => {}
        }
    }

    /// Only an answer clears a doubt: anything else would not show that the peer hears this one.
    fn on_ack(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        from: Endpoint,
        number: Option<u64>,
        stamp: Instant,
    ) {
        let sample = (ctx.now() - stamp).min(self.longest_wait());
        self.any_round_trip.measure(sample);
        self.contacts.entry(from.address).and_modify(|contact| contact.round_trip.measure(sample));
        self.stop_probing(ctx, from);
        match number {
            None => self.events.push_back(LinkEvent::Answered(from, sample)),
            Some(number) => {
                let resends = self.settle(ctx, number).map(|outgoing| outgoing.resends);
                resends.into_iter().for_each(|resends| self.loss.note_answer_after(resends));
            }
        }
    }

    /// One of the link's timers has run out.
    pub fn on_timer(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        timer: LinkTimer,
    ) {
        match timer.0 {
            Timer::Resend(number) => {
                let Some(outgoing) = self.unacknowledged.get_mut(&number) else { return };
                outgoing.resends += 1;
                let to = outgoing.to;
                if !ctx.keeps(CONFIRM_DEATHS) {
                    return self.give_up_on(ctx, to);
                }
                self.transmit(ctx, number);
                self.begin_probing(ctx, to);
            }
            Timer::Probe(peer) => self.on_missed_probe(ctx, peer),
        }
    }

    fn transmit(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        number: u64,
    ) {
        let Outgoing { to, ref body, resends } = self.unacknowledged[&number];
        let floor = self.unacknowledged.first_key_value().map_or(number, |(&first, _)| first);
        let data = Kind::Data {
            life: self.life,
            to_life: to.life,
            number,
            floor,
            stamp: ctx.now(),
            body: body.clone(),
        };
        ctx.send(to.address, Frame(data).into());
        let backoff = 1 << resends.saturating_sub(1).min(MOST_DOUBLINGS);
        ctx.set_timer(
            LinkTimer(Timer::Resend(number)).into(),
            self.timeout(to).saturating_mul(backoff).min(self.longest_wait()),
        );
    }

    fn settle(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        number: u64,
    ) -> Option<Outgoing<B>> {
        ctx.cancel_timer(LinkTimer(Timer::Resend(number)).into());
        self.unacknowledged.remove(&number)
    }

    fn known(&self, peer: Endpoint) -> Option<&Contact> {
        self.contacts.get(&peer.address).filter(|contact| contact.life == peer.life)
    }

    /// The record of a peer, unless a later life of it is known. An earlier one has then failed.
    fn contact(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        peer: Endpoint,
    ) -> Option<&mut Contact> {
        let now = ctx.now();
        match self.contacts.get(&peer.address).map(|contact| contact.life) {
            Some(life) if life > peer.life => return None,
            Some(life) if life < peer.life => {
                self.give_up_on(ctx, Endpoint { life, ..peer });
                self.contacts.remove(&peer.address);
            }
            None if self.sweeper.is_due(self.contacts.len()) => {
                self.contacts.retain(|_, known| {
                    known.missed.is_some() || now - known.last_used < IDLE_CONTACT
                });
                self.sweeper.note_sweep(self.contacts.len());
            }
            _ => {}
        }
        let contact = self.contacts.entry(peer.address).or_insert_with(|| Contact::new(peer.life));
        contact.last_used = now;
        Some(contact)
    }
}
