//! A master's work: taking regions over, computing steps and publishing them.

use std::time::Duration;

use sandtable_sim::actor::Shared;

use super::{Ctx, Lockstep, ReadyStep};
use crate::world::facts::{Began, Computed, Mastery, Published};
use crate::world::safeguards::KEEP_AFTER_RESIGNING;
use crate::world::{Region, World, WorldMessage, WorldTimer, barrier};

/// Even an empty region's step takes time, so that a world cannot run to its end in one instant.
const LEAST_COST: Duration = Duration::from_micros(10);

impl<W: World> Lockstep<W> {
    /// Masters just the regions whose keys this peer owns. Two peers may both believe that they do,
    /// and no harm comes of it, since both compute the same bytes.
    pub(super) fn review_mastery(&mut self, ctx: &mut Ctx<W>) {
        let mut changed = false;
        for region in self.plan.grid.regions() {
            let allowed =
                self.share.opening.as_ref().is_none_or(|opening| opening.regions.contains(&region));
            let taken = allowed && ctx.owns(self.plan.key(region));
            if taken == self.masters(region) {
                continue;
            }
            changed = true;
            tracing::debug!(target: "sandtable::world::lockstep", ?region, taken, "mastery changes");
            ctx.observe(Mastery { region, taken });
            if taken {
                self.mastered.insert(region, None);
            } else {
                self.mastered.remove(&region);
                self.offer_to_successor(ctx, region);
                if !ctx.keeps(KEEP_AFTER_RESIGNING) {
                    self.store.keep_from(ctx, region, u32::MAX);
                }
            }
        }
        if changed {
            self.update_subscriptions(ctx);
        }
        for region in Vec::from_iter(self.mastered.keys().copied()) {
            self.advance(ctx, region);
        }
    }

    /// Does whatever has become possible now that something about a region's states has changed.
    pub(super) fn advance(&mut self, ctx: &mut Ctx<W>, region: Region) {
        if self.masters(region) {
            self.replicate(ctx, region);
            self.publish(ctx, region);
        }
        for region in
            self.plan.grid.around(region).filter(|region| self.mastered.contains_key(region))
        {
            let step = barrier::ready_step(ctx, &self.plan, &self.store, region);
            self.ready.extend(step.map(|step| ReadyStep { step, region }));
        }
        self.begin_step(ctx);
    }

    fn publish(&mut self, ctx: &mut Ctx<W>, region: Region) {
        let Some(published) = self.mastered.get_mut(&region) else { return };
        for copy in self.store.copies(region) {
            if copy.replicated && *published < Some(copy.state.step) {
                *published = Some(copy.state.step);
                ctx.observe(Published { region, step: copy.state.step });
                ctx.publish(self.plan.key(region), WorldMessage::State(copy.state.clone()));
            }
        }
    }

    /// Starts on the most backward region that is ready, as it is the one that others wait for.
    fn begin_step(&mut self, ctx: &mut Ctx<W>) {
        if self.balancer.is_some() {
            return self.schedule_steps(ctx);
        }
        while self.computing.is_none()
            && let Some(ReadyStep { step, region }) = self.ready.pop_first()
        {
            if self.can_begin(ctx, region, step) {
                self.compute(ctx, region, step);
            }
        }
    }

    /// Whether a step is this master's to take, with its inputs here, and not under way.
    pub(super) fn can_begin(&self, ctx: &Ctx<W>, region: Region, step: u32) -> bool {
        self.masters(region)
            && self.computing.as_ref().is_none_or(|job| (job.region, job.step) != (region, step))
            && barrier::ready_step(ctx, &self.plan, &self.store, region) == Some(step)
    }

    /// Begins a step as background work, and gives its cost.
    pub(super) fn compute(&mut self, ctx: &mut Ctx<W>, region: Region, step: u32) -> Duration {
        let stepped = barrier::compute(ctx, &self.plan, &self.store, region, step);
        let (cost, entities) = (stepped.cost.max(LEAST_COST), Shared::new(stepped.entities));
        ctx.observe(Began { region, step });
        ctx.work(WorldTimer::Computed, cost);
        self.computing = Some(Computed { region, step, cost, entities });
        cost
    }

    pub(super) fn finish_step(&mut self, ctx: &mut Ctx<W>) {
        let Some(computed) = self.computing.take() else { return };
        ctx.observe(computed.clone());
        if let Some(state) = self.finish_job(ctx, &computed) {
            self.keep(ctx, state, false);
        }
        self.begin_step(ctx);
    }
}
