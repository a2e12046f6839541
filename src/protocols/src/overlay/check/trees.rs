//! Multicast trees have no cycle, and reach every member.

use std::time::Duration;

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Convergence, Life, Monitor, Status};

use super::forest::{Forest, NO_CYCLE};
use super::{Members, Misled, REPAIR_LIMIT};
use crate::overlay::facts::Parent;
use crate::overlay::{Key, Ownership};

/// Checks `trees-have-no-cycle` at every change, and `trees-reach-members`: once faults stop, an
/// unbroken line of parents leads from each member to the closest peer to the group's key.
pub struct TreesConverge {
    forest: Forest,
    convergence: Convergence,
}

impl Default for TreesConverge {
    fn default() -> Self {
        Self::within(REPAIR_LIMIT)
    }
}

impl TreesConverge {
    /// With another limit than [`REPAIR_LIMIT`].
    pub fn within(limit: Duration) -> Self {
        let convergence = Convergence::new("trees-reach-members", limit);
        Self { forest: Forest::default(), convergence }
    }

    /// For a DHT with another rule than Pastry's.
    #[must_use]
    pub fn ruled_by(mut self, ownership: Ownership) -> Self {
        self.forest.members = Members::ruled_by(ownership);
        self
    }

    /// Calls groups by these names, in place of their keys.
    #[must_use]
    pub fn naming(mut self, names: impl IntoIterator<Item = (Key, String)>) -> Self {
        self.forest.names.extend(names);
        self
    }
}

impl Monitor for TreesConverge {
    fn invariants(&self) -> Vec<&str> {
        vec![NO_CYCLE, self.convergence.invariant()]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        Forest::FACTS.into()
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some([&Forest::FACTS[..], &Misled::FACTS].concat())
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        self.forest.on_fact(check, peer, fact);
        if let Some(&Parent { group, .. }) = fact.get() {
            check.judged(NO_CYCLE, 1);
            self.forest.check_for_cycle(check, peer, group);
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        self.forest.on_life(peer, change);
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.convergence.judge(check, |check| self.forest.flaw(check))
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(NO_CYCLE, "no peer had a parent");
    }
}
