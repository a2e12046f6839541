//! An ordered map from regions, for the few dozen that a peer has to do with.

use super::Region;

/// The keys lie together, so a look-up touches far less memory than in a tree. In a large world
/// that memory has left the cache by the time of a peer's next turn.
pub(super) struct RegionMap<V> {
    /// In order.
    regions: Vec<Region>,
    values: Vec<V>,
    /// By the low bits of a region's coordinates, where it probably is.
    hints: Box<[u8; 256]>,
}

#[inline]
fn hint_of(region: Region) -> usize {
    usize::from(region.x % 16 * 16 + region.y % 16)
}

impl<V> RegionMap<V> {
    pub fn new() -> Self {
        Self { regions: Vec::new(), values: Vec::new(), hints: Box::new([0; 256]) }
    }

    #[inline]
    fn find(&self, region: Region) -> Result<usize, usize> {
        let hinted = usize::from(self.hints[hint_of(region)]);
        if self.regions.get(hinted) == Some(&region) {
            return Ok(hinted);
        }
        let packed = |region: &Region| u32::from(region.x) << 16 | u32::from(region.y);
        self.regions.binary_search_by_key(&packed(&region), packed)
    }

    fn renew_hints(&mut self) {
        for (place, &region) in (0..=u8::MAX).zip(&self.regions) {
            self.hints[hint_of(region)] = place;
        }
    }

    #[inline]
    pub fn get(&self, region: Region) -> Option<&V> {
        self.find(region).ok().map(|place| &self.values[place])
    }

    pub fn get_mut(&mut self, region: Region) -> Option<&mut V> {
        self.find(region).ok().map(|place| &mut self.values[place])
    }

    pub fn get_or_insert_with(&mut self, region: Region, make: impl FnOnce() -> V) -> &mut V {
        let place = self.find(region).unwrap_or_else(|place| {
            self.regions.insert(place, region);
            self.values.insert(place, make());
            self.renew_hints();
            place
        });
        &mut self.values[place]
    }

    pub fn remove(&mut self, region: Region) {
        if let Ok(place) = self.find(region) {
            self.regions.remove(place);
            self.values.remove(place);
            self.renew_hints();
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Region, &mut V)> {
        self.regions.iter().zip(&mut self.values)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.values.iter_mut()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use sandtable_sim::actor::Rng;

    use super::*;

    #[test]
    fn it_behaves_as_a_tree_does() {
        let (mut map, mut tree) = (RegionMap::new(), BTreeMap::new());
        let mut luck = Rng::keyed(1, "regions", []);
        for value in 0..1000 {
            let region = Region::from([(); 2].map(|()| 100 * luck.below(5) as u16));
            if luck.chance(0.3) {
                map.remove(region);
                tree.remove(&region);
            } else {
                map.get_or_insert_with(region, || value);
                tree.entry(region).or_insert(value);
            }
            assert_eq!(map.get(region), tree.get(&region));
            assert!(map.iter_mut().eq(tree.iter_mut()));
        }
    }
}
