//! A live peer's handlers and timers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{self, Duration};

use actix::{ActorContext, AsyncContext, Context};

use super::{Audience, LivePeer};
use crate::actor::{Address, Instant, PeerId, Turn, nanos};
use crate::sim::messages::MessageRef;
use crate::sim::process::{Effect, Input, Outbox, Process, Token};

/// Timers that are due run back to back for this long, and then the sockets have their turn.
const LONGEST_BURST: Duration = Duration::from_millis(2);

impl LivePeer {
    fn clock(&self) -> u64 {
        nanos(self.born.elapsed())
    }

    pub(super) fn deliver(&mut self, ctx: &mut Context<Self>, from: Address, message: MessageRef) {
        self.report.network.delivered += 1;
        if self.left.is_some() {
            return self.outbox.messages.discard(message);
        }
        self.take(ctx, Input::Message(from, message));
    }

    pub(super) fn take(&mut self, ctx: &mut Context<Self>, input: Input) {
        self.act(ctx, |process, turn, outbox| process.handle(input, turn, outbox));
    }

    pub(super) fn act(
        &mut self,
        ctx: &mut Context<Self>,
        handler: impl FnOnce(&mut dyn Process, &mut Turn, &mut Outbox),
    ) {
        if self.left.is_some() {
            return;
        }
        // Charged compute has really been spent, but the clock that showed it must not run back.
        (self.turn.clock, self.turn.spent) = (self.turn.now().max(Instant(self.clock())), 0);
        (self.turn.sends, self.turn.slowdown) = (0, self.live.pace);
        self.report.events += 1;
        // tokio would swallow a panic.
        let handled = catch_unwind(AssertUnwindSafe(|| {
            handler(&mut *self.process, &mut self.turn, &mut self.outbox);
            self.write_to_disk();
            self.pass_on_facts();
            self.carry_out();
            self.send_due(ctx);
        }));
        match handled {
            Ok(()) => self.set_alarm(ctx),
            Err(panic) => {
                (self.left, *self.ending.borrow_mut()) = (Some(self.born), Some(Err(panic)));
                ctx.stop();
            }
        }
    }

    fn write_to_disk(&mut self) {
        self.turn.disk().apply_pending(&mut |change| {
            if let Some(Err(error)) = self.disk_files.as_ref().map(|files| files.persist(change)) {
                panic!("the disk's key `{}` could not be written: {error}", change.key);
            }
        });
    }

    /// Facts go before messages, so that no kill can hide the cause of what others then do.
    fn pass_on_facts(&mut self) {
        let facts = Vec::from_iter(self.turn.facts.drain(..).map(|(_, fact)| fact));
        for fact in &facts {
            *self.report.observations.entry(fact.name().to_owned()).or_default() += 1;
        }
        match &mut self.audience {
            Audience::Caller(hear) => {
                facts.iter().for_each(|fact| hear(self.turn.clock, self.life.peer, fact))
            }
            Audience::Supervisor(supervisor) => supervisor
                .tell_facts(facts.iter().filter(|fact| self.codec.facts.contains_key(fact.name()))),
        }
    }

    fn carry_out(&mut self) {
        let now = self.turn.clock.0;
        for effect in std::mem::take(&mut self.outbox.effects) {
            match effect {
                Effect::Send { to, message, .. } => {
                    self.send(PeerId::at(Address(to as u32)), message)
                }
                Effect::Timer { after, token, .. } => {
                    self.timers.set(token, now.saturating_add(after))
                }
                Effect::Work { compute, token, .. } => {
                    self.timers.work(token, now, (compute as f64 * self.live.pace) as u64)
                }
            }
        }
    }

    fn earliest_timer(&mut self) -> Option<(u64, Token)> {
        self.timers.earliest(|token| self.process.timer(token).is_some())
    }

    fn set_alarm(&mut self, ctx: &mut Context<Self>) {
        let Some((due, _)) = self.earliest_timer() else { return };
        if self.alarm.is_none_or(|(_, set_for)| due < set_for) {
            self.alarm.into_iter().for_each(|(alarm, _)| _ = ctx.cancel_future(alarm));
            let wait = Duration::from_nanos(due.saturating_sub(self.clock()));
            self.alarm = Some((ctx.run_later(wait, Self::fire_timers), due));
        }
    }

    fn fire_timers(&mut self, ctx: &mut Context<Self>) {
        let began = time::Instant::now();
        while began.elapsed() < LONGEST_BURST
            && self.left.is_none()
            && let Some((_, token)) = self.earliest_timer().filter(|&(due, _)| due <= self.clock())
        {
            self.take(ctx, Input::Timer(token));
        }
        self.alarm = None;
        if self.left.is_none() {
            self.set_alarm(ctx);
        }
    }
}
