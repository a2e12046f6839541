//! Tells the page's map of each change in what a region waits for.

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Feed};

use super::{Survival, Waits};
use crate::world::Region;
use crate::world::facts::{Agreed, Held, Lent, Mastery, Published, Released};

impl Survival {
    pub(crate) fn waits(&self) -> &Feed<Waits> {
        &self.waits
    }

    /// Only the waits that a fact can have changed are looked at again.
    pub(super) fn tell_waits_after(&self, check: &Check, peer: PeerId, fact: &Fact) {
        if self.waits.get().is_none() {
            return;
        }
        let held = fact.get().map(|it: &Held| (it.region, it.step));
        let own = fact.get().map(|it: &Published| it.region);
        let own = own.or(fact.get().map(|it: &Mastery| it.region));
        if let Some((input, step)) = held.or(fact.get().map(|it: &Released| (it.region, it.step))) {
            // A region minds what its own master holds, and who else holds what it waits for.
            let minds = |&region: &Region| {
                let index = self.grid.index(region);
                let is_needed = region == input || self.published[index].unwrap_or(0) == step;
                is_needed && self.masters[index].contains(&peer)
                    || self.waits.get().is_some_and(|it| it.awaits(region, (input, step)))
            };
            self.tell_waits(check, self.grid.around(input).filter(minds));
        } else if let Some(region) = own.or(fact.get().map(|it: &Lent| it.region)) {
            self.tell_waits(check, [region]);
        } else if let Some(Agreed { block, .. }) = fact.get() {
            self.tell_waits(check, block.regions(self.grid));
        } else if matches!(fact.name(), "Began" | "Computed") {
            let is_its = |&region: &Region| self.masters[self.grid.index(region)].contains(&peer);
            self.tell_waits(check, self.grid.regions().filter(is_its));
        }
    }

    pub(super) fn tell_waits(&self, check: &Check, regions: impl IntoIterator<Item = Region>) {
        if self.waits.get().is_some() {
            for region in regions {
                let wait = self.wait(check, region);
                if let Some(mut waits) = self.waits.get() {
                    waits.note(check.now(), region, wait);
                }
            }
        }
    }
}
