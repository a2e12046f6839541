//! Many seeds of a scenario.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use sandtable_sim::check::search::{RUN_TWICE_EVERY, SeedSearch};
use sandtable_sim::check::subject::{Subject, Trial};
use sandtable_sim::check::{FailedSeed, Failure, Summary, pool};
use sandtable_sim::input::{InputError, IntoDuration, Kept, WholeFile};
use sandtable_sim::sim::panics::{hushed, unseen};
use sandtable_sim::sim::{Case, Outcome, Report};

use super::cases::Cases;
use super::{Replay, Scenario, Severity, Shard, SweepReport};

/// A sweep of a scenario, from [`Scenario::sweep`].
///
/// ```
/// # use std::sync::Arc;
/// use sandtable::scenario::{Scenario, Severity};
///
/// let scenario = Scenario::load("lookup", &["peers=4", "lookup.count=10"])?;
/// # let failures = tempfile::tempdir().unwrap();
/// # let (failures, ctrl_c) = (failures.path(), Arc::default());
/// let sweep = scenario.sweep(0..4).shard("1/2".parse().unwrap()).chaos(Severity::WithinBudget);
/// let sweep = sweep.jobs(1).fail_fast().stop_on(ctrl_c).save(failures).shrink(1);
/// assert_eq!(sweep.runs(), 2);
/// assert!(sweep.run(|so_far| println!("{} done", so_far.runs))?.report.passed());
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[must_use]
pub struct ScenarioSweep<'a> {
    cases: Cases<'a>,
    seeds: Range<u64>,
    jobs: usize,
    time: Option<Duration>,
    shard: Shard,
    folder: Option<PathBuf>,
    most_shrunk: usize,
    fail_fast: bool,
    stop: Arc<AtomicBool>,
}

/// What a [`ScenarioSweep`] found.
///
/// ```
/// let keys = ["peers=12", "gossip.steps=30", "disable=[expire-copies]", "gossip.ttl=1"];
/// let scenario = sandtable::scenario::Scenario::load("gossip", &keys)?;
/// let findings = scenario.sweep(0..4).shrink(1).run(|_| {})?;
/// assert!(!findings.report.passed());
/// let (failure, _replay) = &findings.shrunk[0];
/// assert_eq!(failure.invariant(), "gossip-within-ttl");
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[non_exhaustive]
#[must_use]
pub struct SweepFindings {
    /// The totals.
    pub report: SweepReport,
    /// The failures that were shrunk, in order of seed, each with its replay.
    pub shrunk: Vec<(Failure, Replay)>,
}

struct Shrunk {
    failure: Failure,
    replay: Replay,
    file: Option<Kept>,
}

fn name_of(file: &Kept) -> String {
    file.path().display().to_string()
}

impl Scenario {
    /// A sweep over these seeds, on all cores, with no chaos and no shrinking.
    ///
    /// ```
    /// let scenario = sandtable::scenario::Scenario::load("lookup", &["peers=3", "lookup.count=5"])?;
    /// assert_eq!(scenario.sweep(0..3).run(|_| {})?.report.summary.runs, 3);
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn sweep(&self, seeds: Range<u64>) -> ScenarioSweep<'_> {
        let (cases, jobs) = (Cases { scenario: self, chaos: None }, pool::all_cores());
        ScenarioSweep {
            cases,
            seeds,
            jobs,
            time: None,
            shard: Shard::WHOLE,
            folder: None,
            most_shrunk: 0,
            fail_fast: false,
            stop: Arc::default(),
        }
    }
}

impl ScenarioSweep<'_> {
    /// Lets each seed draw its own faults, besides the scenario's.
    pub fn chaos(mut self, severity: Severity) -> Self {
        self.cases.chaos = Some(severity);
        self
    }

    /// How many seeds run at once.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Stops after about this much wall time, if the seeds last that long, and counts behaviours.
    /// The report then has the seeds that were run. It cannot be a shard too.
    #[track_caller]
    pub fn lasting(self, time: impl IntoDuration) -> Self {
        Self { time: Some(time.into_duration()), ..self }
    }

    /// Runs only one share of the seeds.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Writes a replay file for each failure in this folder, as soon as it is found. No file
    /// that is there already is replaced.
    pub fn save(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Shrinks this many failures of each invariant, those with the lowest seeds.
    pub fn shrink(self, most_shrunk: usize) -> Self {
        Self { most_shrunk, ..self }
    }

    /// Begins no more seeds once one has failed.
    pub fn fail_fast(self) -> Self {
        Self { fail_fast: true, ..self }
    }

    /// Winds up early, with what has been found so far, once this flag is set.
    pub fn stop_on(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    /// How many seeds this shard has.
    pub fn runs(&self) -> u64 {
        self.shard.share_of(&self.seeds)
    }

    /// Runs the sweep, and calls `progress` with the totals after each seed.
    pub fn run(&self, mut progress: impl FnMut(&Summary)) -> Result<SweepFindings, InputError> {
        self.cases.scenario.validate()?;
        if self.time.is_some() && self.shard != Shard::WHOLE {
            return Err(InputError::new(
                "a sweep by time has no shards; give each machine seeds of its own",
            ));
        }
        self.check_folder()?;
        let (mut summary, mut files) = (Summary::default(), BTreeMap::new());
        let search = SeedSearch {
            subject: &self.cases,
            jobs: self.jobs,
            time: self.time,
            fail_fast: self.fail_fast,
            stop: &self.stop,
            twice: &|seed| seed.is_multiple_of(RUN_TWICE_EVERY),
        };
        summary.behaviours = search.run(self.shard.seeds_of(&self.seeds), |trial| {
            let Trial { report, case, without_storm, .. } = trial;
            let path = self.path_for(report.seed).filter(|_| report.outcome != Outcome::Pass);
            let keep = |path: PathBuf| {
                Kept::save(&path, self.replay_of(&case, &report)?.to_text()?.as_bytes())
            };
            let file = path.map(keep).transpose()?;
            summary.add_run(&report, without_storm, file.as_ref().map(name_of));
            files.extend(file.map(|file| (report.seed, file)));
            case.settings().for_each(|(key, value)| summary.add_drawn(key, value));
            progress(&summary);
            Ok(())
        })?;
        let mut shrunk = Vec::new();
        for Shrunk { failure, replay, file } in self.shrink_first(&summary.failures, &files)? {
            let listed = summary.failures.iter_mut().find(|it| it.seed == failure.seed);
            listed.into_iter().for_each(|it| it.replay = file.as_ref().map(name_of));
            shrunk.push((failure, replay));
        }
        let has_had_its_time = self.time.is_some()
            && !self.is_stopped()
            && (summary.failures.is_empty() || !self.fail_fast);
        let end = if has_had_its_time { self.seeds.start + summary.runs } else { self.seeds.end };
        let Cases { scenario, chaos } = self.cases;
        let report =
            SweepReport::new(scenario, chaos, &(self.seeds.start..end), self.shard, summary);
        Ok(SweepFindings { report, shrunk })
    }

    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    fn path_for(&self, seed: u64) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{}-{seed}.json", self.cases.scenario.common.kind)))
    }

    /// A folder that cannot be written is better found now than at the first failure.
    fn check_folder(&self) -> Result<(), InputError> {
        let Some(folder) = &self.folder else { return Ok(()) };
        WholeFile::make_folder(folder)?;
        WholeFile::check(folder.join(format!("{}-SEED.json", self.cases.scenario.common.kind)))
    }

    fn replay_of(&self, case: &Case, report: &Report) -> Result<Replay, InputError> {
        Ok(Replay::new(self.cases.scenario_of(case)?, report))
    }

    fn shrink_first(
        &self,
        failures: &[FailedSeed],
        files: &BTreeMap<u64, Kept>,
    ) -> Result<Vec<Shrunk>, InputError> {
        let mut seen = BTreeMap::new();
        let chosen = failures.iter().filter(|failure| {
            *seen.entry(&failure.invariant).and_modify(|count| *count += 1).or_insert(1)
                <= self.most_shrunk
        });
        let shrink = |&FailedSeed { seed, without_storm, .. }: &FailedSeed| {
            let trial =
                unseen(|| self.cases.run(&Case::of_sweep(seed, without_storm), Vec::new()))?;
            let failure = Failure::investigate(&self.cases, trial, &|| self.is_stopped());
            let replay = self.replay_of(&failure.case, &failure.report)?;
            let file = files.get(&seed).map(|file| file.supersede(replay.to_text()?.as_bytes()));
            Ok(Shrunk { file: file.transpose()?, failure, replay })
        };
        let mut shrunk = Vec::new();
        pool::for_each(
            self.jobs,
            chosen.take_while(|_| !self.is_stopped()),
            |failed| hushed(|| shrink(failed)),
            |result| {
                shrunk.push(result);
                ControlFlow::Continue(())
            },
        );
        let mut shrunk = shrunk.into_iter().collect::<Result<Vec<_>, InputError>>()?;
        shrunk.sort_by_key(|it| it.failure.seed);
        Ok(shrunk)
    }
}
