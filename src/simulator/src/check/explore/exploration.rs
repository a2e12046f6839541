//! What an exhaustive search came to.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::check::Failure;
use crate::trace::grouped;

/// What a [`Search`](super::Search) covered, and found. It prints as a report.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let found = sandtable::explore(|sim| {
///     sim.spawn_many(3, Countdown::new);
///     sim.inject(0, 1);
///     sim.inject(2, 0);
/// });
/// assert!(found.is_complete() && found.failure.is_none());
/// assert!(found.to_string().starts_with("complete: every order"));
/// ```
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
#[must_use = "a search can pass without covering everything: assert `is_complete()`"]
pub struct Exploration {
    /// The first failure, explained.
    #[serde(skip)]
    pub failure: Option<Failure>,
    /// The seed, the sizes, and the most of each trouble that a run may have.
    pub bounds: Bounds,
    /// Every order with at most so many departures passes. `None` if the normal one was not seen to.
    pub departures: Option<u32>,
    /// Whether no order within the bounds is left.
    pub is_exhausted: bool,
    /// What ended the search before it had covered what was asked, other than a failure.
    pub interrupted: Option<Interruption>,
    /// The distinct states that it saw, if it merged them.
    pub states: u64,
    /// Those of them in which nothing more can happen within the bounds.
    pub endings: u64,
    /// The orders that it ran one by one, if it did not merge.
    pub orders: u64,
    /// Why it could not merge.
    pub unmerged_because: Option<String>,
    /// Whatever was tried with one value or one timing, and not with all.
    pub sampled: Vec<String>,
    /// Whether some run reached the bound on steps.
    pub met_steps: bool,
    /// Whether some run reached the bound on timeouts.
    pub met_timeouts: bool,
    /// Each [mark](crate::Sim::sometimes), with whether some run reached it.
    pub marks: BTreeMap<&'static str, bool>,
    /// The invariants that judged nothing in any run.
    pub unjudged: Vec<String>,
    /// How much of the level at hand has been begun, if it runs order by order.
    #[serde(skip)]
    #[doc(hidden)]
    pub share_of_level: f64,
}

/// The bounds that a search kept to, with the defaults filled in. See [`Search`](super::Search).
///
/// ```
#[doc = crate::actor::countdown!()]
/// let found = sandtable::explore(|sim| {
///     sim.spawn_many(2, Countdown::new);
///     sim.network().loss(0.1);
///     sim.inject(0, 1);
/// });
/// assert_eq!((found.bounds.losses, found.bounds.crashes), (1, 0));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is that of the method of `Search` with its name")]
pub struct Bounds {
    pub seed: u64,
    pub sizes: BTreeMap<String, u32>,
    pub losses: u8,
    pub duplicates: u8,
    pub crashes: u8,
    pub wiping: bool,
    pub for_good: bool,
    pub rare_branches: u8,
    pub timeouts: Option<u32>,
    pub steps: u32,
}

/// Why a search ended early.
///
/// ```
/// # use sandtable::check::{Interruption, Search};
#[doc = crate::actor::countdown!()]
/// let found = Search::new().memory(1000).run(|sim| {
///     sim.spawn_many(3, Countdown::new);
///     (0..3).for_each(|peer| sim.inject(peer, 20));
/// })?;
/// assert_eq!(found.interrupted, Some(Interruption::Memory));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Interruption {
    /// Its time ran out, or the user stopped it.
    Time,
    /// It reached its bound on memory.
    Memory,
}

impl Exploration {
    /// Whether every run within the bounds passes: no order is left, no run was cut off for its
    /// length, and nothing was only sampled.
    pub fn is_complete(&self) -> bool {
        self.is_exhausted && self.failure.is_none() && self.sampled.is_empty() && !self.met_steps
    }

    /// Whether it has covered all that was asked, which is whatever fits if it `was_given_a_time`.
    #[doc(hidden)]
    pub fn has_covered_enough(&self, was_given_a_time: bool) -> bool {
        let is_on_time = was_given_a_time && self.interrupted == Some(Interruption::Time);
        self.interrupted.is_none() || is_on_time && self.departures.is_some()
    }

    /// Why it has shown nothing though every run passed, if that is so.
    #[doc(hidden)]
    pub fn idleness(&self) -> Option<String> {
        let mark = self.marks.iter().find(|&(_, &is_reached)| !is_reached);
        let mark =
            mark.map(|(mark, _)| format!("no run within the bounds reached the mark `{mark}`"));
        let name = self.unjudged.first();
        name.map(|name| format!("`{name}` judged nothing in any run, so it could not fail"))
            .or(mark)
    }

    /// Its size so far, as "1,200 states" or "35 orders".
    #[doc(hidden)]
    pub fn size(&self) -> String {
        match self.orders {
            0 => counted(self.states, "state", "states"),
            orders => counted(orders, "order", "orders"),
        }
    }

    /// The orders that are known to pass.
    #[doc(hidden)]
    pub fn coverage(&self) -> String {
        match self.departures {
            _ if self.is_complete() => "every order passes".to_owned(),
            _ if self.is_exhausted => "every order that it could try passes".to_owned(),
            None => "no order is known to pass".to_owned(),
            Some(0) => "the normal order passes".to_owned(),
            Some(most) => {
                let most = counted(most.into(), "departure", "departures");
                format!("every order with at most {most} passes")
            }
        }
    }
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match (&self.failure, self.interrupted) {
            (Some(failure), _) => {
                let made = failure.case.departures();
                let words = counted(made.into(), "departure", "departures");
                match made.checked_sub(1) <= self.departures {
                    true => format!("fails with {words}, and no fewer will do"),
                    false => format!("fails with {words}, and fewer may do"),
                }
            }
            (None, Some(Interruption::Time)) => "stopped early".to_owned(),
            (None, Some(Interruption::Memory)) => "stopped at the bound on memory".to_owned(),
            (None, None) if self.is_complete() => "complete".to_owned(),
            (None, None) => "not complete".to_owned(),
        };
        write!(f, "{verdict}: {}", self.coverage())?;
        write!(f, "\n  covered      {}", self.size())?;
        if self.orders == 0 {
            write!(f, ", with {}", counted(self.endings, "ending", "endings"))?;
        }
        let Bounds { seed, losses, duplicates, crashes, rare_branches, steps, .. } = self.bounds;
        write!(f, "\n  case         seed {seed}")?;
        self.bounds.sizes.iter().try_for_each(|(name, size)| write!(f, ", {name} = {size}"))?;
        let mut crashes = counted(crashes.into(), "crash", "crashes");
        crashes += match (self.bounds.wiping, self.bounds.for_good) {
            _ if self.bounds.crashes == 0 => "",
            (false, false) => "",
            (true, false) => " (also with a wiped disk)",
            (false, true) => " (also for good)",
            (true, true) => " (also with a wiped disk, or for good)",
        };
        let mut most = vec![
            counted(losses.into(), "loss", "losses"),
            counted(duplicates.into(), "duplicate", "duplicates"),
            crashes,
            counted(rare_branches.into(), "rare branch", "rare branches"),
        ];
        most.extend(self.bounds.timeouts.map(|most| counted(most.into(), "timeout", "timeouts")));
        write!(f, "\n  at most      {}", most.join(", "))?;
        let mut line = |label: &str, text: &str| write!(f, "\n  {label:<12} {text}");
        if self.met_timeouts {
            line("timeouts", "some runs reached this bound; beyond it only goals were checked")?;
        }
        if self.met_steps {
            let steps = grouped(steps.into());
            line(
                "cut off",
                &format!("nothing departs after step {steps}; raise `steps`, or bound the timers"),
            )?;
        }
        self.sampled.iter().try_for_each(|why| line("only sampled", why))?;
        self.unmerged_because.iter().try_for_each(|why| line("not merged", why))?;
        let mut unreached = self.marks.iter().filter(|&(_, &is_reached)| !is_reached);
        unreached.try_for_each(|(mark, _)| line("not reached", mark))?;
        self.unjudged.iter().try_for_each(|name| line("not judged", name))
    }
}
