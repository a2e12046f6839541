//! A puzzle for the lab: break an invariant in a few moves.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Search;
use crate::input::{InputError, Span};
use crate::sim::{Case, Order, Report};

/// The `[challenge]` table of a scenario.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[doc(hidden)]
pub struct Challenge {
    task: String,
    breaks: String,
    moves: u32,
    #[serde(default = "every_verb")]
    allow: Vec<Verb>,
    #[serde(default = "usual_steps")]
    steps: u32,
    #[serde(default = "usual_downtime")]
    down_for: Span,
}

/// A sort of move.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verb {
    Next,
    Drop,
    Delay,
    Repeat,
    Crash,
    CrashForGood,
    Cut,
}

pub(crate) fn every_verb() -> Vec<Verb> {
    use Verb::{Crash, CrashForGood, Cut, Delay, Drop, Next, Repeat};
    vec![Next, Drop, Delay, Repeat, Crash, CrashForGood, Cut]
}

fn usual_steps() -> u32 {
    40
}

pub(crate) fn usual_downtime() -> Span {
    Span(Duration::from_secs(1))
}

impl Challenge {
    pub fn validate(&self) -> Result<(), InputError> {
        if !(1..=100).contains(&self.moves) {
            Err(InputError::at_key("moves", "must be from 1 to 100"))
        } else if !(1..=60_000).contains(&self.steps) {
            Err(InputError::at_key("steps", "must be from 1 to 60000"))
        } else if self.allow.is_empty() {
            Err(InputError::at_key("allow", "must name at least one move"))
        } else if self.allows(Verb::CrashForGood) && !self.allows(Verb::Crash) {
            Err(InputError::at_key("allow", "`crash-for-good` needs `crash` too"))
        } else {
            Ok(())
        }
    }

    pub(crate) fn allows(&self, verb: Verb) -> bool {
        self.allow.contains(&verb)
    }

    /// The search that makes just the moves that the lab would let a solver make.
    pub fn search(&self, search: Search) -> Search {
        let most = |verb| if self.allows(verb) { self.moves as u8 } else { 0 };
        let search = search.losses(most(Verb::Drop)).duplicates(most(Verb::Repeat));
        let search = search.crashes(most(Verb::Crash)).for_good(self.allows(Verb::CrashForGood));
        let search = search.wiping(false).down_for(self.down_for.0);
        search.steps(self.steps).departures(self.moves).like_the_lab(self.allows(Verb::Next))
    }

    /// Gives a case the normal order, unless it has an order already.
    pub fn pose(&self, case: &mut Case) {
        case.order.get_or_insert(Order {
            steps: self.steps,
            downtime: self.down_for,
            ..Order::default()
        });
    }

    pub fn is_met(&self, report: &Report) -> bool {
        let moves = report.steered.as_ref().map_or(0, |it| it.departures.len());
        (1..=self.moves as usize).contains(&moves) && report.violation(&self.breaks).is_some()
    }

    /// Fails if a run's checks have no invariant of the name that is to be broken.
    pub fn check_name(&self, report: &Report) -> Result<(), InputError> {
        if report.checks.contains_key(&self.breaks) {
            return Ok(());
        }
        let hint = crate::input::suggest(&self.breaks, report.checks.keys().map(String::as_str));
        Err(InputError::at_key("challenge.breaks", format!("there is no such invariant; {hint}")))
    }
}
