//! `experiment`.

use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;

use clap::Args;

use super::interrupt::flag_for_ctrl_c;
use super::progress::Progress;
use super::{print, remark, to_json};
use crate::input::InputError;
use crate::scenario::Catalogue;
use crate::scenario::experiment::ExperimentRun;

pub const EXAMPLES: &str = "\
Examples:
  sandtable experiment scalability --out results
  sandtable experiment balancing --seeds 10..20 --set network.loss=0.02 --out lossy
  sandtable show scribe > mine.toml && sandtable experiment mine.toml --out mine";

#[derive(Args)]
pub struct Experiment {
    /// A .toml or .json file, or a built-in name
    experiment: PathBuf,
    /// Write results.json, CSV files and plots in this folder, and resume from it
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write each run's records too, in DIR/records
    #[arg(long, requires = "out")]
    records: bool,
    /// The seeds for every variant, in place of the experiment's; N alone means 0..N
    #[arg(long, value_name = "A..B", value_parser = super::sweep::seeds)]
    seeds: Option<Range<u64>>,
    /// Set a key of the scenario or the experiment; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// How many runs are made at once [default: all cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

impl Experiment {
    /// Says whether it finished, and every run passed.
    pub fn execute(self, catalogue: &Catalogue) -> Result<bool, InputError> {
        let seeds = self.seeds.map(|seeds| format!("experiment.seeds=\"{seeds:?}\""));
        let overrides = Vec::from_iter(self.set.iter().chain(&seeds).map(String::as_str));
        let experiment = catalogue.load_experiment(&self.experiment, &overrides)?;
        experiment.warnings().iter().for_each(|warning| remark(format_args!("warning: {warning}")));
        let runner = experiment.runner().stop_on(flag_for_ctrl_c("finishing the runs under way"));
        let runner = self.jobs.map(NonZero::get).into_iter().fold(runner, ExperimentRun::jobs);
        let runner = self.out.iter().fold(runner, ExperimentRun::out);
        let runner = if self.records { runner.records() } else { runner };

        let progress = Progress::start();
        let runs = experiment.runs();
        let mut latest = None;
        let results = runner.run(|done| {
            if latest.replace(done).is_none() && done > 0 {
                remark(format_args!("resuming, with {done} of {runs} runs done"));
            }
            progress.show(done as f64 / runs as f64);
            progress.say(format!("{done} of {runs} runs"));
        });
        let seconds = progress.finish().as_secs_f64();
        let Some(results) = results? else {
            let advice = match self.out {
                Some(_) => "the same command resumes",
                None => "with --out DIR, they would have been kept",
            };
            remark(format_args!("stopped after {} of {runs} runs; {advice}", latest.unwrap_or(0)));
            return Ok(false);
        };
        if self.json { print(to_json(&results)?) } else { print(&results) }?;
        remark(format_args!("took {seconds:.2} s of wall time"));
        Ok(results.passed())
    }
}
