//! The same world in one process, with no regions and no network.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use sandtable_sim::actor::{Digest, scramble};
use sandtable_sim::sim::Fingerprint;
use serde::Serialize;

use super::contract::{Settled, settle};
use super::frames::{Frame, ReferenceThread};
use super::ledger::{Ledger, lists_at};
use crate::world::plan::Inputs;
use crate::world::{Plan, Region, World};

/// A hash of a set of entities, whatever their order and regions.
pub fn world_hash<'a, E: Serialize + 'a>(entities: impl IntoIterator<Item = &'a E>) -> Fingerprint {
    let hashes = entities.into_iter().map(|entity| scramble(Digest::of(entity).hash()));
    Fingerprint(hashes.fold(0, u64::wrapping_add))
}

/// Keeps digests for the steps being checked, and whole frames only as points to start again from.
pub(super) struct Reference<W: World> {
    plan: Rc<Plan<W>>,
    /// The inputs that the peers have agreed on.
    pub ledger: Ledger<W::Entity>,
    /// The whole world at step 0, at the newest steps, and at some between, sparser with age.
    frames: BTreeMap<u32, Arc<Vec<W::Entity>>>,
    digests: BTreeMap<u32, Vec<Digest>>,
    newest: u32,
    wants_thread: bool,
    /// Its next frame is the one after `newest`.
    thread: Option<ReferenceThread<W::Entity>>,
}

impl<W: World> Reference<W> {
    pub fn new(plan: Rc<Plan<W>>, mut entities: Vec<W::Entity>) -> Self {
        entities.sort_by_key(W::id);
        let frames = BTreeMap::from([(0, Arc::new(entities))]);
        Self {
            ledger: Ledger::new(plan.grid),
            plan,
            frames,
            digests: BTreeMap::new(),
            newest: 0,
            wants_thread: false,
            thread: None,
        }
    }

    /// Whether to compute new steps on a thread, which starts when the first is needed.
    pub fn use_thread(&mut self, wanted: bool) {
        self.wants_thread = wanted && matches!(self.plan.inputs, Inputs::None);
    }

    /// The digest of a region's state at a step. An error says how the rules broke their contract.
    pub fn digest(&mut self, region: Region, step: u32) -> Result<Digest, String> {
        if step == 0 {
            return self.state(region, 0).map(|state| Digest::of(&state));
        }
        if !self.digests.contains_key(&step) {
            self.compute(step)?;
        }
        Ok(self.digests[&step][self.plan.grid.index(region)])
    }

    /// A region's state at a step. It is slower to come by than its digest.
    pub fn state(&mut self, region: Region, step: u32) -> Result<Vec<W::Entity>, String> {
        let (before, grid) = (self.frame(step.saturating_sub(1))?, self.plan.grid);
        if step == 0 {
            return Ok(before
                .iter()
                .filter(|it| grid.region_at(W::position(it)) == region)
                .cloned()
                .collect());
        }
        let Settled { entities, homes } =
            settle(&*self.plan.rules, grid, step, &before, &self.given(step))?;
        let own = entities
            .into_iter()
            .zip(homes)
            .filter(|&(_, home)| home as usize == grid.index(region));
        Ok(own.map(|(entity, _)| entity).collect())
    }

    /// Whether every input that the whole world's state at a step takes in is known.
    pub fn knows(&self, step: u32) -> bool {
        !self.plan.takes_inputs()
            || self.ledger.whole() >= step.saturating_add(1).min(self.plan.steps)
    }

    /// The inputs that a step's state takes in, which take effect at the next.
    fn given(&self, step: u32) -> Vec<W::Entity> {
        let inputs = match &self.plan.inputs {
            Inputs::Agreed if step < self.plan.steps => Vec::from_iter(self.ledger.at(step + 1)),
            Inputs::Recorded(lists) if step < self.plan.steps => {
                Vec::from_iter(lists_at(lists, step + 1))
            }
            _ => Vec::new(),
        };
        inputs.into_iter().map(|input| input.entity.clone()).collect()
    }

    /// Forgets the digests before a step. A peer that was away may yet compute such a step, and
    /// then they are worked out again.
    pub fn forget_before(&mut self, first: u32) {
        self.digests.retain(|&step, _| step >= first);
    }

    fn frame(&mut self, step: u32) -> Result<Arc<Vec<W::Entity>>, String> {
        if !self.frames.contains_key(&step) {
            self.compute(step)?;
        }
        Ok(Arc::clone(&self.frames[&step]))
    }

    /// Computes a step from 1, and any that lie between it and the last frame kept before it.
    fn compute(&mut self, last: u32) -> Result<(), String> {
        let (&start, _) = self.frames.range(..last).next_back().expect("step 0 is always kept");
        for step in start + 1..=last {
            let Frame { entities, digests } = match self.frame_from_thread(step) {
                Some(frame) => frame,
                None => {
                    let Plan { rules, grid, .. } = &*self.plan;
                    Frame::compute(
                        &**rules,
                        *grid,
                        step,
                        &self.frames[&(step - 1)],
                        &self.given(step),
                    )?
                }
            };
            self.newest = self.newest.max(step);
            self.frames.retain(|&kept, _| is_worth_keeping(kept, self.newest));
            self.frames.insert(step, entities);
            self.digests.insert(step, digests);
        }
        Ok(())
    }

    fn frame_from_thread(&mut self, step: u32) -> Option<Frame<W::Entity>> {
        if self.newest == 0 && std::mem::take(&mut self.wants_thread) {
            let (plan, first) = (&self.plan, Arc::clone(&self.frames[&0]));
            self.thread =
                ReferenceThread::start(Arc::clone(&plan.rules), plan.grid, plan.steps, first);
        }
        self.thread.as_mut().filter(|_| step > self.newest)?.next()
    }
}

/// Keeps about three frames for each fourfold increase in age.
fn is_worth_keeping(step: u32, newest: u32) -> bool {
    step == newest || step.is_multiple_of(1 << ((newest - step).ilog2() / 2 * 2))
}
