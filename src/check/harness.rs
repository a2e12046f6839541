//! The one call for a `#[test]`.

use std::env;
use std::fmt::Write;
use std::ops::Range;
use std::panic::Location;
use std::path::{Path, PathBuf};

use super::saved::{Saved, raw_literal, shell_word, write_json};
use super::subject::{SetUp, Subject, Trial};
use super::{Failure, Summary, Sweep, twice};
use crate::actor::Message;
use crate::input::{Document, InputError, WholeFile};
use crate::sim::panics::hushed;
use crate::sim::{Case, Outcome, Report, Sim};
use crate::trace::{Page, Trace};

/// Runs a set-up with seeds from 0 up to `seeds`, on all cores, and panics if any run fails.
///
/// A failure is shrunk, explained, and saved in `sandtable-failures/`, where the next run of the
/// test tries it first. The sweep also fails if no run reaches a mark that it
/// [asked for](Sim::sometimes). `docs/testing.md` lists the environment variables.
#[track_caller]
pub fn check<M: Message>(seeds: u64, setup: impl Fn(&mut Sim<M>) + Sync) -> Summary {
    Sweep::new(0..seeds).check(setup)
}

/// Runs one saved case, as a failure's message gives it, and panics if it fails.
#[track_caller]
pub fn replay<M: Message>(saved: &str, setup: impl Fn(&mut Sim<M>) + Sync) -> Report {
    let subject = SetUp::new(setup);
    let trial = or_panic(
        Document::from_json("the saved case", saved).and_then(|saved| run_saved(&subject, &saved)),
    );
    assert!(trial.report.outcome == Outcome::Pass, "{}", Failure::explain(&subject, trial));
    trial.report
}

impl Sweep {
    /// As [`check`](fn@check), with this sweep's settings.
    #[track_caller]
    pub fn check<M: Message>(mut self, setup: impl Fn(&mut Sim<M>) + Sync) -> Summary {
        let test = Test::calling(Location::caller());
        let subject = SetUp::new(setup).saving_in(test.file.clone());
        let only_seed = or_panic(variable("SANDTABLE_SEED", |text| text.parse::<u64>().ok()));
        let only_file =
            env::var_os("SANDTABLE_REPLAY").filter(|path| !path.is_empty()).map(PathBuf::from);
        self.seeds = or_panic(variable("SANDTABLE_SEEDS", parse_seeds)).unwrap_or(self.seeds);
        self.jobs =
            or_panic(variable("SANDTABLE_JOBS", |text| text.parse().ok())).unwrap_or(self.jobs);
        assert!(!self.seeds.is_empty(), "a sweep of no seeds would check nothing");

        let saved = only_file.clone().or_else(|| {
            Some(test.file.clone()).filter(|file| only_seed.is_none() && file.exists())
        });
        let mut summary = Summary::default();
        if let Some(path) = saved {
            match run_saved(&subject, &or_panic(Document::load(&path))) {
                Ok(trial) if trial.report.outcome != Outcome::Pass => {
                    let failure = Failure::explain(&subject, trial);
                    let message = test.message(&subject, &failure, Ok(&path), None);
                    panic!("the saved case fails: {message}");
                }
                Ok(trial) => summary.add_run(&trial.report, None),
                Err(error) if only_file.is_some() => panic!("{error}"),
                Err(error) => eprintln!(
                    "{} no longer fits the test, and is passed over: {error}",
                    path.display()
                ),
            }
        }
        if only_file.is_some() {
            return summary;
        }
        self.seeds = only_seed.map_or(self.seeds, |seed| seed..seed.saturating_add(1));
        let (summary, failed) = or_panic(self.search(&subject));
        if let Some(trial) = failed {
            panic!("{}", test.investigate(&subject, trial));
        }
        println!("{summary}");
        if let Some(mark) = summary.unreached_marks().next().filter(|_| only_seed.is_none()) {
            panic!(
                "no run reached the mark `{mark}`, so the test never met that case\n\n{summary}"
            );
        }
        summary
    }
}

fn run_saved(subject: &impl Subject, document: &Document) -> Result<Trial, InputError> {
    let saved = Saved::read(document)?;
    let mut trial = hushed(|| subject.run(&saved.case, Vec::new()))?;
    hushed(|| twice::run_again(subject, &saved.case, &mut trial))?;
    let expected = saved.expected.filter(|_| trial.invariant() != twice::INVARIANT);
    if let Some(mismatch) = expected.and_then(|expected| expected.mismatch(&trial.report)) {
        eprintln!("note: {mismatch}");
    }
    Ok(trial)
}

/// Seeds written as a count, `100`, or as a range that leaves out its end, `100..200`.
pub fn parse_seeds(text: &str) -> Option<Range<u64>> {
    let (start, end) = text.split_once("..").unwrap_or(("0", text));
    Some(start.trim().parse().ok()?..end.trim().parse().ok()?).filter(|seeds| !seeds.is_empty())
}

fn variable<T>(name: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>, InputError> {
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else { return Ok(None) };
    let value = text.to_str().and_then(|text| parse(text.trim()));
    value.map(Some).ok_or_else(|| InputError::at_key(name, format!("cannot read {text:?}")))
}

#[track_caller]
fn or_panic<T>(result: Result<T, InputError>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// The test that is running, and where its failure is kept.
struct Test {
    name: Option<String>,
    file: PathBuf,
}

impl Test {
    fn calling(caller: &Location) -> Self {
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
            .map_or_else(|| "sandtable-failures".into(), PathBuf::from);
        Self { name, file: folder.join(format!("{}.json", stem.trim_start_matches('-'))) }
    }

    fn investigate(&self, subject: &impl Subject, trial: Trial) -> String {
        // Shrinking runs the user's code thousands of times more, which might abort the process.
        let _ = write_json(
            &self.file,
            &Saved::new(&Case::of_seed(trial.report.seed), Some(&trial.report)),
        );
        eprintln!("seed {} fails `{}`; shrinking it", trial.report.seed, trial.invariant());
        let failure = Failure::investigate(subject, trial, &|| false);
        let written = write_json(&self.file, &Saved::new(&failure.case, Some(&failure.report)));
        self.message(subject, &failure, written.map(|()| self.file.as_path()), Some(failure.seed))
    }

    fn message(
        &self,
        subject: &impl Subject,
        failure: &Failure,
        saved: Result<&Path, InputError>,
        found_by: Option<u64>,
    ) -> String {
        let mut text = format!("{failure}\n\n");
        let filter = self
            .name
            .as_deref()
            .map(|name| format!(" {} -- --exact", shell_word(name)))
            .unwrap_or_default();
        let _ = match saved {
            Ok(path) => writeln!(
                text,
                "Replay it\n  SANDTABLE_REPLAY={} cargo test{filter}",
                shell_word(&path.to_string_lossy())
            ),
            Err(error) => writeln!(text, "It could not be saved: {error}"),
        };
        if let Some(seed) = found_by {
            let _ = writeln!(text, "Or the whole seed\n  SANDTABLE_SEED={seed} cargo test{filter}");
        }
        let trace = self.file.with_extension("trace.jsonl");
        if write_trace(subject, &failure.case, &trace).is_ok() {
            let _ = writeln!(text, "Its trace is in {}", trace.display());
        }
        let page = self.file.with_extension("html");
        if self.write_page(subject, failure, &page).is_ok() {
            let _ = writeln!(text, "See it in {}", page.display());
        }
        let case = serde_json::to_string(&Saved::new(&failure.case, None)).unwrap_or_default();
        let name =
            self.name.as_deref().and_then(|name| name.rsplit("::").next()).unwrap_or("failure");
        let _ = write!(
            text,
            "\nKeep it as a test, where `setup` is what you gave to `check`\n\n\
             #[test]\nfn {name}_seed_{}() {{\n    sandtable::replay({}, setup).assert_pass();\n}}\n",
            failure.seed,
            raw_literal(&case),
        );
        text
    }

    fn write_page(
        &self,
        subject: &impl Subject,
        failure: &Failure,
        path: &Path,
    ) -> Result<(), InputError> {
        let page = Page::new(self.name.as_deref().unwrap_or(failure.invariant()));
        let (trial, page) = hushed(|| subject.run_tapped(&failure.case, page))?;
        // One run cannot show that two differ, so that verdict comes from the failure.
        let differs = failure.invariant() == twice::INVARIANT;
        page.save(path, if differs { &failure.report } else { &trial.report })
    }
}

fn write_trace(subject: &impl Subject, case: &Case, path: &Path) -> Result<(), InputError> {
    let trace = Trace::new(WholeFile::create(path)?);
    let (_, mut trace) = hushed(|| subject.run_tapped(case, trace))?;
    trace.finish().map_err(|error| InputError::new(error.to_string()))?.finish()
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/testing.md")]
struct DocExamples;
