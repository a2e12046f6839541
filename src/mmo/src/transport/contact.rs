//! What the transport remembers about one other peer.

use std::time::Duration;

use sandtable_sim::actor::Instant;
use serde_bytes::ByteBuf;

use super::{Bucket, Path};
use crate::security::Session;

/// After this silence a NAT's mapping, or a relay, may be gone.
pub(super) const STALE: Duration = Duration::from_secs(12);
/// Both sides may call at once, and a session may be replaced while its packets are in flight.
const MOST_SESSIONS: usize = 4;
const FIRST_PROBE_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_PROBE_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct Contact {
    /// The newest last.
    pub sessions: Vec<SessionState>,
    /// The session to send in. A hello may be an old one played back, so the session that answers
    /// it is used only once a packet has come in it.
    current: Option<u16>,
    /// The session that the peer last sent in. If that were forgotten, each side's call would
    /// push out the other's session, for ever.
    pub heard_in: Option<u16>,
    /// The last hello and its answer, so that a repeat makes no new session.
    pub answered: Option<(ByteBuf, ByteBuf)>,
    /// At the centre, the key that was certified when this peer logged in.
    pub promoted: Option<[u8; 32]>,
    pub path: Path,
    /// When something last came by that path.
    pub heard: Instant,
    pub sent: Instant,
    /// Until then it does not follow the peer to another tunnel.
    pub keeps_relay_until: Instant,
    next_probe: Instant,
    probe_interval: Duration,
}

pub(super) struct SessionState {
    pub session: Session,
    pub is_confirmed: bool,
    /// How many more bytes an honest peer could have sent in it by now.
    pub credit: Bucket,
}

impl Contact {
    pub fn new(now: Instant) -> Self {
        Self {
            sessions: Vec::new(),
            current: None,
            heard_in: None,
            answered: None,
            promoted: None,
            path: Path::Direct,
            heard: now,
            sent: now,
            keeps_relay_until: now,
            next_probe: now,
            probe_interval: FIRST_PROBE_INTERVAL,
        }
    }

    pub fn session(&self) -> Option<&Session> {
        let mut sessions = self.sessions.iter().rev().map(|state| &state.session);
        sessions.find(|session| Some(session.id) == self.current)
    }

    pub fn session_mut(&mut self) -> Option<&mut Session> {
        let mut sessions = self.sessions.iter_mut().rev().map(|state| &mut state.session);
        sessions.find(|session| Some(session.id) == self.current)
    }

    pub fn is_ready(&self, now: Instant) -> bool {
        self.session().is_some_and(|session| {
            let is_lasting = session.peer.is_public && !matches!(self.path, Path::Tunnel(_));
            !session.is_spent() && (is_lasting || now - self.heard < STALE)
        })
    }

    /// Whether it has answered a hello, and nothing has come in that session yet.
    pub fn is_calling(&self) -> bool {
        self.sessions.last().is_some_and(|state| !state.is_confirmed)
    }

    pub fn add(&mut self, state: SessionState) {
        if self.sessions.len() == MOST_SESSIONS {
            let in_use = [self.current, self.heard_in];
            let spare =
                self.sessions.iter().position(|old| !in_use.contains(&Some(old.session.id)));
            self.sessions.remove(spare.unwrap_or(0));
        }
        self.sessions.push(state);
    }

    /// Sends in this session from now on, and forgets those of the peer's earlier lives.
    pub fn confirm(&mut self, place: usize) {
        let state = &mut self.sessions[place];
        state.is_confirmed = true;
        let life = state.session.peer.life;
        self.current = Some(state.session.id);
        self.sessions.retain(|state| state.session.peer.life >= life);
    }

    /// Whether a path that the peer has used is as good as the present one.
    pub fn would_follow(&self, path: Path, now: Instant) -> bool {
        let is_draining = matches!(path, Path::Tunnel(_)) && now < self.keeps_relay_until;
        !is_draining && !path.is_worse_than(self.path)
    }

    pub fn take_path(&mut self, path: Path, now: Instant) {
        (self.path, self.heard) = (path, now);
        (self.next_probe, self.probe_interval) = (now, FIRST_PROBE_INTERVAL);
    }

    /// Whether it is time to try again for a direct path.
    pub fn is_probe_due(&mut self, now: Instant) -> bool {
        let is_due = self.path != Path::Direct && now >= self.next_probe;
        if is_due {
            self.next_probe = now + self.probe_interval;
            self.probe_interval = (self.probe_interval * 2).min(LONGEST_PROBE_INTERVAL);
        }
        is_due
    }
}
