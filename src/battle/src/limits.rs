//! The ranges of the settings. Within them no arithmetic overflows or gives NaN.

use std::ops::RangeInclusive;

use sandtable_sim::input::InputError;

use super::settings::{PlatoonSettings, Settings};

pub(crate) const MOST_SOLDIERS: u32 = 5_000_000;
pub(crate) const LONGEST_DISTANCE: f64 = 100_000.0;
pub(crate) const LEAST_PERCEPTION: f64 = 0.1;

/// Finds the first setting that is out of range.
pub(crate) fn check(settings: &Settings) -> Result<(), InputError> {
    check_numbers(settings)?;
    let Some(platoons) = &settings.platoon else {
        let total = u64::from(settings.platoons) * u64::from(settings.soldiers);
        let larger = if settings.platoons > settings.soldiers { "platoons" } else { "soldiers" };
        return check_total(larger, total);
    };
    if platoons.is_empty() {
        return Err(InputError::at_key(
            "platoon",
            "must list at least one platoon, or be left out",
        ));
    }
    for (index, platoon) in platoons.iter().enumerate() {
        check_platoon(platoon, settings.map)
            .map_err(|error| error.under(&format!("platoon[{index}]")))?;
    }
    let sizes = platoons.iter().map(|platoon| platoon.soldiers.unwrap_or(settings.soldiers));
    check_total("platoon", sizes.map(u64::from).sum())
}

fn check_numbers(settings: &Settings) -> Result<(), InputError> {
    within("platoons", settings.platoons, 1..=MOST_SOLDIERS)?;
    within("soldiers", settings.soldiers, 1..=MOST_SOLDIERS)?;
    for side in settings.map {
        within("map", side, 1.0..=LONGEST_DISTANCE)?;
    }
    within("perception", settings.perception, LEAST_PERCEPTION..=LONGEST_DISTANCE)?;
    within("speed", settings.speed, 0.01..=LONGEST_DISTANCE)?;
    within("neighbours", settings.neighbours, 1..=1000)?;
    within("spacing", settings.spacing, 0.01..=LONGEST_DISTANCE)?;
    let Settings { reach, perception, .. } = *settings;
    if !(0.0..=perception).contains(&reach) {
        let cause = format!("must be from 0 to the perception, {perception}, but is {reach:?}");
        return Err(InputError::at_key("reach", cause));
    }
    within("hit_chance", settings.hit_chance, 0.0..=1.0)?;
    within("damage", settings.damage, 0..=u16::MAX.into())?;
    within("health", settings.health, 1..=u16::MAX.into())?;
    within("flee_below", settings.flee_below, 0.0..=1.0)?;
    let weights = &settings.weights;
    [
        ("weights.separation", weights.separation),
        ("weights.alignment", weights.alignment),
        ("weights.cohesion", weights.cohesion),
        ("weights.seeking", weights.seeking),
        ("weights.pursuit", weights.pursuit),
        ("weights.fleeing", weights.fleeing),
    ]
    .into_iter()
    .try_for_each(|(key, weight)| within(key, weight, 0.0..=1000.0))
}

fn check_platoon(platoon: &PlatoonSettings, map: [f64; 2]) -> Result<(), InputError> {
    if platoon.army > 1 {
        return Err(InputError::at_key("army", format!("must be 0 or 1, but is {}", platoon.army)));
    }
    if let Some(soldiers) = platoon.soldiers {
        within("soldiers", soldiers, 1..=MOST_SOLDIERS)?;
    }
    on_map("start", platoon.start, map)?;
    let checkpoints = platoon.route.len();
    if !(1..=usize::from(u16::MAX)).contains(&checkpoints) {
        let cause = format!("must have from 1 to {} checkpoints, but has {checkpoints}", u16::MAX);
        return Err(InputError::at_key("route", cause));
    }
    platoon.route.iter().try_for_each(|&checkpoint| on_map("route", checkpoint, map))
}

fn check_total(key: &str, total: u64) -> Result<(), InputError> {
    if total <= MOST_SOLDIERS.into() {
        return Ok(());
    }
    let cause = format!("makes {total} soldiers in all, but the most is {MOST_SOLDIERS}");
    Err(InputError::at_key(key, cause))
}

fn on_map(key: &str, [x, y]: [f64; 2], [width, height]: [f64; 2]) -> Result<(), InputError> {
    if (0.0..=width).contains(&x) && (0.0..=height).contains(&y) {
        return Ok(());
    }
    Err(InputError::at_key(key, format!("[{x:?}, {y:?}] is off the map of {width} by {height}")))
}

/// NaN lies in no range, so this refuses it too.
fn within<T>(key: &str, value: T, range: RangeInclusive<T>) -> Result<(), InputError>
where
    T: PartialOrd + std::fmt::Display + std::fmt::Debug,
{
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(InputError::at_key(key, format!("must be from {least} to {most}, but is {value:?}")))
}
