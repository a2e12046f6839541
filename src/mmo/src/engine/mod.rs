//! One player's engine. It handles a game's values as bytes, so it is compiled once for all games.

mod cheat;
mod controllers;
mod entities;
pub(crate) mod login;
mod mail;
mod own;
mod ring;

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};

pub(crate) use cheat::Cheat;
use controllers::Controller;
pub(super) use login::HEARTBEAT;
use login::Login;
use own::Own;
use ring::RingActor;
use sandtable_protocols::overlay::Endpoint;
use sandtable_protocols::overlay::lease::LeaseTimer;
use sandtable_sim::actor::{Actor, Address, Birth, Context, Instant};

use super::content::Download;
use super::event::RawEvent;
use super::groups::Groups;
use super::interest::CellServers;
use super::message::Message;
use super::objects::{Allowances, Replicas};
use super::streams::Streams;
use super::transport::{Arrival, Transport};
use super::{FRAME, Mode, Packet, Scene, Settings};

/// The name of one of a [`Player`](super::Player)'s timers, for an actor that wraps one.
///
/// ```
#[doc = example!(game)]
/// use sandtable::{Actor, Address, Ctx};
///
/// /// Counts the timers of a player whose game is `Listener`.
/// struct Counted(Player<Listener>, u32);
///
/// impl Actor for Counted {
///     type Message = Packet;
///     type Timer = Timer;
///
///     fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Timer) {
///         self.1 += 1;
///         self.0.on_timer(ctx, timer);
///     }
///     // The other handlers only pass the call on.
/// #   fn on_start(&mut self, ctx: &mut Ctx<Self>) { self.0.on_start(ctx) }
/// #   fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, it: Packet) { self.0.on_message(ctx, from, it) }
/// }
/// # let (mut sim, settings) = game(|centre| centre);
/// # let peer = sim.spawn(move |birth| Counted(Player::new(birth, &settings, Listener(Vec::new())), 0));
/// sim.run_for(10 * FRAME);
/// assert!(sim.view().actor::<Counted>(peer).unwrap().1 >= 10);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Timer(TimerKind);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum TimerKind {
    Frame,
    Ring(<RingActor as Actor>::Timer),
    Lease(u32, LeaseTimer),
}

pub(super) type Ctx<'a> = Context<'a, Packet, Timer>;

/// The engine inside a player. Checkers read it, and a game uses the [`Facade`](super::Facade).
pub(super) struct Engine {
    birth: Birth,
    settings: Settings,
    pub(super) net: Transport,
    login: Login,
    ring: Option<RingActor>,
    searching_since: Option<Instant>,
    streams: Streams,
    groups: Groups,
    controllers: BTreeMap<u32, Controller>,
    pub(super) download: Option<Download>,
    pub(super) scene: Scene,
    own: BTreeMap<u32, Own>,
    published: u32,
    pub(super) replicas: Replicas,
    allowances: Allowances,
    /// Who has lately sent it updates, and when, if its capacity is limited.
    senders: BTreeMap<Address, Instant>,
    cells: CellServers,
    /// The bytes a second of updates that this peer can take, if that is limited.
    pub(super) capacity: Option<u32>,
    pub(super) cheat: Option<Cheat>,
    /// The clock at the last frame.
    clock: Instant,
    pub(super) events: VecDeque<RawEvent>,
}

impl Engine {
    #[track_caller]
    pub(super) fn new(birth: &Birth, settings: &Settings) -> Self {
        let me = Endpoint::of(birth);
        Self {
            birth: *birth,
            settings: settings.checked(),
            net: Transport::new(me, settings),
            login: Login::default(),
            ring: None,
            searching_since: None,
            streams: Streams::new(me),
            groups: Groups::new(me),
            controllers: BTreeMap::new(),
            download: None,
            scene: Scene::default(),
            own: BTreeMap::new(),
            published: 0,
            replicas: Replicas::default(),
            allowances: Allowances::default(),
            senders: BTreeMap::new(),
            cells: CellServers::default(),
            capacity: None,
            cheat: None,
            clock: Instant::ZERO,
            events: VecDeque::new(),
        }
    }

    /// This life of this peer.
    pub fn me(&self) -> Endpoint {
        Endpoint::of(&self.birth)
    }

    /// Whether it has its certificate.
    pub fn is_logged_in(&self) -> bool {
        self.ring.is_some()
    }

    /// Whether it has said [`Online`](super::Event::Online).
    pub fn is_online(&self) -> bool {
        self.login.is_online
    }

    /// The mode that it last heard of.
    pub fn mode(&self) -> Mode {
        self.login.notice.mode
    }

    /// The far end and the relay of each of its tunnels in use.
    pub fn tunnels(&self) -> Vec<(Address, Address)> {
        self.net.tunnels(self.clock)
    }

    /// All that it has wanted to send, with what its uplink's budget made it drop.
    pub fn offered_bytes(&self) -> u64 {
        self.net.offered_bytes()
    }

    pub(super) fn set_public(&mut self, is_public: bool) {
        self.net.credentials.introduction.is_public = is_public;
    }

    pub(super) fn on_start(&mut self, ctx: &mut Ctx) {
        let first = ctx.rng().duration(FRAME / 10..FRAME);
        ctx.set_timer(Timer(TimerKind::Frame), first);
    }

    pub(super) fn on_packet(&mut self, ctx: &mut Ctx, from: Address, packet: Packet) {
        self.net.on_packet(ctx, from, packet);
        self.drain_arrivals(ctx);
    }

    /// Says whether it is time for a frame: first the game's, and then [`Self::on_frame`].
    pub(super) fn on_timer(&mut self, ctx: &mut Ctx, Timer(kind): Timer) -> bool {
        match kind {
            TimerKind::Frame => return true,
            TimerKind::Ring(timer) => self.with_ring(ctx, |ring, ctx| ring.on_timer(ctx, timer)),
            TimerKind::Lease(name, timer) => {
                self.with_lease(ctx, name, |it, ctx| it.on_timer(ctx, timer))
            }
        }
        false
    }

    pub(super) fn on_frame(&mut self, ctx: &mut Ctx) {
        self.clock = ctx.now();
        ctx.set_timer(Timer(TimerKind::Frame), FRAME);
        self.net.on_frame(ctx);
        self.go_online_if_ready(ctx);
        self.contact_centre(ctx);
        if self.searching_since.is_some() {
            self.update_entities(ctx);
        }
        self.serve_ring(ctx);
        self.send_mail(ctx);
        self.misbehave(ctx);
    }

    pub(super) fn on_leave(&mut self, ctx: &mut Ctx) {
        for name in Vec::from_iter(self.controllers.keys().copied()) {
            self.with_lease(ctx, name, |lease, ctx| lease.on_leave(ctx));
        }
        self.with_ring(ctx, |ring, ctx| ring.on_leave(ctx));
        for id in Vec::from_iter(self.entities().map(|entity| entity.id)) {
            _ = self.withdraw(ctx, id);
        }
    }

    /// Ends a handler.
    pub(super) fn flush(&mut self, ctx: &mut Ctx) {
        self.drain_arrivals(ctx);
        self.net.flush(ctx, self.copies());
    }

    fn drain_arrivals(&mut self, ctx: &mut Ctx) {
        while let Some(arrival) = self.net.poll() {
            match arrival {
                Arrival::Message(from, message) => self.on_message(ctx, from, message),
                Arrival::Met(peer) => {
                    self.streams.note_life(peer);
                    self.introduce_to_ring(peer.address);
                }
                Arrival::Caught(suspect, offence) => self.on_caught(ctx, suspect, offence),
                Arrival::FromGuest(..) => {}
            }
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx, from: Endpoint, message: Message) {
        let sender = from.address;
        match message {
            Message::Updates(updates) => self.on_updates(ctx, from, updates),
            Message::Gone(id) if id.owner == from || sender == self.settings.centre => {
                self.replicas.on_gone(ctx.now(), id);
            }
            Message::Mail(mail) => self.on_mail(ctx, from, mail),
            message if sender == self.settings.centre => self.on_centre_message(ctx, message),
            Message::Ring(frame) => {
                self.with_ring(ctx, |it, ctx| it.on_message(ctx, sender, frame))
            }
            Message::Lease { name, body } => {
                self.with_lease(ctx, name, |lease, ctx| lease.on_message(ctx, sender, body));
            }
            Message::Gossip(gossip) => self.on_gossip(ctx, sender, gossip),
            Message::Register(it) if it.by.owner == from => self.register(ctx, it),
            Message::Matches(matches) => self.on_matches(ctx, sender, matches),
            Message::Referral(referral) => self.on_referral(ctx, referral),
            Message::Enrol { host, member } => self.on_enrol(ctx, from, host, member),
            Message::Missed { group, next } => {
                let answer = self.groups.on_missed(ctx, group, next);
                answer.into_iter().for_each(|answer| _ = self.net.send(ctx, sender, answer));
            }
            Message::Lines { group, lines } => self.on_lines(ctx, group, &lines),
            _ => {}
        }
    }

    pub(super) fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(self);
        self.ring.iter().for_each(|ring| ring.parts(show));
    }
}
