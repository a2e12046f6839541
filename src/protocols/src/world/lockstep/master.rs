//! A master's work: taking regions over, computing steps and publishing them.

use std::time::Duration;

use sandtable_sim::actor::Shared;

use super::{Ctx, Lockstep, ReadyStep};
use crate::world::facts::{Began, Computed, Lives, Mastery, Published};
use crate::world::safeguards::KEEP_AFTER_RESIGNING;
use crate::world::store::{Copy, Terms};
use crate::world::{Region, State, Stepped, World, WorldMessage, WorldTimer, barrier};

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
            self.ask_for_lists(ctx, region);
        }
        for &region in self.mastered.keys().filter(|&&own| self.plan.grid.touch(own, region)) {
            let step = barrier::ready_step(ctx, &self.plan, &self.store, region);
            self.ready.extend(step.map(|step| ReadyStep { step, region }));
        }
        self.begin_step(ctx);
    }

    fn publish(&mut self, ctx: &mut Ctx<W>, region: Region) {
        let Some(mut published) = self.mastered.get(&region).copied() else { return };
        let mut before: Option<&State<_>> = None;
        for copy @ Copy { state, .. } in self.store.copies(region) {
            if copy.replicated && published < Some(state.step) {
                let is_repeat =
                    before.is_some_and(|it| published == Some(it.step) && state.repeats(it));
                let step = *published.insert(state.step);
                ctx.observe(Published { region, step });
                let news = match is_repeat {
                    true => WorldMessage::Unchanged { region, step },
                    false => WorldMessage::State(state.clone()),
                };
                ctx.publish(self.plan.key(region), news);
            }
            before = Some(state);
        }
        self.mastered.insert(region, published);
    }

    /// Starts on the most backward region that is ready, as it is the one that others wait for.
    pub(super) fn begin_step(&mut self, ctx: &mut Ctx<W>) {
        if self.balancer.is_some() {
            return self.schedule_steps(ctx);
        }
        while self.computing.is_none()
            && let Some(ReadyStep { step, region }) = self.pop_ready(ctx)
        {
            if self.can_begin(ctx, region, step) {
                let given = self.use_list(ctx, region, step);
                self.compute(ctx, region, step, given);
            }
        }
    }

    /// Whether a step is this master's to take, with its inputs here, and not under way.
    pub(super) fn can_begin(&self, ctx: &Ctx<W>, region: Region, step: u32) -> bool {
        self.masters(region)
            && self.computing.as_ref().is_none_or(|job| (job.region, job.step) != (region, step))
            && barrier::ready_step(ctx, &self.plan, &self.store, region) == Some(step)
            && self.list_for(ctx, region, step).is_some()
    }

    /// Begins a step as background work, and gives its cost. Its state takes in the `given` inputs.
    pub(super) fn compute(
        &mut self,
        ctx: &mut Ctx<W>,
        region: Region,
        step: u32,
        given: Vec<W::Entity>,
    ) -> Duration {
        let Stepped { mut entities, cost, born, died } =
            barrier::compute(ctx, &self.plan, &self.store, region, step);
        self.note_due(ctx, step);
        ctx.observe(Began { region, step });
        let survivors = entities.len();
        entities.extend(born.into_iter().map(|(_, newborn)| newborn).chain(given));
        if entities.len() > survivors || !died.is_empty() {
            let born = entities[survivors..].iter().map(W::id).collect();
            ctx.observe(Lives { region, step, born, died });
            entities.sort_by_key(W::id);
        }
        let (cost, entities) = (cost.max(LEAST_COST), Shared::new(entities));
        ctx.work(WorldTimer::Computed, cost);
        self.computing = Some(Computed { region, step, cost, entities });
        cost
    }

    pub(super) fn finish_step(&mut self, ctx: &mut Ctx<W>) {
        let Some(computed) = self.computing.take() else { return };
        ctx.observe(computed.clone());
        if let Some(state) = self.finish_job(ctx, &computed) {
            self.keep(ctx, state, Terms::UNREPLICATED);
        }
        self.begin_step(ctx);
    }
}
