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
            let is_needed = |&region: &Region| {
                self.grid.touch(region, input)
                    && (region == input
                        || self.published[self.grid.index(region)].unwrap_or(0) == step)
            };
            self.tell_waits(check, self.masters.regions_of(peer).filter(is_needed));
            self.waits.get().iter_mut().for_each(|waits| {
                let holders = || self.holdings.holders(input, step).collect();
                waits.note_holders(check.now(), (input, step), holders)
            });
        } else if let Some(region) = own.or(fact.get().map(|it: &Lent| it.region)) {
            self.tell_waits(check, [region]);
        } else if let Some(Agreed { block, .. }) = fact.get() {
            self.tell_waits(check, block.regions(self.grid));
        } else if matches!(fact.name(), "Began" | "Computed") {
            self.tell_waits(check, self.masters.regions_of(peer));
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
