//! Carries other peers' tunnels, and sheds them when they are too much.

use std::time::Duration;

use sandtable_sim::actor::{Address, Turn};
use serde_bytes::ByteBuf;

use super::{Control, Lane, Path, Transport};
use crate::facts::Carried;
use crate::message::Message;

/// An overloaded relay sheds one tunnel in this time.
const SHEDDING_INTERVAL: Duration = Duration::from_secs(1);

impl Transport {
    pub(super) fn relay(
        &mut self,
        turn: &mut Turn,
        from: Address,
        to: Address,
        is_game: bool,
        bytes: ByteBuf,
    ) {
        // Otherwise the ends would repeat what it drops, and the jam would never clear.
        let lane = if is_game { Lane::RelayedGame } else { Lane::RelayedUpkeep };
        if self.pacer.is_jammed(turn.now(), lane) && turn.now() >= self.next_shedding {
            self.next_shedding = turn.now() + SHEDDING_INTERVAL;
            for told in [self.centre, from] {
                self.send(turn, told, Message::Plumbing(Control::Overloaded { peer: to }));
            }
        }
        turn.observe(Carried { from, to, bytes: bytes.to_vec() });
        self.send(turn, to, Message::Plumbing(Control::Relayed { from, is_game, bytes }));
    }

    pub(super) fn leave_tunnel(&mut self, turn: &mut Turn, peer: Address, relay: Address) {
        if self.path_to(peer) == Some(Path::Tunnel(relay)) {
            self.contacts.remove(&peer);
            self.dial(turn, peer);
        }
    }
}
