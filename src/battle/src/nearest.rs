//! Finds the nearest neighbours of eight soldiers at once. A step spends most of its time here.
//!
//! Each candidate gets a key: its squared distance, with the last bits given up for its number
//! among the candidates. The least keys name the nearest, unless two of them differ only in those
//! bits. That lane is then searched again, by exact distance and id, as is one that needs more
//! neighbours than keys are kept.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::batch::Batch;
use super::crowd::Crowd;
use super::grid::Run;
use super::simd::{Counts, LANES, Mask, Vectors, count_up, flagged};
use super::sorting_network::{INTAKE, KEPT, least_of};
use super::vector::Vector;

/// A search for neighbours, whose buffers serve one run after another.
pub(crate) struct Search {
    radius_squared: f32,
    most: usize,
    /// The slots of each lane's nearest neighbour, then of its second, and so on. A lane that has
    /// run out of neighbours has its own slot.
    ranks: Vec<[u32; LANES]>,
    /// A squared distance's bits above a slot, for the exact search.
    seen: Vec<u64>,
}

impl Search {
    /// A search for the nearest `most` soldiers within `radius`.
    ///
    /// Sight stops short of the radius itself, because rounding can bring a soldier from beyond
    /// the radius on to it, though never inside it.
    pub fn new(radius: f32, most: usize) -> Self {
        Self { radius_squared: radius * radius, most, ranks: Vec::new(), seen: Vec::new() }
    }

    /// The neighbours that the last look found, by distance and then id.
    #[inline(always)]
    pub fn ranks(&self) -> &[[u32; LANES]] {
        &self.ranks
    }

    /// Finds the neighbours in the `wanted` lanes of a run, and counts all that each lane sees.
    #[inline(always)]
    pub fn look<S: Simd>(
        &mut self,
        crowd: &Crowd,
        run: &Run,
        viewers: &Batch<S>,
        wanted: Mask<S>,
    ) -> Counts<S> {
        let candidates = Candidates::around(run);
        let (least, in_sight) = self.scan(crowd, &candidates, viewers);
        // Everyone has counted itself.
        let in_sight = wanted.select(in_sight.max(1) - 1, Counts::splat(in_sight.simd, 0));

        let deepest = (*in_sight).into_iter().fold(0, u32::max);
        self.ranks.clear();
        self.ranks.resize(self.most.min(deepest as usize), *viewers.slot);
        // The last key kept serves only to show that the one before it is no tie.
        let mut doubtful = in_sight.min(self.most as u32).simd_ge(KEPT as u32);
        for (rank, slots) in self.ranks.iter_mut().enumerate().take(KEPT - 1) {
            let (key, is_filled) = (least[rank], in_sight.simd_gt(rank as u32));
            doubtful |= is_filled & (key ^ least[rank + 1]).simd_le(candidates.number_bits);
            *slots = *is_filled.select(candidates.slot_of(key), viewers.slot);
        }
        for lane in flagged(doubtful) {
            self.look_exactly(crowd, run, lane);
        }
        in_sight
    }

    /// Each lane's least keys, and how many candidates it sees.
    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        crowd: &Crowd,
        candidates: &Candidates,
        viewers: &Batch<S>,
    ) -> ([Counts<S>; KEPT], Counts<S>) {
        let simd = viewers.slot.simd;
        let (nobody, own_number) =
            (Counts::splat(simd, u32::MAX), viewers.slot - candidates.shifts[1]);
        let mut least = [nobody; KEPT];
        let [mut number, mut in_sight] = [Counts::splat(simd, 0); 2];
        for stretch in &candidates.stretches {
            let xs = crowd.xs[stretch.clone()].as_chunks::<INTAKE>().0;
            let ys = crowd.ys[stretch.clone()].as_chunks::<INTAKE>().0;
            for (xs, ys) in xs.iter().zip(ys) {
                let mut keys = [nobody; INTAKE];
                for at in 0..INTAKE {
                    let place = Vectors::splat(simd, Vector::new(xs[at], ys[at]));
                    let distance = (place - viewers.place).length_squared();
                    in_sight = count_up(in_sight, distance.simd_lt(self.radius_squared));
                    let key = distance.bitcast::<Counts<S>>() & !candidates.number_bits | number;
                    keys[at] = number.simd_eq(own_number).select(nobody, key);
                    number += 1;
                }
                least = least_of(least, keys);
            }
        }
        (least, in_sight)
    }

    #[inline(never)]
    fn look_exactly(&mut self, crowd: &Crowd, run: &Run, lane: usize) {
        let place = |slot: usize| Vector::new(crowd.xs[slot], crowd.ys[slot]);
        let viewer = run.slots.start + lane;
        self.seen.resize(run.surroundings.iter().map(Range::len).sum(), 0);
        let mut count = 0;
        for stretch in &run.surroundings {
            for slot in stretch.clone() {
                let distance = (place(slot) - place(viewer)).length_squared();
                // Written whether or not it is kept, as a branch could not be predicted.
                self.seen[count] = u64::from(distance.to_bits()) << 32 | slot as u64;
                count += usize::from((distance < self.radius_squared) & (slot != viewer));
            }
        }
        self.seen.truncate(count);
        if count > self.most {
            let (_, &mut last, _) = self.seen.select_nth_unstable(self.most - 1);
            let farthest = last >> 32;
            self.seen.retain(|key| key >> 32 <= farthest);
        }
        self.seen.sort_unstable();
        let mut ranks = self.ranks.iter_mut();
        for equally_far in self.seen.chunk_by_mut(|one, other| one >> 32 == other >> 32) {
            equally_far.sort_unstable_by_key(|&key| crowd.soldier(key as u32 as usize).id);
            for &key in &*equally_far {
                let Some(slots) = ranks.next() else { return };
                slots[lane] = key as u32;
            }
        }
    }
}

/// A run's surroundings, numbered from 0.
struct Candidates {
    /// Each is lengthened to a multiple of [`INTAKE`], without overlap. A few too many do no harm.
    stretches: [Range<usize>; 3],
    /// The number of each stretch's first candidate.
    firsts: [u32; 3],
    /// What turns a number into a slot, in each stretch.
    shifts: [u32; 3],
    /// The bits of a key that hold the number.
    number_bits: u32,
}

impl Candidates {
    #[inline(always)]
    fn around(run: &Run) -> Self {
        let (mut stretches, [mut firsts, mut shifts]) = (run.surroundings.clone(), [[0; 3]; 2]);
        let (mut covered, mut count) = (0, 0);
        for (row, stretch) in stretches.iter_mut().enumerate() {
            let start = stretch.start.max(covered);
            covered = start + stretch.end.saturating_sub(start).next_multiple_of(INTAKE);
            (*stretch, firsts[row], shifts[row]) = (start..covered, count, start as u32 - count);
            count += stretch.len() as u32;
        }
        Self { stretches, firsts, shifts, number_bits: count.next_power_of_two() - 1 }
    }

    #[inline(always)]
    fn slot_of<S: Simd>(&self, key: Counts<S>) -> Counts<S> {
        let (number, [above, level, below]) = (key & self.number_bits, self.shifts);
        let lower = number.simd_lt(self.firsts[2]).select(number + level, number + below);
        number.simd_lt(self.firsts[1]).select(number + above, lower)
    }
}
