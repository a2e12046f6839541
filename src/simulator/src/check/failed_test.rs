//! What a `#[test]` saves and prints when it fails.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::env;
use std::fmt::Write;
use std::panic::Location;
use std::path::{Path, PathBuf};

use super::Failure;
use super::saved::{Saved, raw_literal, shell_word, write_json};
use super::shell::Shell;
use super::subject::{Subject, Trial};
use crate::input::{InputError, WholeFile};
use crate::sim::panics::unseen;
use crate::sim::{Case, Report};
use crate::trace::{Page, Trace};

/// The test that is running, and where its failure is kept.
pub(super) struct Test {
    name: Option<String>,
    /// Which of the test's calls of `check` this is, counted from 1. Each has a file of its own.
    pub call: u32,
    pub file: PathBuf,
}

thread_local! {
    /// How many calls each test on this thread has made.
    static CALLS: RefCell<BTreeMap<String, u32>> = const { RefCell::new(BTreeMap::new()) };
}

impl Test {
    pub fn calling(caller: &Location) -> Self {
        // The test harness names each test's thread after it.
        let name = std::thread::current().name().filter(|&name| name != "main").map(str::to_owned);
        let source = Path::new(caller.file()).with_extension("");
        let stem = format!(
            "{}-{}",
            source.display(),
            name.clone().unwrap_or_else(|| caller.line().to_string())
        );
        let stem = stem
            .replace("::", "-")
            .replace(|character: char| !character.is_alphanumeric() && character != '_', "-");
        let folder = env::var_os("SANDTABLE_FAILURES")
            .filter(|folder| !folder.is_empty())
            .map_or_else(|| "sandtable-failures".into(), PathBuf::from);
        let call = CALLS.with_borrow_mut(|calls| {
            *calls.entry(stem.clone()).and_modify(|calls| *calls += 1).or_insert(1)
        });
        let suffix = if call == 1 { String::new() } else { format!("-{call}") };
        let file = folder.join(format!("{}{suffix}.json", stem.trim_start_matches('-')));
        // Cargo runs a test in its package's folder, which need not be where the user stands.
        Self { name, call, file: std::path::absolute(&file).unwrap_or(file) }
    }

    fn save(&self, case: &Case, report: &Report) -> Result<(), InputError> {
        let mut saved = Saved::new(case, Some(report));
        saved.call = Some(self.call);
        write_json(&self.file, &saved)
    }

    pub fn investigate(&self, subject: &dyn Subject, trial: Trial) -> String {
        // Shrinking runs the user's code thousands of times more, which might abort the process.
        let _ = self.save(&Case::of_sweep(trial.report.seed, trial.without_storm), &trial.report);
        eprintln!("seed {} fails `{}`; shrinking it", trial.report.seed, trial.invariant());
        let failure = Failure::investigate(subject, trial, &|| false);
        self.keep(subject, &failure, Some(failure.seed))
    }

    /// Saves a failure, and gives its message.
    pub fn keep(&self, subject: &dyn Subject, failure: &Failure, found_by: Option<u64>) -> String {
        let written = self.save(&failure.case, &failure.report);
        self.message(subject, failure, written.map(|()| self.file.as_path()), found_by)
    }

    pub fn message(
        &self,
        subject: &dyn Subject,
        failure: &Failure,
        saved: Result<&Path, InputError>,
        found_by: Option<u64>,
    ) -> String {
        let mut text = format!("{failure}\n\n");
        let _ = match &saved {
            Ok(path) => writeln!(text, "Replay it\n  {}", self.rerun("SANDTABLE_REPLAY", path)),
            Err(error) => writeln!(text, "It could not be saved: {error}"),
        };
        if let Some(seed) = found_by {
            let _ = writeln!(
                text,
                "Or the whole seed\n  {}",
                self.rerun("SANDTABLE_SEED", seed.to_string().as_ref())
            );
        }
        if let Some(path) =
            saved.ok().filter(|_| cfg!(feature = "lab") && failure.report.can_be_steered)
        {
            let _ = writeln!(text, "Change it by hand\n  {}", self.rerun("SANDTABLE_LAB", path));
        }
        let trace = self.file.with_extension("trace.jsonl");
        if write_trace(subject, &failure.case, &trace).is_ok() {
            let _ = writeln!(text, "Its trace is in {}", trace.display());
        }
        let page = self.file.with_extension("html");
        let title = self.name.as_deref().unwrap_or(failure.invariant());
        if failure.save_page(subject, Page::new(title), &page).is_ok() {
            let _ = writeln!(text, "See it in {}", page.display());
        }
        let (call, suffix) = match failure.case.order {
            Some(_) => ("explore", "in_one_order".to_owned()),
            None => ("check", format!("seed_{}", failure.seed)),
        };
        let _ = write!(
            text,
            "\nKeep it as a test, where `setup` is what you gave to `{call}`\n\n{}\n",
            as_test(&format!("{}_{suffix}", self.short_name()), &failure.case),
        );
        text
    }

    pub fn short_name(&self) -> &str {
        self.name.as_deref().and_then(|name| name.rsplit("::").next()).unwrap_or("failure")
    }

    /// The command that runs this test with a variable set.
    pub fn rerun(&self, variable: &str, value: &Path) -> String {
        Shell::HERE.with_variable(variable, &value.to_string_lossy(), &self.command())
    }

    /// The command that runs this test alone, from any folder of its workspace, even if it is ignored.
    fn command(&self) -> String {
        let mut words = vec!["cargo test".to_owned()];
        words.extend(env::var("CARGO_PKG_NAME").map(|package| format!("-p {package}")));
        let program = env::current_exe().unwrap_or_default();
        if program.parent().is_some_and(|folder| folder.ends_with("examples")) {
            words.push("--examples".to_owned());
        }
        words.extend(
            self.name
                .as_deref()
                .map(|name| format!("{} -- --exact --include-ignored", shell_word(name))),
        );
        words.join(" ")
    }
}

/// A `#[test]` that replays a case of some `setup`.
pub(super) fn as_test(name: &str, case: &Case) -> String {
    let case = raw_literal(&serde_json::to_string(&Saved::new(case, None)).unwrap_or_default());
    format!("#[test]\nfn {name}() {{\n    sandtable::replay({case}, setup).assert_pass();\n}}")
}

fn write_trace(subject: &dyn Subject, case: &Case, path: &Path) -> Result<(), InputError> {
    let trace = Trace::new(WholeFile::create(path)?);
    let (_, mut trace) = unseen(|| subject.run_tapped(case, trace))?;
    trace.finish().map_err(|error| InputError::new(error.to_string()))?.finish()
}
