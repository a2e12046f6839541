//! Takes frames in, and answers them.

use sandtable_sim::actor::{Address, Instant};
use serde::Serialize;

use super::contact::Debt;
use super::frame::{Head, Kind, Receipt, Timer};
use super::{Frame, Link, LinkEvent, LinkTimer, RECEIPT_DELAY, Wire};
use crate::overlay::Endpoint;
use crate::overlay::safeguards::DROP_REPEATS;

impl<B: Clone + Serialize> Link<B> {
    pub(super) fn receive(&mut self, ctx: &mut Wire<B>, address: Address, frame: Frame<B>) {
        let (from, life) = (Endpoint { address, life: frame.life() }, self.life);
        let Some(contact) = self.contact(ctx, from) else { return };
        if let Some(stretch) = contact.failed_at_stretch.take() {
            self.patience.note_mistake(ctx.now(), stretch);
        }
        match frame.0 {
            Kind::Data { head, body, .. } if head.to_life == life => {
                if self.on_packet(ctx, from, &head) || !ctx.keeps(DROP_REPEATS) {
                    self.events.extend(body.into_iter().map(|it| LinkEvent::Received(from, it)));
                }
            }
            Kind::Piece { head, .. } if head.to_life == life => {
                self.on_packet(ctx, from, &head);
                self.put_off_verdict(from);
            }
            // A packet for an earlier life gets a bare answer, which shows that that life is over.
            Kind::Data { head: Head { stamp, .. }, .. }
            | Kind::Piece { head: Head { stamp, .. }, .. }
            | Kind::Ping { stamp, .. } => self.answer_ping(ctx, from, stamp),
            Kind::Datagram { body, .. } => self.events.push_back(LinkEvent::Received(from, body)),
            Kind::Ack { to_life, receipt, answers_ping, .. } if to_life == life => {
                self.on_receipt(ctx, from, &receipt);
                if answers_ping {
                    let round_trip = (ctx.now() - receipt.stamp).min(self.longest_wait());
                    self.events.push_back(LinkEvent::Answered(from, round_trip));
                }
            }
            Kind::Ack { .. } => {}
        }
        self.flush(ctx);
    }

    /// Says whether the packet is new.
    fn on_packet(&mut self, ctx: &mut Wire<B>, from: Endpoint, head: &Head) -> bool {
        head.receipt.iter().for_each(|receipt| self.on_receipt(ctx, from, receipt));
        let Some(contact) = self.contacts.get_mut(&from.address) else { return false };
        let is_new = contact.arrivals.accept(head.number, head.floor);
        contact.debt = Some(Debt { stamp: head.stamp, since: ctx.now() });
        if !head.may_wait || !is_new {
            self.creditors.push(from.address);
        } else if self.patient_creditors.iter().all(|&(_, other)| other != from.address) {
            if self.patient_creditors.is_empty() {
                ctx.set_timer(LinkTimer(Timer::Ack), RECEIPT_DELAY);
            }
            self.patient_creditors.push_back((ctx.now() + RECEIPT_DELAY, from.address));
        }
        is_new
    }

    fn answer_ping(&mut self, ctx: &mut Wire<B>, from: Endpoint, stamp: Instant) {
        let Some(receipt) = self.known(from).map(|contact| contact.receipt(stamp)) else { return };
        let ack = Kind::Ack { life: self.life, to_life: from.life, receipt, answers_ping: true };
        ctx.send(from.address, Frame(ack));
    }

    /// The receipt that is owed to a peer, if any. Its stamp leaves out the time that it has waited.
    pub(super) fn take_receipt(&mut self, ctx: &mut Wire<B>, address: Address) -> Option<Receipt> {
        let contact = self.contacts.get_mut(&address)?;
        let Debt { stamp, since } = contact.debt.take()?;
        let receipt = contact.receipt(stamp + (ctx.now() - since));
        let place = self.patient_creditors.iter().position(|&(_, other)| other == address);
        if place.and_then(|place| self.patient_creditors.remove(place)).is_some()
            && place == Some(0)
        {
            self.await_oldest_debt(ctx);
        }
        Some(receipt)
    }

    fn await_oldest_debt(&self, ctx: &mut Wire<B>) {
        match self.patient_creditors.front() {
            Some(&(due, _)) => {
                let wait = (due - ctx.now()).min(RECEIPT_DELAY);
                ctx.set_timer(LinkTimer(Timer::Ack), wait);
            }
            None => ctx.cancel_timer(LinkTimer(Timer::Ack)),
        }
    }

    /// Those that are nearly due go too, to save waking again.
    pub(super) fn send_due_receipts(&mut self, ctx: &mut Wire<B>) {
        let Some(&(first, _)) = self.patient_creditors.front() else { return };
        let count =
            self.patient_creditors.partition_point(|&(due, _)| due <= first + RECEIPT_DELAY / 8);
        self.creditors.extend(self.patient_creditors.drain(..count).map(|(_, address)| address));
        self.await_oldest_debt(ctx);
        self.flush(ctx);
    }

    pub(super) fn send_receipt(&mut self, ctx: &mut Wire<B>, address: Address) {
        let Some(receipt) = self.take_receipt(ctx, address) else { return };
        let (life, to_life) = (self.life, self.latest(address).life);
        ctx.send(address, Frame(Kind::Ack { life, to_life, receipt, answers_ping: false }));
    }
}
