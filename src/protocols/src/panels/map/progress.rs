//! When each region began, finished and published each step, and who left it then.

use std::collections::BTreeMap;

use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::trace::one_in;
use serde_json::{Value, json};

use crate::world::{Grid, Region};

const MOST_STEPS: usize = 36_000;
/// So many of each region's last steps are always kept.
const LAST_STEPS: u32 = 4;

pub(super) struct Progress {
    grid: Grid,
    regions: Vec<BTreeMap<u32, Step>>,
    kept: usize,
    stride: u32,
}

struct Step {
    peer: PeerId,
    began: Instant,
    computed: Option<Instant>,
    published: Option<Instant>,
    /// How many entities went to each other region.
    handovers: BTreeMap<usize, u32>,
}

impl Progress {
    pub fn new(grid: Grid) -> Self {
        Self {
            grid,
            regions: grid.regions().map(|_| BTreeMap::new()).collect(),
            kept: 0,
            stride: 1,
        }
    }

    /// A step that is begun again, as after a crash, counts from then unless it was finished.
    pub fn began(&mut self, region: Region, step: u32, peer: PeerId, at: Instant) {
        if let Some(step) = self.step(region, step, peer, at).filter(|it| it.computed.is_none()) {
            (step.peer, step.began) = (peer, at);
        }
    }

    pub fn computed(
        &mut self,
        region: Region,
        step: u32,
        peer: PeerId,
        at: Instant,
        homes: impl Iterator<Item = Region>,
    ) {
        let grid = self.grid;
        if let Some(step) = self.step(region, step, peer, at).filter(|it| it.computed.is_none()) {
            (step.peer, step.computed) = (peer, Some(at));
            for home in homes.filter(|&home| home != region) {
                *step.handovers.entry(grid.index(home)).or_default() += 1;
            }
        }
    }

    pub fn published(&mut self, region: Region, step: u32, peer: PeerId, at: Instant) {
        if let Some(step) = self.step(region, step, peer, at) {
            // Step 0 is dealt out, and never computed.
            step.computed.get_or_insert(at);
            step.published.get_or_insert(at);
        }
    }

    fn step(&mut self, region: Region, step: u32, peer: PeerId, at: Instant) -> Option<&mut Step> {
        self.thin();
        let index = Some(self.grid.index(region)).filter(|_| self.grid.contains(region))?;
        Some(self.regions[index].entry(step).or_insert_with(|| {
            self.kept += 1;
            Step { peer, began: at, computed: None, published: None, handovers: BTreeMap::new() }
        }))
    }

    fn thin(&mut self) {
        let most = MOST_STEPS.max(2 * (LAST_STEPS as usize + 2) * self.regions.len());
        while self.kept > most {
            for steps in &mut self.regions {
                let last = steps.last_key_value().map_or(0, |(&step, _)| step);
                steps.retain(|&step, _| step % self.stride == 0 || last - step < LAST_STEPS);
            }
            self.kept = self.regions.iter().map(BTreeMap::len).sum();
            if self.kept > most / 4 * 3 {
                self.stride = self.stride.saturating_mul(2);
            }
        }
    }

    /// For each region, rows of: the step, its peer, the microseconds from the last row's beginning
    /// to its own, from that to its end, and from that to its publication (-1 for never), and
    /// then pairs of a region and how many entities went there.
    pub fn data(&self) -> Value {
        let micros = |at: Instant| (at.as_nanos() / 1000) as i64;
        let rows = |steps: &BTreeMap<u32, Step>| {
            let mut last = 0;
            Vec::from_iter(steps.iter().map(|(&number, step)| {
                let (began, computed) = (micros(step.began), step.computed.map(micros));
                let published = step.published.zip(computed).map(|(at, since)| micros(at) - since);
                let wait = began - std::mem::replace(&mut last, began);
                let times = [wait, computed.map_or(-1, |at| at - began), published.unwrap_or(-1)];
                let moves =
                    step.handovers.iter().flat_map(|(&to, &count)| [to as i64, count.into()]);
                Vec::from_iter(
                    [number.into(), step.peer.0.into()].into_iter().chain(times).chain(moves),
                )
            }))
        };
        json!(Vec::from_iter(self.regions.iter().map(rows)))
    }

    pub fn left_out(&self) -> Option<String> {
        (self.stride > 1).then(|| {
            format!(
                "The map has the times and handovers of at least {} steps, and of each region's last \
                 {LAST_STEPS}.",
                one_in(self.stride.into())
            )
        })
    }
}
