//! Chooses work units to suit the regions.

use std::array::from_fn;

use super::slot::Slot;
use crate::interest::{Region, Role, Units};

/// Enough that few regions lie in two units, and few enough that a unit stays in the first cache.
/// Tests have tiny units, so that a few regions meet every border case.
const REGIONS_PER_UNIT: usize = if cfg!(test) { 4 } else { 256 };
/// No unit is narrower than this many regions of the mean size.
const NARROWEST: f64 = if cfg!(test) { 0.5 } else { 4.0 };
const SAMPLE: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Layout<const D: usize> {
    pub units: Units<D>,
    /// The usual size of a region, in units.
    pub usual: [f32; D],
}

impl<const D: usize> Layout<D> {
    pub fn suiting(slots: &[Slot<D>], regions: usize) -> Self {
        let present = slots.iter().filter(|slot| slot.region.is_present());
        // An odd stride meets both roles when they alternate.
        let sample = Vec::from_iter(present.step_by((regions / SAMPLE) | 1));
        let space = Region::new(from_fn(|axis| {
            let ends = sample.iter().flat_map(|it| [it.region.lo[axis], it.region.hi[axis]]);
            let ends = sorted(ends.filter(|end| end.is_finite()));
            // A few outliers must not stretch the units. The outermost ones take them.
            let range = quantile(&ends, 0.005)..quantile(&ends, 0.995);
            if range.is_empty() { 0.0..1.0 } else { range }
        }));
        let share = |slot: &Slot<D>, axis: usize| {
            let length = |region: &Region<D>| region.hi[axis] - region.lo[axis];
            (length(&slot.region) / length(&space)).min(1.0)
        };
        let mean: [f64; D] = from_fn(|axis| {
            sample.iter().map(|slot| share(slot, axis)).sum::<f64>() / sample.len() as f64
        });
        let counts = cut(mean, (regions / REGIONS_PER_UNIT).min(Units::<D>::MOST as usize / 2));
        let usual = from_fn(|axis| {
            let [updates, subscriptions] = Role::BOTH.map(|role| {
                let of_role = sample.iter().filter(|slot| slot.role == role);
                quantile(&sorted(of_role.map(|slot| share(slot, axis))), 0.5)
            });
            (updates.midpoint(subscriptions) * f64::from(counts[axis])) as f32
        });
        Self { units: Units::new(space, counts).unwrap_or(Units::WHOLE), usual }
    }
}

/// Adds cuts where they cross the fewest regions, whose mean share of each dimension is given.
fn cut<const D: usize>(mean: [f64; D], wanted: usize) -> [u32; D] {
    let mut counts = [1_u32; D];
    while (counts.iter().product::<u32>() as usize) < wanted {
        let crossed = |axis: &usize| mean[*axis] * f64::from(counts[*axis] + 1);
        let axes = (0..D).filter(|axis| crossed(axis) * NARROWEST <= 1.0);
        let Some(axis) = axes.min_by(|a, b| crossed(a).total_cmp(&crossed(b))) else { break };
        counts[axis] += 1;
    }
    counts
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    values
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted.get((sorted.len() as f64 * share) as usize).copied().unwrap_or(0.0)
}
