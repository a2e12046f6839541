//! Who says that it masters which regions.

use std::collections::BTreeMap;

use sandtable_sim::actor::PeerId;
use smallvec::SmallVec;

use crate::world::{Grid, Region};

pub(super) struct Mastership {
    grid: Grid,
    /// Each list is in order.
    by_region: Vec<SmallVec<[PeerId; 2]>>,
    by_peer: BTreeMap<PeerId, Vec<Region>>,
}

impl Mastership {
    pub fn new(grid: Grid) -> Self {
        Self { grid, by_region: vec![SmallVec::new(); grid.count()], by_peer: BTreeMap::new() }
    }

    pub fn note(&mut self, peer: PeerId, region: Region, taken: bool) {
        let masters = &mut self.by_region[self.grid.index(region)];
        let regions = self.by_peer.entry(peer).or_default();
        masters.retain(|it| *it != peer);
        regions.retain(|it| *it != region);
        if taken {
            masters.insert(masters.partition_point(|it| *it < peer), peer);
            regions.insert(regions.partition_point(|it| *it < region), region);
        }
    }

    pub fn forget(&mut self, peer: PeerId) {
        for region in self.by_peer.remove(&peer).into_iter().flatten() {
            self.by_region[self.grid.index(region)].retain(|it| *it != peer);
        }
    }

    pub fn of(&self, region: Region) -> impl Iterator<Item = PeerId> {
        self.by_region[self.grid.index(region)].iter().copied()
    }

    pub fn regions_of(&self, peer: PeerId) -> impl Iterator<Item = Region> {
        self.by_peer.get(&peer).into_iter().flatten().copied()
    }
}
