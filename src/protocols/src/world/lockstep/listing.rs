//! A master's side of inputs: it gets each step's list for its regions, a little ahead.
//!
//! The inputs that take effect at a step are added to the state of the step before. So only their
//! own region needs the list, and its neighbours see them as they see any entity.

use std::collections::BTreeMap;

use super::{Ctx, Lockstep};
use crate::overlay::Node;
use crate::world::facts::Closed;
use crate::world::inputs::safeguards::WAIT_FOR_INPUTS;
use crate::world::inputs::{Block, InputMessage, LEAD, Registry};
use crate::world::plan::Inputs;
use crate::world::{Entity, Input, Region, World, WorldMessage, WorldTimer};

/// What a peer has in a world whose players give inputs as it runs.
pub(super) struct Listing<E> {
    registry: Registry<E>,
    regions: BTreeMap<Region, Lists<E>>,
}

struct Lists<E> {
    by_step: BTreeMap<u32, Vec<Input<E>>>,
    /// The last step that has been asked for, now and at the last tick.
    asked: u32,
    asked_before: u32,
}

/// Runs a part of the agreement, whose messages travel as the world's.
fn in_registry<E: Entity, R>(
    ctx: &mut crate::overlay::Groups<WorldMessage<E>, WorldTimer>,
    act: impl FnOnce(&mut crate::overlay::Ring<InputMessage<E>, ()>) -> R,
) -> R {
    ctx.scope(WorldMessage::from, |()| WorldTimer::Tick, act)
}

impl<W: World> Lockstep<W> {
    pub(super) fn start_listing(&mut self, ctx: &mut Ctx<W>) {
        if let Inputs::Agreed = self.plan.inputs {
            let dealt = std::mem::take(&mut self.share.books);
            let registry = in_registry(ctx, |ctx| Registry::start(ctx, &self.plan, dealt));
            self.listing = Some(Box::new(Listing { registry, regions: BTreeMap::new() }));
        }
    }

    /// The list whose inputs a step's state takes in; `None` if that is not yet known.
    pub(super) fn list_for(
        &self,
        ctx: &Ctx<W>,
        region: Region,
        step: u32,
    ) -> Option<&[Input<W::Entity>]> {
        let known = match &self.plan.inputs {
            Inputs::None => return Some(&[]),
            _ if step == self.plan.steps => return Some(&[]),
            Inputs::Recorded(all) => {
                return Some(all.get(&(step + 1, region)).map_or(&[], Vec::as_slice));
            }
            Inputs::Agreed => self.listing.as_ref()?.regions.get(&region),
        };
        let list = known.and_then(|lists| lists.by_step.get(&(step + 1))).map(Vec::as_slice);
        list.or((!ctx.keeps(WAIT_FOR_INPUTS)).then_some(&[]))
    }

    /// As that, for a step that is about to begin here or on a borrower.
    pub(super) fn use_list(&self, ctx: &mut Ctx<W>, region: Region, step: u32) -> Vec<W::Entity> {
        if matches!(self.plan.inputs, Inputs::None) || step == self.plan.steps {
            return Vec::new();
        }
        let inputs = self.list_for(ctx, region, step).unwrap_or_default().to_vec();
        let entities = inputs.iter().map(|input| input.entity.clone()).collect();
        ctx.observe(Closed { region, step: step + 1, inputs });
        entities
    }

    /// Asks for the lists that a mastered region will soon need, and has not asked for.
    pub(super) fn ask_for_lists(&mut self, ctx: &mut Ctx<W>, region: Region) {
        let Some(listing) = &mut self.listing else { return };
        let Some(reached) = self.store.newest(region).map(|own| own.state.step) else { return };
        let new = || Lists { by_step: BTreeMap::new(), asked: 0, asked_before: 0 };
        let lists = listing.regions.entry(region).or_insert_with(new);
        lists.by_step.retain(|&step, _| step > reached + 1);
        let last = (reached + 1).saturating_add(LEAD).min(self.plan.steps);
        let mut unasked = (reached + 2).max(lists.asked + 1)..=last;
        if let Some(first) = unasked.find(|step| !lists.by_step.contains_key(step)) {
            lists.asked = last;
            ctx.route(
                Block::of(region).key(),
                InputMessage::Need { region, first, last, reached }.into(),
            );
        }
    }

    pub(super) fn on_inputs(
        &mut self,
        ctx: &mut Ctx<W>,
        from: Node,
        message: InputMessage<W::Entity>,
    ) {
        let Some(listing) = &mut self.listing else { return };
        match message {
            InputMessage::Taken { number, step } => self.on_taken(ctx, number, step),
            InputMessage::Lists { region, first, lists } => {
                if let Some(known) = listing.regions.get_mut(&region) {
                    known.by_step.extend((first..).zip(lists));
                    self.advance(ctx, region);
                }
            }
            other => in_registry(ctx, |ctx| listing.registry.on_message(ctx, from, other)),
        }
    }

    /// A clerk forgets its askers when it goes, so what has not come within a tick is asked again.
    pub(super) fn tick_listing(&mut self, ctx: &mut Ctx<W>) {
        let Some(listing) = &mut self.listing else { return };
        in_registry(ctx, |ctx| listing.registry.on_tick(ctx));
        listing.regions.retain(|region, _| self.mastered.contains_key(region));
        let overdue = listing.regions.iter_mut().filter_map(|(&region, lists)| {
            let is_stuck = std::mem::replace(&mut lists.asked_before, lists.asked) == lists.asked;
            is_stuck.then(|| (region, std::mem::take(&mut lists.asked)))
        });
        for (region, asked) in Vec::from_iter(overdue) {
            self.ask_for_lists(ctx, region);
            let lists = self.listing.as_mut().and_then(|it| it.regions.get_mut(&region));
            lists.into_iter().for_each(|lists| lists.asked = lists.asked.max(asked));
        }
    }
}
