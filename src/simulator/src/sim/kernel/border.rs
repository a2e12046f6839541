//! Takes messages through NATs, and broadcasts on LANs.

use super::{Kernel, Letter};
use crate::actor::{Address, Instant, Message, PeerId};
use crate::net::{Carrier, DropCause, Packet};

impl<M> Letter<M> {
    fn packet(&self, carrier: Carrier) -> Packet {
        Packet { id: self.id, from: self.from, to: self.to, carrier }
    }
}

impl<M: Message> Kernel<M> {
    /// Posts to an address that is more than a peer's number.
    #[inline(never)]
    pub(super) fn post_specially(
        &mut self,
        from: PeerId,
        to: Address,
        message: M,
        spent: u64,
    ) -> bool {
        if to == Address::LAN {
            let mates = Vec::from_iter(self.wire.settings.lan_mates(from));
            let mut copies = mates.into_iter();
            return copies
                .any(|to| self.post_by(Carrier::Datagram, from, to, message.clone(), spent));
        }
        self.post_by(Carrier::Stream, from, PeerId::at(to), message, spent)
    }

    pub(super) fn pass_outward(&mut self, letter: &Letter<M>, carrier: Carrier, leaves: Instant) {
        let wire = &mut self.wire;
        if wire.has_nats {
            wire.mappings.send(&wire.settings, letter.packet(carrier), self.ledger.now, leaves);
        }
    }

    pub(super) fn pass_inward(
        &mut self,
        letter: &Letter<M>,
        carrier: Carrier,
    ) -> Result<(), DropCause> {
        let (wire, now, next_id) = (&mut self.wire, self.ledger.now, self.ledger.traffic.sent);
        if !wire.has_nats {
            return Ok(());
        }
        wire.mappings.admit(&wire.settings, letter.packet(carrier), now, next_id)
    }

    /// Remembers that copies of a message are on their way by stream. A letter has no room for it.
    pub(super) fn note_carrier(&mut self, id: u64, carrier: Carrier, copies: u8) {
        if self.wire.has_nats && carrier == Carrier::Stream {
            self.streaming.insert(id, copies);
        }
    }

    /// How a copy of a message has travelled, now that its journey is over.
    pub(super) fn take_carrier(&mut self, id: u64) -> Carrier {
        let Some(copies) = self.streaming.get_mut(&id) else { return Carrier::Datagram };
        *copies -= 1;
        if *copies == 0 {
            self.streaming.remove(&id);
        }
        Carrier::Stream
    }
}
