//! `run` and `replay`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::progress::Progress;
use super::{print, remark, to_json};
use crate::host::{Host, Live};
use crate::input::InputError;
use crate::scenario::{Catalogue, Outputs, Scenario, ScenarioReport, Severity};
use crate::sim::Outcome;

pub const EXAMPLES: &str = "\
Examples:
  sandtable run battle --html battle.html
  sandtable run battle --set peers=64 --set network.loss=0.1
  sandtable run my-scenario.toml --seed 7 --json --trace trace.jsonl";

/// The flags that say which scenario to run.
#[derive(Args)]
pub struct Source {
    /// A .toml or .json file, or a built-in name
    scenario: PathBuf,
    /// Set a key of the scenario, such as network.latency=20ms; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

/// The flags that say how a scenario is simulated.
#[derive(Args)]
pub struct SimFlags {
    /// What runs the peers; the run is the same on each
    #[arg(long, default_value = "sim", value_parser = hosts())]
    pub host: Host,
    /// Let each seed draw its own faults, within the fault budget
    #[arg(long)]
    chaos: bool,
    /// Like --chaos, but ignore the fault budget
    #[arg(long)]
    beyond_budget: bool,
}

fn hosts() -> impl TypedValueParser<Value = Host> {
    let names = PossibleValuesParser::new([
        PossibleValue::new("sim").help("The kernel calls them directly"),
        PossibleValue::new("actix")
            .help("Each is an actix actor, and gets every event through its mailbox"),
    ]);
    names.map(|name| if name == "actix" { Host::Actix } else { Host::Sim })
}

impl Source {
    pub fn load(&self, catalogue: &Catalogue) -> Result<Scenario, InputError> {
        let scenario =
            catalogue.load(&self.scenario, &Vec::from_iter(self.set.iter().map(String::as_str)))?;
        for warning in scenario.warnings().iter().filter(|_| !Live::is_peer_process()) {
            remark(format_args!("warning: {warning}"));
        }
        Ok(scenario)
    }
}

impl SimFlags {
    pub fn severity(&self) -> Option<Severity> {
        let beyond = self.beyond_budget.then_some(Severity::BeyondBudget);
        beyond.or(self.chaos.then_some(Severity::WithinBudget))
    }
}

/// The flags that say what one run writes.
#[derive(Args)]
struct OutputFlags {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write what the peers produced, as JSON Lines
    #[arg(long, value_name = "FILE")]
    records: Option<PathBuf>,
    /// Write every event, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write a page that plays the run, and works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write every event as Chrome trace JSON, for Perfetto
    #[arg(long, value_name = "FILE")]
    perfetto: Option<PathBuf>,
    /// Write the last events with vector clocks, for ShiViz
    #[arg(long, value_name = "FILE")]
    shiviz: Option<PathBuf>,
    /// How many events that log holds, or `all` [default: 3000, which ShiViz opens in a second]
    #[arg(long, value_name = "N", requires = "shiviz", value_parser = events)]
    shiviz_events: Option<usize>,
}

fn events(text: &str) -> Result<usize, &'static str> {
    let count = if text == "all" { Some(usize::MAX) } else { text.parse().ok() };
    count.filter(|&count| count > 0).ok_or("expected a number above zero, or `all`")
}

impl OutputFlags {
    fn run(&self, scenario: &Scenario) -> Result<ScenarioReport, InputError> {
        let progress = Progress::start();
        let bar = progress.clone();
        let outputs = Outputs::default().progress(move |done| bar.show(done));
        let outputs = self.records.iter().fold(outputs, Outputs::records);
        let outputs = self.html.iter().fold(outputs, Outputs::html);
        let outputs = self.perfetto.iter().fold(outputs, Outputs::perfetto);
        let outputs = self.shiviz.iter().fold(outputs, Outputs::shiviz).remarks(remark);
        let outputs = self.shiviz_events.into_iter().fold(outputs, Outputs::shiviz_events);
        let outputs = self.trace.iter().fold(outputs, Outputs::trace);
        let result = match self.json {
            true => scenario.run_with(outputs).map(|result| (result, None)),
            false => scenario.run_and_explain(outputs),
        };
        let wall_time = progress.finish();
        let (result, failure) = result?;
        if self.json { print(to_json(&result)?) } else { print(&result) }?;
        failure
            .iter()
            .try_for_each(|failure| print(format_args!("\n{}", failure.story().trim_start())))?;
        remark(format_args!("took {:.2} s of wall time", wall_time.as_secs_f64()));
        Ok(result)
    }
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    sim: SimFlags,
    /// The seed, in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    outputs: OutputFlags,
}

impl Run {
    /// Says whether the run passed.
    pub fn execute(self, catalogue: &Catalogue) -> Result<bool, InputError> {
        let mut scenario =
            self.seed.into_iter().fold(self.source.load(catalogue)?, Scenario::with_seed);
        if let Some(severity) = self.sim.severity() {
            scenario = scenario.with_chaos(severity)?;
            scenario.drawn().iter().for_each(|setting| remark(format_args!("drawn: {setting}")));
        }
        Ok(self.outputs.run(&scenario.with_host(self.sim.host))?.report.outcome == Outcome::Pass)
    }
}

pub const REPLAY_EXAMPLES: &str = "\
Examples:
  sandtable replay failures/battle-0.json
  sandtable replay failures/battle-0.json --html failure.html --trace trace.jsonl";

#[derive(Args)]
pub struct Replay {
    /// The replay file
    file: PathBuf,
    #[command(flatten)]
    outputs: OutputFlags,
}

impl Replay {
    /// Says whether the run passed.
    pub fn execute(self, catalogue: &Catalogue) -> Result<bool, InputError> {
        let replay = catalogue.load_replay(&self.file)?;
        let result = self.outputs.run(replay.scenario())?;
        replay
            .mismatch(&result)
            .into_iter()
            .for_each(|mismatch| remark(format_args!("warning: {mismatch}")));
        Ok(result.report.outcome == Outcome::Pass)
    }
}
