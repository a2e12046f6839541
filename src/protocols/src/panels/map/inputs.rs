//! Which states each peer holds, and since when. That tells what a step waited for.

use std::collections::BTreeMap;

use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::sim::Happening;

use crate::world::facts::{Held, Released};
use crate::world::{Grid, Region};

/// It is no larger than the peers' own stores.
#[derive(Default)]
pub(super) struct Inputs(BTreeMap<PeerId, BTreeMap<(Region, u32), Instant>>);

impl Inputs {
    pub fn hear(&mut self, at: Instant, happening: &Happening) {
        match *happening {
            Happening::Observe { peer, fact, .. } => {
                if let Some(&Held { region, step, .. }) = fact.get() {
                    self.0.entry(peer).or_default().entry((region, step)).or_insert(at);
                } else if let Some(&Released { region, step }) = fact.get() {
                    self.0.entry(peer).or_default().remove(&(region, step));
                }
            }
            Happening::Life { peer, change, .. } if change.is_departure() => {
                _ = self.0.remove(&peer)
            }
            _ => {}
        }
    }

    fn since(&self, peer: PeerId, region: Region, step: u32) -> Option<Instant> {
        self.0.get(&peer)?.get(&(region, step)).copied()
    }

    /// Of the states at `step` round a region, the last to reach a peer, and when it did.
    pub fn last(
        &self,
        grid: Grid,
        peer: PeerId,
        region: Region,
        step: u32,
    ) -> Option<(Instant, Region)> {
        grid.around(region).filter_map(|input| Some((self.since(peer, input, step)?, input))).max()
    }

    /// The indices of those that the peer lacks.
    pub fn missing(&self, grid: Grid, peer: PeerId, region: Region, step: u32) -> Vec<usize> {
        let missing = grid.around(region).filter(|&input| self.since(peer, input, step).is_none());
        missing.map(|input| grid.index(input)).collect()
    }
}
