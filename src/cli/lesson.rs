//! `lesson`.

use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};

use super::interrupt::flag_for_any_signal;
use super::{listing, print, remark, sweep};
use crate::check::pool;
use crate::check::saved::shell_word;
use crate::input::wording::count;
use crate::input::{InputError, WholeFile, parse_duration, suggest};
use crate::lessons::grading::{Checkers, Grading, unforeseeable};
use crate::lessons::handout::{self, Exercise};
use crate::lessons::library::Library;
use crate::lessons::{self, LESSONS};

pub const EXAMPLES: &str = "\
Examples:
  sandtable lesson 1
  sandtable lesson exercises course
  sandtable lesson grade submissions --out grades.csv";

/// As many as a student's own check runs.
const SEEDS: u64 = 200;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Lesson {
    /// The lesson to run, by number or by its exercise's name; with none, they are listed
    #[arg(value_name = "N")]
    lesson: Option<String>,
    /// Where to write its page and its smallest failure [default: the working directory]
    #[arg(long, value_name = "DIR", requires = "lesson")]
    out: Option<PathBuf>,
    #[command(subcommand)]
    task: Option<Task>,
}

#[derive(Subcommand)]
enum Task {
    /// Write the lessons and exercises as a crate, without solutions; no file is overwritten
    Exercises(Exercises),
    /// Check a folder of submissions and write a CSV. This runs their code, with no sandbox.
    Grade(Grade),
}

impl Lesson {
    /// Says whether it went as it should.
    pub fn execute(self) -> Result<bool, InputError> {
        match (self.task, self.lesson) {
            (Some(Task::Exercises(exercises)), _) => exercises.execute().map(|()| true),
            (Some(Task::Grade(grade)), _) => grade.execute().map(|()| true),
            (None, Some(word)) => {
                lessons::Lesson::find(&word)?.demonstrate(&self.out.unwrap_or_default(), print)
            }
            (None, None) => {
                print(format_args!("{}\n\n{EXAMPLES}", listing::lessons())).map(|()| true)
            }
        }
    }
}

/// The flags that say where the library is.
#[derive(Args)]
struct Origin {
    /// Take the simulator from this checkout of Sandtable [default: the one that built this program]
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// Take the simulator from this git repository of Sandtable
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// The commit or tag to take from that repository
    #[arg(long, requires = "git", conflicts_with = "path")]
    rev: Option<String>,
}

impl Origin {
    fn library(self) -> Result<Library, InputError> {
        match self.git {
            Some(url) => Library::cloned(&url, self.rev.as_deref()),
            None => Library::checkout(self.path.as_deref()),
        }
    }
}

#[derive(Args)]
struct Exercises {
    /// The crate's folder
    folder: PathBuf,
    /// Also begin an exercise of your own: an actor, a checker and a program of this name
    #[arg(long, value_name = "NAME", value_parser = handout::check_name)]
    add: Option<String>,
    #[command(flatten)]
    origin: Origin,
}

impl Exercises {
    fn execute(self) -> Result<(), InputError> {
        let mut written = handout::write(&self.folder, &self.origin.library()?)?;
        if let Some(name) = &self.add {
            written.new += handout::add(&self.folder, name)?.new;
        }
        let folder = shell_word(&self.folder.to_string_lossy());
        print(format_args!("Wrote {} in {folder}", count(written.new, "file")))?;
        if written.kept > 0 {
            let kept = count(written.kept, "file");
            print(format_args!("Kept {kept} unchanged; delete one to have it written afresh"))?;
        }
        let first = self.add.as_deref().unwrap_or(LESSONS[0].name);
        print(format_args!("Begin with: cd {folder} && cargo run --bin {first}"))
    }
}

#[derive(Args)]
struct Grade {
    /// A folder that holds a folder for each student
    submissions: PathBuf,
    /// The CSV file to write
    #[arg(long, value_name = "FILE", default_value = "grades.csv")]
    out: PathBuf,
    /// Grade with the exercises and checkers of this crate, in place of this program's own
    #[arg(long, value_name = "DIR", conflicts_with_all = ["path", "git"])]
    course: Option<PathBuf>,
    /// Grade only these exercises, by number or name
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    only: Vec<String>,
    /// The seeds to run, without the end [default: 200 from a random start]
    #[arg(long, value_name = "A..B", value_parser = sweep::seeds)]
    seeds: Option<Range<u64>>,
    /// The time allowed for each build, and for each run of a checker
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = parse_duration)]
    timeout: Duration,
    /// How many exercises are graded at once [default: all cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    origin: Origin,
}

impl Grade {
    fn execute(self) -> Result<(), InputError> {
        let mut exercises =
            self.course.as_deref().map_or(Ok(Exercise::built_in()), Exercise::all_in)?;
        let only = self.only.iter().map(|word| {
            let is_number = word.parse::<i64>().is_ok();
            let name = if is_number { lessons::Lesson::find(word)?.name } else { word };
            let known = || exercises.iter().map(|it| it.name.as_str());
            let unknown = || {
                InputError::new(format!(
                    "there is no exercise {name:?}; {}",
                    suggest(name, known())
                ))
            };
            known().any(|it| it == name).then_some(name).ok_or_else(unknown)
        });
        let only = only.collect::<Result<Vec<_>, InputError>>()?;
        exercises.retain(|it| only.is_empty() || only.contains(&it.name.as_str()));
        let first_seed = 1_000_000 + unforeseeable() % 1_000_000_000;
        let grading = Grading {
            exercises,
            checkers: match self.course {
                Some(course) => Checkers::Of(course),
                None => Checkers::Own(self.origin.library()?),
            },
            seeds: self.seeds.unwrap_or(first_seed..first_seed + SEEDS),
            timeout: self.timeout,
            jobs: self.jobs.map_or_else(pool::all_cores, NonZero::get),
            stop: &flag_for_any_signal("ending the builds and runs under way"),
        };
        WholeFile::check(&self.out)?;
        WholeFile::save(&self.out, grading.run(&self.submissions, remark)?.to_csv()?)?;
        remark(format_args!("wrote {}, with --seeds {:?}", self.out.display(), grading.seeds));
        Ok(())
    }
}
