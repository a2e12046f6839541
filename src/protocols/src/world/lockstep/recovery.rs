//! Gets states to whoever needs them when Scribe does not: masters ask, and holders offer.

use std::collections::BTreeMap;

use super::{Ctx, Lockstep, is_due};
use crate::overlay::Node;
use crate::world::safeguards::{ASK_FOR_MISSING, KEEP_OFFERING};
use crate::world::{Region, World, WorldMessage, barrier};

const TICKS_BEFORE_ASKING: u32 = 2;
const TICKS_BEFORE_OFFERING: u32 = 4;

impl<W: World> Lockstep<W> {
    /// What this peer's regions need from other peers.
    fn missing(&self, ctx: &Ctx<W>) -> Vec<(Region, u32)> {
        let missing = self
            .mastered
            .keys()
            .flat_map(|&own| barrier::missing(ctx, &self.plan, &self.store, own));
        let mut missing: Vec<_> = missing.filter(|&(region, _)| !self.masters(region)).collect();
        missing.sort_unstable();
        missing.dedup();
        missing
    }

    pub(super) fn ask(&self, ctx: &mut Ctx<W>, region: Region, step: u32) {
        if ctx.keeps(ASK_FOR_MISSING) {
            ctx.route(self.plan.key(region), WorldMessage::Ask { region, step });
        }
    }

    /// A question to a dead master goes unacknowledged, so asking is also how its death is found.
    pub(super) fn ask_for_overdue(&mut self, ctx: &mut Ctx<W>) {
        let mut awaited = BTreeMap::new();
        for (region, step) in self.missing(ctx) {
            let ticks = self.awaited.get(&(region, step)).map_or(1, |ticks| ticks + 1);
            awaited.insert((region, step), ticks);
            if is_due(ticks, TICKS_BEFORE_ASKING)
                || ctx.rarely_under_chaos("world: a master asks early")
            {
                self.ask(ctx, region, step);
            }
        }
        self.awaited = awaited;
    }

    /// Asks for what a channel may have carried before this peer was attached to it.
    pub(super) fn catch_up_on(&mut self, ctx: &mut Ctx<W>, channel: Region) {
        for (region, step) in self.missing(ctx).into_iter().filter(|&(region, _)| region == channel)
        {
            self.ask(ctx, region, step);
        }
    }

    pub(super) fn on_ask(&mut self, ctx: &mut Ctx<W>, asker: Node, region: Region, step: u32) {
        // On a congested uplink the state is probably waiting already, and the asker will ask again.
        if !ctx.is_congested()
            && let Some(copy) =
                self.store.get(region, step).filter(|copy| barrier::is_shareable(ctx, copy))
        {
            ctx.send(asker, WorldMessage::State(copy.state.clone()));
        }
    }

    fn offer(&self, ctx: &mut Ctx<W>, region: Region) {
        let copies = self.store.copies(region).iter();
        let steps: Vec<_> = copies.map(|copy| (copy.state.step, copy.replicated)).collect();
        if !steps.is_empty() && !self.masters(region) && ctx.keeps(KEEP_OFFERING) {
            ctx.route(self.plan.key(region), WorldMessage::Offer { region, steps });
        }
    }

    /// A region that has stopped advancing may have a master that lacks its states.
    pub(super) fn recover_idle_regions(&mut self, ctx: &mut Ctx<W>) {
        let idle = self.store.regions.iter_mut().filter_map(|(&region, states)| {
            states.idle_ticks += 1;
            let is_early = ctx.rarely_under_chaos("world: a region is taken for idle");
            (is_early || is_due(states.idle_ticks, TICKS_BEFORE_OFFERING)).then_some(region)
        });
        for region in Vec::from_iter(idle) {
            if self.masters(region) {
                self.replicate_again(ctx, region)
            } else {
                self.offer(ctx, region)
            }
        }
    }

    /// Notes who has taken the region over, lest it get a second offer and want every state twice.
    pub(super) fn offer_to_successor(&mut self, ctx: &mut Ctx<W>, region: Region) {
        if let Some(states) = self.store.regions.get_mut(region) {
            states.likely_master = ctx.replica_set(self.plan.key(region), 1).pop();
        }
        self.offer(ctx, region);
    }

    pub(super) fn offer_to_new_masters(&mut self, ctx: &mut Ctx<W>) {
        let changed = self.store.regions.iter_mut().filter_map(|(&region, states)| {
            let closest = ctx.replica_set(self.plan.key(region), 1).pop();
            (std::mem::replace(&mut states.likely_master, closest) != closest).then_some(region)
        });
        let changed = Vec::from_iter(changed);
        if self.share.opening.is_none() {
            changed.into_iter().for_each(|region| self.offer(ctx, region));
        }
    }

    pub(super) fn on_offer(
        &mut self,
        ctx: &mut Ctx<W>,
        holder: Node,
        region: Region,
        offered: &[(u32, bool)],
    ) {
        let newest = self.store.newest(region).map(|copy| copy.state.step);
        let is_obsolete = |step: u32| newest.is_some_and(|newest| step + 2 <= newest);
        let mut steps = Vec::new();
        for &(step, replicated) in offered {
            match self.store.get_mut(region, step) {
                Some(copy) => copy.replicated |= replicated,
                None if !is_obsolete(step) => steps.push(step),
                None => {}
            }
        }
        if !steps.is_empty() || offered.iter().any(|&(step, _)| is_obsolete(step)) {
            ctx.send(holder, WorldMessage::Want { region, steps, newest });
        }
        self.advance(ctx, region);
    }

    /// The one ground for deleting step i is that step i+2 exists.
    pub(super) fn on_want(
        &mut self,
        ctx: &mut Ctx<W>,
        master: Node,
        region: Region,
        steps: &[u32],
        newest: Option<u32>,
    ) {
        for copy in self.store.copies(region).iter().filter(|copy| steps.contains(&copy.state.step))
        {
            ctx.send(master, copy.to_message());
        }
        if let Some(newest) = newest {
            self.store.keep_from(ctx, region, newest.saturating_sub(1));
        }
    }
}
