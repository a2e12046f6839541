//! Reliable messages over a slow and lossy network, and the detection of dead peers.

mod arrivals;
mod contact;
mod frame;
mod outbound;
mod probing;
mod receiving;
mod sending;
#[cfg(test)]
mod tests;
mod throughput;
mod timing;
mod window;

use std::collections::VecDeque;
use std::time::Duration;

use contact::Contact;
pub use frame::{Frame, LinkEvent, LinkTimer};
use frame::{Kind, Timer};
use outbound::Outbound;
use rustc_hash::FxHashMap;
use sandtable_sim::actor::{Address, Context, Instant};
use serde::Serialize;
use timing::{FIRST_TIMEOUT, LossEstimate, Patience, RoundTrip};
use window::Window;

use super::Endpoint;
use super::recent::Sweeper;

const IDLE_CONTACT: Duration = Duration::from_secs(600);
/// Messages travel together up to this many bytes, which any path carries in one datagram.
const MOST_BUNDLED: u64 = 1200;
/// How long a receipt may wait for data to ride on, if its asker allows that.
const RECEIPT_DELAY: Duration = Duration::from_secs(1);

type Wire<'a, B> = Context<'a, Frame<B>, LinkTimer>;

/// Narrows its owner's context to the link's own messages and timers.
fn on_wire<B, R>(
    ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
    act: impl FnOnce(&mut Wire<B>) -> R,
) -> R {
    ctx.scope(Into::into, Into::into, act)
}

/// Delivers each message once, in any order, or reports its receiver as failed.
///
/// It learns the network only by measuring. Timeouts follow each peer's round trips, the bytes that
/// may be under way follow the wait in queues, and the number of probes before a verdict follows
/// the loss.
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
    patience: Patience,
    contacts: FxHashMap<Address, Contact>,
    sweeper: Sweeper<32>,
    outbound: FxHashMap<Address, Outbound<B>>,
    /// The peers that wait for the window, and those of them that go first.
    turns: VecDeque<Address>,
    urgent: VecDeque<Address>,
    /// The peers that are owed a receipt at once.
    creditors: Vec<Address>,
    /// Those whose receipts may wait, each with until when, the soonest first.
    patient_creditors: VecDeque<(Instant, Address)>,
    window: Window,
    is_corked: bool,
    /// How many it has made. A new contact's numbers begin above this, and so above any earlier one's.
    packets: u64,
    /// For how long in all messages have waited for a full uplink.
    congested_for: Duration,
    /// What that was when it last said that it is overloaded, if it still is.
    overloaded: Option<Duration>,
    last_receipt: Instant,
    /// The last reading at which this peer's clock was seen to stand still.
    stood_at: Option<Instant>,
    last_timeout: Option<Instant>,
    any_round_trip: RoundTrip,
    loss: LossEstimate,
    events: VecDeque<LinkEvent<B>>,
}

impl<B: Clone + Serialize> Link<B> {
    /// A link for this life of a peer. No peer counts as dead before `patience` of silence.
    pub fn new(me: Endpoint, patience: Duration) -> Self {
        Self {
            life: me.life,
            patience: Patience::new(patience),
            contacts: FxHashMap::default(),
            sweeper: Sweeper::default(),
            outbound: FxHashMap::default(),
            turns: VecDeque::new(),
            urgent: VecDeque::new(),
            creditors: Vec::new(),
            patient_creditors: VecDeque::new(),
            window: Window::new(patience),
            is_corked: false,
            packets: 0,
            congested_for: Duration::ZERO,
            overloaded: None,
            last_receipt: Instant::ZERO,
            stood_at: None,
            last_timeout: None,
            any_round_trip: RoundTrip::default(),
            loss: LossEstimate::new(),
            events: VecDeque::new(),
        }
    }

    pub(crate) fn patience(&self) -> Duration {
        self.patience.least()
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
        on_wire(ctx, |ctx| self.enqueue(ctx, to, body, false));
    }

    /// The same, ahead of all other messages that wait. It is for what keeps a peer in its place.
    pub fn send_urgently(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        to: Endpoint,
        body: B,
    ) {
        on_wire(ctx, |ctx| self.enqueue(ctx, to, body, true));
    }

    /// Keeps messages and receipts back until [`uncork`](Self::uncork), so that those for one peer
    /// travel together.
    pub fn cork(&mut self) {
        self.is_corked = true;
    }

    /// Sends what has been kept back, as far as the window allows.
    pub fn uncork(&mut self, ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>) {
        self.is_corked = false;
        on_wire(ctx, |ctx| self.flush(ctx));
    }

    /// Sends all that still waits, once, for a peer that is leaving.
    pub fn close(&mut self, ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>) {
        on_wire(ctx, |ctx| self.send_all(ctx));
    }

    /// Whether messages are waiting for room on the uplink. Asking again then only adds to the wait.
    pub fn is_congested(&self) -> bool {
        !self.turns.is_empty() && !self.window.has_room()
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
        on_wire(ctx, |ctx| {
            let bodies = self.take_back(ctx, to, &wanted);
            self.flush(ctx);
            bodies
        })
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
        self.patience.longest_wait()
    }

    /// A frame has arrived.
    pub fn on_frame(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        address: Address,
        frame: Frame<B>,
    ) {
        on_wire(ctx, |ctx| self.receive(ctx, address, frame));
    }

    /// One of the link's timers has run out.
    pub fn on_timer(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        timer: LinkTimer,
    ) {
        on_wire(ctx, |ctx| match timer.0 {
            Timer::Resend(address) => self.on_timeout(ctx, address),
            Timer::Ack => self.send_due_receipts(ctx),
            Timer::Probe(peer) => self.on_missed_probe(ctx, peer),
        });
    }

    fn known(&self, peer: Endpoint) -> Option<&Contact> {
        self.contacts.get(&peer.address).filter(|contact| contact.life == peer.life)
    }

    /// The record of a peer, unless a later life of it is known. An earlier one has then failed.
    fn contact(&mut self, ctx: &mut Wire<B>, peer: Endpoint) -> Option<&mut Contact> {
        let now = ctx.now();
        match self.contacts.get(&peer.address).map(|contact| contact.life) {
            Some(life) if life > peer.life => return None,
            Some(life) if life < peer.life => {
                self.fail(ctx, Endpoint { life, ..peer });
                self.contacts.remove(&peer.address);
            }
            None if self.sweeper.is_due(self.contacts.len()) => {
                self.contacts.retain(|address, known| {
                    known.missed.is_some()
                        || self.outbound.contains_key(address)
                        || now - known.last_used < IDLE_CONTACT
                });
                self.sweeper.note_sweep(self.contacts.len());
            }
            _ => {}
        }
        let contact = self
            .contacts
            .entry(peer.address)
            .or_insert_with(|| Contact::new(peer.life, self.packets + 1));
        contact.last_used = now;
        Some(contact)
    }
}
