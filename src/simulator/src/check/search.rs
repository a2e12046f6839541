//! Runs many seeds of a subject on several threads.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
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

/// How the seeds of a sweep are run, and what ends it early.
#[doc(hidden)]
pub struct SeedSearch<'a> {
    pub subject: &'a dyn Subject,
    pub jobs: usize,
    /// No seed but the first is given out after this. It also has behaviours counted.
    pub time: Option<Duration>,
    /// No later seed is begun once one has failed.
    pub fail_fast: bool,
    /// No seed is given out once this is set.
    pub stop: &'a AtomicBool,
    /// Whether a seed is run twice.
    pub twice: &'a (dyn Fn(u64) -> bool + Sync),
}

impl SeedSearch<'_> {
    /// Gives `take` the trial of every seed that was begun.
    #[expect(clippy::disallowed_methods, reason = "wall time says how many seeds run, and not how")]
    pub fn run(
        &self,
        seeds: impl Iterator<Item = u64>,
        mut take: impl FnMut(Trial) -> Result<(), InputError>,
    ) -> Result<Option<Behaviours>, InputError> {
        let (began, mut seeds) = (Instant::now(), seeds.peekable());
        let first_seed = seeds.peek().copied().unwrap_or(0);
        let is_in_time =
            |&seed: &u64| seed == first_seed || self.time.is_none_or(|it| began.elapsed() < it);
        let (mut first_error, mut sightings, mut runs) = (None, Sightings::default(), 0);
        // The workers must know at once, since `take` may be slow.
        let last_wanted = AtomicU64::new(u64::MAX);
        let run_if_wanted = |seed| {
            let result = (seed <= last_wanted.load(Relaxed)).then(|| self.run_seed(seed))?;
            let has_failed = result.as_ref().is_ok_and(|it| it.0.report.outcome != Outcome::Pass);
            if self.fail_fast && has_failed {
                last_wanted.fetch_min(seed, Relaxed);
            }
            Some(result)
        };
        Laggards::during(|laggards| {
            pool::for_each(
                self.jobs,
                seeds.take_while(is_in_time),
                |seed| laggards.time(seed, || hushed(|| run_if_wanted(seed))),
                |result| {
                    let Some(result) = result else { return ControlFlow::Break(()) };
                    let taken = result.and_then(|(trial, ethogram)| {
                        sightings.add(trial.report.seed, ethogram.seen);
                        runs += 1;
                        take(trial)
                    });
                    first_error = first_error.take().or(taken.err());
                    if first_error.is_some() || self.stop.load(Relaxed) {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    }
                },
            )
        });
        first_error.map_or(Ok(self.time.map(|_| sightings.count(first_seed, runs))), Err)
    }

    fn run_seed(&self, seed: u64) -> Result<(Trial, Ethogram), InputError> {
        let (subject, case) = (self.subject, Case::of_seed(seed));
        let (mut trial, mut ethogram) = match self.time {
            Some(_) => subject.run_tapped(&case, Ethogram::default())?,
            None => (subject.run(&case, Vec::new())?, Ethogram::default()),
        };
        if (self.twice)(seed) {
            twice::run_again(subject, &case, &mut trial)?;
        }
        ethogram.end_handler();
        Ok((hidden::uncover(subject, trial)?, ethogram))
    }
}
