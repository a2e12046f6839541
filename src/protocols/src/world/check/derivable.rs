//! Whether the states that are left can still lead to the world's last step.

use super::holdings::Holdings;
use crate::world::Region;

/// A state that is needed, that once existed, and that can never be had again; if there is one.
///
/// A state is derivable if it is held, or if the step before it is derivable for its region and
/// all its neighbours. `published` gives each region's last published step.
pub(super) fn lost_state(holdings: &Holdings, published: &[Option<u32>]) -> Option<(Region, u32)> {
    let grid = holdings.grid;
    let held_steps =
        || grid.regions().flat_map(|region| holdings.of(region)).map(|holding| holding.step);
    let newest_published = published.iter().copied().flatten().max().unwrap_or(0);
    let (first, last) =
        (held_steps().min().unwrap_or(newest_published), held_steps().max().unwrap_or(0));
    let last = last.max(newest_published);

    let mut levels: Vec<Vec<bool>> = Vec::new();
    for step in first..=last {
        let is_derivable = |region| {
            let from_below =
                |below: &Vec<bool>| grid.around(region).all(|input| below[grid.index(input)]);
            holdings.holders(region, step).next().is_some() || levels.last().is_some_and(from_below)
        };
        let level: Vec<bool> = grid.regions().map(is_derivable).collect();
        if level.iter().all(|&derivable| derivable) {
            return None;
        }
        levels.push(level);
    }

    // Nothing above the last held step can be had either. Follow a gap down to where it began.
    let is_gap = |region, step: u32| {
        step.checked_sub(first).is_none_or(|level| !levels[level as usize][grid.index(region)])
    };
    let (mut region, mut step) = (grid.regions().find(|&region| is_gap(region, last))?, last);
    while step > published[grid.index(region)].unwrap_or(0) {
        step -= 1;
        region = grid.around(region).find(|&input| is_gap(input, step))?;
    }
    Some((region, step))
}
