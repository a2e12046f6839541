//! Checks every order of a small case, from the fewest departures from the normal one upwards.

#![expect(clippy::disallowed_methods, reason = "wall time says how far a search gets, and not how")]

mod chains;
mod exploration;
mod gallery;
mod graph;
mod idle;
mod merging;
mod model;
mod oracle;
mod plain;
mod settings;
mod sightings;
mod walker;

use std::io::{self, Write};
use std::panic::Location;
use std::time::{Duration, Instant};

pub use exploration::{Bounds, Exploration, Interruption};
use model::Rules;
pub use settings::Search;
use sightings::Sightings;

use super::failed_test::Test;
use super::harness::{or_panic, try_saved_case, variable};
use super::subject::{SetUp, Subject, Trial};
use super::{Failure, twice};
use crate::actor::Message;
use crate::input::{InputError, parse_duration};
use crate::sim::order::{Departure, Licence};
use crate::sim::panics::unseen;
use crate::sim::{AnySim, Case, Outcome, Sim};

/// In a hash table that has just doubled.
const BYTES_PER_KEY: usize = 21;
/// A test that sets no time must end all the same.
const TIME_OF_A_TEST: Duration = Duration::from_secs(60);
const NEWS_EVERY: Duration = Duration::from_secs(5);

/// Runs a set-up in every order of its deliveries and timers, and panics if any run fails. It takes
/// the closure that [`check`](fn@crate::check) takes.
///
/// Where the set-up's network or chaos allows them, a run may also have one loss, one duplicate and
/// one crash, at any point. A [`Search`] sets other bounds. The first failure is one with the fewest
/// departures from the normal order, and it is explained and saved as any other is.
/// `docs/exploring.md` says how time and randomness are treated.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let found = sandtable::explore(|sim| {
///     sim.spawn_many(3, Countdown::new);
///     sim.network().loss(0.1);
///     sim.always("no repeats", |view| {
///         view.actors::<Countdown>().all(|peer| peer.heard.is_sorted_by(|a, b| a > b))
///     });
///     sim.inject(0, 10);
/// });
/// assert!(found.is_complete());
/// ```
#[track_caller]
pub fn explore<M: Message>(setup: impl Fn(&mut Sim<M>) + Sync) -> Exploration {
    Search::new().check(setup)
}

/// Gives a case's simulation, ready to be stepped through.
type Build<'a> = dyn Fn(&Case) -> Result<Box<dyn AnySim>, InputError> + Sync + 'a;

/// Why a search ends before it has covered all that was asked.
enum Halt {
    Failed(Box<Case>),
    /// Orders cannot be merged, for this reason.
    Entangled(String),
    /// What a run has time for depends on the times of its events.
    MetTheStop,
    Stopped,
    OutOfMemory,
    Error(InputError),
}

impl From<InputError> for Halt {
    fn from(error: InputError) -> Self {
        Self::Error(error)
    }
}

/// One search of one subject.
struct Job<'a> {
    search: &'a Search,
    subject: &'a dyn Subject,
    build: Option<&'a Build<'a>>,
    /// The normal order's.
    case: Case,
    stopped: &'a (dyn Fn() -> bool + Sync),
    began: Instant,
}

impl Job<'_> {
    fn case_of(&self, path: &[Departure]) -> Case {
        let mut case = self.case.clone();
        case.order.iter_mut().for_each(|order| order.departures = path.to_vec());
        case
    }

    fn build(&self, case: &Case) -> Result<Box<dyn AnySim>, Halt> {
        Ok(self.build.expect("only a set-up is searched by merging")(case)?)
    }

    fn is_stopped(&self) -> bool {
        self.search.time.is_some_and(|time| self.began.elapsed() >= time) || (self.stopped)()
    }

    fn bytes_of_states(&self) -> usize {
        self.search.memory / 4 * 3
    }

    fn bytes_per_worker(&self) -> usize {
        self.search.memory / 4 / self.search.jobs.max(1)
    }

    fn merge(&self, licence: Licence, progress: &mut Progress) -> Result<(), Halt> {
        let mut sim = unseen(|| self.build(&self.case))?;
        let engine = sim.engine();
        if !engine.is_steered() || engine.kernel.steering().step > 0 {
            return Err(Halt::Entangled("the set-up runs the simulation itself".to_owned()));
        }
        let (is_fifo, stop) = (engine.kernel.wire.settings.is_fifo(), engine.stop().0);
        let Search { steps, timeouts, .. } = *self.search;
        merging::search(self, &Rules { licence, steps, timeouts, is_fifo, stop }, progress)
    }

    /// Runs a failing case for its story, without any departure that it can spare.
    fn explain(&self, case: &Case, known_to_pass: Option<u32>) -> Result<Failure, InputError> {
        let run = |case: &Case| unseen(|| self.subject.run(case, Vec::new()));
        let mut trial = run(case)?;
        for place in (0..case.departures() as usize).rev() {
            let mut fewer = trial.case.clone();
            fewer.order.iter_mut().for_each(|order| _ = order.departures.remove(place));
            if Some(fewer.departures()) > known_to_pass {
                let other = run(&fewer)?;
                trial = if other.invariant() == trial.invariant() { other } else { trial };
            }
        }
        twice::run_again(self.subject, &trial.case.clone(), &mut trial)?;
        if trial.report.outcome == Outcome::Pass {
            return Err(InputError::new(
                "an order failed, and then passed when it was run again; look for state that \
                 outlives a run",
            ));
        }
        Ok(Failure::explain(self.subject, trial))
    }
}

struct Progress<'a> {
    found: Exploration,
    sightings: Sightings,
    listener: &'a mut dyn FnMut(&Exploration),
}

impl Progress<'_> {
    fn tell(&mut self) {
        (self.listener)(&self.found);
    }
}

impl Search {
    /// Searches a set-up. It reads no environment variable, writes no file and does not panic. An
    /// error is a set-up that [cannot run](Sim::validate), or that does not repeat.
    pub fn run<M: Message>(
        &self,
        setup: impl Fn(&mut Sim<M>) + Sync,
    ) -> Result<Exploration, InputError> {
        let subject = SetUp::new(&setup);
        self.search(&subject, Some(&|case| subject.build(case)), &|| false, &mut |_| {})
    }

    /// As [`explore`], with this search's bounds. It also panics if a mark is not reached, or the
    /// search runs out of memory, or takes over a minute when no [time](Self::lasting) was set.
    #[track_caller]
    pub fn check<M: Message>(self, setup: impl Fn(&mut Sim<M>) + Sync) -> Exploration {
        let test = Test::calling(Location::caller());
        let subject = SetUp::new(&setup).saving_in(&test.file);
        self.check_subject(&test, &subject, &|case| subject.build(case))
    }

    #[track_caller]
    fn check_subject(mut self, test: &Test, subject: &dyn Subject, build: &Build) -> Exploration {
        let time = or_panic(variable("SANDTABLE_TIME", |text| parse_duration(text).ok()));
        let is_timed = time.or(self.time).is_some();
        self.time = time.or(self.time).or(Some(TIME_OF_A_TEST));
        self.jobs =
            or_panic(variable("SANDTABLE_JOBS", |text| text.parse().ok())).unwrap_or(self.jobs);
        // The search follows even a replay, since the test will ask what it has covered.
        _ = try_saved_case(test, subject, true);
        let mut told = Instant::now();
        let tell = &mut |found: &Exploration| {
            if told.elapsed() >= NEWS_EVERY {
                told = Instant::now();
                // `eprintln` would go to a test's captured output, which a kill loses.
                _ = writeln!(io::stderr(), "exploring: {}; {}", found.size(), found.coverage());
            }
        };
        let found = or_panic(self.search(subject, Some(build), &|| false, tell));
        if let Some(failure) = &found.failure {
            panic!("{found}\n\n{}", test.keep(subject, failure, None));
        }
        assert!(
            found.has_covered_enough(is_timed),
            "{found}\n\nThe case is too large to check whole. Give a `Search` lower bounds, such as \
             `departures` or `timeouts`, or call `lasting` to accept as much as fits in a time."
        );
        if let Some(complaint) = found.idleness() {
            panic!("{complaint}\n\n{found}");
        }
        println!("{found}");
        found
    }

    /// Searches any subject, order by order. `listener` is called often.
    #[doc(hidden)]
    pub fn run_subject(
        &self,
        subject: &dyn Subject,
        stopped: &(dyn Fn() -> bool + Sync),
        listener: &mut dyn FnMut(&Exploration),
    ) -> Result<Exploration, InputError> {
        self.search(subject, None, stopped, listener)
    }

    fn search(
        &self,
        subject: &dyn Subject,
        build: Option<&Build>,
        stopped: &(dyn Fn() -> bool + Sync),
        listener: &mut dyn FnMut(&Exploration),
    ) -> Result<Exploration, InputError> {
        let began = Instant::now();
        let (normal, licence) = self.run_the_normal_order(subject)?;
        let mut case = normal.case.clone();
        case.probe.licence = Some(licence);
        let found = Exploration { bounds: self.bounds(&case, licence), ..Exploration::default() };
        let job = Job { search: self, subject, build, case, stopped, began };
        let mut progress =
            Progress { found: found.clone(), sightings: Sightings::default(), listener };
        let mut end = match build {
            _ if normal.invariant() == twice::INVARIANT => {
                return Ok(Exploration {
                    failure: Some(Failure::explain(subject, normal)),
                    ..found
                });
            }
            Some(_) if self.merges => job.merge(licence, &mut progress),
            _ => plain::search(&job, &mut progress),
        };
        if let Err(Halt::Entangled(why)) = end {
            progress.found = Exploration { unmerged_because: Some(why), ..found };
            end = plain::search(&job, &mut progress);
        }
        let Progress { mut found, sightings, .. } = progress;
        match end {
            Ok(()) | Err(Halt::Entangled(_) | Halt::MetTheStop) => {}
            Err(Halt::Failed(case)) => found.failure = Some(job.explain(&case, found.departures)?),
            Err(Halt::Stopped) => found.interrupted = Some(Interruption::Time),
            Err(Halt::OutOfMemory) => found.interrupted = Some(Interruption::Memory),
            Err(Halt::Error(error)) => return Err(error),
        }
        if let Some(failure) = &found.failure {
            found.departures = found.departures.min(failure.case.departures().checked_sub(1));
        }
        let Sightings { marks, invariants, sampled, met_steps, met_timeouts } = sightings;
        (found.sampled, found.met_steps) = (sightings::in_brief(sampled), met_steps);
        found.met_timeouts = met_timeouts;
        if found.failure.is_none() {
            found.marks = marks;
            found.unjudged = invariants.into_iter().filter(|it| !it.1).map(|it| it.0).collect();
        }
        Ok(found)
    }

    /// That shows the set-up's sizes, what it allows, and whether it repeats.
    fn run_the_normal_order(&self, subject: &dyn Subject) -> Result<(Trial, Licence), InputError> {
        let case = self.case();
        let mut trial = unseen(|| subject.run(&case, Vec::new()))?;
        for (name, asked) in &case.sizes {
            let cause = match trial.least.get(name).and(trial.case.size(name)) {
                None => "the set-up has no size of this name".to_owned(),
                Some(size) if size == *asked => continue,
                Some(size) => format!("{asked} is out of its range; the nearest is {size}"),
            };
            return Err(InputError::at_key(name, cause));
        }
        let Some(steered) = &trial.report.steered else {
            return Err(InputError::new(
                "async peers and actix's own actors run on tokio's timers, whose order cannot be chosen",
            ));
        };
        let licence = self.licence(steered.allowed);
        twice::run_again(subject, &case, &mut trial)?;
        Ok((trial, licence))
    }
}
