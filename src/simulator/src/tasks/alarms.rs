//! Tells the kernel when a timer of some peer's runtime fires.
//!
//! tokio knows a distant timer's tick only roughly, and works it out as that comes nearer. Those
//! steps are taken here, so that they are no events of the run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use super::host::Host;
use crate::actor::{Instant, PeerId};
use crate::sim::{Clocks, OutsideClock, OutsideEvent, Surroundings};

/// tokio sets "never" thirty years ahead, so a run with no timer for ten is over.
const HORIZON: u64 = 10 * 365 * 86_400 * 1_000_000_000;
/// Looking for peers that were woken past the network takes a look at each, so it is done this often.
const SEARCH_EVERY: u64 = 100_000_000;

pub(super) struct Alarms {
    pub host: Rc<Host>,
    /// By true time. An entry is stale unless `due` agrees.
    queue: BinaryHeap<Reverse<(Instant, PeerId)>>,
    due: Vec<Instant>,
    last_search: Instant,
    last_bound: Instant,
}

impl Alarms {
    pub fn new() -> Self {
        Self {
            host: Rc::new(Host::new()),
            queue: BinaryHeap::new(),
            due: Vec::new(),
            last_search: Instant::ZERO,
            last_bound: Instant::ZERO,
        }
    }

    fn set(&mut self, peer: PeerId, clocks: Clocks, from: Instant) {
        let reading = self.host.pulse(peer).map_or(Instant::NEVER, |life| life.alarm.get());
        let at = if reading == Instant::NEVER { reading } else { clocks.when(peer, reading, from) };
        self.due.resize(self.due.len().max(peer.index() + 1), Instant::NEVER);
        if std::mem::replace(&mut self.due[peer.index()], at) != at && at != Instant::NEVER {
            self.queue.push(Reverse((at, peer)));
        }
    }

    /// It also searches before a long wait, after which the run may be over.
    fn search_for_strays(&mut self, now: Instant, until: Instant) {
        let is_long = |from: Instant, to: Instant| to.0.saturating_sub(from.0) > SEARCH_EVERY;
        let is_new = std::mem::replace(&mut self.last_bound, until) != until;
        if until == Instant::NEVER
            || is_new && is_long(now, until)
            || is_long(self.last_search, now)
        {
            self.last_search = now;
            self.host.note_strays();
        }
    }

    /// Rings the alarms up to a time, until the end of the first instant in which a peer is woken.
    fn ring(&mut self, mut until: Instant, clocks: Clocks) -> Instant {
        while let Some(&Reverse((at, peer))) = self.queue.peek().filter(|next| next.0.0 <= until) {
            self.queue.pop();
            if self.due[peer.index()] != at {
                continue;
            }
            self.due[peer.index()] = Instant::NEVER;
            if self.host.pulse(peer).is_some_and(|life| life.ring(clocks.read(peer, at))) {
                self.host.wakeups.note_woken(peer);
                until = at;
            }
            self.set(peer, clocks, at);
        }
        until
    }
}

impl OutsideClock for Alarms {
    fn advance(
        &mut self,
        until: Instant,
        clocks: Clocks,
        events: &mut Vec<OutsideEvent>,
    ) -> Instant {
        while let Some(peer) = self.host.take_changed() {
            self.set(peer, clocks, clocks.now);
        }
        events.extend(self.host.finished.borrow_mut().drain(..).map(OutsideEvent::Finished));
        if !events.is_empty() {
            return clocks.now;
        }
        self.search_for_strays(clocks.now, until);
        let horizon = Instant(clocks.now.0.saturating_add(HORIZON));
        let last = if until == Instant::NEVER { horizon } else { until };
        let last = if self.host.wakeups.has_woken() { clocks.now.min(last) } else { last };
        let mut reached = self.ring(last, clocks);
        if self.host.wakeups.has_woken() {
            for peer in self.host.wakeups.take_woken() {
                let last_turn =
                    self.host.pulse(peer).map_or(Instant::NEVER, |it| it.last_turn.get());
                let waited =
                    clocks.read(peer, reached.max(clocks.now)).0.saturating_sub(last_turn.0);
                events.push(OutsideEvent::Woken(peer, waited));
            }
        } else {
            reached = until;
        }
        self.host.set_clock_of_checks(reached);
        reached
    }

    fn on_skew(&mut self, peer: PeerId) {
        self.host.note_changed(peer);
    }

    fn surroundings(&self) -> Option<Surroundings> {
        let runtime = self.host.checks.get()?.0.handle().clone();
        Some(Box::new(move |run| {
            let _runtime = runtime.enter();
            run();
        }))
    }
}
