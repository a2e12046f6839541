//! Spreads an experiment's runs over the cores.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sandtable_sim::actor::Digest;
use sandtable_sim::check::pool;
use sandtable_sim::input::{InputError, suggest};
use sandtable_sim::sim::panics::hushed;

use super::folder::Folder;
use super::journal::{Journal, identity};
use super::results::distinct;
use super::{Experiment, ExperimentResults, RunResult, files, plot};
use crate::Outputs;

/// How to run an [`Experiment`], from [`Experiment::runner`].
///
/// ```
/// # let text = "kind = 'lookup'\nlookup.count = 5\nexperiment = { seeds = 2, vary.peers = [2, 3] }";
/// # let catalogue = sandtable::scenario::Catalogue::default().experiment("mine", text);
/// # let (folder, ctrl_c) = (tempfile::tempdir().unwrap(), Default::default());
/// # let folder = folder.path();
/// let experiment = catalogue.load_experiment("mine", &[])?;
/// let runner = experiment.runner().jobs(1).out(folder).stop_on(ctrl_c);
/// runner.run(|done| println!("{done} of {}", experiment.runs()))?;
/// assert!(folder.join("results.json").exists());
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[must_use]
pub struct ExperimentRun<'a> {
    experiment: &'a Experiment,
    jobs: usize,
    folder: Option<PathBuf>,
    has_records: bool,
    stop: Arc<AtomicBool>,
}

impl Experiment {
    /// Runs on all cores, and writes nothing.
    pub fn runner(&self) -> ExperimentRun<'_> {
        ExperimentRun {
            experiment: self,
            jobs: pool::all_cores(),
            folder: None,
            has_records: false,
            stop: Arc::default(),
        }
    }

    fn run_one(
        &self,
        variant: usize,
        seed: u64,
        outputs: Outputs,
    ) -> Result<RunResult, InputError> {
        let variant = &self.variants[variant];
        let report = hushed(|| variant.scenario.clone().with_seed(seed).run_with(outputs));
        report.map(RunResult::from).map_err(|error| variant.blame(&self.document, error))
    }

    /// Sets up every variant, so that a mistake shows before the long wait. Gives the metrics that
    /// the table is to show.
    fn dry_run(&self) -> Result<Vec<String>, InputError> {
        let dry_run = |variant: &super::Variant| {
            let report = hushed(|| variant.scenario.dry_run());
            report.map(RunResult::from).map_err(|error| variant.blame(&self.document, error))
        };
        let samples = self.variants.iter().map(dry_run).collect::<Result<Vec<_>, _>>()?;
        let samples = Vec::from_iter(&samples);
        let numbers = numeric_metrics(&samples);
        for (index, name) in self.metrics.iter().flatten().enumerate() {
            let key = format!("experiment.metrics[{index}]");
            known(&key, name, &numbers).map_err(|error| self.document.locate(error))?;
        }
        self.check_plots(&samples)?;
        Ok(self.metrics.clone().unwrap_or_else(|| numbers.into_iter().map(str::to_owned).collect()))
    }

    fn check_plots(&self, runs: &[&RunResult]) -> Result<(), InputError> {
        self.plots.iter().enumerate().try_for_each(|(index, keys)| {
            let place = format!("experiment.plot[{index}]");
            plot::check(keys, &self.variants, runs)
                .map_err(|it| self.document.locate(it.under(&place)))
        })
    }
}

pub(super) fn numeric_metrics<'a>(runs: &[&'a RunResult]) -> Vec<&'a str> {
    let all = runs.iter().flat_map(|run| &run.metrics);
    distinct(all.filter(|(_, it)| it.is_number() || it.is_null()).map(|it| it.0.as_str()))
}

pub(super) fn known(key: &str, name: &str, names: &[&str]) -> Result<(), InputError> {
    let unknown = || format!("unknown name {name:?}; {}", suggest(name, names.iter().copied()));
    names.contains(&name).then_some(()).ok_or_else(|| InputError::at_key(key, unknown()))
}

impl ExperimentRun<'_> {
    /// How many runs are made at once.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Writes the results and plots in this folder, and resumes from what an interrupted run of the
    /// same experiment left there. A folder with another experiment's results is an error.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Writes each run's records too, in `records` within the folder of [`out`](Self::out).
    pub fn records(self) -> Self {
        Self { has_records: true, ..self }
    }

    /// Begins no more runs once this flag is set.
    pub fn stop_on(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    /// Runs it, and gives `None` if it was stopped. `progress` is told how many runs are done:
    /// first those that are resumed, and then after each.
    pub fn run(
        &self,
        mut progress: impl FnMut(u64),
    ) -> Result<Option<ExperimentResults>, InputError> {
        let experiment = self.experiment;
        let shown = experiment.dry_run()?;
        if self.has_records && self.folder.is_none() {
            return Err(InputError::new("an experiment's records need a folder for its results"));
        }
        let journal = self.folder.as_deref().map(Journal::within);
        let identities =
            Vec::from_iter(experiment.variants.iter().map(|it| identity(&it.scenario)));
        let whole = Digest::of(&(
            &identities,
            &experiment.seeds,
            Vec::from_iter(experiment.variants.iter().map(|it| &it.name)),
        ))
        .hash();
        let folder =
            self.folder.as_deref().map(|path| Folder::claim(path, whole, self.has_records));
        let folder = folder.transpose()?;
        let records = |(variant, seed)| {
            Some(
                folder
                    .as_ref()
                    .filter(|_| self.has_records)?
                    .join(&files::records_name(variant, seed)),
            )
        };
        // Seed by seed, so that the progress is even however the variants differ in size.
        let of_seed = |seed| (0..identities.len()).map(move |variant| (variant, seed));
        let plan = Vec::from_iter(experiment.seeds.clone().flat_map(of_seed));
        let kept = |&(variant, seed): &(usize, u64)| {
            let is_whole = records((variant, seed)).is_none_or(|path| path.is_file());
            journal
                .as_ref()
                .filter(|_| is_whole)
                .map_or(Ok(None), |journal| journal.read(identities[variant], seed))
        };
        let clear = || {
            let runs = || plan.iter().map(|&(variant, seed)| (identities[variant], seed));
            journal.iter().for_each(|journal| journal.clear(runs()));
        };
        let mut runs = plan.iter().map(kept).collect::<Result<Vec<_>, _>>()?;
        if !self.still_hold(&plan, &runs)? {
            runs.fill(None);
            clear();
        }

        let to_do = Vec::from_iter((0..plan.len()).filter(|&place| runs[place].is_none()));
        let (mut done, mut failure) = ((plan.len() - to_do.len()) as u64, Ok(()));
        progress(done);
        let is_stopped = || self.stop.load(Ordering::Relaxed);
        let work = |place: usize| {
            let outputs =
                records(plan[place]).into_iter().fold(Outputs::default(), Outputs::records);
            (!is_stopped())
                .then(|| (place, experiment.run_one(plan[place].0, plan[place].1, outputs)))
        };
        pool::for_each(self.jobs, to_do.into_iter(), work, |finished| {
            let Some((place, run)) = finished else { return ControlFlow::Break(()) };
            let kept = run.and_then(|run| {
                journal.iter().try_for_each(|it| it.write(identities[plan[place].0], &run))?;
                runs[place] = Some(run);
                done += 1;
                progress(done);
                Ok(())
            });
            failure = failure.clone().and(kept);
            if failure.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        failure?;

        let Some(runs) = runs.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        let mut by_variant = vec![Vec::new(); identities.len()];
        plan.iter().zip(runs).for_each(|(&(variant, _), run)| by_variant[variant].push(run));
        let results = ExperimentResults::new(experiment, shown, by_variant);
        folder.iter().try_for_each(|folder| self.write(folder, &results))?;
        clear();
        Ok(Some(results))
    }

    /// Makes the shortest kept run again. If it differs, the code has changed since they were made.
    fn still_hold(
        &self,
        plan: &[(usize, u64)],
        kept: &[Option<RunResult>],
    ) -> Result<bool, InputError> {
        let kept = plan.iter().zip(kept).filter_map(|(place, run)| Some((place, run.as_ref()?)));
        match kept.min_by_key(|(_, run)| run.number("events").map(|events| events as u64)) {
            Some((&(variant, seed), run)) => {
                Ok(self.experiment.run_one(variant, seed, Outputs::default())? == *run)
            }
            None => Ok(true),
        }
    }

    /// A plot may name a column that no run turned out to have. The tables are written even so, and
    /// the runs stay in the journal, for when the name is put right.
    fn write(&self, folder: &Folder, results: &ExperimentResults) -> Result<(), InputError> {
        let mut files = files::tables(results, self.has_records)?;
        let runs = Vec::from_iter(results.variants.iter().flat_map(|variant| &variant.runs));
        let checked = self.experiment.check_plots(&runs);
        if checked.is_ok() {
            files.extend(plot::draw_all(&self.experiment.plots, results));
        }
        folder.publish(&files).and(checked)
    }
}
