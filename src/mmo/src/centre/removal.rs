//! Removes players on the word of several others, or on what the centre has seen itself.

use sandtable_sim::actor::{Address, Turn};

use super::Centre;
use crate::Offence;
use crate::facts::Removed;
use crate::safeguards::NEED_WITNESSES;

impl Centre {
    pub(super) fn on_accusation(
        &mut self,
        turn: &mut Turn,
        accuser: Address,
        suspect: Address,
        offence: Offence,
    ) {
        if !self.users.contains(suspect) {
            return;
        }
        let accusers = self.accusations.entry(suspect).or_default();
        accusers.insert(accuser);
        if accusers.len() >= self.settings.witnesses as usize || !turn.keeps(NEED_WITNESSES) {
            self.remove(turn, suspect, offence);
        }
    }

    pub(super) fn remove(&mut self, turn: &mut Turn, address: Address, offence: Offence) {
        if self.notice.revoked.contains(&address) {
            return;
        }
        turn.observe(Removed { address, offence });
        self.net.ban(address);
        self.users.remove(address);
        self.streams.give_up_on(address);
        self.fanout.forget_those_of(address);
        self.accusations.remove(&address);
        // A cheat's word counts for nothing.
        self.accusations.values_mut().for_each(|accusers| _ = accusers.remove(&address));
        self.amend_notice(turn, |notice| notice.revoked.push(address));
    }
}
