//! `run`.

use std::path::PathBuf;

use clap::Args;
use sandtable::scenario::{Outputs, Scenario};
use sandtable::{InputError, Outcome};

use super::progress::Progress;
use super::{print, remark, to_json};

pub const EXAMPLES: &str = "\
Examples:
  sandtable run battle
  sandtable run battle --set peers=64 --set network.loss=0.1
  sandtable run my-scenario.toml --seed 7 --json --trace trace.jsonl";

#[derive(Args)]
pub struct Run {
    /// A .toml or .json file, or a built-in name
    scenario: PathBuf,
    /// The seed, in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Set a key of the scenario, such as network.latency=20ms; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write what the peers produced, as JSON Lines
    #[arg(long, value_name = "FILE")]
    records: Option<PathBuf>,
    /// Write every event, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

impl Run {
    /// Says whether the run passed.
    pub fn execute(self) -> Result<bool, InputError> {
        let scenario =
            Scenario::load(&self.scenario, &Vec::from_iter(self.set.iter().map(String::as_str)))?;
        let scenario = self.seed.into_iter().fold(scenario, Scenario::with_seed);
        scenario.warnings().iter().for_each(|warning| remark(format_args!("warning: {warning}")));

        let progress = Progress::start();
        let bar = progress.clone();
        let outputs = Outputs::default().progress(move |done| bar.show(done));
        let outputs = self.records.into_iter().fold(outputs, Outputs::records);
        let result = scenario.run_with(self.trace.into_iter().fold(outputs, Outputs::trace));
        let (wall_time, result) = (progress.finish(), result?);

        if self.json { print(to_json(&result)?) } else { print(&result) }?;
        remark(format_args!("took {:.2} s of wall time", wall_time.as_secs_f64()));
        Ok(result.report.outcome == Outcome::Pass)
    }
}
