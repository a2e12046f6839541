//! The moves that only the lab makes, and the list of waiting events that it shows.

use std::time::Duration;

use super::plan::Shot;
use super::steering::place_of;
use super::{Event, Handled, Kernel};
use crate::actor::{Instant, PeerId, nanos};
use crate::input::Span;
use crate::sim::agenda::Move;
use crate::sim::guided::{CLICK, Glimpse, Pending};
use crate::sim::order::{Choice, Return};
use crate::sim::{Fault, FaultKind, Happening, Mishap, Strike};

/// A longer list would be of no use on a page.
const MOST_LISTED: usize = 60;

impl Kernel {
    /// Makes the next departure, if it is due and is one that no search makes.
    pub(super) fn move_by_hand(&mut self) -> Option<Handled> {
        let steering = self.steering();
        let is_in_time = steering.order.seeded || steering.step <= steering.order.steps;
        let (index, choice) = steering.next_departure().filter(|_| is_in_time)?;
        let (now, mut handled) = (self.totals.now, Handled::Event);
        let words = match choice {
            Choice::Delay { slot, millis } => {
                self.delay(Choice::Lose(slot), Duration::from_millis(millis.into()))?
            }
            Choice::Cut { peer, millis } if peer < self.totals.population.total => {
                let lasting = Duration::from_millis(millis.into());
                let strike = Strike {
                    peers: Some(vec![peer]),
                    lasting: Some(Span(lasting)),
                    ..Strike::new(FaultKind::Partition, now - Instant::ZERO)
                };
                let (fault, peers) = (self.enlist(Fault::from(strike)), vec![PeerId(peer)]);
                self.plan.triggered.push_front(Shot { fault, peers, cuts_handler: false });
                format!("{} is cut off for {lasting:?}", PeerId(peer))
            }
            Choice::Click { peer, at } if peer < self.clickers && self.is_up(PeerId(peer)) => {
                let [x, y] = at.map(|thousandths| f64::from(thousandths.min(1000)) / 1000.0);
                (self.steering().click, handled) =
                    (Some((PeerId(peer), [x, y])), Handled::Script(CLICK));
                format!(
                    "{} clicks {:.0}% across and {:.0}% down",
                    PeerId(peer),
                    100.0 * x,
                    100.0 * y
                )
            }
            _ => return None,
        };
        self.steering().made[index] = true;
        self.note_departure(words);
        Some(handled)
    }

    /// Makes a message later, and with it any that must keep their order behind it.
    fn delay(&mut self, message: Choice, by: Duration) -> Option<String> {
        let ((mut items, events), is_fifo) = (self.take_agenda(), self.wire.settings.is_fifo());
        let place = self.steering().agenda(&items, is_fifo).move_of(message).and_then(place_of);
        let words = place.map(|place| {
            let (late, now) = (items[place], self.totals.now);
            let due = late.due.max(now.0).saturating_add(nanos(by));
            items[place].due = due;
            let followers = items[place..].iter_mut().filter(|it| it.lane() == late.lane());
            followers.filter(|it| it.keeps_lane(is_fifo)).for_each(|it| it.due = it.due.max(due));
            let link = (PeerId(late.from), PeerId(late.to));
            self.wire.in_order(link, now, Instant(due), is_fifo);
            self.history.note_delay(link, now, nanos(by));
            self.spells.note_hold_up(now, Instant(due));
            if let Event::Deliver(in_flight) = &events[place] {
                let mishap = Mishap::Delayed(by);
                self.tell_taps_of(in_flight, |envelope| Happening::Mishap { envelope, mishap });
            }
            format!("{} is delayed by {by:?}", self.name_of(&items[place], &events[place]))
        });
        self.put_back(&items, events);
        words
    }

    /// What could come next. It may upset the order of the events of one instant.
    pub fn glimpse(&mut self) -> Glimpse {
        let ((items, events), is_fifo) = (self.take_agenda(), self.wire.settings.is_fifo());
        let agenda = self.steering().agenda(&items, is_fifo);
        // Under a seed, the events of one instant come in an order that the agenda does not know.
        let has_tie = !self.plan.is_steered && matches!(&items[..], [a, b, ..] if a.due == b.due);
        let normal = agenda.normal().filter(|_| !has_tie);
        let pending =
            (0..).zip(items.iter().zip(&events)).take(MOST_LISTED).map(|(place, (item, event))| {
                Pending {
                    slot: agenda.slot_of(place),
                    due: Instant(item.due).max(self.totals.now),
                    words: self.name_of(item, event),
                    is_open: agenda.is_open(place.into()),
                    is_normal: normal == Some(Move::Take(place)),
                    is_overtaken: item.is_behind,
                    is_on_network: item.is_on_network(),
                }
            });
        let (pending, unlisted) = (pending.collect(), items.len().saturating_sub(MOST_LISTED));
        self.put_back(&items, events);
        let peers = (0..self.totals.population.total).map(PeerId);
        let can_crash =
            peers.map(|peer| self.is_up(peer) && self.may_crash(peer, Return::Restarts));
        Glimpse { pending, unlisted, can_crash: can_crash.collect(), clickers: self.clickers }
    }
}
