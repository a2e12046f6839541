//! Carries messages from sender to receiver.

use std::time::Duration;

use super::peer::Waiting;
use super::triggers::Triggered;
use super::{Event, InFlight, Kernel, Mark};
use crate::actor::{Address, Digest, Instant, PeerId, mix};
use crate::net::{Carrier, DropCause, Fate, Firing, LinkEffect, LinkFault};
use crate::sim::messages::{MessageRef, Messages};
use crate::sim::{Envelope, Happening, Mishap};

impl InFlight {
    pub fn envelope<'a>(&self, messages: &'a dyn Messages) -> Envelope<'a> {
        Envelope::new(self.id, self.from, self.to, messages.content(self.message))
    }
}

/// A message that a handler has sent.
#[derive(Clone, Copy)]
pub(super) struct Outgoing {
    pub from: PeerId,
    pub message: MessageRef,
    pub digest: Digest,
    /// The compute that its handler had charged by then.
    pub spent: u64,
}

impl Kernel {
    /// Sends a message, and says whether that triggered a crash of its sender.
    #[inline(always)]
    pub(super) fn post(&mut self, sent: Outgoing, to: Address) -> bool {
        if to.is_special() {
            return self.post_specially(sent, to);
        }
        self.post_by(Carrier::Datagram, sent, PeerId(to.0))
    }

    #[inline(always)]
    pub(super) fn post_by(&mut self, carrier: Carrier, sent: Outgoing, to: PeerId) -> bool {
        let Outgoing { from, digest, spent, .. } = sent;
        let in_flight = self.stamp(sent, to);
        let sender = &mut self.peers[from.index()];
        sender.fate = sender.fate.wrapping_add(1);
        let key = sender.fate;
        if spent > 0 || !self.wire.is_plain() || !self.taps.is_empty() || self.plan.is_watching() {
            return self.post_slow_path(in_flight, carrier, digest.bytes(), key, spent);
        }
        let at = self.totals.now.0.saturating_add(self.wire.plain_latency(from, to, key));
        self.schedule_delivery(Instant(at), (from, to), in_flight.id, sent.message);
        false
    }

    /// A function this small builds the event where it will wait. The event loop would copy it.
    #[inline(never)]
    fn schedule_delivery(
        &mut self,
        at: Instant,
        link: (PeerId, PeerId),
        id: u64,
        message: MessageRef,
    ) {
        self.schedule(at, Event::Deliver(InFlight { from: link.0, to: link.1, id, message }));
    }

    #[inline(never)]
    fn post_slow_path(
        &mut self,
        in_flight: InFlight,
        carrier: Carrier,
        bytes: u64,
        key: u64,
        spent: u64,
    ) -> bool {
        let (from, to, now) = (in_flight.from, in_flight.to, self.totals.now);
        // In a steered run, a link has one latency.
        let key = if self.plan.is_steered { 0 } else { key };
        let ready = Instant(now.0.saturating_add(spent));
        let departure = self.wire.depart(from, ready, bytes);
        let leaves = departure.unwrap_or(ready);
        self.tell_taps_of(&in_flight, |envelope| Happening::Send { envelope, ready, leaves });
        self.pass_outward(&in_flight, carrier, leaves);
        let triggered =
            if self.plan.is_watching() { self.watch_message(&in_flight) } else { Triggered::NONE };
        let picked_out = self.wire.is_picked_out((from, to));
        let fate = match departure {
            _ if triggered.drops_message => Fate::Dropped(DropCause::Fault),
            None => Fate::Dropped(DropCause::QueueFull),
            _ if picked_out => Fate::Dropped(DropCause::Loss),
            Some(leaves) => {
                self.wire.fate((from, to), key, now, leaves, triggered.repeats.is_some())
            }
        };
        match fate {
            Fate::Dropped(cause) => self.discard(in_flight, cause),
            Fate::Arrives { at, again, delay } => {
                if delay > 0 {
                    self.history.note_delay((from, to), now, delay);
                    self.note_mishap(&in_flight, Mishap::Delayed(Duration::from_nanos(delay)));
                }
                if leaves > now {
                    self.note_leaving(from, leaves, in_flight.id);
                }
                self.note_carrier(in_flight.id, carrier, 1 + u8::from(again.is_some()));
                if again.is_some() && triggered.repeats.is_none() {
                    self.note_mishap(&in_flight, Mishap::Repeated);
                }
                if triggered.defers.is_some() {
                    self.note_mishap(&in_flight, Mishap::Kept);
                    self.history.note_loss((from, to), now);
                }
                self.launch_or_keep(at, in_flight, triggered.defers);
                if let Some(at) = again {
                    self.totals.traffic.duplicated += 1;
                    let message = self.outbox.messages.copy(in_flight.message);
                    self.launch_or_keep(at, InFlight { message, ..in_flight }, triggered.repeats);
                }
            }
        }
        triggered.crashes_sender
    }

    fn note_mishap(&mut self, in_flight: &InFlight, mishap: Mishap) {
        self.tell_taps_of(in_flight, |envelope| Happening::Mishap { envelope, mishap });
    }

    #[inline(always)]
    fn stamp(&mut self, Outgoing { from, message, digest, .. }: Outgoing, to: PeerId) -> InFlight {
        let traffic = &mut self.totals.traffic;
        let id = traffic.sent;
        traffic.sent += 1;
        traffic.bytes = traffic.bytes.saturating_add(digest.bytes());
        self.totals.record(Mark::Send, from, mix(digest.hash(), to.0.into()));
        InFlight { id, from, to, message }
    }

    pub fn inject(&mut self, to: PeerId, message: MessageRef) {
        let digest = self.outbox.messages.content(message).digest();
        let from = PeerId::at(Address::OUTSIDE);
        let in_flight = self.stamp(Outgoing { from, message, digest, spent: 0 }, to);
        let leaves = self.totals.now;
        self.tell_taps_of(&in_flight, |envelope| Happening::Send {
            envelope,
            ready: leaves,
            leaves,
        });
        self.schedule(leaves, Event::Deliver(in_flight));
    }

    fn note_leaving(&mut self, from: PeerId, leaves: Instant, id: u64) {
        let (now, leaving) = (self.totals.now, &mut self.peers[from.index()].load().leaving);
        while leaving.front().is_some_and(|&(leaves, _)| leaves <= now) {
            leaving.pop_front();
        }
        leaving.push_back((leaves, id));
    }

    /// A fault that has picked the message out keeps it for as long as it lasts.
    fn launch_or_keep(&mut self, at: Instant, in_flight: InFlight, picked_by: Option<Firing>) {
        picked_by.into_iter().for_each(|(fault, _)| self.plan.faults[fault].hit = true);
        match picked_by.filter(|&(fault, _)| self.plan.strike(fault).lasting.is_some()) {
            Some(firing) => _ = self.deferred.insert(firing, (at.0 - self.totals.now.0, in_flight)),
            None => self.launch(at, in_flight),
        }
    }

    /// Lets the message that a fault has kept begin its journey.
    pub(super) fn send_on(&mut self, firing: Firing) {
        let Some((journey, in_flight)) = self.deferred.remove(&firing) else { return };
        if self.wire.meets(LinkEffect::Cut, (in_flight.from, in_flight.to)) {
            self.take_carrier(in_flight.id);
            return self.discard(in_flight, DropCause::Partition);
        }
        self.launch(Instant(self.totals.now.0.saturating_add(journey)), in_flight);
    }

    #[inline(always)]
    fn launch(&mut self, at: Instant, in_flight: InFlight) {
        if self.wire.meets(LinkEffect::Hold, (in_flight.from, in_flight.to)) {
            self.hold(at, in_flight);
        } else {
            let InFlight { from, to, id, message } = in_flight;
            self.schedule_delivery(at, (from, to), id, message);
        }
    }

    fn hold(&mut self, at: Instant, in_flight: InFlight) {
        self.history.note_loss((in_flight.from, in_flight.to), self.totals.now);
        self.note_mishap(&in_flight, Mishap::Kept);
        self.held.push((at, in_flight));
    }

    /// A message goes to whichever incarnation is up when it arrives, as a datagram would.
    #[inline(always)]
    pub(super) fn arrive(&mut self, in_flight: InFlight) {
        let receiver = self.peers.get(in_flight.to.index());
        let is_free = receiver.is_some_and(|peer| {
            peer.process.is_some()
                && peer.load.as_ref().is_none_or(|it| it.is_free(self.totals.now))
        });
        let may_be_unsent = !self.unsent.is_empty() && self.unsent.contains(&in_flight.id);
        if is_free && !may_be_unsent && self.taps.is_empty() && !self.wire.has_nats {
            self.deliver(in_flight);
        } else {
            // In registers, or the short path too would have to copy it to memory.
            let InFlight { from, to, id, message } = in_flight;
            self.arrive_slow_path((from, to), id, message);
        }
    }

    #[inline(never)]
    fn arrive_slow_path(&mut self, link: (PeerId, PeerId), id: u64, message: MessageRef) {
        let in_flight = InFlight { from: link.0, to: link.1, id, message };
        let carrier = self.take_carrier(in_flight.id);
        if self.unsent.contains(&in_flight.id) {
            self.discard(in_flight, DropCause::SenderDown);
        } else if !self.view().is_up(in_flight.to) {
            self.discard(in_flight, DropCause::ReceiverDown);
        } else if let Err(cause) = self.pass_inward(&in_flight, carrier) {
            self.discard(in_flight, cause);
        } else {
            self.offer(in_flight.to, Waiting::InFlight(in_flight));
        }
    }

    pub(super) fn discard(&mut self, in_flight: InFlight, cause: DropCause) {
        self.totals.traffic.dropped += 1;
        let is_loss = matches!(cause, DropCause::Loss | DropCause::Burst | DropCause::QueueFull);
        self.totals.lossy |= is_loss;
        if is_loss || matches!(cause, DropCause::Partition | DropCause::Fault) {
            self.history.note_loss((in_flight.from, in_flight.to), self.totals.now);
        }
        self.totals.record(Mark::Drop, in_flight.to, in_flight.id);
        self.tell_taps_of(&in_flight, |envelope| Happening::Drop { envelope, cause });
        self.outbox.messages.discard(in_flight.message);
    }

    /// Puts a link fault in force. A cut or a hold also takes the messages that are crossing already.
    pub(super) fn apply_link_fault(&mut self, link_fault: LinkFault) {
        let mut caught = Vec::new();
        if matches!(link_fault.effect, LinkEffect::Cut | LinkEffect::Hold) {
            caught = self.wheel.extract(|event| match event {
                Event::Deliver(in_flight) => {
                    in_flight.from.address() != Address::OUTSIDE
                        && link_fault.links.covers(in_flight.from, in_flight.to)
                }
                _ => false,
            });
        }
        let holds = link_fault.effect == LinkEffect::Hold;
        self.wire.link_faults.push(link_fault);
        self.share_link_faults();
        for (at, event) in caught {
            match event {
                Event::Deliver(in_flight) if holds => self.hold(Instant(at), in_flight),
                Event::Deliver(in_flight) => self.held.push((Instant(at), in_flight)),
                _ => {}
            }
        }
        self.review_held();
    }

    /// Drops the held messages that a cut covers, and sends on, in order, those that no hold does.
    pub(super) fn review_held(&mut self) {
        let mut held = std::mem::take(&mut self.held);
        held.sort_by_key(|(at, in_flight)| (in_flight.id, *at));
        for (at, in_flight) in held {
            let (link, now) = ((in_flight.from, in_flight.to), self.totals.now);
            if self.wire.meets(LinkEffect::Cut, link) {
                self.take_carrier(in_flight.id);
                self.discard(in_flight, DropCause::Partition);
            } else if self.wire.meets(LinkEffect::Hold, link) {
                self.held.push((at, in_flight));
            } else {
                let at = self.wire.in_order(link, now, at.max(now), true);
                self.schedule(at, Event::Deliver(in_flight));
            }
        }
    }
}
