//! `lab`.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use clap::Args;

use super::interrupt::flag_for_hang_up_too;
use super::{print, program, remark};
use crate::input::{InputError, WholeFile};
use crate::scenario::{Catalogue, Scenario, Severity};

pub const EXAMPLES: &str = "\
Examples:
  sandtable lab lesson-1
  sandtable lab challenge-17
  sandtable lab skirmish --set battle.players=2
  sandtable lab failures/battle-7.json --save mended.json";

#[derive(Args)]
pub struct Lab {
    /// A .toml or .json scenario, a replay file, or a built-in name
    scenario: PathBuf,
    /// Set a key of the scenario, such as network.latency=20ms; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The seed, in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Begin with the faults that the seed draws, within the fault budget
    #[arg(long)]
    chaos: bool,
    /// The port on loopback; by default any that is free
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Where Save writes a replay file, with a number added if that name is taken
    #[arg(long, value_name = "FILE", default_value = "lab-replay.json")]
    save: PathBuf,
}

impl Lab {
    pub fn execute(self, catalogue: &Catalogue) -> Result<bool, InputError> {
        let keys = Vec::from_iter(self.set.iter().map(String::as_str));
        let scenario = catalogue.load_scenario_or_replay(&self.scenario, &keys)?;
        let scenario = self.seed.into_iter().fold(scenario, Scenario::with_seed);
        if self.chaos && scenario.challenge().is_some() {
            return Err(InputError::new("a challenge is met by moves alone, so leave out --chaos"));
        }
        scenario.warnings().iter().for_each(|warning| remark(format_args!("warning: {warning}")));
        let scenario =
            if self.chaos { scenario.with_chaos(Severity::WithinBudget)? } else { scenario };
        WholeFile::check(&self.save)?;
        let stop = flag_for_hang_up_too("closing the lab");
        let announce = |address: &str| {
            _ = print(address);
            remark("Open that address in a browser. Ctrl-C closes the lab.");
        };
        let is_stopped = || stop.load(Ordering::Relaxed);
        scenario
            .in_lab(&self.save, &program(), |lab| lab.serve(self.port, &announce, &is_stopped))??;
        Ok(true)
    }
}
