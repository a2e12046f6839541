//! Which region is furthest behind, and whether all have got going again since the last fault.

use crate::world::{Grid, Region};

/// One step may have been computed before the fault, so it takes a second to show progress.
const STEPS_TO_RECOVER: u32 = 2;

pub(super) struct Standing {
    grid: Grid,
    last_step: u32,
    regions: Vec<Place>,
    /// How many have yet to publish the step that is due.
    recovering: usize,
    hindmost: usize,
}

struct Place {
    region: Region,
    published: u32,
    due: u32,
}

impl Standing {
    pub fn new(grid: Grid, last_step: u32) -> Self {
        let regions = grid.regions().map(|region| Place { region, published: 0, due: 0 }).collect();
        Self { grid, last_step, regions, recovering: 0, hindmost: 0 }
    }

    pub fn on_fault(&mut self) {
        for place in &mut self.regions {
            place.due = place.published.saturating_add(STEPS_TO_RECOVER).min(self.last_step);
        }
        self.recovering = self.regions.iter().filter(|it| it.published < it.due).count();
    }

    pub fn on_published(&mut self, region: Region, step: u32) {
        if !self.grid.contains(region) {
            return;
        }
        let least = self.regions[self.hindmost].published;
        let place = &mut self.regions[self.grid.index(region)];
        self.recovering -= usize::from(place.published < place.due && place.due <= step);
        place.published = step.max(place.published);
        // All are looked at only once the last of those that were as far behind has moved on.
        let (all, published) = (0..self.regions.len(), |&it: &usize| self.regions[it].published);
        let next = (self.hindmost..all.end).find(|index| published(index) == least);
        self.hindmost = next.or_else(|| all.min_by_key(published)).unwrap_or(0);
    }

    pub fn is_recovering(&self) -> bool {
        self.recovering > 0
    }

    /// The first of those that have published the least.
    pub fn hindmost(&self) -> Region {
        self.regions[self.hindmost].region
    }
}
