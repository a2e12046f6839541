//! Counts what triggers wait for, as each effect of a handler is carried out.

use std::cmp::Reverse;

use super::plan::Shot;
use super::{Deed, Event, InFlight, Kernel};
use crate::actor::{Fact, Instant, PeerId};
use crate::net::Firing;
use crate::sim::fault::EffectKind;
use crate::sim::messages::Messages;
use crate::sim::{Fault, FaultKind};

/// What the triggers made of a message.
pub(super) struct Triggered {
    pub drops_message: bool,
    pub defers: Option<Firing>,
    pub repeats: Option<Firing>,
    pub crashes_sender: bool,
}

impl Triggered {
    pub const NONE: Self =
        Self { drops_message: false, defers: None, repeats: None, crashes_sender: false };
}

impl Kernel {
    pub(super) fn watch_message(&mut self, in_flight: &InFlight) -> Triggered {
        self.consult_nemesis(in_flight.from, |messages| Deed::Send(in_flight.envelope(messages)));
        self.watch((in_flight.from, in_flight.to), &|fault, messages| {
            u32::from(fault.matches_effect(in_flight.from, EffectKind::Any))
                + fault.count_messages(&in_flight.envelope(messages))
        })
    }

    /// Says whether the fact triggered a crash of the peer that observed it.
    pub(super) fn watch_fact(&mut self, peer: PeerId, fact: &Fact) -> bool {
        self.consult_nemesis(peer, |_| Deed::Observe(fact.name()));
        let matches = |fault: &Fault, _: &dyn Messages| {
            u32::from(fault.matches_effect(peer, EffectKind::Any) || fault.matches_fact(peer, fact))
        };
        self.plan.is_watching() && self.watch((peer, peer), &matches).crashes_sender
    }

    /// Likewise for a write or a sync.
    pub(super) fn watch_disk(&mut self, peer: PeerId, kind: EffectKind) -> bool {
        self.consult_nemesis(peer, |_| Deed::Disk(kind));
        self.plan.is_watching()
            && self
                .watch((peer, peer), &|fault, _| fault.matches_effect(peer, kind).into())
                .crashes_sender
    }

    /// `matches` counts the matches, of which a bundle may hold several. A fault fires once for it.
    fn watch(
        &mut self,
        link: (PeerId, PeerId),
        matches: &dyn Fn(&Fault, &dyn Messages) -> u32,
    ) -> Triggered {
        let (mut triggered, now, plan) = (Triggered::NONE, self.totals.now, &mut self.plan);
        while let Some(&Reverse((_, index))) = plan.dormant.peek().filter(|it| it.0.0 <= now) {
            plan.dormant.pop();
            plan.watching.insert(plan.watching.partition_point(|&other| other < index), index);
        }
        for place in (0..self.plan.watching.len()).rev() {
            let index = self.plan.watching[place];
            let planned = &mut self.plan.faults[index];
            let strike = &planned.fault.strike;
            let armed =
                now < strike.until().unwrap_or(Instant::NEVER) && self.totals.work_ended.is_none();
            let count = if armed { matches(&planned.fault, &*self.outbox.messages) } else { 0 };
            let Some(on) = strike.on.as_ref().filter(|_| count > 0) else { continue };
            planned.matches = (planned.matches + count).min(on.nth().max(planned.matches + 1));
            let Some(fired_before) = planned.matches.checked_sub(on.nth()) else { continue };
            let (kind, delay) = (strike.kind, on.delay());
            if fired_before + 1 >= strike.times() {
                self.plan.watching.remove(place);
            }
            if !delay.is_zero() {
                self.plan.beginnings_ahead += 1;
                self.schedule(now + delay, Event::FaultTriggered { fault: index, link });
                continue;
            }
            let peers = self.take_aim(index, Some(link));
            let cuts_handler =
                kind == FaultKind::Crash && peers.contains(&link.0) && !triggered.crashes_sender;
            match kind {
                FaultKind::Drop => triggered.drops_message = true,
                FaultKind::Defer => triggered.defers = Some((index, fired_before)),
                FaultKind::Repeat => triggered.repeats = Some((index, fired_before)),
                _ => triggered.crashes_sender |= cuts_handler,
            }
            self.plan.triggered.push_back(Shot { fault: index, peers, cuts_handler });
        }
        if self.plan.triggered.len() > 1 {
            self.plan.triggered.make_contiguous().sort_by_key(|it| (!it.cuts_handler, it.fault));
        }
        triggered
    }
}
