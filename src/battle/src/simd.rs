//! Eight numbers at a time, one to a lane.
//!
//! Lanes never mix, and every operation is one that IEEE 754 rounds alike everywhere: there is no
//! fused multiply-add and no estimate. So the instruction set changes the speed and nothing else.
//!
//! What is hot and takes a `Simd` is `#[inline(always)]`, since code gets the instructions chosen at run
//! time only by being inlined into the function that chose them.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;

use super::vector::Vector;

/// A length below which a direction means nothing, and dividing by it could overflow.
pub(crate) const NEGLIGIBLE: f32 = 1e-6;

pub(crate) const LANES: usize = 8;

pub(crate) type Floats<S> = fearless_simd::f32x8<S>;
pub(crate) type Counts<S> = fearless_simd::u32x8<S>;
pub(crate) type Mask<S> = fearless_simd::mask32x8<S>;

/// `first`, `first + 1` and so on.
#[inline(always)]
pub(crate) fn counting_from<S: Simd>(simd: S, first: usize) -> Counts<S> {
    Counts::simd_from(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + first as u32
}

/// Adds 1 in the lanes that are flagged.
#[inline(always)]
pub(crate) fn count_up<S: Simd>(counts: Counts<S>, flags: Mask<S>) -> Counts<S> {
    counts - flags.select(Counts::splat(counts.simd, u32::MAX), Counts::splat(counts.simd, 0))
}

/// The numbers of the lanes that are flagged.
#[inline(always)]
pub(crate) fn flagged<S: Simd>(flags: Mask<S>) -> impl Iterator<Item = usize> {
    let mut left = flags.to_bitmask();
    std::iter::from_fn(move || {
        let lane = (left != 0).then_some(left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(lane)
    })
}

/// The processors' own `max` instructions disagree about zeros and NaN.
#[inline(always)]
fn at_least<S: Simd>(values: Floats<S>, least: f32) -> Floats<S> {
    values.simd_gt(least).select(values, Floats::splat(values.simd, least))
}

/// A plane vector in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<S: Simd> {
    pub x: Floats<S>,
    pub y: Floats<S>,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn splat(simd: S, vector: Vector) -> Self {
        Self { x: Floats::splat(simd, vector.x), y: Floats::splat(simd, vector.y) }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vector {
        Vector::new(self.x[lane], self.y[lane])
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, vector: Vector) {
        (self.x[lane], self.y[lane]) = (vector.x, vector.y);
    }

    /// Takes the values of `other` in the lanes that are flagged.
    #[inline(always)]
    pub fn replaced(self, flags: Mask<S>, other: Self) -> Self {
        Self { x: flags.select(other.x, self.x), y: flags.select(other.y, self.y) }
    }

    /// Adds `other` in the lanes that are flagged.
    #[inline(always)]
    pub fn add_where(&mut self, flags: Mask<S>, other: Self) {
        *self = self.replaced(flags, *self + other);
    }

    #[inline(always)]
    pub fn length_squared(self) -> Floats<S> {
        self.x * self.x + self.y * self.y
    }

    #[inline(always)]
    pub fn length(self) -> Floats<S> {
        self.length_squared().sqrt()
    }

    /// The same direction with length 1. A negligible vector stays shorter.
    #[inline(always)]
    pub fn direction(self) -> Self {
        self * (1.0 / at_least(self.length(), NEGLIGIBLE))
    }

    /// The same direction, no longer than the positive `limit` but for rounding.
    #[inline(always)]
    pub fn at_most(self, limit: f32) -> Self {
        self * (limit / at_least(self.length(), limit))
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl<S: Simd> Sub for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl<S: Simd, Factor: SimdInto<Floats<S>, S>> Mul<Factor> for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Factor) -> Self {
        let factor = factor.simd_into(self.x.simd);
        Self { x: self.x * factor, y: self.y * factor }
    }
}
