//! `play`.

mod site;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use clap::Args;
use sandtable_networld::kind::Action;
use sandtable_networld::kind::console::Console;
use site::Table;

use super::interrupt::flag_for_hang_up_too;
use super::{print, program, remark, to_json};
use crate::check::saved::shell_word;
use crate::input::{InputError, Kept, WholeFile, parse_duration};
use crate::scenario::{Catalogue, Replay};
use crate::sim::Outcome;

pub const EXAMPLES: &str = "\
Examples:
  sandtable play
  sandtable play --set networld.substrate=ring --set network.loss=0.1
  sandtable play --set 'churn={session=2m,downtime=20s}' --save stormy.json";

/// After a longer stop, such as a suspended machine, the game goes on and does not catch up.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(500);

#[derive(Args)]
pub struct Play {
    /// A scenario of the kind networld: a .toml or .json file, or a built-in name
    #[arg(default_value = "networld")]
    scenario: PathBuf,
    /// Set a key of the scenario, such as network.latency=20ms; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The seed, in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The port on loopback; by default any that is free
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Write the game's replay file here, or with a number added if that name is taken
    #[arg(long, value_name = "FILE", default_value = "networld-replay.json")]
    save: PathBuf,
    /// End the game after this long, in place of networld.duration
    #[arg(long = "for", value_name = "TIME", default_value = "1d", value_parser = limit)]
    limit: Duration,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

fn limit(text: &str) -> Result<Duration, String> {
    let time = parse_duration(text).map_err(|error| error.cause().to_owned())?;
    let is_fit = time <= Duration::from_secs(7 * 86_400);
    is_fit.then_some(time).ok_or_else(|| "must be 7d or less".to_owned())
}

/// Paces the simulation to the wall clock, and trades sights for actions with the page.
struct Browser {
    table: Arc<Table>,
    actions: mpsc::Receiver<Action>,
    interrupted: Arc<AtomicBool>,
    epoch: Epoch,
}

/// One moment on both clocks, from which later ticks are timed.
struct Epoch {
    wall: Instant,
    game: Duration,
}

#[expect(clippy::disallowed_methods, reason = "it decides when a tick runs, not what it does")]
fn wall_clock() -> Instant {
    Instant::now()
}

impl Console for Browser {
    fn tick(&mut self, now: Duration, sight: serde_json::Value) -> Option<Vec<Action>> {
        let (due, wall) = (self.epoch.wall + (now - self.epoch.game), wall_clock());
        if wall > due + LONGEST_CATCH_UP {
            self.epoch = Epoch { wall, game: now };
        }
        std::thread::sleep(due.saturating_duration_since(wall));
        self.table.show(sight.to_string());
        let is_over = self.interrupted.load(Ordering::Relaxed) || self.table.is_quit();
        (!is_over).then(|| self.actions.try_iter().take(site::MOST_ACTIONS_WAITING).collect())
    }
}

impl Play {
    /// Says whether the run passed.
    pub fn execute(self, catalogue: &Catalogue) -> Result<bool, InputError> {
        let keys = Vec::from_iter(self.set.iter().map(String::as_str));
        let scenario = catalogue.load(&self.scenario, &keys)?;
        let scenario = self.seed.into_iter().fold(scenario, crate::scenario::Scenario::with_seed);
        let (scenario, peers) = scenario.playable()?;
        scenario.warnings().iter().for_each(|warning| remark(format_args!("warning: {warning}")));
        WholeFile::check(&self.save)?;

        let interrupted = flag_for_hang_up_too("ending the game and saving its replay");
        let (table, actions) = Table::new(peers);
        let site = Arc::clone(&table).serve(self.port)?;
        if self.json {
            remark(site.address())
        } else {
            print(site.address())?
        }
        remark("Open that address in a browser. Ctrl-C ends the game.");
        let epoch = Epoch { wall: wall_clock(), game: Duration::ZERO };
        let browser = Browser { table: Arc::clone(&table), actions, interrupted, epoch };
        let (played, result) = scenario.play(self.limit, browser)?;

        let saved =
            Kept::save(&self.save, Replay::new(played, &result.report).to_text()?.as_bytes())?;
        if self.json { print(to_json(&result)?) } else { print(&result) }?;
        let file = shell_word(&saved.path().to_string_lossy());
        remark(format_args!("see it again: {} replay {file} --html game.html", program()));
        table.end();
        Ok(result.report.outcome == Outcome::Pass)
    }
}
