//! Sends what the window has room for, and sends again what is lost.

use std::time::Duration;

use sandtable_sim::actor::{Address, Bundle, Context, Digest, Instant, Weight};
use serde::Serialize;

use super::frame::{Head, Kind, Receipt, Timer};
use super::outbound::{Lane, Outbound, Packet, Queued, State};
use super::timing::FIRST_TIMEOUT;
use super::window::Window;
use super::{Frame, Link, LinkEvent, LinkTimer, RECEIPT_DELAY, Wire};
use crate::overlay::Endpoint;
use crate::overlay::facts::Overloaded;
use crate::overlay::safeguards::CONFIRM_DEATHS;

/// Resends back off up to this power of two.
const MOST_DOUBLINGS: u32 = 5;
/// A peer that was sent something this lately will probably answer, or be sent more.
const CONVERSATION: Duration = Duration::from_secs(2);
/// For so long after a timeout every receipt is asked for at once, so that losses are soon found.
const WARY: Duration = Duration::from_secs(30);
/// A link is overloaded once a message has waited so long for the window.
const LONGEST_QUEUE: Duration = Duration::from_secs(60);
/// An overloaded link takes no more messages than this.
const MOST_QUEUED: usize = 1 << 16;
/// A longer gap between receipts is a pause or an outage, and is not the uplink's doing.
const LONGEST_GAP: Duration = Duration::from_secs(5);

fn forget<B>(window: &mut Window, packet: &Packet<B>) {
    if let State::UnderWay(_) = packet.state {
        window.release(packet.bytes);
    }
}

impl<B: Clone + Serialize> Link<B> {
    pub(super) fn enqueue(&mut self, ctx: &mut Wire<B>, to: Endpoint, body: B, is_urgent: bool) {
        if self.contact(ctx, to).is_none() {
            return self.events.push_back(LinkEvent::Failed(to, vec![body]));
        }
        if self.overloaded.is_some() && !is_urgent && self.queued() >= MOST_QUEUED {
            return self.events.push_back(LinkEvent::Refused(to, body));
        }
        let bytes = Digest::of(&body).bytes();
        let lane = if is_urgent { Lane::Urgent } else { Lane::for_size(bytes) };
        let outbound = self.outbound.entry(to.address).or_insert_with(|| Outbound::new(to));
        outbound.push(lane, Queued { body, bytes, paid: 0, since: self.congested_for });
        if is_urgent {
            self.urgent.push_back(to.address);
        }
        self.list(to.address);
        self.flush(ctx);
    }

    /// Sends urgently, unless the like is still waiting. Behind a narrow window, they would pile up.
    pub(crate) fn send_unless_waiting(
        &mut self,
        ctx: &mut Context<impl From<Frame<B>>, impl From<LinkTimer>>,
        to: Endpoint,
        body: B,
        are_alike: fn(&B, &B) -> bool,
    ) {
        let outbound = self.outbound.get(&to.address).filter(|it| it.to == to);
        if !outbound.into_iter().flat_map(Outbound::urgent).any(|it| are_alike(it, &body)) {
            self.send_urgently(ctx, to, body);
        }
    }

    fn queued(&self) -> usize {
        self.outbound.values().map(Outbound::queued).sum()
    }

    fn list(&mut self, address: Address) {
        let waiting = self.outbound.get_mut(&address).filter(|it| !it.is_listed && it.is_ready());
        if let Some(outbound) = waiting {
            outbound.is_listed = true;
            self.turns.push_back(address);
        }
    }

    /// Sends to the waiting peers in turn, and then the receipts that found nothing to ride on.
    pub(super) fn flush(&mut self, ctx: &mut Wire<B>) {
        if self.is_corked {
            return;
        }
        while self.window.has_room() {
            if let Some(address) = self.urgent.pop_front() {
                self.send_next(ctx, address, self.window.largest_whole());
            } else if let Some(address) = self.turns.pop_front() {
                self.outbound.entry(address).and_modify(|it| it.is_listed = false);
                if self.send_next(ctx, address, self.window.largest_whole()) {
                    self.list(address);
                }
            } else {
                self.overloaded = None;
                break;
            }
        }
        while let Some(address) = self.creditors.pop() {
            self.send_receipt(ctx, address);
        }
    }

    /// Sends all that waits, whole and whatever the window says.
    pub(super) fn send_all(&mut self, ctx: &mut Wire<B>) {
        let mut addresses = Vec::from_iter(self.contacts.keys().copied());
        addresses.sort_unstable();
        for address in addresses {
            self.outbound.entry(address).and_modify(Outbound::uncut);
            while self.send_next(ctx, address, u64::MAX) {}
            self.send_receipt(ctx, address);
        }
    }

    fn send_next(&mut self, ctx: &mut Wire<B>, address: Address, largest_whole: u64) -> bool {
        let known = self.outbound.get_mut(&address).zip(self.contacts.get_mut(&address));
        let Some((outbound, contact)) = known else { return false };
        if let Some(place) = outbound.first_due() {
            self.transmit(ctx, address, place);
            return true;
        }
        let unanswered = || outbound.packets.iter().map(|packet| packet.bytes).sum::<u64>();
        if !outbound.can_pack()
            || contact.missed > Some(0) && unanswered() >= 2 * self.window.portion()
        {
            return false;
        }
        let piece = self.window.portion();
        let waited = outbound.oldest_queued().map(|since| self.congested_for - since);
        let Some(place) = outbound.pack(contact.next_number, largest_whole, piece) else {
            return false;
        };
        (contact.next_number, self.packets) = (contact.next_number + 1, self.packets + 1);
        self.transmit(ctx, address, place);
        let is_news =
            self.overloaded.is_none_or(|said| self.congested_for - said > LONGEST_QUEUE / 4);
        if let Some(waited) = waited.filter(|&it| it > LONGEST_QUEUE && is_news) {
            self.overloaded = Some(self.congested_for);
            ctx.observe(Overloaded { waited, messages: self.queued() as u64 });
        }
        true
    }

    fn transmit(&mut self, ctx: &mut Wire<B>, address: Address, place: usize) {
        let Some(to) = self.outbound.get(&address).map(|outbound| outbound.to) else { return };
        let (now, timeout, longest) = (ctx.now(), self.timeout(to), self.longest_wait());
        let receipt = self.take_receipt(ctx, address);
        let known = self.outbound.get_mut(&address).zip(self.contacts.get_mut(&address));
        let Some((outbound, contact)) = known else { return };
        let (floor, has_more) = (outbound.packets[0].number, outbound.queued() > 0);
        let packet = &mut outbound.packets[place];
        if packet.sends > 0 {
            self.window.note_loss(now, packet.sent, packet.load);
        }
        let load = self.window.take(packet.bytes);
        let is_conversation =
            contact.last_sent.replace(now).is_some_and(|last| now - last < CONVERSATION);
        let may_wait = is_conversation
            && !(load.is_heavy || has_more || packet.bodies.is_empty() || packet.sends > 0)
            && contact.missed.is_none()
            && self.last_timeout.is_none_or(|last| now - last > WARY)
            && !ctx.rarely_under_chaos("link: a receipt is asked for at once");

        // A hold leaves round trips that seem endless, and a lost packet would keep a narrow window shut.
        let wait = (timeout + self.window.drain_time(contact.unloaded_round_trip()))
            .min(self.patience.least().max(FIRST_TIMEOUT))
            .saturating_mul(1 << packet.sends.saturating_sub(1).min(MOST_DOUBLINGS));
        let wait = match packet.sends == 0 && ctx.rarely_under_chaos("link: a timeout comes early")
        {
            true => wait.min(longest) / 8,
            false => wait.min(longest) + if may_wait { RECEIPT_DELAY } else { Duration::ZERO },
        };
        (packet.state, packet.sent, packet.load) = (State::UnderWay(now + wait), now, load);
        packet.sends += 1;

        let (life, to_life, number) = (self.life, to.life, packet.number);
        let head = Head { life, to_life, number, floor, stamp: now, may_wait, receipt };
        let weight = Weight(packet.weight);
        let kind = match packet.bodies.is_empty() {
            true => Kind::Piece { head, weight },
            false => Kind::Data { head, body: Bundle::from(packet.bodies.clone()), weight },
        };
        ctx.send(address, Frame(kind));
        if now + wait < outbound.alarm {
            outbound.alarm = now + wait;
            ctx.set_timer(LinkTimer(Timer::Resend(address)), wait);
        }
    }

    /// Only an answer clears a doubt: anything else would not show that the peer hears this one.
    pub(super) fn on_receipt(&mut self, ctx: &mut Wire<B>, from: Endpoint, receipt: &Receipt) {
        let now = ctx.now();
        let sample = (now - receipt.stamp).min(self.longest_wait());
        if self.is_congested() && self.window.is_uplink_full(now) {
            self.congested_for += (now - self.last_receipt).min(LONGEST_GAP).min(sample);
        }
        // A clock that has been set back stands still, and would show no delay however long it is.
        // But if it has moved on and still shows none, there is none.
        let is_instant = self.stood_at == Some(self.last_receipt) && self.last_receipt < now;
        self.last_receipt = now;
        self.stood_at = sample.is_zero().then_some(now).or(self.stood_at);
        let is_measured = self.stood_at < Some(receipt.stamp) || sample.is_zero() && is_instant;
        if is_measured {
            self.any_round_trip.measure(sample);
        }
        self.stop_probing(ctx, from);
        let Some(contact) = self.contacts.get_mut(&from.address) else { return };
        if is_measured {
            contact.round_trip.measure(sample);
        }
        let overtaken = contact.round_trip.timeout().unwrap_or_default()
            + self.window.drain_time(contact.unloaded_round_trip());
        let Some(outbound) = self.outbound.get_mut(&from.address) else { return };
        let (mut bytes, mut load, mut is_in_doubt) = (0, None, false);
        outbound.packets.retain_mut(|packet| {
            if !receipt.arrivals.contains(packet.number) {
                // It is lost if something that was sent a whole timeout later has been answered.
                let margin =
                    if packet.state == State::Overdue { Duration::ZERO } else { overtaken };
                if packet.state != State::Due && packet.sent + margin <= receipt.stamp {
                    forget(&mut self.window, packet);
                    packet.state = State::Due;
                    self.last_timeout = Some(now);
                }
                is_in_doubt |= packet.state == State::Overdue;
                return true;
            }
            forget(&mut self.window, packet);
            self.loss.note_answer_after(packet.sends.saturating_sub(1));
            (bytes, load) = (bytes + packet.bytes, Some(packet.load));
            false
        });
        if let Some(load) = load.filter(|_| is_measured) {
            let wait =
                contact.wait_in(sample, load, self.window.queue(), self.patience.least() / 2);
            self.window.adjust(now, bytes, load, sample, wait);
        }
        outbound.release_cut();
        self.review(ctx, from.address);
        if is_in_doubt {
            self.begin_probing(ctx, from);
        }
    }

    /// A timeout may mean only that a queue is long, so little is sent again on its word alone.
    pub(super) fn on_timeout(&mut self, ctx: &mut Wire<B>, address: Address) {
        let Some(outbound) = self.outbound.get_mut(&address) else { return };
        let (to, mut stake, mut again) = (outbound.to, self.window.portion(), Vec::new());
        if !ctx.keeps(CONFIRM_DEATHS) {
            return self.fail(ctx, to);
        }
        // A clock that has been set back must not keep the timer from meaning anything.
        let now = ctx.now().max(std::mem::replace(&mut outbound.alarm, Instant::NEVER));
        for (place, packet) in outbound.packets.iter_mut().enumerate() {
            if matches!(packet.state, State::UnderWay(until) if until <= now) {
                forget(&mut self.window, packet);
                packet.state = State::Overdue;
                if packet.bytes <= stake {
                    stake -= packet.bytes;
                    again.push(place);
                }
            }
        }
        self.last_timeout = Some(ctx.now());
        if self.begin_probing(ctx, to) && again.is_empty() {
            self.send_ping(ctx, address);
        }
        again.into_iter().for_each(|place| self.transmit(ctx, address, place));
        self.review(ctx, address);
        self.flush(ctx);
    }

    pub(super) fn take_back(
        &mut self,
        ctx: &mut Wire<B>,
        to: Endpoint,
        wanted: &dyn Fn(&B) -> bool,
    ) -> Vec<B> {
        let Some(outbound) = self.outbound.get_mut(&to.address).filter(|it| it.to == to) else {
            return Vec::new();
        };
        let under_way = self.window.under_way();
        let bodies = outbound.recall(wanted, |packet| forget(&mut self.window, packet));
        // Pieces are of no use once no message is left to follow them.
        if outbound.queued() == 0 {
            outbound.packets.retain(|packet| {
                packet.bodies.is_empty().then(|| forget(&mut self.window, packet)).is_none()
            });
        }
        self.window.note_abandoned(ctx.now(), under_way - self.window.under_way());
        self.review(ctx, to.address);
        bodies
    }

    /// Puts a peer's timer and its turn right, after its packets have changed.
    fn review(&mut self, ctx: &mut Wire<B>, address: Address) {
        let Some(outbound) = self.outbound.get_mut(&address) else { return };
        let (timer, alarm) = (LinkTimer(Timer::Resend(address)), outbound.first_timeout());
        if std::mem::replace(&mut outbound.alarm, alarm) != alarm {
            match alarm {
                Instant::NEVER => ctx.cancel_timer(timer),
                _ => ctx.set_timer(
                    timer,
                    (alarm - ctx.now()).min(self.patience.longest_wait() + RECEIPT_DELAY),
                ),
            }
        }
        if outbound.is_empty() {
            self.outbound.remove(&address);
        }
        self.list(address);
    }
}
