//! The same world in one process, with no regions and no network.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;

use crate::actor::{Digest, scramble};
use crate::sim::Fingerprint;
use crate::world::rules::is_on_map;
use crate::world::{Plan, Region, World};

/// A hash of a set of entities, whatever their order and regions.
pub fn world_hash<'a, E: Serialize + 'a>(entities: impl IntoIterator<Item = &'a E>) -> Fingerprint {
    let hashes = entities.into_iter().map(|entity| scramble(Digest::of(entity).hash()));
    Fingerprint(hashes.fold(0, u64::wrapping_add))
}

pub(super) struct Reference<W: World> {
    plan: Rc<Plan<W>>,
    frames: BTreeMap<u32, Frame<W::Entity>>,
}

/// The whole world at one step.
struct Frame<E> {
    entities: Vec<E>,
    /// For each region, the places of the entities that it should have computed.
    by_region: Vec<Vec<u32>>,
}

impl<W: World> Reference<W> {
    pub fn new(plan: Rc<Plan<W>>, mut entities: Vec<W::Entity>) -> Self {
        entities.sort_by_key(W::id);
        let first = Frame { by_region: sort_into_regions(&plan, &entities), entities };
        Self { plan, frames: BTreeMap::from([(0, first)]) }
    }

    /// What a region's state must be at a step. An error says how the rules broke their contract.
    pub fn state(
        &mut self,
        region: Region,
        step: u32,
    ) -> Result<impl Iterator<Item = &W::Entity>, String> {
        let (&start, _) = self.frames.range(..=step).next_back().expect("step 0 is always kept");
        for next in start + 1..=step {
            let before = &self.frames[&(next - 1)].entities;
            let entities = self.plan.rules.step(next, before, &[]).entities;
            check_contract(&self.plan.rules, before, &entities)
                .map_err(|flaw| format!("at step {next}, {flaw}"))?;
            self.frames
                .insert(next, Frame { by_region: sort_into_regions(&self.plan, before), entities });
            if next - 1 > start && next + 2 < step {
                self.frames.remove(&(next - 1));
            }
        }
        let frame = &self.frames[&step];
        Ok(frame.by_region[self.plan.grid.index(region)]
            .iter()
            .map(|&place| &frame.entities[place as usize]))
    }

    /// Thins out the steps before `current`. A peer that was away may yet compute one of them, so
    /// a few stay as starting points, sparser with age.
    pub fn thin_out_before(&mut self, current: u32) {
        self.frames.retain(|&step, _| {
            step >= current || step.is_multiple_of(1 << ((current - step).ilog2() / 2 * 2))
        });
    }
}

fn sort_into_regions<W: World>(plan: &Plan<W>, entities: &[W::Entity]) -> Vec<Vec<u32>> {
    let mut by_region = vec![Vec::new(); plan.grid.count()];
    for (place, entity) in (0..).zip(entities) {
        by_region[plan.grid.index(plan.grid.region_at(W::position(entity)))].push(place);
    }
    by_region
}

fn check_contract<W: World>(
    rules: &W,
    before: &[W::Entity],
    after: &[W::Entity],
) -> Result<(), String> {
    if !before.iter().map(W::id).eq(after.iter().map(W::id)) {
        return Err("the rules did not return the same entities in the same order".to_owned());
    }
    let longest = rules.longest_move() * (1.0 + 1e-9);
    for (before, after) in before.iter().zip(after) {
        let (id, from, to) = (W::id(before), W::position(before), W::position(after));
        if !is_on_map(rules, after) {
            return Err(format!("entity {id} left the map, for {to:?}"));
        }
        if (0..2).any(|axis| (to[axis] - from[axis]).abs() > longest) {
            return Err(format!(
                "entity {id} moved from {from:?} to {to:?}, which is over the longest move"
            ));
        }
    }
    Ok(())
}
