//! What each region has waited for, in bounded memory: the briefest waits are forgotten first.

use std::time::Duration;

use sandtable_sim::actor::Instant;

use super::wait::{Awaited, Holders, Wait};
use crate::world::{Grid, Region};

const MOST_WAITS: usize = 60_000;
/// So many of each region's last waits are always kept.
const LAST_WAITS: usize = 16;
/// A wait that matters is kept as if it had lasted so many times as long.
const WEIGHT: u32 = 1000;

pub(crate) struct Waits {
    grid: Grid,
    pub regions: Vec<Vec<Noted>>,
    kept: usize,
    /// Briefer waits than this may have been left out.
    pub briefest: Duration,
    /// The region whose waits matter, or `None` for all.
    followed: Option<Region>,
}

#[derive(Clone)]
pub(crate) struct Noted {
    pub began: Instant,
    /// `None` stands for brief ones that were left out.
    pub wait: Option<Wait>,
    matters: bool,
}

impl Waits {
    pub fn new(grid: Grid) -> Self {
        let first = Noted { began: Instant::ZERO, wait: Some((Awaited::Master, 0)), matters: true };
        let (regions, followed) = (vec![vec![first]; grid.count()], grid.regions().next());
        Self { grid, regions, kept: grid.count(), briefest: Duration::ZERO, followed }
    }

    /// From now on, the waits of this region matter, or with `None` those of all.
    pub fn follow(&mut self, followed: Option<Region>) {
        if std::mem::replace(&mut self.followed, followed) != followed {
            let index = followed.map(|region| self.grid.index(region));
            let range = index.map_or(0..self.regions.len(), |index| index..index + 1);
            let present = self.regions[range].iter_mut().filter_map(|waits| waits.last_mut());
            present.for_each(|noted| noted.matters = true);
        }
    }

    /// The regions that wait for a state, or for copies of it, go on waiting with new holders.
    pub(super) fn note_holders(
        &mut self,
        at: Instant,
        state: (Region, u32),
        now: impl Fn() -> Holders,
    ) {
        for region in self.grid.around(state.0) {
            let last = self.regions[self.grid.index(region)].last().and_then(|it| it.wait.as_ref());
            let awaited = match last.filter(|&&(_, step)| step == state.1).map(|it| &it.0) {
                Some(&Awaited::Own { master, .. }) if region == state.0 => {
                    Awaited::Own { master, holders: now() }
                }
                Some(&Awaited::Copies { master, needed, .. }) if region == state.0 => {
                    Awaited::Copies { master, holders: now(), needed }
                }
                Some(&Awaited::Input { master, input, .. }) if input == state.0 => {
                    Awaited::Input { master, holders: now(), input }
                }
                _ => continue,
            };
            self.note(at, region, (awaited, state.1));
        }
    }

    pub(super) fn note(&mut self, at: Instant, region: Region, wait: Wait) {
        let waits = &mut self.regions[self.grid.index(region)];
        self.kept -= usize::from(waits.pop_if(|last| last.began == at).is_some());
        if waits.last().is_none_or(|last| last.wait.as_ref() != Some(&wait)) {
            let matters = self.followed.is_none_or(|followed| followed == region);
            waits.push(Noted { began: at, wait: Some(wait), matters });
            self.kept += 1;
        }
        let most = MOST_WAITS.max(4 * LAST_WAITS * self.regions.len());
        if self.kept > most {
            self.thin();
            // With little freed, this would soon have to be done again.
            while self.kept > most / 4 * 3 {
                self.briefest = (2 * self.briefest).max(Duration::from_micros(125));
                self.thin();
            }
        }
    }

    fn thin(&mut self) {
        for waits in &mut self.regions {
            for place in 0..waits.len().saturating_sub(LAST_WAITS) {
                let weight = if waits[place].matters { WEIGHT } else { 1 };
                if waits[place + 1].began - waits[place].began < self.briefest / weight {
                    waits[place].wait = None;
                }
            }
            waits.dedup_by(|later, earlier| later.wait.is_none() && earlier.wait.is_none());
        }
        self.kept = self.regions.iter().map(Vec::len).sum();
    }
}
