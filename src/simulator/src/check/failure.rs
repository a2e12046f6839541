//! A failure, shrunk and explained.

use std::fmt;
use std::path::Path;

use super::shrink::shrink;
use super::subject::{Subject, Trial};
use super::{Misstep, explain, twice};
use crate::input::InputError;
use crate::sim::panics::unseen;
use crate::sim::{Case, Disturbance, MOST_FAULTS_LISTED, Report, Steered};
use crate::trace::{Page, Story};

/// A failing run, as small as the shrinker could make it. It prints as an explanation.
///
/// ```
/// # use sandtable::check::Sweep;
#[doc = crate::actor::countdown!()]
/// let setup = |sim: &mut Sim<u32>| {
///     let peers = sim.size("peers", 1..=50);
///     sim.spawn_many(peers, Countdown::new);
///     sim.always("under 5 peers", |view| view.peers().len() < 5);
/// };
/// let failure = Sweep::new(0..20).run(setup)?.failure.unwrap();
/// assert_eq!((failure.invariant(), failure.report.peers.total), ("under 5 peers", 5));
/// assert!(failure.to_string().contains("peers = 5"));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The seed that first failed.
    pub seed: u64,
    /// The smallest case found that fails the same invariant.
    pub case: Case,
    /// That case's report.
    pub report: Report,
    /// The events of its story, oldest first, each a line that begins with its time.
    pub chain: Vec<String>,
    /// If a safeguard is off, where that first made a difference. The story is told without it.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Actor, Address, Ctx, actor::Safeguard, check::Sweep};
    /// const CAP: Safeguard = Safeguard::new("cap", "no number is above 9");
    /// struct Meter;
    ///
    /// impl Actor for Meter {
    ///     type Message = u32;
    ///     type Timer = ();
    ///
    ///     fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, number: u32) {
    ///         let shown = if ctx.keeps(CAP) { number.min(9) } else { number };
    ///         ctx.observe(shown);
    ///     }
    /// }
    ///
    /// let findings = Sweep::new(0..1).run(|sim| {
    ///     sim.disable(CAP).spawn(|_| Meter);
    ///     sim.invariant("small", |_, &it: &u32| if it < 20 { Ok(()) } else { Err("big".into()) });
    ///     sim.at("1s", |sim| sim.inject(0, 5));
    ///     sim.at("2s", |sim| sim.inject(0, 15));
    ///     sim.at("3s", |sim| sim.inject(0, 25));
    /// })?;
    /// assert_eq!(findings.failure.unwrap().misstep.unwrap().at.as_secs_f64(), 2.0);
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub misstep: Option<Misstep>,
    story: Story,
    first: Report,
    /// For each of the report's faults, its keys if chaos drew it.
    drawn: Vec<Option<String>>,
}

impl Failure {
    /// Shrinks a failing trial, unless it does not repeat, and finds its causes.
    #[doc(hidden)]
    pub fn investigate(
        subject: &dyn Subject,
        mut trial: Trial,
        stopped: &dyn Fn() -> bool,
    ) -> Self {
        if trial.invariant() != twice::INVARIANT {
            let _ = twice::run_again(subject, &trial.case.clone(), &mut trial);
        }
        let first = trial.report.clone();
        if trial.invariant() != twice::INVARIANT {
            trial = unseen(|| shrink(subject, trial, stopped));
        }
        let is_shrunk = trial.report != first;
        let failure = Self::explain(subject, trial);
        if is_shrunk { Self { seed: first.seed, first, ..failure } } else { failure }
    }

    /// Finds a failing trial's causes. A panic is printed this time, with its place in the source.
    #[doc(hidden)]
    pub fn explain(subject: &dyn Subject, mut trial: Trial) -> Self {
        let (story, misstep) = match trial.invariant() {
            twice::INVARIANT => (Story::default(), None),
            _ => explain::tell(subject, &mut trial),
        };
        let planned =
            std::iter::repeat_n(None, trial.planned.saturating_sub(trial.case.skipped.len()));
        let drawn = planned
            .chain(trial.case.strikes().iter().map(|strike| Some(format!("{strike:?}"))))
            .collect();
        let Trial { case, report, .. } = trial;
        let (seed, first, chain) = (report.seed, report.clone(), story.events());
        Self { seed, first, case, report, chain, misstep, story, drawn }
    }

    /// Runs the case once more, and saves a page that tells its story.
    #[doc(hidden)]
    pub fn save_page(
        &self,
        subject: &dyn Subject,
        page: Page,
        path: &Path,
    ) -> Result<(), InputError> {
        let page = page.telling(&self.story, &self.report);
        let (trial, page) = unseen(|| subject.run_tapped(&self.case, page))?;
        // One run cannot show that two differ, so that verdict comes from the failure.
        let differs = self.invariant() == twice::INVARIANT;
        page.save(path, if differs { &self.report } else { &trial.report })
    }

    /// Its chapters, each after an empty line.
    #[doc(hidden)]
    pub fn story(&self) -> String {
        let misstep = self.misstep.map(|Misstep { at, peer }| {
            let at = at.as_secs_f64();
            format!(
                "\n\nWith every safeguard on, {peer} would first have done otherwise at {at:.6}s."
            )
        });
        format!("{}{}", self.story, misstep.unwrap_or_default())
    }

    /// The first invariant that failed.
    pub fn invariant(&self) -> &str {
        self.report.violations.first().map_or("", |violation| &violation.invariant)
    }
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn write_order(f: &mut fmt::Formatter<'_>, steered: &Steered) -> fmt::Result {
    for (number, (at, words)) in (1..).zip(&steered.departures) {
        write!(f, "\n  {number}. at {:.6}s, {words}", at.as_secs_f64())?;
    }
    steered.cycle.iter().try_for_each(|(began, ended)| {
        let [began, ended] = [began, ended].map(|it| it.as_secs_f64());
        write!(f, "\n  a cycle makes no progress: at {ended:.6}s all is as it was at {began:.6}s")
    })
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, report) = (&self.first, &self.report);
        let (invariant, outcome) = (self.invariant(), report.outcome);
        match &report.steered {
            Some(_) => writeln!(f, "`{invariant}` fails in one order ({outcome})")?,
            None => writeln!(f, "`{invariant}` fails with seed {} ({outcome})", self.seed)?,
        }
        report.violations.iter().try_for_each(|violation| {
            write!(f, "\n  {}", violation.to_string().replace('\n', "\n  "))
        })?;
        let size = |report: &Report| {
            let (peers, faults) = (report.peers.total, report.faults.len());
            let departures = report.steered.as_ref().map(|it| it.departures.len() as u64);
            [
                counted(peers.into(), "peer"),
                departures
                    .map_or_else(|| counted(faults as u64, "fault"), |it| counted(it, "departure")),
                counted(report.events, "event"),
            ]
            .join(", ")
        };
        if first == report {
            write!(f, "\n\nThe run has {}", size(report))?;
        } else {
            write!(f, "\n\nShrunk from {} to {}", size(first), size(report))?;
            if report.seed != self.seed {
                write!(f, ", with seed {}", report.seed)?;
            }
        }
        self.case.sizes.iter().try_for_each(|(name, size)| write!(f, "\n  {name} = {size}"))?;
        let mut drawn = self.case.settings();
        drawn.try_for_each(|(key, value)| write!(f, "\n  {key} = {value}"))?;
        let mut faults = Vec::from_iter(report.faults.iter().enumerate());
        if let Some(steered) = &report.steered {
            // Its crashes are among its departures.
            faults.truncate(self.drawn.len());
            write_order(f, steered)?;
        }
        faults.sort_by_key(|(_, fault)| (fault.at.is_none(), fault.at));
        for (index, fault) in faults.into_iter().take(MOST_FAULTS_LISTED) {
            write!(f, "\n  {fault}")?;
            self.drawn
                .get(index)
                .into_iter()
                .flatten()
                .try_for_each(|keys| write!(f, "\n      {keys}"))?;
        }
        if let Some(more @ 1..) = report.faults.len().checked_sub(MOST_FAULTS_LISTED) {
            write!(f, "\n  and {more} more")?;
        }
        if let lost @ 1.. = self.case.drops().len() {
            write!(f, "\n  the network loses {}", counted(lost as u64, "message"))?;
        }
        let repeats = report.faults.iter().filter(|fault| fault.verb == "repeat" && fault.hit);
        let by_chance = report.network.duplicated.saturating_sub(repeats.count() as u64);
        let is_off =
            self.case.without.contains(&Disturbance::Duplicates) || report.steered.is_some();
        if by_chance > 0 && !is_off {
            write!(f, "\n  the network duplicates {}", counted(by_chance, "message"))?;
        }
        f.write_str(&self.story())
    }
}
