//! Runs many seeds of a subject on several threads.

use std::ops::ControlFlow;

use super::laggards::Laggards;
use super::subject::{Subject, Trial};
use super::{pool, twice};
use crate::input::InputError;
use crate::sim::Case;
use crate::sim::panics::hushed;

/// One seed in this many is run twice, by default.
#[doc(hidden)]
pub const RUN_TWICE_EVERY: u64 = 16;

/// Runs each seed, twice if `twice` says so, and gives `take` the trials until it breaks or fails.
#[doc(hidden)]
pub fn search(
    subject: &dyn Subject,
    seeds: impl Iterator<Item = u64>,
    jobs: usize,
    twice: impl Fn(u64) -> bool + Sync,
    mut take: impl FnMut(Trial) -> Result<ControlFlow<()>, InputError>,
) -> Result<(), InputError> {
    let run = |seed| {
        let case = Case::of_seed(seed);
        let mut trial = subject.run(&case, Vec::new())?;
        if twice(seed) {
            twice::run_again(subject, &case, &mut trial)?;
        }
        Ok(trial)
    };
    let mut first_error = None;
    Laggards::during(|laggards| {
        pool::for_each(
            jobs,
            seeds,
            |seed| laggards.time(seed, || hushed(|| run(seed))),
            |trial: Result<Trial, InputError>| {
                trial.and_then(&mut take).unwrap_or_else(|error| {
                    first_error.get_or_insert(error);
                    ControlFlow::Break(())
                })
            },
        )
    });
    first_error.map_or(Ok(()), Err)
}
