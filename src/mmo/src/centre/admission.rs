//! The control centre: it admits players, counts their heartbeats and introduces them.

use sandtable_sim::actor::{Address, Turn};

use super::{Centre, USERS_ON_DISK};
use crate::facts::Certified;
use crate::message::{Control, Heartbeat, Message};
use crate::path::Path;

impl Centre {
    pub(super) fn on_login(
        &mut self,
        turn: &mut Turn,
        from: Address,
        key: [u8; 32],
        account: &str,
        password: &str,
    ) {
        let Some(operator) = self.operator.as_ref().filter(|_| (self.accounts)(account, password))
        else {
            self.net.send(turn, from, Message::Denied);
            return;
        };
        let certificate = operator.certify(from, &key, turn.now());
        turn.observe(Certified { address: from });
        self.net.promote(from, key);
        self.note_user(turn, from, false);
        let users = self.users.worth_remembering(from);
        turn.disk().write(USERS_ON_DISK, users);
        turn.disk().sync();
        let (notice, recent) = (self.notice.clone(), self.users.recent_for(turn, from));
        self.net.send(turn, from, Message::Admitted { certificate, notice, recent });
    }

    fn note_user(&mut self, turn: &mut Turn, user: Address, is_on_ring: bool) {
        let is_public = self.net.peer_info(user).is_some_and(|peer| peer.is_public);
        if !is_public && !self.notice.has_nats {
            self.amend_notice(turn, |notice| notice.has_nats = true);
        }
        self.users.note(turn.now(), user, is_public, is_on_ring);
    }

    pub(super) fn on_heartbeat(&mut self, turn: &mut Turn, from: Address, heartbeat: Heartbeat) {
        self.note_user(turn, from, heartbeat.is_on_ring);
        if heartbeat.edition < self.notice.edition {
            self.net.send(turn, from, Message::Notice(self.notice.clone()));
        }
        if heartbeat.wants_recent {
            let recent = self.users.recent_for(turn, from);
            self.net.send(turn, from, Message::Recent(recent));
        }
        for (suspect, offence) in heartbeat.accused {
            self.on_accusation(turn, from, suspect, offence);
        }
    }

    /// Has the callee punch a hole, and names a relay in case none opens.
    pub(super) fn on_call(&mut self, turn: &mut Turn, caller: Address, callee: Address) {
        let is_public = |peer| self.net.peer_info(peer).map(|peer| peer.is_public);
        if is_public(callee) != Some(false) {
            return;
        }
        let needs_relay = is_public(caller) == Some(false);
        let at_once = [caller, callee].iter().any(|&it| self.net.path_to(it) == Some(Path::Stream));
        self.net.send(turn, callee, Message::Plumbing(Control::Called { by: caller }));
        if needs_relay {
            let relay = self.users.relay(turn);
            let detour = Control::Detour { peer: callee, relay, at_once };
            self.net.send(turn, caller, Message::Plumbing(detour));
        }
    }

    pub(super) fn on_overloaded(
        &mut self,
        turn: &mut Turn,
        old: Address,
        end: Address,
        peer: Address,
    ) {
        self.users.pause_relay(turn.now(), old);
        let new = self.users.relay(turn);
        if new != old && self.users.contains(end) {
            self.net.send(turn, end, Message::Plumbing(Control::Reroute { peer, old, new }));
        }
    }
}
