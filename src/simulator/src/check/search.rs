//! Runs many seeds of a subject on several threads.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::behaviours::{Ethogram, Sightings};
use super::laggards::Laggards;
use super::subject::{Subject, Trial};
use super::{Behaviours, hidden, pool, twice};
use crate::input::InputError;
use crate::sim::panics::hushed;
use crate::sim::{Case, Outcome};

/// One seed in this many is run twice, by default.
#[doc(hidden)]
pub const RUN_TWICE_EVERY: u64 = 16;

/// Runs each seed, twice if `twice` says so, and gives `take` the trials until it breaks or fails.
/// With `fail_fast`, no later seed is begun once one has failed.
/// With a time, it gives out no seed after that but the first, and counts behaviours.
#[doc(hidden)]
#[expect(clippy::disallowed_methods, reason = "wall time says how many seeds run, and not how")]
pub fn search(
    subject: &dyn Subject,
    seeds: impl Iterator<Item = u64>,
    (jobs, time): (usize, Option<Duration>),
    fail_fast: bool,
    twice: impl Fn(u64) -> bool + Sync,
    mut take: impl FnMut(Trial) -> Result<ControlFlow<()>, InputError>,
) -> Result<Option<Behaviours>, InputError> {
    let run = |seed| -> Result<(Trial, Ethogram), InputError> {
        let case = Case::of_seed(seed);
        let (mut trial, mut ethogram) = match time {
            Some(_) => subject.run_tapped(&case, Ethogram::default())?,
            None => (subject.run(&case, Vec::new())?, Ethogram::default()),
        };
        if twice(seed) {
            twice::run_again(subject, &case, &mut trial)?;
        }
        ethogram.end_handler();
        Ok((hidden::uncover(subject, trial)?, ethogram))
    };
    let (began, mut seeds) = (Instant::now(), seeds.peekable());
    let first_seed = seeds.peek().copied().unwrap_or(0);
    let is_in_time = |&seed: &u64| seed == first_seed || time.is_none_or(|it| began.elapsed() < it);
    let (mut first_error, mut sightings, mut runs) = (None, Sightings::default(), 0);
    // The workers must know at once, since `take` may be slow to break.
    let first_failed = AtomicU64::new(u64::MAX);
    let run_if_wanted = |seed| {
        let result = (seed <= first_failed.load(Relaxed)).then(|| run(seed))?;
        if fail_fast && result.as_ref().is_ok_and(|(it, _)| it.report.outcome != Outcome::Pass) {
            first_failed.fetch_min(seed, Relaxed);
        }
        Some(result)
    };
    Laggards::during(|laggards| {
        pool::for_each(
            jobs,
            seeds.take_while(is_in_time),
            |seed| laggards.time(seed, || hushed(|| run_if_wanted(seed))),
            |result| {
                let Some(result) = result else { return ControlFlow::Break(()) };
                let flow = result.and_then(|(trial, ethogram)| {
                    sightings.add(trial.report.seed, ethogram.seen);
                    runs += 1;
                    take(trial)
                });
                flow.unwrap_or_else(|error| {
                    first_error.get_or_insert(error);
                    ControlFlow::Break(())
                })
            },
        )
    });
    first_error.map_or(Ok(time.map(|_| sightings.count(first_seed, runs))), Err)
}
