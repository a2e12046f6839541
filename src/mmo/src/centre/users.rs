//! Who is playing, by their heartbeats.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_protocols::overlay::recent::Latest;
use sandtable_sim::actor::{Address, Instant, Turn};

use crate::engine::HEARTBEAT;
use crate::safeguards::FORGET_SILENT_USERS;

/// Three heartbeats in a row may be lost.
const SILENCE: Duration = Duration::from_secs(HEARTBEAT.as_secs() * 9 / 2);
const RELAY_PAUSE: Duration = Duration::from_secs(30);
const MOST_RECENT: usize = 64;
/// A newcomer is told of so many of them.
const NAMED: usize = 3;

struct User {
    heard: Instant,
    is_public: bool,
    is_on_ring: bool,
}

#[derive(Default)]
pub(super) struct Users {
    users: BTreeMap<Address, User>,
    /// Those that joined the ring last.
    recent: Latest<Address, MOST_RECENT>,
    /// Those that logged in last before a restart, and until when they may yet be heard from.
    remembered: Vec<Address>,
    remembered_until: Instant,
    relays: Vec<Address>,
    /// Until when each overloaded relay is given no new tunnel.
    paused_relays: BTreeMap<Address, Instant>,
    next_sweep: Instant,
}

impl Users {
    /// Players go on playing while the centre is down, so a newcomer must not think itself the first.
    pub fn remember(&mut self, now: Instant, users: Vec<Address>) {
        (self.remembered, self.remembered_until) = (users, now + SILENCE);
    }

    /// Whom to remember after a restart, now that this user has logged in.
    pub fn worth_remembering(&self, newcomer: Address) -> Vec<Address> {
        let others = self.recent.iter().rev().chain(self.users.keys()).chain(&self.remembered);
        let mut kept = vec![newcomer];
        for &other in others {
            if kept.len() > NAMED {
                break;
            }
            kept.extend((!kept.contains(&other)).then_some(other));
        }
        kept
    }

    pub fn count(&self) -> usize {
        self.users.len()
    }

    pub fn all(&self) -> Vec<Address> {
        self.users.keys().copied().collect()
    }

    pub fn contains(&self, address: Address) -> bool {
        self.users.contains_key(&address)
    }

    pub fn note(&mut self, heard: Instant, address: Address, is_public: bool, is_on_ring: bool) {
        let before = self.users.insert(address, User { heard, is_public, is_on_ring });
        let is_new = before.is_none_or(|before| !before.is_on_ring);
        if is_on_ring && (is_new || self.recent.len() < MOST_RECENT / 2) {
            self.recent.renew(address);
        }
    }

    pub fn remove(&mut self, address: Address) {
        self.users.remove(&address);
        self.recent.retain(|&recent| recent != address);
        self.relays.retain(|&relay| relay != address);
        self.remembered.retain(|&other| other != address);
    }

    pub fn forget_the_silent(&mut self, turn: &Turn) {
        let now = turn.now();
        if now < self.next_sweep {
            return;
        }
        self.next_sweep = now + Duration::from_secs(1);
        self.users.retain(|_, user| now - user.heard < SILENCE || !turn.keeps(FORGET_SILENT_USERS));
        let is_fresh = |user: &User| now - user.heard < HEARTBEAT * 3 / 2;
        self.recent.retain(|address| self.users.get(address).is_some_and(is_fresh));
        let fit = self.users.iter().filter(|(_, it)| it.is_public && it.is_on_ring && is_fresh(it));
        self.paused_relays.retain(|_, until| now < *until);
        self.relays =
            fit.map(|(&it, _)| it).filter(|it| !self.paused_relays.contains_key(it)).collect();
    }

    /// Some peers that joined lately; failing those, any other user; and none for the very first.
    pub fn recent_for(&self, turn: &mut Turn, newcomer: Address) -> Vec<Address> {
        let is_other = |address: &Address| *address != newcomer;
        let mut recent = Vec::from_iter(self.recent.iter().rev().copied().filter(is_other));
        if recent.is_empty() {
            let mut others = Vec::from_iter(self.users.keys().copied().filter(is_other));
            others.sort_by_key(|address| self.users[address].heard);
            recent.extend(others.first());
            if turn.now() < self.remembered_until {
                recent.extend(self.remembered.iter().copied().filter(is_other));
            }
        }
        turn.rng().shuffle(&mut recent);
        recent.truncate(NAMED);
        recent
    }

    pub fn pause_relay(&mut self, now: Instant, relay: Address) {
        self.paused_relays.insert(relay, now + RELAY_PAUSE);
        self.relays.retain(|&other| other != relay);
    }

    /// With no public player to spare, the centre carries a tunnel itself.
    pub fn relay(&self, turn: &mut Turn) -> Address {
        turn.rng().pick(&self.relays).copied().unwrap_or(turn.me())
    }
}
