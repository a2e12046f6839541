//! Carries messages from sender to receiver.

use super::peer::Waiting;
use super::plan::Snag;
use super::{Event, Kernel, Letter, Mark};
use crate::actor::{Address, Digest, Instant, PeerId, mix};
use crate::net::{Carrier, DropCause, Fate, Spell, SpellEffect};
use crate::sim::messages::{MessageRef, Messages};
use crate::sim::{Envelope, Happening};

impl Letter {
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
        let letter = self.stamp(sent, to);
        let sender = &mut self.peers[from.index()];
        sender.fate = sender.fate.wrapping_add(1);
        let key = sender.fate;
        if spent > 0 || !self.wire.is_plain() || !self.taps.is_empty() || self.plan.is_watching() {
            return self.post_with_care(letter, carrier, digest.bytes(), key, spent);
        }
        let at = self.ledger.now.0.saturating_add(self.wire.plain_latency(from, to, key));
        self.schedule(Instant(at), Event::Deliver(letter));
        false
    }

    #[inline(never)]
    fn post_with_care(
        &mut self,
        letter: Letter,
        carrier: Carrier,
        bytes: u64,
        key: u64,
        spent: u64,
    ) -> bool {
        let (from, to, now) = (letter.from, letter.to, self.ledger.now);
        let ready = Instant(now.0.saturating_add(spent));
        let departure = self.wire.depart(from, ready, bytes);
        let leaves = departure.unwrap_or(ready);
        self.tell_taps_of(&letter, |envelope| Happening::Send { envelope, leaves });
        self.pass_outward(&letter, carrier, leaves);
        let snag = if self.plan.is_watching() { self.watch_letter(&letter) } else { Snag::NONE };
        let picked_out = self.wire.is_picked_out((from, to));
        let fate = match departure {
            _ if snag.drops_message => Fate::Dropped(DropCause::Fault),
            None => Fate::Dropped(DropCause::QueueFull),
            _ if picked_out => Fate::Dropped(DropCause::Loss),
            Some(leaves) => self.wire.fate((from, to), key, now, leaves),
        };
        match fate {
            Fate::Dropped(cause) => self.discard(letter, cause),
            Fate::Arrives { at, again } => {
                if leaves > now {
                    self.note_leaving(from, leaves, letter.id);
                }
                self.note_carrier(letter.id, carrier, 1 + u8::from(again.is_some()));
                self.launch(at, letter);
                if let Some(at) = again {
                    self.ledger.traffic.duplicated += 1;
                    let message = self.outbox.messages.copy(letter.message);
                    self.launch(at, Letter { message, ..letter });
                }
            }
        }
        snag.crashes_sender
    }

    #[inline(always)]
    fn stamp(&mut self, Outgoing { from, message, digest, .. }: Outgoing, to: PeerId) -> Letter {
        let traffic = &mut self.ledger.traffic;
        let id = traffic.sent;
        traffic.sent += 1;
        traffic.bytes = traffic.bytes.saturating_add(digest.bytes());
        self.ledger.record(Mark::Send, from, mix(digest.hash(), to.0.into()));
        Letter { id, from, to, message }
    }

    pub fn inject(&mut self, to: PeerId, message: MessageRef) {
        let digest = self.outbox.messages.content(message).digest();
        let from = PeerId::at(Address::OUTSIDE);
        let letter = self.stamp(Outgoing { from, message, digest, spent: 0 }, to);
        let leaves = self.ledger.now;
        self.tell_taps_of(&letter, |envelope| Happening::Send { envelope, leaves });
        self.schedule(leaves, Event::Deliver(letter));
    }

    fn note_leaving(&mut self, from: PeerId, leaves: Instant, id: u64) {
        let (now, leaving) = (self.ledger.now, &mut self.peers[from.index()].load().leaving);
        while leaving.front().is_some_and(|&(leaves, _)| leaves <= now) {
            leaving.pop_front();
        }
        leaving.push_back((leaves, id));
    }

    fn launch(&mut self, at: Instant, letter: Letter) {
        if self.wire.meets(SpellEffect::Hold, (letter.from, letter.to)) {
            self.held.push((at, letter));
        } else {
            self.schedule(at, Event::Deliver(letter));
        }
    }

    /// A message goes to whichever incarnation is up when it arrives, as a datagram would.
    #[inline(always)]
    pub(super) fn arrive(&mut self, letter: Letter) {
        let receiver = self.peers.get(letter.to.index());
        let is_free = receiver.is_some_and(|peer| peer.process.is_some() && peer.load.is_none());
        if is_free && self.unsent.is_empty() && self.taps.is_empty() && !self.wire.has_nats {
            self.deliver(letter);
        } else {
            self.arrive_with_care(letter);
        }
    }

    #[inline(never)]
    fn arrive_with_care(&mut self, letter: Letter) {
        let carrier = self.take_carrier(letter.id);
        if self.unsent.contains(&letter.id) {
            self.discard(letter, DropCause::SenderDown);
        } else if !self.view().is_up(letter.to) {
            self.discard(letter, DropCause::ReceiverDown);
        } else if let Err(cause) = self.pass_inward(&letter, carrier) {
            self.discard(letter, cause);
        } else {
            self.offer(letter.to, Waiting::Letter(letter));
        }
    }

    pub(super) fn discard(&mut self, letter: Letter, cause: DropCause) {
        self.ledger.traffic.dropped += 1;
        self.ledger.lossy |=
            matches!(cause, DropCause::Loss | DropCause::Burst | DropCause::QueueFull);
        self.ledger.record(Mark::Drop, letter.to, letter.id);
        self.tell_taps_of(&letter, |envelope| Happening::Drop { envelope, cause });
        self.outbox.messages.discard(letter.message);
    }

    /// Puts a spell in force. A cut or a hold also takes the messages that are crossing already.
    pub(super) fn cast(&mut self, spell: Spell) {
        let mut caught = Vec::new();
        if matches!(spell.effect, SpellEffect::Cut | SpellEffect::Hold) {
            caught = self.wheel.extract(|event| match event {
                Event::Deliver(letter) => {
                    letter.from.address() != Address::OUTSIDE
                        && spell.crossing.covers(letter.from, letter.to)
                }
                _ => false,
            });
        }
        self.wire.spells.push(spell);
        let caught = caught.into_iter().filter_map(|(at, event)| match event {
            Event::Deliver(letter) => Some((Instant(at), letter)),
            _ => None,
        });
        self.held.extend(caught);
        self.sort_out_held();
    }

    /// Drops the held messages that a cut covers, and sends on, in order, those that no hold does.
    pub(super) fn sort_out_held(&mut self) {
        let mut held = std::mem::take(&mut self.held);
        held.sort_by_key(|(at, letter)| (letter.id, *at));
        for (at, letter) in held {
            let (link, now) = ((letter.from, letter.to), self.ledger.now);
            if self.wire.meets(SpellEffect::Cut, link) {
                self.take_carrier(letter.id);
                self.discard(letter, DropCause::Partition);
            } else if self.wire.meets(SpellEffect::Hold, link) {
                self.held.push((at, letter));
            } else {
                let at = self.wire.in_order(link, now, at.max(now), true);
                self.schedule(at, Event::Deliver(letter));
            }
        }
    }
}
