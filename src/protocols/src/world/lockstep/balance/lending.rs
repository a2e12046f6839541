//! A master's side of a loan: give each ready step to whoever should finish it first.

use std::cmp::Reverse;
use std::time::Duration;

use sandtable_sim::actor::{Instant, Turn};

use super::Balancer;
use super::partners::{Answer, Estimate};
use crate::overlay::Node;
use crate::world::facts::Lent;
use crate::world::lockstep::{Ctx, Lockstep, ReadyStep};
use crate::world::safeguards::RECALL_LOANS;
use crate::world::store::Terms;
use crate::world::{Load, LoanMessage, Pace, Region, State, World, WorldTimer};

/// Further ready steps wait their turn, so that a master of many regions decides quickly.
const MOST_TASKS: usize = 32;
/// A loan is due after twice the time expected, and this much for a guess that was too low.
const GRACE: Duration = Duration::from_millis(100);

pub(super) struct Task {
    region: Region,
    step: u32,
    cost: Duration,
    ready_since: Instant,
    loan: Option<Loan>,
    /// A recalled step stays local, so that one step never waits on two failures.
    recalled: bool,
}

impl Task {
    /// Whether computing it here takes less time than a loan's messages would.
    fn is_short(&self, pace: Pace, delay: Duration) -> bool {
        pace.time_for(self.cost) < delay
    }
}

/// Short steps free their neighbours at no cost. Of the rest, the longest hold up most.
fn sort_by_urgency(tasks: &mut [Task], pace: Pace, delay: Duration) {
    tasks.sort_by_key(|task| (!task.is_short(pace, delay), task.step, Reverse(task.cost)));
}

struct Loan {
    borrower: Node,
    stamp: Instant,
    due: Instant,
}

impl<W: World> Lockstep<W> {
    /// Begins or lends what is ready, and sets a timer for when the choice may change.
    pub(in crate::world::lockstep) fn schedule_steps(&mut self, ctx: &mut Ctx<W>) {
        self.act_as_balancer(|peer, balancer| {
            peer.gather_tasks(ctx, balancer);
            recall_overdue(ctx, balancer);
            let partner_free = peer.place_tasks(ctx, balancer);
            let dues = balancer.tasks.iter().filter_map(|task| Some(task.loan.as_ref()?.due));
            let wake_at = dues.chain(partner_free).filter(|&at| at > ctx.now()).min();
            if let Some(at) = wake_at.filter(|&at| balancer.wake_at.is_none_or(|set| at < set)) {
                balancer.wake_at = Some(at);
                let after = at - ctx.now();
                ctx.set_timer(WorldTimer::ShareOut, after);
            }
        });
    }

    pub(in crate::world::lockstep) fn on_schedule_timer(&mut self, ctx: &mut Ctx<W>) {
        self.act_as_balancer(|_, balancer| balancer.wake_at = None);
        self.schedule_steps(ctx);
    }

    fn gather_tasks(&mut self, ctx: &mut Ctx<W>, balancer: &mut Balancer) {
        balancer.tasks.retain(|task| self.can_begin(ctx, task.region, task.step));
        while balancer.tasks.len() < MOST_TASKS
            && let Some(ReadyStep { step, region }) = self.pop_ready(ctx)
        {
            let is_known = balancer.tasks.iter().any(|task| task.region == region);
            if !is_known && self.can_begin(ctx, region, step) {
                let cost = balancer.costs.get(&region).copied().unwrap_or_default();
                let ready_since = ctx.now();
                balancer.tasks.push(Task {
                    region,
                    step,
                    cost,
                    ready_since,
                    loan: None,
                    recalled: false,
                });
            }
        }
    }

    /// Gives the time at which a partner that is worth waiting for should be free.
    fn place_tasks(&mut self, ctx: &mut Ctx<W>, balancer: &mut Balancer) -> Option<Instant> {
        let now = ctx.now();
        let (pace, delay) = (balancer.pace(now), balancer.partners.usual_delay(now));
        let mut tasks = std::mem::take(&mut balancer.tasks);
        sort_by_urgency(&mut tasks, pace, delay);
        let (mut ahead, mut partner_free) = (balancer.job_left(now), None::<Instant>);
        for mut task in tasks {
            let (is_idle, is_lent) = (self.computing.is_none(), task.loan.is_some());
            let local_finish = ahead.saturating_add(pace.time_for(task.cost));
            // An idle master waits for a faster peer only as long as that could have saved.
            let wasted = if is_idle { now - task.ready_since } else { Duration::ZERO };
            let may_go = !(is_lent || task.recalled || task.is_short(pace, delay));
            let estimate = may_go.then(|| balancer.partners.best(task.cost, now)).flatten();
            match estimate.filter(|estimate| estimate.total().saturating_add(wasted) < local_finish)
            {
                Some(estimate) if estimate.free_in.is_zero() => {
                    let loan = self.lend(ctx, &task, estimate);
                    balancer.partners.note_loan(loan.borrower, loan.due);
                    task.loan = Some(loan);
                }
                Some(Estimate { free_in, .. }) => {
                    partner_free = partner_free.into_iter().chain([now + free_in]).min();
                }
                None if is_lent => {}
                None if is_idle => {
                    let given = self.use_list(ctx, task.region, task.step);
                    let cost = self.compute(ctx, task.region, task.step, given);
                    balancer.note_start(cost, None, now);
                    ahead = balancer.job_left(now);
                    continue;
                }
                None => ahead = local_finish,
            }
            balancer.tasks.push(task);
        }
        balancer.booked_until = now + ahead;
        partner_free
    }

    fn lend(
        &self,
        ctx: &mut Ctx<W>,
        &Task { region, step, .. }: &Task,
        estimate: Estimate,
    ) -> Loan {
        let held = self.plan.grid.around(region).filter_map(|from| self.store.get(from, step - 1));
        let inputs = held.map(|copy| copy.state.clone()).collect();
        let Estimate { node: borrower, pace, .. } = estimate;
        let (stamp, given) = (ctx.now(), self.use_list(ctx, region, step));
        ctx.observe(Lent { region, step, borrower: borrower.endpoint });
        ctx.send(borrower, LoanMessage::Lend { region, step, inputs, given, pace, stamp }.into());
        let expected = estimate.delay.saturating_add(estimate.compute);
        Loan { borrower, stamp, due: stamp + expected + expected + GRACE }
    }

    pub(super) fn on_refuse(&mut self, ctx: &mut Ctx<W>, from: Node, stamp: Instant, load: Load) {
        let Some(balancer) = &mut self.balancer else { return };
        let answer = Answer { load, delay: ctx.now() - stamp, refused: true };
        balancer.partners.note_answer(from, answer, ctx.now());
        for task in &mut balancer.tasks {
            task.loan.take_if(|loan| (loan.borrower, loan.stamp) == (from, stamp));
        }
        self.schedule_steps(ctx);
    }

    /// `undelayed` is when the state would have come, had the network taken no time.
    pub(super) fn on_repay(
        &mut self,
        ctx: &mut Ctx<W>,
        from: Node,
        (state, cost): (State<W::Entity>, Duration),
        undelayed: Instant,
        load: Load,
    ) {
        let Some(balancer) = &mut self.balancer else { return };
        let answer = Answer { load, delay: ctx.now() - undelayed, refused: false };
        balancer.partners.note_answer(from, answer, ctx.now());
        balancer.costs.insert(state.region, cost);
        if !balancer.tasks.iter().any(|task| task.region == state.region && task.loan.is_some()) {
            ctx.reach("balance: a step comes back too late");
        }
        self.keep(ctx, state, Terms::UNREPLICATED);
        self.schedule_steps(ctx);
    }
}

/// A deadline covers every way to lose a loan, and is far sooner than the ring's verdict.
fn recall_overdue(ctx: &mut Turn, balancer: &mut Balancer) {
    let now = ctx.now();
    for task in &mut balancer.tasks {
        if let Some(loan) = task.loan.take_if(|loan| loan.due <= now && ctx.keeps(RECALL_LOANS)) {
            ctx.reach("balance: an overdue loan is recalled");
            balancer.partners.note_timeout(loan.borrower, now);
            task.recalled = true;
        }
    }
}
