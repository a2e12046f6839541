//! Lets chaos watch a run, and plan faults as it goes. Each is an ordinary triggered fault, so the
//! same run comes of planning them all beforehand.

use std::ops::Range;
use std::time::Duration;

use super::{Event, Kernel};
use crate::actor::PeerId;
use crate::input::Span;
use crate::sim::messages::Messages;
use crate::sim::process::Input;
use crate::sim::{EffectKind, Envelope, Fault, Strike, View};

/// Why a handler runs.
#[derive(Clone, Copy)]
pub(crate) enum Prompt {
    Start,
    Message { from: PeerId, form: u64 },
    Timer,
    Outside,
}

/// One of a handler's effects.
#[derive(Clone, Copy)]
pub(crate) enum Deed<'a> {
    Send(Envelope<'a>),
    Observe(&'static str),
    Disk(EffectKind),
}

pub(crate) enum Directive {
    /// A fault whose trigger the deed at hand completes.
    Strike(Box<Strike>),
    /// Ends the nemesis's nth fault this long from now, if it is in force and would last longer.
    End(usize, Duration),
}

pub(crate) trait Nemesis {
    fn on_turn(&mut self, prompt: Prompt);
    fn on_timer_set(&mut self, nanos: u64);
    fn on_deed(&mut self, view: &View, peer: PeerId, deed: Deed) -> Vec<Directive>;
}

impl View<'_> {
    /// Whether the budget lets a fault strike any of its peers just now.
    pub(crate) fn can_spare(&self, strike: &Strike) -> bool {
        let mut peers = Vec::from_iter(strike.peers());
        self.0.budget.trim(strike, self, &mut peers);
        strike.peers.is_none() || !peers.is_empty()
    }

    /// The peers that were spawned by the same call as one.
    pub(crate) fn group_of(&self, peer: PeerId) -> Range<u32> {
        let groups = &self.0.groups;
        let group = groups[groups.partition_point(|(roster, _)| roster.first <= peer.0) - 1].0;
        group.first..group.first + group.len
    }

    pub(crate) fn seed(&self) -> u64 {
        self.0.seed
    }

    pub(crate) fn network(&self) -> &crate::net::Network {
        &self.0.wire.settings
    }
}

impl Kernel {
    pub fn unleash(&mut self, nemesis: Box<dyn Nemesis>) {
        self.plan.nemesis = Some(nemesis);
    }

    pub fn improvised(&self) -> Vec<Strike> {
        self.plan.improvised.iter().map(|&index| self.plan.strike(index).clone()).collect()
    }

    #[inline(never)]
    pub(super) fn prompt_nemesis(&mut self, input: Option<Input>) {
        let Some(nemesis) = &mut self.plan.nemesis else { return };
        nemesis.on_turn(match input {
            Some(Input::Message(from, message)) => {
                let form = self.outbox.messages.content(message).form();
                Prompt::Message { from: PeerId::at(from), form }
            }
            Some(Input::Start) => Prompt::Start,
            Some(Input::Timer(_)) => Prompt::Timer,
            Some(Input::Leave) | None => Prompt::Outside,
        });
    }

    pub(super) fn consult_nemesis(
        &mut self,
        peer: PeerId,
        deed: impl FnOnce(&dyn Messages) -> Deed,
    ) {
        let Some(mut nemesis) = self.plan.nemesis.take() else { return };
        if self.totals.work_ended.is_some() {
            return;
        }
        let last = self.plan.improvised.last();
        debug_assert!(
            last.is_none_or(|it| !self.plan.watching.contains(it)),
            "chaos missed its moment"
        );
        let orders = nemesis.on_deed(&self.view(), peer, deed(&*self.outbox.messages));
        self.plan.nemesis = Some(nemesis);
        for order in orders {
            match order {
                Directive::Strike(strike) => self.improvise(*strike),
                Directive::End(nth, after) => self.cut_short(self.plan.improvised[nth], after),
            }
        }
    }

    fn improvise(&mut self, strike: Strike) {
        let (index, nth) = (self.plan.faults.len(), strike.on.as_ref().map_or(1, |on| on.nth()));
        self.plan_fault(Fault::from(strike));
        self.plan.faults[index].matches = nth - 1;
        self.plan.improvised.push(index);
    }

    fn cut_short(&mut self, index: usize, after: Duration) {
        let (ends, planned) = (self.totals.now + after, &mut self.plan.faults[index]);
        let (Some(began), Some(Span(lasting))) =
            (planned.first_fired, &mut planned.fault.strike.lasting)
        else {
            return;
        };
        if ends < began + *lasting && self.plan.in_force.contains_key(&(index, 0)) {
            *lasting = ends - began;
            self.wheel.extract(
                |event| matches!(*event, Event::FaultEnds { fault, .. } if fault == index),
            );
            self.schedule(ends, Event::FaultEnds { fault: index, firing: 0 });
        }
    }
}
