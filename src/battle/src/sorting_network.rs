//! Keeps the least few keys of a stream, in each lane, with sorting networks and so no branches.

use fearless_simd::prelude::*;

use super::simd::Counts;

/// How many keys are kept.
pub(crate) const KEPT: usize = 8;
/// How many keys are taken in at once.
pub(crate) const INTAKE: usize = 4;

/// Puts the lesser key first at each pair of places. A macro, so that keys stay in registers.
macro_rules! order {
    ($keys:ident: $(($low:literal, $high:literal))*) => {$(
        ($keys[$low], $keys[$high]) = ($keys[$low].min($keys[$high]), $keys[$low].max($keys[$high]));
    )*};
}

/// The least of the keys in `kept`, which are in order, and those in `new`.
#[inline(always)]
pub(crate) fn least_of<S: Simd>(
    mut kept: [Counts<S>; KEPT],
    mut new: [Counts<S>; INTAKE],
) -> [Counts<S>; KEPT] {
    order!(new: (0, 1) (2, 3) (0, 2) (1, 3) (1, 2));
    // This leaves the least eight, rising and then falling, which a bitonic merge sorts.
    kept[4] = kept[4].min(new[3]);
    kept[5] = kept[5].min(new[2]);
    kept[6] = kept[6].min(new[1]);
    kept[7] = kept[7].min(new[0]);
    order!(kept: (0, 4) (1, 5) (2, 6) (3, 7));
    order!(kept: (0, 2) (1, 3) (4, 6) (5, 7));
    order!(kept: (0, 1) (2, 3) (4, 5) (6, 7));
    kept
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    /// A network that sorts every pattern of zeros and ones sorts anything.
    #[test]
    fn every_pattern_of_zeros_and_ones_is_merged() {
        for (zeros, pattern) in (0..=KEPT).flat_map(|zeros| (0..16).map(move |new| (zeros, new))) {
            let kept: [u32; KEPT] = std::array::from_fn(|at| u32::from(at >= zeros));
            let new: [u32; INTAKE] = std::array::from_fn(|at| pattern >> at & 1);
            let found = dispatch!(Level::new(), simd => {
                let splat = |key| Counts::splat(simd, key);
                least_of(kept.map(splat), new.map(splat)).map(|keys| keys[0])
            });
            let mut all = [&kept[..], &new].concat();
            all.sort_unstable();
            assert_eq!(found, all[..KEPT], "{kept:?} and {new:?}");
        }
    }
}
