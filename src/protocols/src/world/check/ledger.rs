//! The lists of inputs that peers have closed, as a checker hears of them.

use std::collections::{BTreeMap, BTreeSet};

use crate::world::facts::Closed;
use crate::world::{Entity, Grid, Input, Region};

pub(super) struct Ledger<E> {
    grid: Grid,
    /// For each region, the step up to which every list is known. Step 1 has none.
    known: Vec<u32>,
    /// Later ones that are known too, since live peers are heard in no fixed order.
    ahead: BTreeSet<(Region, u32)>,
    /// The lists that are not empty.
    lists: BTreeMap<(u32, Region), Vec<Input<E>>>,
}

impl<E: Entity> Ledger<E> {
    pub fn new(grid: Grid) -> Self {
        Self { grid, known: vec![1; grid.count()], ahead: BTreeSet::new(), lists: BTreeMap::new() }
    }

    /// Notes a list, unless its region and step have one already, which it then gives.
    pub fn note(
        &mut self,
        &Closed { region, step, ref inputs }: &Closed<E>,
    ) -> Option<&[Input<E>]> {
        let known = &mut self.known[self.grid.index(region)];
        if step <= *known || !self.ahead.insert((region, step)) {
            return Some(self.lists.get(&(step, region)).map_or(&[], Vec::as_slice));
        }
        while self.ahead.remove(&(region, *known + 1)) {
            *known += 1;
        }
        if !inputs.is_empty() {
            self.lists.insert((step, region), inputs.clone());
        }
        None
    }

    /// The step up to which every region's lists are known.
    pub fn whole(&self) -> u32 {
        self.known.iter().copied().min().unwrap_or(1)
    }

    /// The inputs that take effect at a step.
    pub fn at(&self, step: u32) -> impl Iterator<Item = &Input<E>> {
        lists_at(&self.lists, step)
    }
}

pub(super) fn lists_at<E>(
    lists: &BTreeMap<(u32, Region), Vec<Input<E>>>,
    step: u32,
) -> impl Iterator<Item = &Input<E>> {
    let [first, last] = [0, u16::MAX].map(|it| (step, Region { x: it, y: it }));
    lists.range(first..=last).flat_map(|(_, list)| list)
}
