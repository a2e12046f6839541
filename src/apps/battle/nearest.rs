//! Picks the nearest few out of the points around one. A step spends most of its time here.

use super::vector::Vector;

/// The most neighbours that are picked without branching.
const FEW: usize = 8;
/// How many distances are compared at once.
const BATCH: usize = 16;

/// A place, and the index that breaks ties between equal distances.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub place: Vector,
    pub index: u32,
}

/// The points around one cell, as seen from one of them. The buffers are reused throughout.
///
/// Each field has its own array, so that the compiler measures several distances at once.
#[derive(Default)]
pub(super) struct Sightings {
    radius_squared: f32,
    xs: Vec<f32>,
    ys: Vec<f32>,
    indices: Vec<u32>,
    distances_squared: Vec<f32>,
    in_sight: usize,
    /// A squared distance's bits above a point's index, so that one comparison orders both.
    keys: Vec<u64>,
}

impl Sightings {
    pub fn within(radius: f32) -> Self {
        Self { radius_squared: radius * radius, ..Self::default() }
    }

    /// Takes in the points around another cell.
    #[inline]
    pub fn surround(&mut self, rows: [&[Point]; 3]) {
        self.xs.clear();
        self.ys.clear();
        self.indices.clear();
        for row in rows.into_iter().filter(|row| !row.is_empty()) {
            self.xs.extend(row.iter().map(|point| point.place.x));
            self.ys.extend(row.iter().map(|point| point.place.y));
            self.indices.extend(row.iter().map(|point| point.index));
        }
        // Whole batches, filled up with points that are never in sight.
        let padded = self.indices.len().next_multiple_of(BATCH);
        self.xs.resize(padded, f32::INFINITY);
        self.ys.resize(padded, f32::INFINITY);
        self.distances_squared.resize(padded, 0.0);
    }

    /// Looks out from the point at position `viewer` among those taken in.
    ///
    /// Sight stops short of the radius itself, because rounding can bring a point from beyond the
    /// radius on to it, though never inside it.
    #[inline]
    pub fn look_from(&mut self, viewer: usize) {
        let from = Vector::new(self.xs[viewer], self.ys[viewer]);
        let radius_squared = self.radius_squared;
        let mut in_sight = 0;
        for ((distance, &x), &y) in self.distances_squared.iter_mut().zip(&self.xs).zip(&self.ys) {
            *distance = (Vector::new(x, y) - from).length_squared();
            in_sight += u32::from(*distance < radius_squared);
        }
        self.distances_squared[viewer] = f32::INFINITY;
        self.in_sight = in_sight as usize - 1;
    }

    /// How many other points are in sight.
    #[inline]
    pub fn count(&self) -> usize {
        self.in_sight
    }

    /// The indices of the nearest `most` points in sight, by distance and then index.
    #[inline]
    pub fn nearest(&mut self, most: usize) -> impl Iterator<Item = usize> {
        let wanted = most.min(self.in_sight);
        // In an even crowd, this share of the circle holds enough points and not many more.
        let mut share = 1.5 * (wanted + 1) as f32 / (self.in_sight + 1) as f32;
        while self.shortlist(self.radius_squared * share.min(1.0)) < wanted {
            share *= 2.0;
        }
        if wanted <= FEW {
            let least = least_few(&self.keys);
            self.keys.clear();
            self.keys.extend_from_slice(&least);
        } else {
            self.keys.select_nth_unstable(wanted - 1);
            self.keys[..wanted].sort_unstable();
        }
        self.keys[..wanted].iter().map(|&key| key as u32 as usize)
    }

    /// Makes keys for the points below a squared distance, and counts them.
    #[inline]
    fn shortlist(&mut self, limit: f32) -> usize {
        self.keys.clear();
        for (distances, indices) in self.distances_squared.chunks(64).zip(self.indices.chunks(64)) {
            // A bit for each point, because a branch for each could not be predicted.
            let mut near = 0;
            for (batch, at) in distances.as_chunks().0.iter().zip((0..).step_by(BATCH)) {
                near |= u64::from(bits_below(batch, limit)) << at;
            }
            while near != 0 {
                let at = near.trailing_zeros() as usize;
                self.keys.push(u64::from(distances[at].to_bits()) << 32 | u64::from(indices[at]));
                near &= near - 1;
            }
        }
        self.keys.len()
    }
}

/// A bit for each value, set if it is below the limit.
#[inline]
fn bits_below(values: &[f32; BATCH], limit: f32) -> u32 {
    (0..BATCH).fold(0, |bits, at| bits | u32::from(values[at] < limit) << at)
}

/// The least keys in order, and then padding.
///
/// Read as `f64`s the keys are finite and keep their order, and processors have branch-free
/// instructions for the lesser and greater of two floats.
#[inline(never)] // Inlined, its slots spill from the registers.
fn least_few(keys: &[u64]) -> [u64; FEW] {
    let lesser = |a: f64, b: f64| if a < b { a } else { b };
    let greater = |a: f64, b: f64| if a > b { a } else { b };
    let mut least = [f64::MAX; FEW];
    for &key in keys {
        let key = f64::from_bits(key);
        // An insertion: each slot keeps its key, or takes the new one or the one before it.
        for slot in (1..FEW).rev() {
            least[slot] = lesser(least[slot], greater(least[slot - 1], key));
        }
        least[0] = lesser(least[0], key);
    }
    least.map(f64::to_bits)
}
