//! Counts what happens in a `networld` run.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::sim::{Check, Monitor};

use crate::facts::{Attempted, Entered, Fetched, Knocked, Proposed};

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub crossings: u64,
    pub diverted: u64,
    /// From the first knock to the entry, summed.
    pub crossing_time: Duration,
    pub solved: u64,
    pub failed: u64,
    pub refused: u64,
    pub transfers: u64,
}

#[derive(Default)]
pub(super) struct Watch {
    pub counts: Counts,
    /// When each player reached a corridor's end, and whether it has been diverted since.
    knocks: BTreeMap<PeerId, (Instant, bool)>,
}

impl Monitor for Watch {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let counts = &mut self.counts;
        if let Some(&Knocked { via, diverted, .. }) = fact.get() {
            match (diverted, via) {
                (true, _) => _ = self.knocks.entry(peer).and_modify(|knock| knock.1 = true),
                (false, Some(_)) => _ = self.knocks.insert(peer, (check.now(), false)),
                (false, None) => _ = self.knocks.remove(&peer),
            }
        } else if fact.get::<Entered>().is_some() {
            let Some((since, diverted)) = self.knocks.remove(&peer) else { return };
            counts.crossings += 1;
            counts.diverted += u64::from(diverted);
            counts.crossing_time += check.now() - since;
        } else if let Some(&Attempted { solved, .. }) = fact.get() {
            *(if solved { &mut counts.solved } else { &mut counts.failed }) += 1;
        } else if let Some(&Proposed { accepted, .. }) = fact.get() {
            counts.refused += u64::from(!accepted);
        } else {
            counts.transfers += u64::from(fact.get::<Fetched>().is_some());
        }
    }
}
