//! The rules of a steered run: which events can come next, and which one normally does. The kernel
//! and the search's model of it both follow these.

use super::order::{Choice, Kind, Licence, Return, Slot, Troubles};
use crate::actor::Address;

/// An overtaken message takes so many nanoseconds more, so that a story's times show its order.
const LATENESS: u64 = 1000;

/// An event that is waiting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Item {
    pub due: u64,
    /// A hash of what it is. Only a snapshot fills it in.
    pub id: u64,
    pub from: u32,
    pub to: u32,
    pub kind: Kind,
    /// A timer that cannot fire before another of its peer's does.
    pub is_blocked: bool,
    /// A message that has been overtaken, and normally waits until no other is under way.
    pub is_behind: bool,
    /// A message that a search knows its receiver to ignore.
    pub is_idle: bool,
}

impl Item {
    /// An agenda is sorted by this, and then by age.
    pub fn rank(&self) -> (u64, Kind, u32) {
        (self.due, self.kind, if self.kind == Kind::Message { 0 } else { self.to })
    }

    /// Whether it waits its turn behind any earlier item of its [`lane`](Self::lane).
    pub fn keeps_lane(&self, is_fifo: bool) -> bool {
        self.kind == Kind::Planned || self.kind == Kind::Message && (is_fifo || self.is_injected())
    }

    pub fn lane(&self) -> (Kind, u32, u32) {
        (self.kind, self.from, self.to)
    }

    pub fn is_on_network(&self) -> bool {
        self.kind == Kind::Message && !self.is_injected()
    }

    fn is_injected(&self) -> bool {
        self.from == Address::OUTSIDE.0
    }
}

/// One step. Events are named by their places in the agenda.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Move {
    Take(u16),
    Lose(u16),
    /// Delivers a message, and leaves a copy under way.
    Repeat(u16),
    Crash(u16, Return),
}

/// The events that are waiting, and what holds them back.
#[derive(Clone, Copy)]
pub(crate) struct Agenda<'a> {
    pub items: &'a [Item],
    pub is_fifo: bool,
    pub may_time_out: bool,
    pub skips_idle: bool,
    /// Nothing that is due later ever happens.
    pub stop: u64,
}

impl Agenda<'_> {
    pub fn is_open(&self, place: usize) -> bool {
        let item = &self.items[place];
        let has_one_ahead = || self.items[..place].iter().any(|it| it.lane() == item.lane());
        !(item.is_blocked || item.is_idle && self.skips_idle)
            && item.due <= self.stop
            && (self.may_time_out || item.kind != Kind::Timer)
            && !(item.keeps_lane(self.is_fifo) && has_one_ahead())
    }

    fn open(&self) -> impl Iterator<Item = (u16, &Item)> {
        (0..=u16::MAX).zip(self.items).filter(|&(place, _)| self.is_open(place.into()))
    }

    /// Whether the stop keeps something from happening, which another timing might have time for.
    pub fn has_met_the_stop(&self) -> bool {
        let mut late = self.items.iter().rev().take_while(|it| it.due > self.stop);
        late.any(|it| self.may_time_out || it.kind != Kind::Timer)
    }

    pub fn normal(&self) -> Option<Move> {
        let (first, item) = self.open().next()?;
        let is_busy = || self.open().any(|(_, it)| it.kind == Kind::Message && !it.is_behind);
        let prompt = (item.is_behind && is_busy()).then(|| self.open().find(|it| !it.1.is_behind));
        Some(Move::Take(prompt.flatten().map_or(first, |(place, _)| place)))
    }

    /// Every move, the normal one too. The budget has yet to allow each crash.
    pub fn moves(&self, licence: Licence, used: Troubles, peers: u32, moves: &mut Vec<Move>) {
        match licence.keeps_order {
            true => moves.extend(self.normal()),
            false => moves.extend(self.open().map(|(place, _)| Move::Take(place))),
        }
        let on_the_network = || {
            let sent = self.open().filter(|(_, it)| it.is_on_network());
            sent.map(|(place, _)| place)
        };
        if used.losses < licence.most.losses {
            moves.extend(on_the_network().map(Move::Lose));
        }
        if used.duplicates < licence.most.duplicates {
            moves.extend(on_the_network().map(Move::Repeat));
        }
        if used.crashes < licence.most.crashes {
            for then in licence.returns() {
                moves.extend((0..peers as u16).map(|peer| Move::Crash(peer, then)));
            }
        }
    }

    pub fn slot_of(&self, place: u16) -> Slot {
        let (earlier, item) = (&self.items[..place.into()], &self.items[usize::from(place)]);
        let nth = earlier.iter().filter(|it| it.lane() == item.lane()).count() as u32;
        Slot { kind: item.kind, from: item.from, to: item.to, nth }
    }

    pub fn choice_of(&self, step: Move) -> Choice {
        let slot = |place| self.slot_of(place);
        match step {
            Move::Take(place) => Choice::Take(slot(place)),
            Move::Lose(place) => Choice::Lose(slot(place)),
            Move::Repeat(place) => Choice::Repeat(slot(place)),
            Move::Crash(peer, then) => Choice::Crash { peer: peer.into(), then },
        }
    }

    /// `None` if the choice cannot be made just now.
    pub fn move_of(&self, choice: Choice) -> Option<Move> {
        let place = |Slot { kind, from, to, nth }| {
            let lane = (0..=u16::MAX).zip(self.items).filter(|it| it.1.lane() == (kind, from, to));
            lane.map(|(place, _)| place).nth(nth as usize).filter(|&it| self.is_open(it.into()))
        };
        let message = |slot: Slot| place(slot).filter(|_| slot.kind == Kind::Message);
        match choice {
            Choice::Take(slot) => place(slot).map(Move::Take),
            Choice::Lose(slot) => message(slot).map(Move::Lose),
            Choice::Repeat(slot) => message(slot).map(Move::Repeat),
            Choice::Crash { peer, then } => Some(Move::Crash(peer.try_into().ok()?, then)),
            Choice::Roll { .. }
            | Choice::Delay { .. }
            | Choice::Cut { .. }
            | Choice::Click { .. } => None,
        }
    }
}

/// Makes a move in an agenda's items, and gives the time at which it happens.
pub(crate) fn advance(items: &mut Vec<Item>, now: u64, step: Move, is_normal: bool) -> u64 {
    let (Move::Take(place) | Move::Lose(place) | Move::Repeat(place)) = step else { return now };
    let (place, item) = (usize::from(place), items[usize::from(place)]);
    match step {
        Move::Repeat(_) => items[place].is_behind = true,
        _ => _ = items.remove(place),
    }
    // Nothing says how long a peer is down, so it can be back at any time.
    if matches!(step, Move::Lose(_)) || item.kind == Kind::Restart && !is_normal {
        return now;
    }
    let overtaken = items[..place].iter_mut().filter(|it| it.kind == Kind::Message);
    overtaken.for_each(|it| it.is_behind = true);
    now.max(item.due).saturating_add(if item.is_behind { LATENESS } else { 0 })
}
