//! What a search's real runs have met, apart from failures.

use std::collections::{BTreeMap, BTreeSet};

use crate::sim::{Checked, Engine, Report, Steered};

#[derive(Clone, Default)]
pub(super) struct Sightings {
    /// Each with whether some run reached it.
    pub marks: BTreeMap<&'static str, bool>,
    /// Each with whether it judged anything, or said why it need not.
    pub invariants: BTreeMap<String, bool>,
    pub sampled: BTreeSet<String>,
    pub met_steps: bool,
    pub met_timeouts: bool,
}

impl Sightings {
    pub fn add_report(&mut self, report: &Report) {
        self.add_counts(&report.marks, &report.checks);
        report.steered.iter().for_each(|steered| self.add_account(steered));
    }

    /// For a run that has not ended.
    pub fn add_engine(&mut self, engine: &mut Engine) {
        self.add_counts(&engine.kernel.turn.marks, &engine.monitors.verdicts.tally.by_name());
        engine.account().into_iter().for_each(|steered| self.add_account(steered));
    }

    fn add_counts(
        &mut self,
        marks: &BTreeMap<&'static str, u64>,
        checks: &BTreeMap<String, Checked>,
    ) {
        for (&mark, &count) in marks {
            *self.marks.entry(mark).or_default() |= count > 0;
        }
        for (name, checked) in checks {
            let is_busy = checked.judged() > 0 || matches!(checked, Checked::Skipped { .. });
            *self.invariants.entry(name.clone()).or_default() |= is_busy;
        }
    }

    fn add_account(&mut self, steered: &Steered) {
        let sampled = steered.entanglements.iter().filter(|&(_, &is_sampled)| is_sampled);
        self.sampled.extend(sampled.map(|(why, _)| why.clone()));
        self.sampled.extend(steered.samples.iter().map(|sample| sample.0.to_owned()));
        self.met_steps |= steered.met_steps;
        self.met_timeouts |= steered.met_timeouts;
    }

    pub fn add(&mut self, other: Self) {
        other.marks.into_iter().for_each(|(mark, is)| *self.marks.entry(mark).or_default() |= is);
        for (name, is_busy) in other.invariants {
            *self.invariants.entry(name).or_default() |= is_busy;
        }
        self.sampled.extend(other.sampled);
        self.met_steps |= other.met_steps;
        self.met_timeouts |= other.met_timeouts;
    }
}

/// Many checks that read the time share a line.
pub(super) fn in_brief(sampled: BTreeSet<String>) -> Vec<String> {
    let is_a_check = |why: &String| why.starts_with('`');
    let (mut checks, others): (Vec<_>, Vec<_>) = sampled.into_iter().partition(is_a_check);
    if let more @ 2.. = checks.len().saturating_sub(1) {
        checks = vec![format!("{}, as do {more} more checks", checks[0])];
    }
    [others, checks].concat()
}
