//! Carries other peers' tunnels, and sheds them when they are too much.

use std::time::Duration;

use sandtable_sim::actor::{Address, Turn};
use serde_bytes::ByteBuf;

use super::{Control, Lane, Path, Transport};
use crate::facts::{Carried, Connected};
use crate::message::Message;

/// An overloaded relay sheds one tunnel in this time.
const SHEDDING_INTERVAL: Duration = Duration::from_secs(1);
/// For so long after a move, packets may still come through the old relay.
const DRAINING: Duration = Duration::from_secs(6);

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
            self.send(turn, self.centre, Message::Plumbing(Control::Overloaded { from, to }));
        }
        turn.observe(Carried { from, to, bytes: bytes.to_vec() });
        self.send(turn, to, Message::Plumbing(Control::Relayed { from, is_game, bytes }));
    }

    /// The session goes on, since a handshake for each move would jam the next relay too.
    pub(super) fn reroute(&mut self, turn: &mut Turn, peer: Address, old: Address, new: Address) {
        if self.path_to(peer) == Some(Path::Tunnel(old)) {
            let (path, contact) = (Path::Tunnel(new), self.contact(turn, peer));
            contact.take_path(path, turn.now());
            contact.keeps_relay_until = turn.now() + DRAINING;
            turn.observe(Connected { peer, path });
            self.send(turn, peer, Message::Plumbing(Control::Nudge));
        }
    }
}
