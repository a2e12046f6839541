//! The command line, for the `sandtable` binary and for programs that add kinds: see [`main()`].
//!
//! Reports go to standard output, and all else to standard error.
//!
//! ```no_run
//! use sandtable::scenario::Catalogue;
//!
//! fn main() -> std::process::ExitCode {
//!     let scenario = "# Lookups on a small ring\nkind = 'lookup'\npeers = 20";
//!     sandtable::cli::main(&Catalogue::default().scenario("small-ring", scenario))
//! }
//! ```

mod editors;
mod experiment;
mod explore;
mod interrupt;
mod lab;
mod lesson;
mod listing;
mod live;
mod play;
mod progress;
mod run;
mod sweep;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::check::saved::shell_word;
use crate::input::InputError;
use crate::input::wording::reason;
use crate::scenario::Catalogue;

const EXAMPLES: &str = "\
Examples:
  sandtable run battle --html battle.html
  sandtable sweep skirmish --seeds 0..1000 --chaos --save failures
  sandtable lesson 1
  sandtable help run

Exit status: 0 for a pass, 1 for any other outcome, 2 for bad input.";

/// A deterministic testbed for peer-to-peer protocols and virtual worlds.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a scenario once
    #[command(after_help = run::EXAMPLES)]
    Run(run::Run),
    /// Run a scenario with many seeds
    #[command(after_help = sweep::EXAMPLES)]
    Sweep(sweep::Sweep),
    /// Run a small scenario in every order, from the fewest departures upwards
    #[command(after_help = explore::EXAMPLES)]
    Explore(explore::Explore),
    /// Change a run by hand in a browser: step, reorder, drop, crash, go back and compare
    #[command(after_help = lab::EXAMPLES)]
    Lab(lab::Lab),
    /// Join the reports of a sweep's shards
    #[command(after_help = sweep::MERGE_EXAMPLES)]
    Merge(sweep::Merge),
    /// Run a replay file, which `sweep`, `explore`, `lab` or `play` wrote
    #[command(after_help = run::REPLAY_EXAMPLES)]
    Replay(run::Replay),
    /// Run a scenario with keys varied, and write means, tables and plots
    #[command(after_help = experiment::EXAMPLES)]
    Experiment(experiment::Experiment),
    /// Run a scenario for real, with a process for each peer, or run one of its peers
    #[command(after_help = live::EXAMPLES)]
    Live(live::Live),
    /// Play NetWorld in a browser: a maze whose rooms are simulated peers
    #[command(after_help = play::EXAMPLES)]
    Play(play::Play),
    /// List the lessons, run one, write out their exercises, or grade those
    #[command(after_help = lesson::EXAMPLES)]
    Lesson(lesson::Lesson),
    /// List the built-in scenarios, experiments and lessons, and the safeguards
    #[command(after_help = listing::EXAMPLES)]
    List,
    /// Print a built-in scenario or experiment, as a file to edit
    #[command(after_help = listing::EXAMPLES)]
    Show {
        /// Its name, as `list` gives it
        name: String,
    },
    /// Print the JSON Schema of scenario files, for an editor to complete and check them
    #[command(after_help = editors::SCHEMA_EXAMPLES)]
    Schema,
    /// Print a script with which a shell completes this program's commands and flags
    #[command(after_help = editors::COMPLETIONS_EXAMPLES)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Does what the process's arguments say, with the kinds and names of a catalogue.
pub fn main(catalogue: &Catalogue) -> ExitCode {
    interrupt::watch();
    crate::input::protect_inputs();
    let passed = match Arguments::parse().command {
        Command::Run(run) => run.execute(catalogue),
        Command::Sweep(sweep) => sweep.execute(catalogue),
        Command::Explore(explore) => explore.execute(catalogue),
        Command::Lab(lab) => lab.execute(catalogue),
        Command::Merge(merge) => merge.execute(),
        Command::Replay(replay) => replay.execute(catalogue),
        Command::Experiment(experiment) => experiment.execute(catalogue),
        Command::Live(live) => live.execute(catalogue),
        Command::Play(play) => play.execute(catalogue),
        Command::Lesson(lesson) => lesson.execute(),
        Command::List => print(listing::list(catalogue)).map(|()| true),
        Command::Show { name } => listing::show(catalogue, &name).and_then(print).map(|()| true),
        Command::Schema => to_json(&catalogue.schema()).and_then(print).map(|()| true),
        Command::Completions { shell } => print(editors::completions(shell)).map(|()| true),
    };
    match passed {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            remark(format_args!("error: {error}"));
            ExitCode::from(2)
        }
    }
}

/// Prints to standard output. A reader that has seen enough, such as `head`, is no error.
fn print(text: impl Display) -> Result<(), InputError> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(InputError::new(format!("cannot write to standard output: {}", reason(&error))))
        }
        _ => Ok(()),
    }
}

/// Prints to standard error, where a failure has nowhere to be reported.
fn remark(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

fn to_json(report: &impl serde::Serialize) -> Result<String, InputError> {
    serde_json::to_string_pretty(report).map_err(|error| InputError::new(error.to_string()))
}

/// The name by which this program was run, for the commands that it suggests.
fn program() -> String {
    shell_word(&program_name())
}

fn program_name() -> String {
    let path = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
    path.file_stem().unwrap_or("sandtable".as_ref()).to_string_lossy().into_owned()
}
