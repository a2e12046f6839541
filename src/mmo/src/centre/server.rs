//! The centre as a game's server: it validates actions, and in server mode carries the rest too.

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Digest, Turn};
use serde_bytes::ByteBuf;

use super::Centre;
use crate::facts::Judged;
use crate::message::{Item, Message};
use crate::safeguards::{SPOT_FORGERIES, SPOT_TELEPORTS, VALIDATE_ACTIONS};
use crate::{EntityId, Offence};

const MOST_AUDIENCE: usize = 64;

impl Centre {
    pub(super) fn serve(&mut self, turn: &mut Turn, from: Endpoint, message: Message) {
        match message {
            Message::Updates(updates) => {
                for update in updates.into_iter().filter(|update| update.motion.is_sound()) {
                    if update.id.owner != from {
                        if turn.keeps(SPOT_FORGERIES) {
                            return self.remove(turn, from.address, Offence::Forgery);
                        }
                    } else if self.fanout.on_update(turn.now(), update, &self.settings)
                        && turn.keeps(SPOT_TELEPORTS)
                    {
                        return self.remove(turn, from.address, Offence::Teleport);
                    }
                }
            }
            Message::Gone(id) if id.owner == from => {
                for watcher in self.fanout.on_gone(id) {
                    self.net.send(turn, watcher, Message::Gone(id));
                }
            }
            Message::Post(mails) => {
                for (to, mail) in mails.into_iter().filter(|(to, _)| self.users.contains(*to)) {
                    self.net.send(turn, to, Message::Posted { from, mail });
                }
            }
            Message::Mail(mail) => {
                for item in self.streams.on_mail(turn, from, mail) {
                    if let Item::Proposal { entity: number, bytes, audience } = item {
                        self.judge(turn, EntityId { owner: from, number }, bytes, &audience);
                    }
                }
            }
            _ => {}
        }
    }

    fn judge(&mut self, turn: &mut Turn, entity: EntityId, bytes: ByteBuf, audience: &[Address]) {
        let legal = (self.rules)(entity, &bytes);
        turn.observe(Judged { digest: Digest::of(&(entity, &bytes)).hash(), legal });
        if !legal && turn.keeps(VALIDATE_ACTIONS) {
            return self.remove(turn, entity.owner.address, Offence::IllegalAction);
        }
        for &peer in audience.iter().take(MOST_AUDIENCE) {
            if let Some(to) = self.net.peer_info(peer).filter(|_| self.users.contains(peer)) {
                self.streams.send(
                    turn.now(),
                    to.endpoint,
                    Item::Action { entity, bytes: bytes.clone() },
                );
            }
        }
    }

    pub(super) fn serve_frame(&mut self, turn: &mut Turn) {
        self.streams.given_up.clear();
        for (to, mail) in self.streams.due(turn) {
            self.net.send(turn, to, Message::Mail(mail));
        }
        self.fanout.on_frame(turn, &mut self.net, &self.settings);
    }
}
