//! Spreads an experiment's runs over the cores.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sandtable_sim::check::pool;
use sandtable_sim::input::{InputError, WholeFile, suggest};
use sandtable_sim::sim::panics::hushed;

use super::journal::{Journal, identity};
use super::results::distinct;
use super::{Experiment, ExperimentResults, RunResult, files, plot};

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
    stop: Arc<AtomicBool>,
}

impl Experiment {
    /// Runs on all cores, and writes nothing.
    pub fn runner(&self) -> ExperimentRun<'_> {
        ExperimentRun {
            experiment: self,
            jobs: pool::all_cores(),
            folder: None,
            stop: Arc::default(),
        }
    }

    fn run_one(&self, variant: usize, seed: u64) -> Result<RunResult, InputError> {
        let variant = &self.variants[variant];
        let report = hushed(|| variant.scenario.clone().with_seed(seed).run());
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
        let all = samples.iter().flat_map(|sample| &sample.metrics);
        let numbers =
            distinct(all.filter(|(_, it)| it.is_number() || it.is_null()).map(|it| it.0.as_str()));
        let metrics = self.metrics.iter().flatten().enumerate();
        let mut checks =
            metrics.map(|(index, name)| known(&format!("metrics[{index}]"), name, &numbers));
        let checked = checks.try_for_each(|check| check).and_then(|()| {
            let keys = distinct(
                self.variants.iter().flat_map(|it| it.settings.keys()).map(String::as_str),
            );
            let names = distinct(self.variants.iter().filter_map(|it| it.name.as_deref()));
            self.plots.iter().enumerate().try_for_each(|(index, plot)| {
                let checked = plot::validate(plot, &samples, &numbers, &keys, &names);
                checked.map_err(|error| error.under(&format!("plot[{index}]")))
            })
        });
        checked.map_err(|error| self.document.locate(error.under("experiment")))?;
        Ok(self.metrics.clone().unwrap_or_else(|| numbers.into_iter().map(str::to_owned).collect()))
    }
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
    /// same experiment left there.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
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
        self.folder.as_deref().map_or(Ok(()), files::prepare)?;
        let journal = self.folder.as_deref().map(Journal::within);
        let identities =
            Vec::from_iter(experiment.variants.iter().map(|it| identity(&it.scenario)));
        // Seed by seed, so that the progress is even however the variants differ in size.
        let of_seed = |seed| (0..identities.len()).map(move |variant| (variant, seed));
        let plan = Vec::from_iter(experiment.seeds.clone().flat_map(of_seed));
        let kept = |&(variant, seed): &(usize, u64)| {
            journal.as_ref().map_or(Ok(None), |journal| journal.read(identities[variant], seed))
        };
        let mut runs = plan.iter().map(kept).collect::<Result<Vec<_>, _>>()?;
        if !self.still_hold(&plan, &runs)? {
            runs.fill(None);
            journal.iter().for_each(Journal::clear);
        }

        let to_do = Vec::from_iter((0..plan.len()).filter(|&place| runs[place].is_none()));
        let (mut done, mut failure) = ((plan.len() - to_do.len()) as u64, Ok(()));
        progress(done);
        let is_stopped = || self.stop.load(Ordering::Relaxed);
        let work = |place: usize| {
            (!is_stopped()).then(|| (place, experiment.run_one(plan[place].0, plan[place].1)))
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
        self.folder.as_deref().map_or(Ok(()), |folder| self.write(folder, &results))?;
        journal.iter().for_each(Journal::clear);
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
            Some((&(variant, seed), run)) => Ok(self.experiment.run_one(variant, seed)? == *run),
            None => Ok(true),
        }
    }

    fn write(&self, folder: &Path, results: &ExperimentResults) -> Result<(), InputError> {
        files::write_tables(folder, results)?;
        let plots = plot::draw_all(&self.experiment.plots, results)?;
        plots.iter().try_for_each(|(name, svg)| WholeFile::save(folder.join(name), svg))
    }
}
