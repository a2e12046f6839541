//! Gets a hello through: by datagram, through a punched hole, by stream, or through a relay.

use std::time::Duration;

use sandtable_protocols::overlay::recent::Latest;
use sandtable_sim::actor::{Address, Instant, Turn};

use super::{Body, Class, Control, Lane, Path, Transport};
use crate::message::Message;
use crate::safeguards::{OPEN_TUNNELS, PUNCH_HOLES};
use crate::security::Caller;

/// The waits after each hello. The last is repeated.
const WAITS: [Duration; 5] = {
    let (short, long) = (Duration::from_millis(450), Duration::from_secs(1));
    [short, short, short, long, Duration::from_secs(2)]
};
const TRIES_BEFORE_STREAM: usize = 2;
const TRIES_BEFORE_TUNNEL: usize = 3;
/// A dial ends when nobody has wanted it for this long.
const PATIENCE: Duration = Duration::from_secs(4);
const LONGEST_KEPT: Duration = Duration::from_millis(2500);
const MOST_KEPT: usize = 16;
const MOST_DIALS: usize = 4096;

pub(super) struct Dial {
    pub caller: Option<Caller>,
    tries: usize,
    next_try: Instant,
    wanted: Instant,
    detour: Option<Detour>,
    kept: Latest<(Instant, Message), MOST_KEPT>,
}

/// The relay that the centre has named.
#[derive(Clone, Copy)]
struct Detour {
    relay: Address,
    after_tries: usize,
}

impl Dial {
    pub fn keeps(&self, number: u64) -> bool {
        self.kept.iter().any(|(_, message)| message.number() == Some(number))
    }

    pub fn keep(&mut self, now: Instant, message: Message) {
        self.kept.push((now, message));
    }
}

impl Transport {
    /// Begins to make a session with a peer, or goes on wanting one.
    pub(super) fn dial(&mut self, turn: &mut Turn, to: Address) -> Option<&mut Dial> {
        let is_guest = to == self.centre && self.credentials.has_secret();
        let may_call = is_guest || self.credentials.introduction.certificate.is_some();
        if !may_call || to == turn.me() || to.is_special() || self.has_banned(to) {
            return None;
        }
        let now = turn.now();
        if !self.dials.contains_key(&to) && self.dials.len() < MOST_DIALS {
            // If the peer has just called, its first packet will make this call needless.
            let is_calling = self.contacts.get(&to).is_some_and(|it| it.is_calling());
            let next_try = if is_calling { now + WAITS[0] } else { now };
            let kept = Latest::default();
            let dial = Dial { caller: None, tries: 0, next_try, wanted: now, detour: None, kept };
            self.dials.insert(to, dial);
            self.try_if_due(turn, to);
        }
        let dial = self.dials.get_mut(&to)?;
        dial.wanted = now;
        Some(dial)
    }

    /// Makes a session with a peer, unless there is one.
    pub fn call(&mut self, turn: &mut Turn, to: Address) {
        if !self.is_ready(turn, to) {
            self.dial(turn, to);
        }
    }

    /// How many handshakes it has under way.
    pub fn calls(&self) -> usize {
        self.dials.len()
    }

    pub fn is_calling(&self, peer: Address) -> bool {
        self.dials.contains_key(&peer)
    }

    pub fn on_frame(&mut self, turn: &mut Turn) {
        let now = turn.now();
        self.dials.retain(|_, dial| now - dial.wanted < PATIENCE);
        for to in Vec::from_iter(self.dials.keys().copied()) {
            self.try_if_due(turn, to);
        }
    }

    fn try_if_due(&mut self, turn: &mut Turn, to: Address) {
        let (now, has_room) = (turn.now(), self.has_room(Lane::Urgent));
        let Some(dial) = self.dials.get_mut(&to).filter(|it| has_room && now >= it.next_try) else {
            return;
        };
        let (tries, detour) = (dial.tries, dial.detour);
        (dial.tries, dial.next_try) = (tries + 1, now + WAITS[tries.min(WAITS.len() - 1)]);
        let involves_centre = to == self.centre || turn.me() == self.centre;
        if turn.keeps(PUNCH_HOLES) || involves_centre || self.credentials.introduction.is_public {
            self.say_hello(turn, to, Path::Direct);
        }
        if !self.has_nats && !involves_centre {
            return;
        }
        let by_stream = [to, self.centre].iter().any(|&it| self.path_to(it) == Some(Path::Stream));
        // The centre names a relay only for a peer with no public address, which no stream reaches.
        if detour.is_none() && (by_stream || tries >= TRIES_BEFORE_STREAM) {
            self.say_hello(turn, to, Path::Stream);
        }
        if !involves_centre && tries.is_multiple_of(2) {
            self.send(turn, self.centre, Message::Plumbing(Control::Call { peer: to }));
        }
        if let Some(Detour { relay, .. }) = detour.filter(|detour| tries >= detour.after_tries) {
            self.say_hello(turn, to, Path::Tunnel(relay));
        }
    }

    pub(super) fn say_hello(&mut self, turn: &mut Turn, to: Address, by: Path) {
        let Some(dial) = self.dials.get_mut(&to) else { return };
        if dial.caller.is_none() {
            dial.caller = self.credentials.call(turn);
        }
        if let Some(hello) = dial.caller.as_ref().map(|caller| caller.hello.clone()) {
            self.transmit(turn, to, by, Class::URGENT, Body::Hello(hello));
        }
    }

    /// Ends a dial whose peer can now be reached. Says whether anything had been waiting.
    pub(super) fn send_kept(&mut self, turn: &mut Turn, to: Address) -> bool {
        let Some(dial) = self.dials.remove(&to) else { return false };
        let now = turn.now();
        let fresh =
            dial.kept.iter().filter(|(at, it)| now - *at < LONGEST_KEPT || it.number().is_some());
        fresh.map(|(_, message)| self.send_in_session(turn, to, message)).count() > 0
    }

    pub(super) fn on_called(&mut self, turn: &mut Turn, by: Address) {
        // A firewall lets no punch out, but its peer can make the call itself.
        if self.path_to(self.centre) == Some(Path::Stream) {
            self.dial(turn, by);
        } else if turn.keeps(PUNCH_HOLES) && !self.has_banned(by) {
            self.transmit(turn, by, Path::Direct, Class::URGENT, Body::Punch);
        }
    }

    pub(super) fn on_detour(&mut self, turn: &mut Turn, to: Address, relay: Address, now: bool) {
        let Some(dial) = self.dials.get_mut(&to).filter(|_| turn.keeps(OPEN_TUNNELS)) else {
            return;
        };
        let is_new = dial.detour.is_none();
        dial.detour =
            Some(Detour { relay, after_tries: if now { 0 } else { TRIES_BEFORE_TUNNEL } });
        if now && is_new {
            self.say_hello(turn, to, Path::Tunnel(relay));
        }
    }
}
