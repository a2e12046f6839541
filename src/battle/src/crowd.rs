//! The soldiers that matter to one step of one region, laid out for vector instructions.

use fearless_simd::prelude::*;

use super::batch::Batch;
use super::grid::{Grid, Run};
use super::simd::{Counts, Floats, LANES, Mask, Vectors, counting_from};
use super::soldier::Soldier;
use super::vector::Vector;

/// A coordinate that is out of everyone's sight, and whose square is finite.
const FAR_AWAY: f32 = 1e9;

/// Standing soldiers in the order of a [`Grid`]'s slots, with an array for each field.
///
/// The arrays end in [`LANES`] soldiers who are far away, so that any slot can start a vector.
pub(crate) struct Crowd<'a> {
    own: &'a [Soldier],
    nearby: &'a [Soldier],
    /// A label is an index into `own` followed by `nearby`.
    grid: Grid,
    pub xs: Vec<f32>,
    pub ys: Vec<f32>,
    vxs: Vec<f32>,
    vys: Vec<f32>,
    armies: Vec<u32>,
}

impl<'a> Crowd<'a> {
    /// Those standing in `own`, and those standing in `nearby` whom they might see. There is no
    /// crowd if none of `own` stands.
    #[inline(always)]
    pub fn gather(own: &'a [Soldier], nearby: &'a [Soldier], perception: f32) -> Option<Self> {
        let mut points = Vec::with_capacity(own.len() + nearby.len());
        let standing = (0..).zip(own).filter(|(_, soldier)| soldier.is_standing());
        points.extend(standing.map(|(label, soldier)| (label, soldier.place())));
        let own_count = points.len();
        let &(_, first) = points.first()?;
        let [low, high] = widen([first; 2], &points);
        // Differences, as in the search itself, so that rounding drops nobody it would find.
        let may_be_seen = |(_, other): &(u32, &Soldier)| {
            let (before, beyond) = (low - other.place(), other.place() - high);
            before.x.max(before.y).max(beyond.x.max(beyond.y)) < perception && other.is_standing()
        };
        let seen = (own.len() as u32..).zip(nearby).filter(may_be_seen);
        points.extend(seen.map(|(label, other)| (label, other.place())));
        let grid = Grid::new(&points, widen([low, high], &points[own_count..]), perception);

        let padded = points.len() + LANES;
        let [mut xs, mut ys] = [(); 2].map(|()| vec![FAR_AWAY; padded]);
        let [mut vxs, mut vys] = [(); 2].map(|()| vec![0.0; padded]);
        let mut armies = vec![0; padded];
        for (slot, label) in grid.labels().enumerate() {
            let Soldier { x, y, vx, vy, army, .. } = *labelled(own, nearby, label);
            (xs[slot], ys[slot], vxs[slot], vys[slot], armies[slot]) = (x, y, vx, vy, army.into());
        }
        Some(Self { own, nearby, grid, xs, ys, vxs, vys, armies })
    }

    /// Runs that cover the standing soldiers of `own`, and may take in others.
    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.grid.runs(self.own.len())
    }

    /// The index in `own` of the soldier in each lane, and which lanes have such a soldier.
    #[inline(always)]
    pub fn own_in<S: Simd>(&self, simd: S, run: &Run) -> (Counts<S>, Mask<S>) {
        let mut labels = [0; LANES];
        for (lane, label) in labels.iter_mut().enumerate() {
            *label = self.grid.label((run.slots.start + lane).min(run.slots.end - 1)) as u32;
        }
        let labels = Counts::simd_from(simd, labels);
        let is_in_run = counting_from(simd, run.slots.start).simd_lt(run.slots.end as u32);
        (labels, is_in_run & labels.simd_lt(self.own.len() as u32))
    }

    #[inline]
    pub fn soldier(&self, slot: usize) -> &'a Soldier {
        labelled(self.own, self.nearby, self.grid.label(slot))
    }

    /// The soldiers in the slots from `first` on.
    #[inline(always)]
    pub fn starting_at<S: Simd>(&self, simd: S, first: usize) -> Batch<S> {
        let slots = first..first + LANES;
        Batch {
            slot: counting_from(simd, first),
            place: Vectors {
                x: Floats::from_slice(simd, &self.xs[slots.clone()]),
                y: Floats::from_slice(simd, &self.ys[slots.clone()]),
            },
            velocity: Vectors {
                x: Floats::from_slice(simd, &self.vxs[slots.clone()]),
                y: Floats::from_slice(simd, &self.vys[slots.clone()]),
            },
            army: Counts::from_slice(simd, &self.armies[slots]),
        }
    }

    /// The soldiers in any slots.
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, slots: &[u32; LANES]) -> Batch<S> {
        // With lengths that are known to be equal, one bounds check serves all five.
        let n = self.xs.len();
        let (xs, ys, vxs, vys, armies) =
            (&self.xs[..n], &self.ys[..n], &self.vxs[..n], &self.vys[..n], &self.armies[..n]);
        let ([mut x, mut y, mut vx, mut vy], mut army) = ([[0.0; LANES]; 4], [0; LANES]);
        for lane in 0..LANES {
            let slot = slots[lane] as usize;
            (x[lane], y[lane], vx[lane], vy[lane], army[lane]) =
                (xs[slot], ys[slot], vxs[slot], vys[slot], armies[slot]);
        }
        Batch {
            slot: (*slots).simd_into(simd),
            place: Vectors { x: x.simd_into(simd), y: y.simd_into(simd) },
            velocity: Vectors { x: vx.simd_into(simd), y: vy.simd_into(simd) },
            army: army.simd_into(simd),
        }
    }
}

#[inline]
fn labelled<'a>(own: &'a [Soldier], nearby: &'a [Soldier], label: usize) -> &'a Soldier {
    own.get(label).unwrap_or_else(|| &nearby[label - own.len()])
}

/// Moves a box's least and greatest corners out, until it holds the points too.
#[inline]
fn widen([mut low, mut high]: [Vector; 2], points: &[(u32, Vector)]) -> [Vector; 2] {
    // Quicker than `min` and `max`, which must look out for NaN.
    let lesser = |a: f32, b: f32| if a < b { a } else { b };
    let greater = |a: f32, b: f32| if a > b { a } else { b };
    for (_, place) in points {
        low = Vector::new(lesser(place.x, low.x), lesser(place.y, low.y));
        high = Vector::new(greater(place.x, high.x), greater(place.y, high.y));
    }
    [low, high]
}
