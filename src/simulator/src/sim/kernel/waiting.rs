//! Lists the events that are waiting in a steered run, as an agenda.

use rustc_hash::FxHashSet;

use super::{Event, InFlight, Kernel};
use crate::actor::PeerId;
use crate::sim::agenda::Item;
use crate::sim::order::Kind;

impl Kernel {
    /// Empties the wheel, of all but the monitors' alarms.
    pub(super) fn take_agenda(&mut self) -> (Vec<Item>, Vec<Event>) {
        let mut waiting = Vec::new();
        for (due, event) in self.wheel.extract(|_| true) {
            match event {
                Event::Check if due > self.totals.now.0 => self.wheel.push(due, event),
                Event::Check => {}
                _ if self.is_stale(&event) => {}
                _ => waiting.push((self.item_of(due, &event), event)),
            }
        }
        waiting.sort_by_key(|(item, event)| (item.rank(), age(event)));
        let settings = Vec::from_iter(waiting.iter().map(|(_, event)| self.setting_of(event)));
        for place in 0..waiting.len() {
            let (peer, Some(setting)) = (waiting[place].0.to, settings[place]) else { continue };
            let others = waiting.iter().zip(&settings).filter(|((item, _), _)| item.to == peer);
            waiting[place].0.is_blocked =
                others.flat_map(|(_, other)| other).any(|other| other.precedes(setting));
        }
        if !self.plan.is_steered {
            // Under a seed each timer has its one time, and so waits for its peer's earlier ones.
            let mut peers = FxHashSet::default();
            let timers = waiting.iter_mut().filter(|(item, _)| item.kind == Kind::Timer);
            timers.for_each(|(item, _)| item.is_blocked = !peers.insert(item.to));
        }
        waiting.into_iter().unzip()
    }

    pub(super) fn put_back(&mut self, items: &[Item], events: Vec<Event>) {
        items.iter().zip(events).for_each(|(item, event)| self.wheel.push(item.due, event));
    }

    fn item_of(&self, due: u64, event: &Event) -> Item {
        let steering = self.steering.as_ref().expect("the run is steered");
        let (kind, from, to) = match *event {
            Event::Deliver(InFlight { from, to, .. }) => (Kind::Message, from, to),
            Event::Timer { peer, .. } => (Kind::Timer, peer, peer),
            Event::Wake(peer) => (Kind::Work, peer, peer),
            Event::FaultEnds { fault, .. } if steering.crashes.contains(&fault) => {
                let peer = self.plan.strike(fault).peers().next().unwrap_or(PeerId(0));
                (Kind::Restart, peer, peer)
            }
            _ => (Kind::Planned, PeerId(0), PeerId(0)),
        };
        let is_behind = matches!(event, Event::Deliver(it) if steering.behind.contains(&it.id));
        Item {
            due,
            id: 0,
            from: from.0,
            to: to.0,
            kind,
            is_blocked: false,
            is_behind,
            is_idle: false,
        }
    }
}

/// Tells apart the events of one rank, oldest first.
pub(super) fn age(event: &Event) -> (u8, u64) {
    match *event {
        Event::Deliver(InFlight { id, .. }) => (0, id),
        Event::Timer { life, token, .. } => (0, u64::from(life) << 32 | u64::from(token.serial)),
        Event::FaultEnds { fault, .. } => (1, fault as u64),
        Event::FaultBegins(fault) | Event::FaultTriggered { fault, .. } => (2, fault as u64),
        Event::Churn(peer) => (3, peer.0.into()),
        Event::Script(key) => (4, key),
        _ => (5, 0),
    }
}
