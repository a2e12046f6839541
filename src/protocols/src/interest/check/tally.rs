//! Adds up what a run's steps took.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use sandtable_sim::actor::{Digest, Fact, Instant, PeerId, mix};
use sandtable_sim::check::{Check, Monitor};

use crate::interest::facts::{Leading, Matched, Moved, Planned, Surveyed, Worked};
use crate::interest::{Accuracy, Changes, Pair, Source, Units, Zoning};

/// Measures a run, and judges nothing.
pub struct Tally<const D: usize> {
    source: Arc<dyn Source<D>>,
    zones: Units<D>,
    step_began: Option<Instant>,
    last_pairs: Vec<Pair>,
    totals: Totals,
}

/// Sums over the first report of each step, unless a field says otherwise.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// Steps reported.
    pub steps: u32,
    /// Reports of a step that had been reported already.
    pub repeated_steps: u64,
    /// Pairs that overlapped.
    pub pairs: u64,
    /// Pairs that began to overlap.
    pub began: u64,
    /// Pairs that ceased to.
    pub ended: u64,
    /// A hash of every step's pairs.
    pub hash: u64,
    /// The time from each step's first plan to its report.
    pub matching: Duration,
    /// When the latest step was reported.
    pub completion: Duration,
    /// Each peer's compute, in rounds that were given up too.
    pub compute: BTreeMap<PeerId, Duration>,
    /// The work of all units.
    pub work: u64,
    /// The work of each step's busiest peer.
    pub busiest_work: u64,
    /// Regions sent over the network.
    pub copies: u64,
    /// Isolated units.
    pub isolated: u64,
    /// Isolated units at the latest step.
    pub last_isolated: u32,
    /// Units that a balancer moved.
    pub moves: u64,
    /// How often a peer began to coordinate.
    pub coordinators: u64,
    /// What seamed zones would have delivered.
    pub seamed: Accuracy,
    /// What seamless zones would have delivered.
    pub seamless: Accuracy,
}

impl Totals {
    /// The busiest peer's work over the mean of so many peers, idle ones included.
    pub fn imbalance(&self, peers: u32) -> Option<f64> {
        (self.work > 0).then(|| self.busiest_work as f64 * f64::from(peers) / self.work as f64)
    }

    #[doc(hidden)]
    pub fn add_survey(&mut self, survey: &Surveyed) {
        let mut by_peer = BTreeMap::<_, u64>::new();
        for (holder, load) in survey.holders.iter().zip(&survey.loads) {
            *by_peer.entry(holder).or_default() += load;
        }
        self.work += by_peer.values().sum::<u64>();
        self.busiest_work += by_peer.values().max().unwrap_or(&0);
        self.copies += survey.copies;
        self.isolated += u64::from(survey.isolated);
        self.last_isolated = survey.isolated;
    }
}

impl<const D: usize> Tally<D> {
    /// A tally for a run on these regions, with these zones as the baseline.
    pub fn new(source: Arc<dyn Source<D>>, zones: Units<D>) -> Self {
        Self { source, zones, step_began: None, last_pairs: Vec::new(), totals: Totals::default() }
    }

    /// The sums so far.
    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    fn on_matched(&mut self, now: Instant, step: u32, pairs: &[Pair]) {
        let (totals, changes) = (&mut self.totals, Changes::between(&self.last_pairs, pairs));
        totals.steps += 1;
        totals.pairs += pairs.len() as u64;
        totals.began += changes.began.len() as u64;
        totals.ended += changes.ended.len() as u64;
        totals.hash = mix(totals.hash, Digest::of(pairs).hash());
        totals.matching += now - self.step_began.take().unwrap_or(now);
        totals.completion = now - Instant::ZERO;
        let regions = self.source.all(step);
        totals.seamed.add(Zoning::Seamed, &self.zones, &regions, pairs);
        totals.seamless.add(Zoning::Seamless, &self.zones, &regions, pairs);
        pairs.clone_into(&mut self.last_pairs);
    }
}

impl<const D: usize> Monitor for Tally<D> {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let due = self.totals.steps;
        if let Some(&Worked { compute, .. }) = fact.get() {
            let total = self.totals.compute.entry(peer).or_default();
            *total = total.saturating_add(compute);
        } else if let Some(matched) = fact.get::<Matched>() {
            match matched.step == due {
                true => self.on_matched(check.now(), due, &matched.pairs),
                false => self.totals.repeated_steps += 1,
            }
        } else if let Some(survey) = fact.get::<Surveyed>().filter(|it| it.step == due) {
            self.totals.add_survey(survey);
        } else if fact.get::<Planned>().is_some_and(|plan| plan.step == due) {
            self.step_began.get_or_insert(check.now());
        }
        self.totals.moves += u64::from(fact.get::<Moved>().is_some());
        self.totals.coordinators += u64::from(fact.get::<Leading>().is_some());
    }
}
