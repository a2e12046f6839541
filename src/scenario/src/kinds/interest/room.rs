//! Refuses regions that the work units have no room for.
//!
//! A region is kept in every unit that it lies in, and a pair in every unit that its overlap does.
//! So large regions on a fine grid take far more memory than their number suggests.

use sandtable_protocols::interest::{Movement, Script, Source, Units};
use sandtable_sim::input::InputError;

/// Over a gigabyte.
const MOST_HELD: u64 = 50_000_000;

pub(super) fn check(
    units: &Units<2>,
    script: Option<&Script>,
    movement: &Movement,
) -> Result<(), InputError> {
    let too_many = match script {
        Some(script) => {
            (0..script.steps()).find_map(|step| units.held_beyond(&script.all(step), MOST_HELD))
        }
        None => Some(held_at_most(units, movement) as u64).filter(|&held| held > MOST_HELD),
    };
    too_many.map_or(Ok(()), |held| {
        let cause = format!(
            "they would hold about {held} regions and pairs between them, and the limit is \
             {MOST_HELD}; use fewer units or smaller regions"
        );
        Err(InputError::at_key("units", cause))
    })
}

fn held_at_most(units: &Units<2>, movement: &Movement) -> f64 {
    let units_under = |side: f64| -> f64 {
        let axes = units.counts().map(f64::from).into_iter().zip(movement.space);
        axes.map(|(count, length)| (1.0 + side * count / length).min(count)).product()
    };
    let [update, subscription] = movement.sides;
    // The mean side of an overlap.
    let shared = update * subscription / (update + subscription);
    f64::from(movement.regions) / 2.0 * (units_under(update) + units_under(subscription))
        + movement.most_pairs() * units_under(shared)
}
