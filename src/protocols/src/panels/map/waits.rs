//! Packs what each region waited for, in the checker's own words.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::world::check::{Noted, Waits};
use crate::world::{Grid, Region};

/// Stands for the step in a sentence, so that many waits can share one.
const STEP: char = '#';

/// For each region, its reasons and its waits. A reason is a sentence and the region that it
/// blames. A wait is three numbers: the microseconds from the last one's beginning to its own,
/// its reason's place (-1 if it was left out), and how far its step is from the last one's.
pub(super) fn data(grid: Grid, waits: &Waits) -> Value {
    let of_region = |(region, waits): (Region, &Vec<Noted>)| {
        let (mut reasons, mut places, mut numbers) = (Vec::new(), BTreeMap::new(), Vec::new());
        let (mut last_began, mut last_step) = (0, 0);
        for Noted { began, wait, .. } in waits {
            let (place, step) = wait.as_ref().map_or((-1, last_step), |(awaited, step)| {
                let place = places.entry(awaited).or_insert_with(|| {
                    let other = awaited.region().filter(|&other| other != region);
                    let other = other.map(|other| grid.index(other));
                    reasons.push((awaited.sentence(region, STEP), other));
                    reasons.len() as i64 - 1
                });
                (*place, i64::from(*step))
            });
            let began = (began.as_nanos() / 1000) as i64;
            numbers.extend([began - last_began, place, step - last_step]);
            (last_began, last_step) = (began, step);
        }
        json!([reasons, numbers])
    };
    grid.regions().zip(&waits.regions).map(of_region).collect()
}

pub(super) fn left_out(waits: &Waits) -> Option<String> {
    let briefest = waits.briefest;
    (!briefest.is_zero()).then(|| {
        format!(
            "The map has the reasons for waits of {briefest:?} or more, and for far briefer ones \
 of the region that is furthest behind, and during a recovery."
        )
    })
}
