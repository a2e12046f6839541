//! How much each invariant has judged, so that a pass says what it stands for.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// What an invariant did in a run, or in a whole sweep.
///
/// ```
/// # use sandtable::sim::Checked;
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.invariant("small", |_, &it: &u32| if it < 10 { Ok(()) } else { Err("big".into()) });
/// sim.inject(0, 4);
/// assert_eq!(sim.run().checks["small"], Checked::Counted { judged: 5, excused: 0 });
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Checked {
    /// It was in force.
    Counted {
        /// The cases that it held to its rule, such as deliveries, steps or rounds of checks.
        judged: u64,
        /// The cases that it could not have failed because of a fault, whether or not they went wrong.
        excused: u64,
    },
    /// It does not apply to such a run.
    Skipped {
        /// Why.
        skipped: String,
    },
}

impl Checked {
    const NOTHING: Self = Self::Counted { judged: 0, excused: 0 };

    /// How many cases it judged; none if it was skipped.
    pub fn judged(&self) -> u64 {
        if let Self::Counted { judged, .. } = *self { judged } else { 0 }
    }

    /// How many cases it excused.
    pub fn excused(&self) -> u64 {
        if let Self::Counted { excused, .. } = *self { excused } else { 0 }
    }

    /// Adds to it, in any order. A case outranks a reason to skip, and that outranks nothing.
    pub(crate) fn add(&mut self, other: &Self) {
        let judged = self.judged().saturating_add(other.judged());
        let excused = self.excused().saturating_add(other.excused());
        match (&*self, other) {
            _ if judged > 0 || excused > 0 => *self = Self::Counted { judged, excused },
            (Self::Skipped { skipped: mine }, Self::Skipped { skipped }) if mine <= skipped => {}
            (_, Self::Skipped { .. }) => self.clone_from(other),
            (_, Self::Counted { .. }) => {}
        }
    }
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Counted { judged, excused: 0 } => write!(f, "{judged} judged"),
            Self::Counted { judged, excused } => write!(f, "{judged} judged, {excused} excused"),
            Self::Skipped { skipped } => write!(f, "skipped, as {skipped}"),
        }
    }
}

/// A line for each, as reports and summaries print them.
pub(crate) fn write_checks(
    f: &mut fmt::Formatter<'_>,
    checks: &BTreeMap<String, Checked>,
) -> fmt::Result {
    checks.iter().try_for_each(|(name, checked)| write!(f, "\n  check        {name}: {checked}"))
}

/// A run's counts. It has few invariants and counts often, so a list beats a map.
#[derive(Default)]
pub(crate) struct Tally(Vec<(String, Checked)>);

impl Tally {
    pub fn declare(&mut self, invariant: &str) -> &mut Checked {
        let place = self.0.iter().position(|(name, _)| name == invariant).unwrap_or_else(|| {
            self.0.push((invariant.to_owned(), Checked::NOTHING));
            self.0.len() - 1
        });
        &mut self.0[place].1
    }

    pub fn count(&mut self, invariant: &str, judged: u64, excused: u64) {
        self.declare(invariant).add(&Checked::Counted { judged, excused });
    }

    pub fn skip(&mut self, invariant: &str, why: &str) {
        self.declare(invariant).add(&Checked::Skipped { skipped: why.to_owned() });
    }

    pub fn by_name(&self) -> BTreeMap<String, Checked> {
        self.0.iter().cloned().collect()
    }
}
