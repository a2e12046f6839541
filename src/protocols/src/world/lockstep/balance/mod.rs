//! The balancer. States and publishing stay with the master, which lends out single steps.
//!
//! A step is a pure function of its inputs, so it does no harm if two peers compute it, or if a
//! result comes late. All that a loan can cost is time.

mod borrowing;
mod lending;
mod min_filter;
mod partners;

use std::collections::BTreeMap;
use std::time::Duration;

use lending::Task;
use min_filter::MinFilter;
use partners::{MOST_PARTNERS, Partners};
use sandtable_sim::actor::Instant;

use super::{Ctx, Lockstep};
use crate::overlay::Node;
use crate::world::facts::Computed;
use crate::world::{Load, LoanMessage, Pace, Region, State, World};

/// On a real clock, the time of a shorter step is mostly the lateness of its timer.
const LEAST_TIMED: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Balancer {
    pace: MinFilter<Pace>,
    partners: Partners,
    /// What the last step of each region cost, which is the guess for its next.
    costs: BTreeMap<Region, Duration>,
    /// This master's steps that are ready, and that it has not begun.
    tasks: Vec<Task>,
    job: Option<Job>,
    /// When the job and the tasks that are to stay here should be done.
    booked_until: Instant,
    wake_at: Option<Instant>,
}

/// The step that this peer is computing.
struct Job {
    began: Instant,
    should_end: Instant,
    lender: Option<Lender>,
}

/// The master that has lent a step.
#[derive(Clone, Copy)]
struct Lender {
    master: Node,
    /// Its clock when it did, which the answer echoes.
    stamp: Instant,
}

impl Balancer {
    fn pace(&self, now: Instant) -> Pace {
        self.pace.read(now).unwrap_or_default()
    }

    /// A job that is overdue is expected to take as long again.
    fn job_left(&self, now: Instant) -> Duration {
        let left = |job: &Job| (job.should_end - now).max(now - job.should_end);
        self.job.as_ref().map(left).unwrap_or_default()
    }

    fn load(&self, now: Instant) -> Load {
        Load { pace: self.pace(now), busy_for: self.job_left(now).max(self.booked_until - now) }
    }

    fn note_start(&mut self, cost: Duration, lender: Option<Lender>, now: Instant) {
        let should_end = now + self.pace(now).time_for(cost);
        self.job = Some(Job { began: now, should_end, lender });
    }

    fn note_time(&mut self, took: Duration, cost: Duration, now: Instant) {
        let sample = Pace::of(took, cost);
        if cost < LEAST_TIMED { self.pace.cap(sample, now) } else { self.pace.measure(sample, now) }
    }
}

impl<W: World> Lockstep<W> {
    /// Lends `act` the balancer and the rest of the peer at once. It must not store a state.
    fn act_as_balancer(&mut self, act: impl FnOnce(&mut Self, &mut Balancer)) {
        if let Some(mut balancer) = self.balancer.take() {
            act(self, &mut balancer);
            self.balancer = Some(balancer);
        }
    }

    /// Regions hash to keys, so a peer's neighbours on the ring are a random sample of the load.
    pub(super) fn review_partners(&mut self, ctx: &Ctx<W>) {
        let Some(balancer) = &mut self.balancer else { return };
        let near = ctx.replica_set(ctx.node().id, MOST_PARTNERS + 1);
        balancer.partners.replace(near.into_iter().filter(|&node| node != ctx.node()));
    }

    /// Times the step that has just ended. Gives its state, unless that has gone to a lender.
    pub(super) fn finish_job(
        &mut self,
        ctx: &mut Ctx<W>,
        computed: &Computed<W::Entity>,
    ) -> Option<State<W::Entity>> {
        let &Computed { region, step, cost, ref entities } = computed;
        let state = State { region, step, entities: entities.clone() };
        let Some(balancer) = &mut self.balancer else { return Some(state) };
        let Some(Job { began, lender, .. }) = balancer.job.take() else { return Some(state) };
        let took = ctx.now() - began;
        balancer.note_time(took, cost, ctx.now());
        balancer.costs.insert(region, cost);
        let Some(Lender { master, stamp }) = lender else { return Some(state) };
        let load = balancer.load(ctx.now());
        ctx.send(master, LoanMessage::Repay { state, cost, took, stamp, load }.into());
        None
    }

    pub(super) fn on_loan(
        &mut self,
        ctx: &mut Ctx<W>,
        from: Node,
        message: LoanMessage<W::Entity>,
    ) {
        match message {
            LoanMessage::Lend { region, step, inputs, given, pace, stamp } => {
                self.on_lend(
                    ctx,
                    Lender { master: from, stamp },
                    region,
                    step,
                    (inputs, given),
                    pace,
                );
            }
            LoanMessage::Refuse { stamp, load } => self.on_refuse(ctx, from, stamp, load),
            LoanMessage::Repay { state, cost, took, stamp, load } => {
                self.on_repay(ctx, from, (state, cost), stamp + took, load);
            }
        }
    }
}
