//! What a sweep came to.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Behaviours;
use super::failure::counted;
use super::laggards::FAR_LONGER;
use crate::actor::{mix, scramble};
use crate::input::{parse_duration, parse_rate};
use crate::sim::{Checked, Fingerprint, Outcome, Report, write_checks};

const MOST_SEEDS_SHOWN: usize = 5;

/// The totals of many runs. They do not depend on the order in which the runs ended.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::{Outcome, Sim, check::Sweep};
///
/// let summary = Sweep::new(0..10).run(|sim: &mut Sim<u32>| _ = sim.sometimes("a tie"))?.summary;
/// assert_eq!((summary.runs, summary.outcomes[&Outcome::Pass]), (10, 10));
/// assert!(summary.unreached_marks().eq(["a tie"]));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// How many seeds were run.
    pub runs: u64,
    /// How many runs had each outcome.
    pub outcomes: BTreeMap<Outcome, u64>,
    /// The runs that did not pass, in order of seed.
    pub failures: Vec<FailedSeed>,
    /// A hash of every run's seed and fingerprint.
    pub fingerprint: Fingerprint,
    /// For each verb, how many faults were planned and how many hit.
    pub faults: BTreeMap<String, FaultCount>,
    /// For each mark, how many runs reached it.
    pub marks: BTreeMap<String, u64>,
    /// For each invariant, what all runs judged and excused, or why they skipped it.
    #[serde(default)]
    pub checks: BTreeMap<String, Checked>,
    /// The range of what chaos drew for each of a scenario's keys.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub drawn: BTreeMap<String, Drawn>,
    /// The events of all runs.
    #[serde(default)]
    pub events: u64,
    /// The run with the most of them.
    #[serde(default)]
    pub longest: Longest,
    /// What peers were seen to do, in a sweep by time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub behaviours: Option<Behaviours>,
}

/// What the seeds of a sweep drew for one key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drawn {
    /// How many runs drew it.
    pub runs: u64,
    /// The least value, as a scenario spells it.
    pub least: String,
    /// The greatest.
    pub most: String,
}

impl Drawn {
    fn add(&mut self, other: Self) {
        let amount = |text: &str| {
            let span = parse_duration(text).map(|span| span.as_secs_f64());
            span.or(parse_rate(text).map(|rate| rate as f64)).ok().or(text.parse().ok())
        };
        self.runs = self.runs.saturating_add(other.runs);
        if amount(&other.least) < amount(&self.least) {
            self.least = other.least;
        }
        if amount(&other.most) > amount(&self.most) {
            self.most = other.most;
        }
    }
}

/// The longest run of a sweep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Longest {
    /// Its events.
    pub events: u64,
    /// Its seed.
    pub seed: u64,
}

/// A run that did not pass.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::{Sim, check::Sweep};
///
/// let setup = |sim: &mut Sim<u32>| {
///     let seed = sim.seed();
///     sim.always("the seed is even", move |_| seed % 2 == 0);
/// };
/// let failures = Sweep::new(0..4).keep_going().run(setup)?.summary.failures;
/// assert_eq!((failures[1].seed, failures[1].invariant.as_str()), (3, "the seed is even"));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedSeed {
    /// Its seed.
    pub seed: u64,
    /// Its outcome.
    pub outcome: Outcome,
    /// The first invariant that failed.
    pub invariant: String,
    /// Whether the seed passed under its storm, and failed when it was run again without.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub without_storm: bool,
    /// The file that replays it, if one was saved.
    pub replay: Option<String>,
}

/// How many faults of one verb a sweep had.
///
/// ```
/// # use sandtable::{Fault, check::Sweep};
#[doc = crate::actor::countdown!()]
/// let findings = Sweep::new(0..5).run(|sim| {
///     let peer = sim.spawn(Countdown::new);
///     sim.fault(Fault::crash(peer).at("1s")).fault(Fault::crash(peer).at("2s"));
/// })?;
/// let crashes = findings.summary.faults["crash"];
/// assert_eq!((crashes.planned, crashes.hit), (10, 5));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FaultCount {
    /// Those that were planned or drawn.
    pub planned: u64,
    /// Those that changed anything.
    pub hit: u64,
}

impl Default for Summary {
    fn default() -> Self {
        let outcomes = [Outcome::Pass, Outcome::Violation, Outcome::Stalled, Outcome::Lost];
        Self {
            runs: 0,
            outcomes: outcomes.map(|outcome| (outcome, 0)).into(),
            failures: Vec::new(),
            fingerprint: Fingerprint(0),
            faults: BTreeMap::new(),
            marks: BTreeMap::new(),
            checks: BTreeMap::new(),
            drawn: BTreeMap::new(),
            events: 0,
            longest: Longest::default(),
            behaviours: None,
        }
    }
}

impl Summary {
    #[doc(hidden)]
    pub fn add_run(&mut self, report: &Report, without_storm: bool, replay: Option<String>) {
        let Report { seed, outcome, .. } = *report;
        self.runs += 1;
        self.events += report.events;
        self.longest = self.longest.max(Longest { events: report.events, seed });
        *self.outcomes.entry(outcome).or_default() += 1;
        self.fingerprint.0 =
            self.fingerprint.0.wrapping_add(mix(scramble(seed), report.fingerprint.0));
        for fault in &report.faults {
            self.count_faults(fault.verb, FaultCount { planned: 1, hit: fault.hit.into() });
        }
        for (&mark, &count) in &report.marks {
            *self.marks.entry(mark.to_owned()).or_default() += u64::from(count > 0);
        }
        self.add_checks(&report.checks);
        if let Some(violation) = report.violations.first() {
            let place = self.failures.partition_point(|failure| failure.seed < seed);
            let invariant = violation.invariant.clone();
            self.failures
                .insert(place, FailedSeed { seed, outcome, invariant, without_storm, replay });
        }
    }

    #[doc(hidden)]
    pub fn add_summary(&mut self, other: Self) {
        let add = |total: &mut u64, count| *total = total.saturating_add(count);
        add(&mut self.runs, other.runs);
        add(&mut self.events, other.events);
        self.longest = self.longest.max(other.longest);
        other.drawn.into_iter().for_each(|(key, drawn)| self.widen(key, drawn));
        self.fingerprint.0 = self.fingerprint.0.wrapping_add(other.fingerprint.0);
        other
            .outcomes
            .into_iter()
            .for_each(|(outcome, count)| add(self.outcomes.entry(outcome).or_default(), count));
        other
            .marks
            .into_iter()
            .for_each(|(mark, count)| add(self.marks.entry(mark).or_default(), count));
        other.faults.into_iter().for_each(|(verb, count)| self.count_faults(&verb, count));
        self.add_checks(&other.checks);
        self.failures.extend(other.failures);
        self.failures.sort_by_key(|failure| failure.seed);
    }

    /// Notes what one run drew for a key: a value, a range, or a table of them.
    #[doc(hidden)]
    pub fn add_drawn(&mut self, key: &str, value: &Value) {
        if let Some(table) = value.as_object() {
            return table
                .iter()
                .for_each(|(name, it)| self.add_drawn(&format!("{key}.{name}"), it));
        }
        // Only amounts have a range.
        let is_amount = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
        if !value.is_number() && !value.as_str().is_some_and(is_amount) {
            return;
        }
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let (least, most) = text.split_once("..").unwrap_or((&text, &text));
        self.widen(key.to_owned(), Drawn { runs: 1, least: least.into(), most: most.into() });
    }

    fn widen(&mut self, key: String, drawn: Drawn) {
        match self.drawn.get_mut(&key) {
            Some(total) => total.add(drawn),
            None => _ = self.drawn.insert(key, drawn),
        }
    }

    fn add_checks(&mut self, checks: &BTreeMap<String, Checked>) {
        for (name, checked) in checks {
            match self.checks.get_mut(name) {
                Some(total) => total.add(checked),
                None => _ = self.checks.insert(name.clone(), checked.clone()),
            }
        }
    }

    /// The invariants that were in force, and that no run gave a case to judge. They could not have
    /// failed, so they fail the sweep.
    pub fn unjudged(&self) -> impl Iterator<Item = &str> {
        let is_idle = |checked: &Checked| matches!(checked, Checked::Counted { judged: 0, .. });
        self.checks
            .iter()
            .filter(move |(_, checked)| is_idle(checked))
            .map(|(name, _)| name.as_str())
    }

    fn count_faults(&mut self, verb: &str, count: FaultCount) {
        let total = self.faults.entry(verb.to_owned()).or_default();
        (total.planned, total.hit) =
            (total.planned.saturating_add(count.planned), total.hit.saturating_add(count.hit));
    }

    /// The marks that a test [asked for](crate::Sim::sometimes) and no run reached.
    pub fn unreached_marks(&self) -> impl Iterator<Item = &str> {
        self.marks.iter().filter(|&(_, &runs)| runs == 0).map(|(mark, _)| mark.as_str())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcomes = self
            .outcomes
            .iter()
            .filter(|&(&outcome, &count)| count > 0 || outcome == Outcome::Pass);
        let outcomes =
            Vec::from_iter(outcomes.map(|(outcome, count)| format!("{count} {outcome}")));
        write!(
            f,
            "{}: {}\n  fingerprint  {}",
            counted(self.runs, "run"),
            outcomes.join(", "),
            self.fingerprint
        )?;
        self.behaviours.iter().try_for_each(|it| write!(f, "\n  behaviours   {it}"))?;
        for (verb, FaultCount { planned, hit }) in &self.faults {
            write!(f, "\n  fault        {verb}: {hit} of {planned} hit")?;
        }
        for (key, Drawn { runs, least, most }) in &self.drawn {
            let range = if least == most { least.clone() } else { format!("{least} to {most}") };
            write!(f, "\n  drawn        {key}: {range}, in {}", counted(*runs, "run"))?;
        }
        let Longest { events, seed } = self.longest;
        let usual = self.events.saturating_sub(events) / self.runs.saturating_sub(1).max(1);
        if let Some(times) = events.checked_div(usual).filter(|&times| times >= FAR_LONGER.into()) {
            write!(
                f,
                "\n  longest      seed {seed}: {events} events, {times} times the others' mean"
            )?;
        }
        self.marks.iter().try_for_each(|(mark, runs)| {
            write!(f, "\n  mark         {mark}: {}", counted(*runs, "run"))
        })?;
        write_checks(f, &self.checks)?;
        let mut by_invariant = BTreeMap::<_, Vec<_>>::new();
        self.failures.iter().for_each(|failure| {
            let key = (&failure.invariant, failure.without_storm);
            by_invariant.entry(key).or_default().push(failure.seed)
        });
        by_invariant.into_iter().try_for_each(|((invariant, without_storm), seeds)| {
            let shown =
                Vec::from_iter(seeds.iter().take(MOST_SEEDS_SHOWN).map(u64::to_string)).join(", ");
            let noun = if seeds.len() == 1 { "seed" } else { "seeds" };
            let more = if seeds.len() > MOST_SEEDS_SHOWN { ", …" } else { "" };
            let calm = if without_storm { " without chaos" } else { "" };
            write!(
                f,
                "\n  failed       `{invariant}`: {}{calm}, with {noun} {shown}{more}",
                counted(seeds.len() as u64, "run")
            )
        })
    }
}
