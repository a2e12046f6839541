//! Seeded histories of regions, full of what matchers get wrong.

use std::collections::BTreeMap;

use sandtable_sim::actor::Rng;

use crate::interest::{Pair, Region, Role, brute_force};

/// Regions on a coarse lattice about the origin, so that ends often touch or are equal.
pub struct Awkward<const D: usize> {
    rng: Rng,
    ids: u64,
    /// The lattice's spacing, and its count of points on each side of the origin.
    lattice: (f64, u64),
    pub regions: BTreeMap<(Role, u64), Region<D>>,
}

impl<const D: usize> Awkward<D> {
    pub fn new(seed: u64, most_ids: u64) -> Self {
        let mut rng = Rng::keyed(seed, "awkward", [D as u64]);
        let spacing = *rng.pick(&[1.0, 1.0, 0.1, 1e-60, 1e60]).unwrap();
        let (ids, points) = (1 + rng.below(most_ids), 2 + rng.below(60));
        Self { rng, ids, lattice: (spacing, points), regions: BTreeMap::new() }
    }

    pub fn pairs(&self) -> Vec<Pair> {
        brute_force(self.regions.iter().map(|(&(role, id), &region)| (role, id, region)))
    }

    /// The edits of one step, in order; `None` removes. A region may be edited twice.
    pub fn edits(&mut self) -> Vec<(Role, u64, Option<Region<D>>)> {
        let upheaval = *self.rng.pick(&[0.0, 0.0, 0.02, 0.2, 1.0]).unwrap();
        let mut edits = Vec::new();
        for (role, id) in (0..self.ids).flat_map(|id| Role::BOTH.map(|role| (role, id))) {
            for _ in 0..1 + u32::from(self.rng.chance(0.05)) {
                let region = match self.regions.get(&(role, id)).copied() {
                    Some(_) if self.rng.chance(upheaval / 5.0) => None,
                    Some(region) if !self.rng.chance(upheaval) => Some(self.nudge(region)),
                    None if self.rng.chance(0.3) => continue,
                    _ => Some(self.draw()),
                };
                match region {
                    Some(region) => self.regions.insert((role, id), region),
                    None => self.regions.remove(&(role, id)),
                };
                edits.push((role, id, region));
            }
        }
        edits
    }

    fn draw(&mut self) -> Region<D> {
        let (spacing, points) = self.lattice;
        Region::new(std::array::from_fn(|_| {
            let lo = self.rng.below(2 * points) as f64 - points as f64;
            let longest = if self.rng.chance(0.05) { 2 * points } else { 4 };
            let hi = lo + 1.0 + self.rng.below(longest) as f64;
            match self.rng.below(40) {
                0 => f64::NEG_INFINITY..f64::INFINITY,
                1 => lo * spacing..f64::INFINITY,
                2 => -hi * spacing..-lo * spacing,
                3 => lo * spacing..(lo * spacing).next_up(),
                _ => lo * spacing..hi * spacing,
            }
        }))
    }

    fn nudge(&mut self, region: Region<D>) -> Region<D> {
        let axis = self.rng.below(D as u64) as usize;
        let shift = |end: f64, rng: &mut Rng| match rng.below(8) {
            0 => end.next_up(),
            1 => end.next_down(),
            2 => ((end / self.lattice.0).round() + 1.0) * self.lattice.0,
            3 => ((end / self.lattice.0).round() - 1.0) * self.lattice.0,
            4 => end + (rng.unit() - 0.5) * 0.1 * self.lattice.0,
            _ => end,
        };
        let range = shift(region.lo[axis], &mut self.rng)..shift(region.hi[axis], &mut self.rng);
        if range.is_empty() { region } else { region.with(axis, range) }
    }
}
