//! Envelopes: boxes a little larger than their regions, which need replacing only now and then.
//!
//! They are measured in units and rounded to `f32`. Both keep order, and envelopes include their
//! edges, so the envelopes of two regions that overlap always meet.

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};

use crate::interest::units::Block;
use crate::interest::{Region, Units};

/// The margin on each side, as a share of the region's size, and the most that it is in units.
const MARGIN: f32 = 0.125;
const WIDEST_MARGIN: f32 = 0.25;
/// How much of the margin behind a moving region is put ahead of it instead.
const LEAD: f32 = 0.75;
pub(super) const LANES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Envelope<const D: usize> {
    pub lo: [f32; D],
    pub hi: [f32; D],
}

impl<const D: usize> Envelope<D> {
    /// Holds nothing and meets nothing.
    pub const NONE: Self = Self { lo: [f32::NAN; D], hi: [f32::NAN; D] };

    #[inline]
    pub fn tight(region: &Region<D>, units: &Units<D>) -> Self {
        let measure = |ends: &[f64; D]| from_fn(|axis| units.measure(axis, ends[axis]) as f32);
        Self { lo: measure(&region.lo), hi: measure(&region.hi) }
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        self.lo[0].is_nan()
    }

    #[inline]
    pub fn holds(&self, inner: &Self) -> bool {
        (0..D).fold(true, |all, axis| {
            all & (self.lo[axis] <= inner.lo[axis]) & (inner.hi[axis] <= self.hi[axis])
        })
    }

    /// Adds margins, mostly on the side by which the region left its `last` envelope. A region
    /// that is smaller than is `usual` gets the usual margin, as it probably moves as fast.
    #[inline]
    pub fn widened(mut self, last: &Self, usual: &[f32; D]) -> Self {
        for (axis, &usual) in usual.iter().enumerate() {
            let (lo, hi) = (self.lo[axis], self.hi[axis]);
            let margin = ((hi - lo).max(usual) * MARGIN).min(WIDEST_MARGIN);
            let drift = ((lo - last.lo[axis]) + (hi - last.hi[axis])) * 0.5;
            let lead = if drift.is_nan() { 0.0 } else { drift.max(-margin).min(margin) * LEAD };
            (self.lo[axis], self.hi[axis]) = (lo - (margin - lead), hi + (margin + lead));
        }
        self
    }

    #[inline]
    pub fn block(&self, units: &Units<D>) -> Option<Block<D>> {
        let cell = |point: [f32; D]| units.cell_of_measured(from_fn(|axis| point[axis].into()));
        (!self.is_none()).then(|| Block { first: cell(self.lo), last: cell(self.hi) })
    }

    /// Whether the two meet, and the low corner of what they share is at or above `floor`.
    #[inline]
    pub fn meets(&self, other: &Self, floor: &[f32; D]) -> bool {
        (0..D).fold(true, |all, axis| {
            let (a, b) = (self.lo[axis], other.lo[axis]);
            all & (a <= other.hi[axis])
                & (b <= self.hi[axis])
                & ((a >= floor[axis]) | (b >= floor[axis]))
        })
    }

    /// A region that overlaps another such whenever their envelopes meet.
    pub fn as_region(&self) -> Region<D> {
        let finite = |end: f32| f64::from(end.clamp(f32::MIN, f32::MAX));
        Region { lo: self.lo.map(finite), hi: self.hi.map(|end| finite(end).next_up()) }
    }
}

/// Eight envelopes, laid out to be compared at once.
#[derive(Clone, Copy)]
pub(super) struct Packed<const D: usize> {
    lo: [[f32; LANES]; D],
    hi: [[f32; LANES]; D],
}

impl<const D: usize> Packed<D> {
    pub const NONE: Self = Self { lo: [[f32::NAN; LANES]; D], hi: [[f32::NAN; LANES]; D] };

    #[inline]
    pub fn get(all: &[Self], index: u32) -> Envelope<D> {
        let (eight, lane) = (&all[index as usize / LANES], index as usize % LANES);
        Envelope { lo: from_fn(|axis| eight.lo[axis][lane]), hi: from_fn(|it| eight.hi[it][lane]) }
    }

    #[inline]
    pub fn set(all: &mut [Self], index: u32, envelope: &Envelope<D>) {
        let (eight, lane) = (&mut all[index as usize / LANES], index as usize % LANES);
        for axis in 0..D {
            (eight.lo[axis][lane], eight.hi[axis][lane]) = (envelope.lo[axis], envelope.hi[axis]);
        }
    }

    /// A bit for each of up to 64 envelopes that [meets](Envelope::meets) this one.
    #[inline(always)]
    pub fn meeting<S: Simd>(simd: S, some: &[Self], one: &Envelope<D>, floor: &[f32; D]) -> u64 {
        let least: [f32; D] =
            from_fn(
                |axis| if one.lo[axis] >= floor[axis] { f32::NEG_INFINITY } else { floor[axis] },
            );
        let mut bits = 0;
        for eight in some.iter().rev() {
            let mut meets = mask32x8::splat(simd, true);
            for (axis, &least) in least.iter().enumerate() {
                let lo = f32x8::simd_from(simd, eight.lo[axis]);
                let hi = f32x8::simd_from(simd, eight.hi[axis]);
                meets &= lo.simd_le(one.hi[axis]) & hi.simd_ge(one.lo[axis]) & lo.simd_ge(least);
            }
            bits = bits << LANES | meets.to_bitmask();
        }
        bits
    }
}
