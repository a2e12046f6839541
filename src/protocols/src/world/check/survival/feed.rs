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
        let held = fact.get().map(|it: &Held| it.region);
        let own = fact.get().map(|it: &Published| it.region);
        let own = own.or(fact.get().map(|it: &Mastery| it.region));
        if let Some(region) = held.or(fact.get().map(|it: &Released| it.region)) {
            self.tell_waits(check, self.grid.around(region));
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
        if let Some(mut waits) = self.waits.get() {
            for region in regions {
                waits.note(check.now(), region, self.wait(check, region));
            }
        }
    }
}
