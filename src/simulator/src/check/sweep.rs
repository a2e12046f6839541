//! Many seeds of a test's set-up.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::search::{RUN_TWICE_EVERY, SeedSearch};
use super::subject::{SetUp, Subject, Trial};
use super::{Failure, Summary, pool};
use crate::actor::Message;
use crate::input::{InputError, IntoDuration};
use crate::sim::{Outcome, Sim};

/// Runs a set-up with many seeds, and shrinks the first failure. It reads no environment variable,
/// writes no file and does not panic; [`check`](fn@crate::check) adds those.
///
/// ```
/// # use sandtable::check::Sweep;
#[doc = crate::actor::countdown!()]
/// let setup = |sim: &mut Sim<u32>| {
///     let peers = sim.size("peers", 1..=50);
///     sim.spawn_many(peers, Countdown::new);
///     sim.always("under 5 peers", |view| view.peers().len() < 5);
/// };
/// let findings = Sweep::new(0..20).jobs(2).run_twice_every(4).keep_going().run(setup)?;
/// assert_eq!(findings.summary.runs, 20);
/// assert_eq!(findings.failure.unwrap().case.size("peers"), Some(5));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sweep {
    pub(super) seeds: Range<u64>,
    pub(super) jobs: usize,
    pub(super) time: Option<Duration>,
    run_twice_every: u64,
    keep_going: bool,
}

/// What a [`Sweep`] found.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::{Sim, check::Sweep};
///
/// let setup = |sim: &mut Sim<u32>| {
///     let seed = sim.seed();
///     sim.always("the seed is even", move |_| seed % 2 == 0);
/// };
/// assert!(Sweep::new(0..1).run(setup)?.failure.is_none());
/// assert_eq!(Sweep::new(0..100).run(setup)?.failure.unwrap().seed, 1);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Findings {
    /// The totals of the seeds that were run. An invariant that judged nothing is no failure of any
    /// seed, so ask [`Summary::unjudged`] as well.
    pub summary: Summary,
    /// The failure with the lowest seed, shrunk.
    pub failure: Option<Failure>,
}

impl Sweep {
    /// These seeds, on all cores, up to the first failure.
    pub fn new(seeds: Range<u64>) -> Self {
        Self {
            seeds,
            jobs: pool::all_cores(),
            time: None,
            run_twice_every: RUN_TWICE_EVERY,
            keep_going: false,
        }
    }

    /// Stops after about this much wall time, if the seeds last that long, and counts the
    /// [behaviours](super::Behaviours) that it saw.
    #[track_caller]
    pub fn lasting(self, time: impl IntoDuration) -> Self {
        Self { time: Some(time.into_duration()), ..self }
    }

    /// How many seeds run at once.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Runs the first seed and every nth after it twice, to catch what is not deterministic; by
    /// default every 16th. Zero runs none twice.
    pub fn run_twice_every(self, nth: u64) -> Self {
        Self { run_twice_every: nth, ..self }
    }

    /// Runs all seeds, whatever fails.
    pub fn keep_going(self) -> Self {
        Self { keep_going: true, ..self }
    }

    /// Runs the sweep. `setup` fills an empty simulation, on a worker's thread, so actors need not
    /// be `Send`. An error is a set-up that [cannot run](Sim::validate).
    pub fn run<M: Message>(
        &self,
        setup: impl Fn(&mut Sim<M>) + Sync,
    ) -> Result<Findings, InputError> {
        self.find(&SetUp::new(&setup))
    }

    fn find(&self, subject: &dyn Subject) -> Result<Findings, InputError> {
        let (summary, failed) = self.search(subject, &mut BTreeSet::new())?;
        Ok(Findings {
            summary,
            failure: failed.map(|trial| Failure::investigate(subject, trial, &|| false)),
        })
    }

    pub(super) fn search(
        &self,
        subject: &dyn Subject,
        observed: &mut BTreeSet<&'static str>,
    ) -> Result<(Summary, Option<Trial>), InputError> {
        let (mut summary, mut first) = (Summary::default(), None::<Trial>);
        let search = SeedSearch {
            subject,
            jobs: self.jobs,
            time: self.time,
            fail_fast: !self.keep_going,
            stop: &AtomicBool::new(false),
            twice: &|seed| (seed - self.seeds.start).checked_rem(self.run_twice_every) == Some(0),
        };
        summary.behaviours = search.run(self.seeds.clone(), |trial| {
            summary.add_run(&trial.report, trial.without_storm, None);
            observed.extend(&trial.report.observed);
            if trial.report.outcome != Outcome::Pass
                && first.as_ref().is_none_or(|first| trial.report.seed < first.report.seed)
            {
                first = Some(trial);
            }
            Ok(())
        })?;
        Ok((summary, first))
    }
}
