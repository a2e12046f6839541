//! `sweep` and `merge`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::interrupt::flag_for_ctrl_c;
use super::progress::Progress;
use super::run::{SimFlags, Source};
use super::{print, program, remark, to_json};
use crate::check::saved::shell_word;
use crate::check::{parse_open_seeds, parse_seeds};
use crate::input::{InputError, parse_duration};
use crate::scenario::{Catalogue, ScenarioSweep, Shard, SweepFindings, SweepReport};

pub const EXAMPLES: &str = "\
Examples:
  sandtable sweep skirmish --seeds 0..1000 --chaos
  sandtable sweep skirmish --chaos --set disable=[keep-offering] --fail-fast --save failures
  sandtable sweep skirmish --chaos --for 8h --seeds 5000000.. --save failures
  sandtable sweep skirmish --seeds 0..100000 --chaos --shard 2/8 --json > shard-2.json";

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    sim: SimFlags,
    /// The seeds to run, without the end; N alone means 0..N [default: 0..100, or 0.. with --for]
    #[arg(long, value_name = "A..B", value_parser = open_seeds)]
    seeds: Option<Range<u64>>,
    /// Stop after about this much wall time, such as 30s or 8h, and count behaviours
    #[arg(long = "for", value_name = "TIME", value_parser = parse_duration, conflicts_with = "shard")]
    time: Option<Duration>,
    /// How many seeds run at once [default: all cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Run one share of the seeds, counted from 1
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    /// Shrink failures, and write a replay file for each in this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// How many failures of each invariant to shrink; the others are saved as found
    #[arg(long, value_name = "N", default_value_t = 20, requires = "save")]
    shrink: usize,
    /// Begin no more seeds once one has failed
    #[arg(long)]
    fail_fast: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

const NO_SEEDS: &str = "expected a range with at least one seed, such as 0..1000";

pub(super) fn seeds(text: &str) -> Result<Range<u64>, &'static str> {
    parse_seeds(text).ok_or(NO_SEEDS)
}

fn open_seeds(text: &str) -> Result<Range<u64>, &'static str> {
    parse_open_seeds(text).ok_or(NO_SEEDS)
}

impl Sweep {
    /// Says whether every seed passed.
    pub fn execute(self, catalogue: &Catalogue) -> Result<bool, InputError> {
        if self.time.is_none() && self.seeds.as_ref().is_some_and(|seeds| seeds.end == u64::MAX) {
            return Err(InputError::at_key("--seeds", "has no end, so give a time with --for"));
        }
        let scenario = self.source.load(catalogue)?.with_host(self.sim.host);
        let mut sweep = scenario
            .sweep(self.seeds.unwrap_or(0..if self.time.is_some() { u64::MAX } else { 100 }))
            .shard(self.shard)
            .stop_on(flag_for_ctrl_c("finishing the runs under way"));
        sweep = self.sim.severity().into_iter().fold(sweep, ScenarioSweep::chaos);
        sweep = self.time.into_iter().fold(sweep, ScenarioSweep::lasting);
        sweep = self.jobs.map(NonZero::get).into_iter().fold(sweep, ScenarioSweep::jobs);
        sweep =
            self.save.iter().fold(sweep, |sweep, folder| sweep.save(folder).shrink(self.shrink));
        sweep = if self.fail_fast { sweep.fail_fast() } else { sweep };

        let (progress, runs) = (Progress::start(), sweep.runs());
        let findings = sweep.run(|summary| {
            let of_time = self.time.map_or(0.0, |time| progress.elapsed().div_duration_f64(time));
            progress.show(of_time.max(summary.runs as f64 / runs as f64).min(1.0));
            progress.say(format!("{} failed", summary.failures.len()));
        });
        let seconds = progress.finish().as_secs_f64();
        let findings = findings?;
        let (report, explanations) = (&findings.report, explain(&findings));
        if self.json {
            print(to_json(report)?)?;
            Some(explanations).filter(|text| !text.is_empty()).into_iter().for_each(remark);
        } else {
            print(format_args!("{report}{explanations}"))?;
        }
        if !report.summary.failures.is_empty() && self.save.is_none() {
            remark("add --save DIR to shrink and explain the failures");
        }
        remark(format_args!(
            "took {seconds:.2} s of wall time, {:.0} seeds a second",
            report.summary.runs as f64 / seconds
        ));
        Ok(report.passed())
    }
}

/// Explains the first failure of each invariant.
fn explain(findings: &SweepFindings) -> String {
    let (mut text, mut explained) = (String::new(), BTreeSet::new());
    for (failure, replay) in
        findings.shrunk.iter().filter(|(failure, _)| explained.insert(failure.invariant()))
    {
        let _ = write!(text, "\n\n{failure}");
        let saved =
            findings.report.summary.failures.iter().find(|saved| saved.seed == failure.seed);
        if let Some(path) = saved.and_then(|saved| saved.replay.as_deref()) {
            let _ = write!(text, "\n\nReplay it\n  {} replay {}", program(), shell_word(path));
        }
        if let Some(test) = replay.as_test() {
            let _ = write!(text, "\n\nKeep it as a test\n\n{test}");
        }
    }
    text
}

pub const MERGE_EXAMPLES: &str = "\
Examples:
  sandtable sweep skirmish --shard 1/2 --json > first.json
  sandtable sweep skirmish --shard 2/2 --json > second.json
  sandtable merge first.json second.json";

#[derive(Args)]
pub struct Merge {
    /// What `sweep --shard K/N --json` printed, for every K
    #[arg(required = true)]
    reports: Vec<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Merge {
    /// Says whether every seed passed.
    pub fn execute(self) -> Result<bool, InputError> {
        let load = |path: &PathBuf| Ok((path.display().to_string(), SweepReport::load(path)?));
        let report = SweepReport::merge(
            self.reports.iter().map(load).collect::<Result<Vec<_>, InputError>>()?,
        )?;
        if self.json { print(to_json(&report)?) } else { print(&report) }?;
        Ok(report.passed())
    }
}
