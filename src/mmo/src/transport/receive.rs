//! Admits or refuses what comes in, and notices who replays or floods.

use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Turn};
use serde_bytes::ByteBuf;

use super::contact::{STALE, SessionState};
use super::{Arrival, Body, Bucket, Class, Control, Packet, Path, Transport};
use crate::codec::decode;
use crate::facts::Connected;
use crate::message::Message;
use crate::safeguards::{CHECK_CERTIFICATES, SPOT_FLOODS, SPOT_REPLAYS};
use crate::security::{Introduction, Rejection, Sealed, Session};
use crate::{Offence, OperatorKey};

/// A peer behind a NAT answers within this time, so that its mapping stays open.
const NUDGE_AFTER: Duration = Duration::from_secs(5);
/// So soon after a good packet, one of an unknown session is taken for a late one.
const STRAGGLING: Duration = Duration::from_secs(2);
/// How much faster another peer's clock may run than this one's.
const CLOCK_RATIO: f64 = 1.5;
/// Packets that were held up arrive together, so this many seconds' worth is no flood.
const MOST_BUNCHED_SECONDS: f64 = 120.0;

impl Transport {
    pub fn on_packet(&mut self, turn: &mut Turn, from: Address, packet: Packet) {
        self.on_body(turn, from, packet.path(), packet.body);
    }

    fn on_body(&mut self, turn: &mut Turn, from: Address, by: Path, body: Body) {
        if self.has_banned(from) {
            return;
        }
        match body {
            Body::Hello(hello) => self.on_hello(turn, from, by, hello),
            Body::Answer(answer) => self.on_answer(turn, from, by, &answer),
            Body::Sealed(sealed) => self.on_sealed(turn, from, by, &sealed),
            Body::Punch => self.say_hello(turn, from, Path::Direct),
            Body::Beacon => self.call(turn, from),
        }
    }

    fn is_certified(&self, turn: &Turn, at: Address, peer: &Introduction, key: &[u8; 32]) -> bool {
        let signed = self.operator_key.as_ref().zip(peer.certificate.as_ref());
        !turn.keeps(CHECK_CERTIFICATES)
            || signed.is_some_and(|(by, it)| it.is_valid(by, at, key, turn.now()))
    }

    fn on_hello(&mut self, turn: &mut Turn, from: Address, by: Path, hello: ByteBuf) {
        if self.credentials.introduction.certificate.is_none() {
            return;
        }
        let answered = self.contacts.get(&from).and_then(|contact| contact.answered.as_ref());
        let answer = match answered.filter(|(earlier, _)| *earlier == hello) {
            Some((_, answer)) => answer.clone(),
            None => {
                let Some((answer, session)) = self.answer(turn, from, &hello) else { return };
                let state = self.new_session(session);
                let contact = self.contact(turn, from);
                contact.add(state);
                contact.answered = Some((hello, answer.clone()));
                answer
            }
        };
        self.transmit(turn, from, by, Class::URGENT, Body::Answer(answer));
    }

    fn answer(&self, turn: &mut Turn, from: Address, hello: &[u8]) -> Option<(ByteBuf, Session)> {
        let life = self.peer_info(from).map_or(0, |known| known.endpoint.life);
        self.credentials.answer(turn, hello, |turn, peer, key| {
            let is_guest = peer.certificate.is_none() && turn.me() == self.centre;
            peer.life >= life && (is_guest || self.is_certified(turn, from, peer, key))
        })
    }

    fn on_answer(&mut self, turn: &mut Turn, from: Address, by: Path, answer: &[u8]) {
        let caller = self.dials.get_mut(&from).and_then(|dial| dial.caller.as_mut());
        let Some(session) = caller.and_then(|caller| caller.finish(answer)) else { return };
        if from == self.centre && self.operator_key.is_none() {
            self.operator_key =
                session.peer.operator_key.as_ref().and_then(OperatorKey::from_bytes);
        }
        if !self.is_certified(turn, from, &session.peer, &session.key) {
            self.dials.remove(&from);
            return;
        }
        let state = self.new_session(session);
        let contact = self.contact(turn, from);
        contact.add(state);
        let place = contact.sessions.len() - 1;
        if !self.begin_session(turn, from, by, place) {
            self.send_in_session(turn, from, &Message::Plumbing(Control::Nudge));
        }
    }

    fn new_session(&self, session: Session) -> SessionState {
        let credit = Bucket::holding(self.uplink as f64 / 8.0, session.began);
        SessionState { session, is_confirmed: false, credit }
    }

    /// Says whether anything had been waiting for it.
    fn begin_session(&mut self, turn: &mut Turn, peer: Address, path: Path, place: usize) -> bool {
        let contact = self.contact(turn, peer);
        contact.confirm(place);
        contact.take_path(path, turn.now());
        turn.observe(Connected { peer, path });
        self.arrivals.extend(self.peer_info(peer).map(|peer| Arrival::Met(peer.endpoint)));
        self.send_kept(turn, peer)
    }

    fn on_sealed(&mut self, turn: &mut Turn, from: Address, by: Path, sealed: &Sealed) {
        let rate = CLOCK_RATIO * self.uplink as f64 / 8.0;
        let states = self.contacts.get_mut(&from).map_or(&mut [][..], |it| &mut it.sessions);
        let Some(place) = states.iter().rposition(|state| state.session.id == sealed.session)
        else {
            // This peer has restarted or forgotten the session, and the sender cannot know.
            // But a straggler from an old session must not begin yet another.
            if self.contacts.get(&from).is_none_or(|it| turn.now() - it.heard >= STRAGGLING) {
                self.dial(turn, from);
            }
            return;
        };
        let state = &mut states[place];
        // What comes through a tunnel may be the relay's doing, so it proves nothing.
        let is_first_hand = !matches!(by, Path::Tunnel(_));
        let plain = match state.session.open(sealed) {
            Ok(plain) => plain,
            Err(Rejection::RepeatedTooOften) if is_first_hand && turn.keeps(SPOT_REPLAYS) => {
                return self.accuse(turn, from, Offence::Replay);
            }
            Err(_) => return,
        };
        state.credit.fill(turn.now(), rate, rate * MOST_BUNCHED_SECONDS);
        state.credit.take(sealed.bytes.len() as f64);
        let is_flood = state.credit.fill(turn.now(), rate, f64::MAX) < 0.0;
        if is_flood && from != self.centre && turn.keeps(SPOT_FLOODS) {
            return self.accuse(turn, from, Offence::Flood);
        }
        let sender = Endpoint { address: from, life: state.session.peer.life };
        let guest_key = state.session.peer.certificate.is_none().then_some(state.session.key);
        let is_confirmed = state.is_confirmed;
        self.contact(turn, from).heard_in = Some(sealed.session);
        if is_confirmed {
            self.note_path(turn, from, by);
        } else {
            self.begin_session(turn, from, by, place);
        }
        let promoted = self.contacts.get(&from).and_then(|contact| contact.promoted);
        match (decode(&plain), guest_key.filter(|&key| Some(key) != promoted)) {
            (Some(message), Some(key)) => {
                self.arrivals.push_back(Arrival::FromGuest(from, key, message));
            }
            (Some(message), None) => self.on_message(turn, sender, message),
            (None, _) => {}
        }
    }

    /// Follows a peer to a better path at once, and to a worse one when the better has gone quiet.
    fn note_path(&mut self, turn: &mut Turn, peer: Address, path: Path) {
        let (now, is_public) = (turn.now(), self.credentials.introduction.is_public);
        let contact = self.contact(turn, peer);
        let was_ready = contact.is_ready(now);
        if path == contact.path {
            contact.heard = now;
        } else if contact.would_follow(path, now) || now - contact.heard >= STALE {
            contact.take_path(path, now);
            turn.observe(Connected { peer, path });
        }
        let owes_nudge = !is_public && now - contact.sent >= NUDGE_AFTER;
        let has_answered = !was_ready && self.send_kept(turn, peer);
        if owes_nudge && !has_answered {
            self.send_in_session(turn, peer, &Message::Plumbing(Control::Nudge));
        }
    }

    fn on_message(&mut self, turn: &mut Turn, from: Endpoint, message: Message) {
        let is_from_centre = from.address == self.centre;
        match message {
            Message::Plumbing(Control::Called { by }) if is_from_centre => self.on_called(turn, by),
            Message::Plumbing(Control::Detour { peer, relay, at_once }) if is_from_centre => {
                self.on_detour(turn, peer, relay, at_once);
            }
            Message::Plumbing(Control::Relay { to, is_game, bytes }) => {
                self.relay(turn, from.address, to, is_game, bytes);
            }
            Message::Plumbing(Control::Reroute { peer, old, new }) if is_from_centre => {
                self.reroute(turn, peer, old, new);
            }
            // The centre takes a guest's address on trust, so it is never the end of a tunnel.
            Message::Plumbing(Control::Relayed { from: origin, bytes, .. }) => {
                let is_between_players = origin != self.centre && turn.me() != self.centre;
                if let Some(body) = decode(&bytes).filter(|_| is_between_players) {
                    self.on_body(turn, origin, Path::Tunnel(from.address), body);
                }
            }
            message => self.arrivals.push_back(Arrival::Message(from, message)),
        }
    }

    /// Lets a guest that has just been given a certificate go on in the sessions that it has, and
    /// in any whose hello is still on its way.
    pub fn promote(&mut self, guest: Address, key: [u8; 32]) {
        self.contacts.entry(guest).and_modify(|contact| contact.promoted = Some(key));
    }

    /// The key that a peer has proved to be its own.
    pub fn key_of(&self, peer: Address) -> Option<[u8; 32]> {
        Some(self.contacts.get(&peer)?.session()?.key)
    }
}

#[cfg(test)]
mod tests {
    use sandtable_sim::actor::{PeerId, Recorder};

    use super::*;
    use crate::codec::encode;
    use crate::{Operator, Settings};

    #[test]
    fn the_centre_takes_a_guest_in_person_but_never_on_a_relays_word() {
        let [centre, relay, victim] =
            [0, 1, 2].map(|it| Endpoint { address: PeerId(it).address(), life: 0 });
        let (settings, mut recorder) =
            (Settings::new(centre.address, None), Recorder::<(), ()>::new());
        let turn = &mut recorder.context();
        let mut net = Transport::new(centre, &settings);
        let certificate = Operator::seeded(1).certify(centre.address, &[0; 32], turn.now());
        net.credentials.introduction.certificate = Some(certificate);
        let hello =
            Body::Hello(Transport::new(relay, &settings).credentials.call(turn).unwrap().hello);
        let relayed =
            Control::Relayed { from: victim.address, is_game: false, bytes: encode(&hello) };
        net.on_message(turn, relay, Message::Plumbing(relayed));
        assert!(net.contacts.is_empty());
        net.on_body(turn, relay.address, Path::Direct, hello);
        assert!(net.contacts.contains_key(&relay.address));
    }
}
