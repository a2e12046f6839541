//! `explore`.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::interrupt::flag_for_ctrl_c;
use super::progress::Progress;
use super::run::Source;
use super::{print, program, remark, to_json};
use crate::check::Search;
use crate::check::saved::shell_word;
use crate::input::{InputError, WholeFile, parse_duration};
use crate::scenario::{Catalogue, Scenario};

pub const EXAMPLES: &str = "\
Examples:
  sandtable explore skirmish --set peers=3 --set battle.regions=[2,1] --set battle.steps=2 --crashes 1
  sandtable explore my-scenario.toml --losses 1 --for 10m --save failure.json
  sandtable explore challenge-14 --challenge";

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    source: Source,
    /// The seed of whatever the search does not choose, in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most departures from the normal order, of all kinds [default: 1, or no bound with --for]
    #[arg(long, value_name = "N")]
    departures: Option<u32>,
    /// The most messages that are lost [default: 1 if the network loses any]
    #[arg(long, value_name = "N")]
    losses: Option<u8>,
    /// The most messages that arrive twice [default: 1 if the network repeats any]
    #[arg(long, value_name = "N")]
    duplicates: Option<u8>,
    /// The most crashes, at any point, within the fault budget
    #[arg(long, value_name = "N", default_value_t = 0)]
    crashes: u8,
    /// For how long a crashed peer is down in the normal order
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = parse_duration, requires = "crashes")]
    down_for: Duration,
    /// A crash may also be for good
    #[arg(long, requires = "crashes")]
    for_good: bool,
    /// A crash may also erase the disk
    #[arg(long, requires = "crashes")]
    wiping: bool,
    /// Nothing departs after so many events
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(..=60_000))]
    steps: u32,
    /// Stop after about this much wall time, such as 30s or 8h, and say what was covered
    #[arg(long = "for", value_name = "TIME", value_parser = parse_duration)]
    time: Option<Duration>,
    /// Stop before the search remembers more than so many megabytes
    #[arg(long, value_name = "MB", default_value_t = 1000)]
    memory: u32,
    /// How many orders run at once [default: all cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Prove that the scenario's challenge can be met, with the moves that the lab allows for it
    #[arg(long, conflicts_with_all = ["departures", "losses", "duplicates", "crashes", "steps"])]
    challenge: bool,
    /// Write a failure to this replay file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Explore {
    fn search(&self) -> Search {
        let search = Search::new().crashes(self.crashes).down_for(self.down_for);
        let search = search.for_good(self.for_good).wiping(self.wiping).steps(self.steps);
        let search = search.memory((self.memory as usize).saturating_mul(1_000_000));
        let departures = self.departures.or(self.time.is_none().then_some(1));
        let search = departures.into_iter().fold(search, Search::departures);
        let search = self.losses.into_iter().fold(search, Search::losses);
        let search = self.duplicates.into_iter().fold(search, Search::duplicates);
        let search = self.time.into_iter().fold(search, Search::lasting);
        self.jobs.map(NonZero::get).into_iter().fold(search, Search::jobs)
    }

    /// Says whether all that was asked for was covered, and passed.
    pub fn execute(self, catalogue: &Catalogue) -> Result<bool, InputError> {
        let scenario =
            self.seed.into_iter().fold(self.source.load(catalogue)?, Scenario::with_seed);
        self.save.iter().try_for_each(WholeFile::check)?;
        let no_challenge = || InputError::new("this scenario has no table `[challenge]`");
        let challenge =
            self.challenge.then(|| scenario.challenge().ok_or_else(no_challenge)).transpose()?;
        if let Some(challenge) = challenge {
            challenge.check_name(&scenario.run()?.report)?;
        }
        let search = challenge.iter().fold(self.search(), |search, it| it.search(search));
        let (stop, progress) = (flag_for_ctrl_c("finishing the runs under way"), Progress::start());
        let stopped = || stop.load(Ordering::Relaxed);
        let result = scenario.explore_with(search, &stopped, &mut |found| {
            let of_time = self.time.map(|time| progress.elapsed().div_duration_f64(time));
            progress.show(of_time.unwrap_or(found.share_of_level).min(1.0));
            progress.say(format!("{}; {}", found.size(), found.coverage()));
        });
        let seconds = progress.finish().as_secs_f64();
        let (found, replay) = result?;
        let mut explanation =
            found.failure.as_ref().map(|it| format!("\n\n{it}")).unwrap_or_default();
        if let Some((replay, path)) = replay.as_ref().zip(self.save.as_ref()) {
            replay.save(path)?;
            let path = shell_word(&path.to_string_lossy());
            explanation += &format!("\n\nReplay it\n  {} replay {path}", program());
        }
        if let Some(test) = replay.and_then(|replay| replay.as_test()) {
            explanation += &format!("\n\nKeep it as a test\n\n{test}");
        }
        let is_met = challenge
            .map(|challenge| found.failure.as_ref().is_some_and(|it| challenge.is_met(&it.report)));
        match is_met {
            Some(true) => explanation += "\n\nThe challenge can be met.",
            Some(false) => explanation += "\n\nNo way to meet the challenge was found.",
            None => {}
        }
        if self.json {
            let mut report = json!(found);
            report["is_complete"] = found.is_complete().into();
            report["failure"] = json!(found.failure.as_ref().map(|failure| &failure.report));
            print(to_json(&report)?)?;
            Some(explanation.trim_start())
                .filter(|text| !text.is_empty())
                .into_iter()
                .for_each(remark);
        } else {
            print(format_args!("{found}{explanation}"))?;
        }
        remark(format_args!("took {seconds:.2} s of wall time"));
        let is_enough = found.has_covered_enough(self.time.is_some() && !stopped());
        Ok(is_met.unwrap_or(is_enough && found.failure.is_none() && found.idleness().is_none()))
    }
}
