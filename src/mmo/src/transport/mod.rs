//! Carries messages to any certified peer: sealed, within the uplink's budget, and across NATs.
//!
//! Like the network beneath it, it may lose and reorder them. It never repeats one.

mod contact;
mod dial;
mod lane;
mod pacer;
mod packet;
mod receive;
mod relay;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use contact::Contact;
use dial::Dial;
pub(super) use lane::Lane;
pub(super) use pacer::Bucket;
use pacer::{Class, Pacer};
pub(super) use packet::Body;
pub use packet::Packet;
use rustc_hash::FxHashMap;
use sandtable_protocols::overlay::Endpoint;
use sandtable_protocols::overlay::recent::Sweeper;
use sandtable_sim::actor::{Address, Context, Instant, Label, Turn};

use super::codec::encode;
use super::facts::Accused;
use super::message::{Control, Message};
use super::safeguards::{ENCRYPT_TUNNELS, PACE_UPLINK, PUNCH_HOLES};
use super::security::{Credentials, Introduction};
use super::{Level, Levels, Offence, OperatorKey, Path, Settings};

const IDLE_CONTACT: Duration = Duration::from_secs(300);

pub(super) enum Arrival {
    Message(Endpoint, Message),
    /// To the centre, from somebody without a certificate, who has this key.
    FromGuest(Address, [u8; 32], Message),
    /// A session has begun.
    Met(Endpoint),
    Caught(Address, Offence),
}

pub(super) struct PeerInfo {
    pub endpoint: Endpoint,
    pub is_public: bool,
}

pub(super) struct Transport {
    pub credentials: Credentials,
    pub operator_key: Option<OperatorKey>,
    /// Whether calls need the centre's help.
    pub has_nats: bool,
    centre: Address,
    levels: Levels,
    uplink: u64,
    contacts: FxHashMap<Address, Contact>,
    sweeper: Sweeper<64>,
    dials: BTreeMap<Address, Dial>,
    banned: BTreeSet<Address>,
    pacer: Pacer,
    next_shedding: Instant,
    arrivals: VecDeque<Arrival>,
}

impl Transport {
    /// It calls nobody until its owner has filled in the credentials' secret.
    pub fn new(me: Endpoint, settings: &Settings) -> Self {
        let introduction =
            Introduction { life: me.life, is_public: true, certificate: None, operator_key: None };
        Self {
            credentials: Credentials { secret: [0; 32], introduction },
            operator_key: settings.operator_key,
            has_nats: false,
            centre: settings.centre,
            levels: settings.levels,
            uplink: settings.uplink,
            contacts: FxHashMap::default(),
            sweeper: Sweeper::default(),
            dials: BTreeMap::new(),
            banned: BTreeSet::new(),
            pacer: Pacer::new(if me.address == settings.centre {
                settings.centre_uplink
            } else {
                Some(settings.uplink)
            }),
            next_shedding: Instant::ZERO,
            arrivals: VecDeque::new(),
        }
    }

    pub fn poll(&mut self) -> Option<Arrival> {
        self.arrivals.pop_front()
    }

    /// Sends a message, after a handshake if need be. Gives its size, or zero if it has to wait.
    pub fn send(&mut self, turn: &mut Turn, to: Address, message: Message) -> u64 {
        if to == turn.me() {
            let me = Endpoint { address: to, life: self.credentials.introduction.life };
            self.arrivals.push_back(Arrival::Message(me, message));
        } else if self.is_ready(turn, to) {
            return self.send_in_session(turn, to, &message);
        } else if let Some(dial) = self.dial(turn, to) {
            dial.keep(turn.now(), message);
        }
        0
    }

    fn send_in_session(&mut self, turn: &mut Turn, to: Address, message: &Message) -> u64 {
        let Some(contact) = self.contacts.get_mut(&to) else { return 0 };
        let path = contact.path;
        contact.sent = turn.now();
        if contact.is_probe_due(turn.now()) && turn.keeps(PUNCH_HOLES) {
            self.seal_and_send(turn, to, Path::Direct, &Message::Plumbing(Control::Nudge));
        }
        self.seal_and_send(turn, to, path, message)
    }

    fn seal_and_send(&mut self, turn: &mut Turn, to: Address, by: Path, message: &Message) -> u64 {
        let Some(session) = self.contacts.get_mut(&to).and_then(Contact::session_mut) else {
            return 0;
        };
        let is_relayed = matches!(by, Path::Tunnel(_)) && turn.keeps(ENCRYPT_TUNNELS);
        let level = if is_relayed { Level::Encrypted } else { message.level(&self.levels) };
        let sealed = session.seal(&encode(message), level, Label::of(message));
        let class = Class { lane: message.lane(), number: message.number().map(|it| (to, it)) };
        self.transmit(turn, to, by, class, Body::Sealed(sealed))
    }

    fn transmit(
        &mut self,
        turn: &mut Turn,
        to: Address,
        by: Path,
        class: Class,
        body: Body,
    ) -> u64 {
        let Path::Tunnel(relay) = by else {
            let to = if by == Path::Stream { to.by_stream() } else { to };
            return self.pacer.push(turn.now(), class, to, Packet::new(body, by == Path::Stream));
        };
        // A tunnel inside a tunnel could lead back into itself.
        if matches!(self.path_to(relay), Some(Path::Tunnel(_))) {
            return 0;
        }
        let (is_game, bytes) = (matches!(class.lane, Lane::Game | Lane::Cells), encode(&body));
        self.send(turn, relay, Message::Plumbing(Control::Relay { to, is_game, bytes }))
    }

    /// Tells the peers on this one's LAN to call it.
    pub fn announce_on_lan(&mut self, turn: &mut Turn) {
        self.transmit(turn, Address::LAN, Path::Direct, Class::URGENT, Body::Beacon);
    }

    /// Puts on the network as much as the budget allows.
    pub fn flush<T>(&mut self, ctx: &mut Context<Packet, T>, copies: u32) {
        if !ctx.keeps(PACE_UPLINK) {
            self.lift_limits();
        }
        while let Some((to, packet)) = self.pacer.pop(ctx.now()) {
            (1..copies).for_each(|_| ctx.send(to, packet.clone()));
            ctx.send(to, packet);
        }
    }

    pub fn lift_limits(&mut self) {
        self.pacer.lift_limits();
    }

    pub fn has_room(&self, lane: Lane) -> bool {
        self.pacer.has_room(lane)
    }

    /// Whether the message with this number has yet to leave.
    pub fn is_still_waiting(&self, to: Address, number: u64) -> bool {
        self.pacer.holds(to, number) || self.dials.get(&to).is_some_and(|dial| dial.keeps(number))
    }

    pub fn offered_bytes(&self) -> u64 {
        self.pacer.offered
    }

    /// Whether a message to this peer would leave without a handshake.
    pub fn is_ready(&self, turn: &Turn, peer: Address) -> bool {
        self.contacts.get(&peer).is_some_and(|contact| contact.is_ready(turn.now()))
    }

    pub fn path_to(&self, peer: Address) -> Option<Path> {
        self.contacts.get(&peer).filter(|it| it.session().is_some()).map(|contact| contact.path)
    }

    /// What a peer with which there is a session has said of itself.
    pub fn peer_info(&self, peer: Address) -> Option<PeerInfo> {
        let &Introduction { life, is_public, .. } = &self.contacts.get(&peer)?.session()?.peer;
        Some(PeerInfo { endpoint: Endpoint { address: peer, life }, is_public })
    }

    /// The far end and the relay of each tunnel through which something has come lately.
    pub fn tunnels(&self, now: Instant) -> Vec<(Address, Address)> {
        let ready = self.contacts.iter().filter(|(_, contact)| contact.is_ready(now));
        let mut tunnels = Vec::from_iter(ready.filter_map(|(&peer, contact)| match contact.path {
            Path::Tunnel(relay) => Some((peer, relay)),
            _ => None,
        }));
        tunnels.sort_unstable();
        tunnels
    }

    /// Has nothing more to do with a peer.
    pub fn ban(&mut self, peer: Address) {
        self.banned.insert(peer);
        self.disconnect(peer);
    }

    pub fn disconnect(&mut self, peer: Address) {
        self.contacts.remove(&peer);
        self.dials.remove(&peer);
    }

    /// A guest takes no calls, so only silence can tell it that the centre has lost their session.
    pub fn disconnect_if_silent(&mut self, turn: &Turn, peer: Address) {
        if self.contacts.get(&peer).is_some_and(|it| turn.now() - it.heard >= contact::STALE) {
            self.contacts.remove(&peer);
        }
    }

    pub fn has_banned(&self, peer: Address) -> bool {
        self.banned.contains(&peer)
    }

    /// Bans a peer for an offence that only it can have committed.
    pub fn accuse(&mut self, turn: &mut Turn, suspect: Address, offence: Offence) {
        if suspect != self.centre && !self.has_banned(suspect) {
            turn.observe(Accused { suspect, offence });
            self.ban(suspect);
            self.arrivals.push_back(Arrival::Caught(suspect, offence));
        }
    }

    fn contact(&mut self, turn: &Turn, peer: Address) -> &mut Contact {
        let now = turn.now();
        if self.sweeper.is_due(self.contacts.len()) {
            // The peer that is asked for may have just ended a long silence.
            let is_idle = |contact: &Contact| now - contact.heard.max(contact.sent) >= IDLE_CONTACT;
            self.contacts.retain(|&address, contact| address == peer || !is_idle(contact));
            self.sweeper.note_sweep(self.contacts.len());
        }
        self.contacts.entry(peer).or_insert_with(|| Contact::new(now))
    }
}
