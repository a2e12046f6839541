//! The one call for a `#[test]`.

use std::collections::BTreeSet;
use std::env;
use std::ops::{ControlFlow, Range};
use std::panic::Location;
use std::path::PathBuf;

use super::failed_test::Test;
use super::saved::Saved;
use super::subject::{SetUp, Subject, Trial};
use super::{Failure, Summary, Sweep, twice};
use crate::actor::Message;
use crate::input::{Document, InputError, IntoDuration, parse_duration};
use crate::sim::panics::unseen;
use crate::sim::{Outcome, Report, Sim, is_logging};

/// Runs a set-up with seeds from 0 up to `seeds`, on all cores, and panics if any run fails.
///
/// A failure is shrunk, explained, and saved in `sandtable-failures/`, where the next run of the
/// test tries it first. The sweep also fails if no run reaches a mark that it
/// [asked for](Sim::sometimes), or if an invariant never judges anything. `docs/testing.md` lists the environment variables.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let summary = sandtable::check(10, |sim| {
///     sim.spawn_many(3, Countdown::new);
///     sim.network().latency("10ms..80ms").loss(0.1);
///     sim.always("no repeats", |view| {
///         view.actors::<Countdown>().all(|peer| peer.heard.is_sorted_by(|a, b| a > b))
///     });
///     sim.inject(0, 10);
/// });
/// assert_eq!(summary.runs, 10);
/// ```
#[track_caller]
pub fn check<M: Message>(seeds: u64, setup: impl Fn(&mut Sim<M>) + Sync) -> Summary {
    Sweep::new(0..seeds).check(setup)
}

/// As [`check`](fn@check), with as many seeds from 0 as fit in about this much wall time. It prints
/// how many distinct [behaviours](super::Behaviours) it saw, and whether new ones were still coming.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let summary = sandtable::check_for("50ms", |sim| {
///     sim.spawn_many(3, Countdown::new);
///     sim.inject(0, 10);
/// });
/// assert!(summary.runs > 0 && summary.behaviours.is_some());
/// ```
#[track_caller]
pub fn check_for<M: Message>(
    time: impl IntoDuration,
    setup: impl Fn(&mut Sim<M>) + Sync,
) -> Summary {
    Sweep::new(0..u64::MAX).lasting(time).check(setup)
}

/// Runs one saved case, as a failure's message gives it, and panics if it fails.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let report = sandtable::replay(r#"{"format":1,"case":{"seed":7,"drops":[[0,1,1]]}}"#, |sim| {
///     sim.spawn_many(3, Countdown::new);
///     sim.inject(0, 10);
/// });
/// assert_eq!((report.seed, report.network.dropped), (7, 1));
/// ```
#[track_caller]
pub fn replay<M: Message>(saved: &str, setup: impl Fn(&mut Sim<M>) + Sync) -> Report {
    replay_subject(saved, &SetUp::new(&setup))
}

#[track_caller]
fn replay_subject(saved: &str, subject: &dyn Subject) -> Report {
    let trial = or_panic(
        Document::from_json("the saved case", saved).and_then(|saved| run_saved(subject, &saved)),
    );
    assert!(trial.report.outcome == Outcome::Pass, "{}", Failure::explain(subject, trial));
    trial.report
}

impl Sweep {
    /// As [`check`](fn@check), with this sweep's settings.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let summary = sandtable::check::Sweep::new(500..510).jobs(1).check(|sim| {
    ///     assert!(sim.seed() >= 500);
    ///     sim.spawn_many(3, Countdown::new);
    /// });
    /// assert_eq!(summary.runs, 10);
    /// ```
    #[track_caller]
    pub fn check<M: Message>(self, setup: impl Fn(&mut Sim<M>) + Sync) -> Summary {
        let test = Test::calling(Location::caller());
        self.check_subject(&test, &SetUp::new(&setup).saving_in(&test.file))
    }

    #[track_caller]
    fn check_subject(mut self, test: &Test, subject: &dyn Subject) -> Summary {
        // No range holds the last seed, so a sweep of it would pass on nothing.
        let seed = |text: &str| text.parse().ok().filter(|&seed| seed < u64::MAX);
        let only_seed = or_panic(variable("SANDTABLE_SEED", seed));
        let time = or_panic(variable("SANDTABLE_TIME", |text| parse_duration(text).ok()));
        match (or_panic(variable("SANDTABLE_SEEDS", parse_open_seeds)), time) {
            // A whole range is run whole, and one with no end for as long as the test says.
            (Some(seeds), None) if seeds.end < u64::MAX => (self.seeds, self.time) = (seeds, None),
            (Some(seeds), _) => (self.seeds, self.time) = (seeds, time.or(self.time)),
            (None, Some(_)) => (self.seeds.end, self.time) = (u64::MAX, time),
            (None, None) => {}
        }
        let is_endless = self.time.is_none()
            && env::var("SANDTABLE_SEEDS").is_ok_and(|it| it.trim().ends_with(".."));
        assert!(!is_endless, "SANDTABLE_SEEDS has no end, so set SANDTABLE_TIME too");
        self.jobs =
            or_panic(variable("SANDTABLE_JOBS", |text| text.parse().ok())).unwrap_or(self.jobs);
        assert!(!self.seeds.is_empty(), "a sweep of no seeds would check nothing");

        if let ControlFlow::Break(report) = try_saved_case(test, subject, only_seed.is_none()) {
            let mut summary = Summary::default();
            report.iter().for_each(|report| summary.add_run(report, false, None));
            return summary;
        }
        self.seeds = only_seed.map_or(self.seeds, |seed| seed..seed + 1);
        let mut observed = BTreeSet::new();
        let (summary, failed) = or_panic(self.search(subject, &mut observed));
        if let Some(trial) = failed {
            panic!("{}", test.investigate(subject, trial));
        }
        println!("{summary}");
        if self.time.is_some() && only_seed.is_none() {
            println!("  go on with   SANDTABLE_SEEDS={}..", self.seeds.start + summary.runs);
        }
        if let Some(mark) = summary.unreached_marks().next().filter(|_| only_seed.is_none()) {
            panic!(
                "no run reached the mark `{mark}`, so the test never met that case\n\n{summary}"
            );
        }
        if let Some(complaint) = idleness(&summary, &observed).filter(|_| only_seed.is_none()) {
            panic!("{complaint}\n\n{summary}");
        }
        summary
    }
}

/// Runs the file that the environment names, or else the test's own last failure if that is wanted,
/// and panics if it fails. Breaks if that is all that the test is to do.
#[track_caller]
pub(super) fn try_saved_case(
    test: &Test,
    subject: &dyn Subject,
    wants_own: bool,
) -> ControlFlow<Option<Report>> {
    if env::var_os("SANDTABLE_LAB").is_some_and(|path| !path.is_empty()) {
        #[cfg(feature = "lab")]
        {
            super::lab::open_for(test, subject);
            return ControlFlow::Break(None);
        }
        #[cfg(not(feature = "lab"))]
        panic!("SANDTABLE_LAB needs Sandtable's cargo feature `lab`");
    }
    let named = env::var_os("SANDTABLE_REPLAY").filter(|path| !path.is_empty()).map(PathBuf::from);
    let is_named = named.is_some();
    let own = || Some(test.file.clone()).filter(|file| wants_own && file.exists());
    let Some(path) = named.or_else(own) else { return ControlFlow::Continue(()) };
    let (document, file) = (or_panic(Document::load(&path)), path.display());
    let call = Saved::read(&document).ok().and_then(|saved| saved.call);
    if let Some(call) = call.filter(|&call| is_named && call != test.call) {
        let this = test.call;
        eprintln!("note: {file} is for call {call} of `check`, and not for call {this}");
        return ControlFlow::Break(None);
    }
    match run_saved(subject, &document) {
        Ok(trial) if trial.report.outcome != Outcome::Pass => {
            let failure = Failure::explain(subject, trial);
            panic!("the saved case fails: {}", test.message(subject, &failure, Ok(&path), None));
        }
        Ok(trial) if is_named => return ControlFlow::Break(Some(trial.report)),
        Ok(_) => {}
        Err(error) if is_named => panic!("{error}"),
        Err(error) => eprintln!("{file} no longer fits the test, and is passed over: {error}"),
    }
    ControlFlow::Continue(())
}

/// Why a sweep in which every run passed has shown nothing, if that is so.
fn idleness(summary: &Summary, observed: &BTreeSet<&str>) -> Option<String> {
    if summary.unjudged().any(|name| name == "no-panic") {
        return Some("no peer ever ran and nothing was observed, so no run could fail".to_owned());
    }
    let name = summary.unjudged().next()?;
    let types = Vec::from_iter(observed.iter().map(|name| format!("`{name}`")));
    let hint = match types.as_slice() {
        [] => String::new(),
        types => format!("; the types that were observed are {}", types.join(", ")),
    };
    Some(format!(
        "`{name}` judged nothing in any run, so it could not fail{hint}\n\
         To forbid an observation outright, call `never`."
    ))
}

fn run_saved(subject: &dyn Subject, document: &Document) -> Result<Trial, InputError> {
    let saved = Saved::read(document)?;
    let mut trial = unseen(|| subject.run(&saved.case, Vec::new()))?;
    twice::run_again(subject, &saved.case, &mut trial)?;
    // A failure is logged as it is explained.
    if trial.report.outcome == Outcome::Pass && is_logging() {
        subject.run(&saved.case, Vec::new())?;
    }
    let expected = saved.expected.filter(|_| trial.invariant() != twice::INVARIANT);
    if let Some(mismatch) = expected.and_then(|expected| expected.mismatch(&trial.report)) {
        eprintln!("note: {mismatch}");
    }
    Ok(trial)
}

/// Seeds written as a count, `100`, or as a range that leaves out its end, `100..200`.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::check::parse_seeds;
///
/// assert_eq!(["3", "5..8", "8..5"].map(parse_seeds), [Some(0..3), Some(5..8), None]);
/// ```
pub fn parse_seeds(text: &str) -> Option<Range<u64>> {
    let (start, end) = text.split_once("..").unwrap_or(("0", text));
    Some(start.trim().parse().ok()?..end.trim().parse().ok()?).filter(|seeds| !seeds.is_empty())
}

/// Likewise, or as `100..` for a sweep that time will end.
#[doc(hidden)]
pub fn parse_open_seeds(text: &str) -> Option<Range<u64>> {
    match text.strip_suffix("..") {
        Some(start) => parse_seeds(&format!("{start}..{}", u64::MAX)),
        None => parse_seeds(text),
    }
}

pub(super) fn variable<T>(
    name: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, InputError> {
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else { return Ok(None) };
    let value = text.to_str().and_then(|text| parse(text.trim()));
    value.map(Some).ok_or_else(|| InputError::at_key(name, format!("cannot read {text:?}")))
}

#[track_caller]
pub(super) fn or_panic<T>(result: Result<T, InputError>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
