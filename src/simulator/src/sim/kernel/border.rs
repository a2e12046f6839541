//! Takes messages through NATs, and broadcasts on LANs.

use super::post::Outgoing;
use super::{InFlight, Kernel};
use crate::actor::{Address, Instant, PeerId};
use crate::net::{Carrier, DropCause, Packet};

impl InFlight {
    fn packet(&self, carrier: Carrier) -> Packet {
        Packet { id: self.id, from: self.from, to: self.to, carrier }
    }
}

impl Kernel {
    /// Posts to an address that is more than a peer's number.
    #[inline(never)]
    pub(super) fn post_specially(&mut self, sent: Outgoing, to: Address) -> bool {
        if to != Address::LAN {
            return self.post_by(Carrier::Stream, sent, PeerId::at(to));
        }
        let mates = Vec::from_iter(self.wire.settings.lan_mates(sent.from));
        let crashes_sender = mates.into_iter().any(|to| {
            let message = self.outbox.messages.copy(sent.message);
            self.post_by(Carrier::Datagram, Outgoing { message, ..sent }, to)
        });
        self.outbox.messages.discard(sent.message);
        crashes_sender
    }

    #[inline]
    pub(super) fn pass_outward(&mut self, in_flight: &InFlight, carrier: Carrier, leaves: Instant) {
        let wire = &mut self.wire;
        if wire.has_nats {
            wire.mappings.send(&wire.settings, in_flight.packet(carrier), self.totals.now, leaves);
        }
    }

    #[inline]
    pub(super) fn pass_inward(
        &mut self,
        in_flight: &InFlight,
        carrier: Carrier,
    ) -> Result<(), DropCause> {
        let (wire, now, next_id) = (&mut self.wire, self.totals.now, self.totals.traffic.sent);
        if !wire.has_nats {
            return Ok(());
        }
        wire.mappings.admit(&wire.settings, in_flight.packet(carrier), now, next_id)
    }

    /// Remembers that copies of a message are on their way by stream. An event has no room for it.
    #[inline]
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
