//! Measures how the trees' work is spread.

use std::collections::BTreeMap;

use sandtable_protocols::overlay::facts::Child;
use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Life, Monitor};

#[derive(Default)]
pub(super) struct Shape {
    children: BTreeMap<PeerId, u32>,
}

impl Shape {
    /// For each peer that has any, its children in all trees.
    pub fn children(&self) -> impl Iterator<Item = u32> {
        self.children.values().copied().filter(|&count| count > 0)
    }
}

impl Monitor for Shape {
    fn on_fact(&mut self, _check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Child { linked, .. }) = fact.get() {
            let count = self.children.entry(peer).or_default();
            *count = count.saturating_add_signed(if linked { 1 } else { -1 });
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        if change.is_departure() {
            self.children.remove(&peer);
        }
    }
}
