//! Follows a `gossip` run, and gives its metrics.

use sandtable_kind::metrics;
use sandtable_kind::result::ratio;
use sandtable_protocols::overlay::Graph;
use sandtable_protocols::overlay::check::GossipDelivery;
use sandtable_protocols::overlay::gossip::{Greeted, Received, Stimulated};
use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Monitor, Status};
use sandtable_sim::sim::Sim;

use super::Wire;
use crate::Metrics;

/// Copies multiply at every hop once caches overflow, and so many take over a gigabyte.
const MOST_UNDERWAY: u64 = 20_000_000;
const RECEIPTS_PER_LOOK: u64 = 1024;

/// Stops a storm of copies, and counts what is not a copy.
#[derive(Default)]
pub(super) struct Traffic {
    receipts: u64,
    stimuli: u64,
    greetings: u64,
}

impl Traffic {
    fn stop_any_storm(check: &mut Check) {
        if check.traffic().underway() > MOST_UNDERWAY {
            let text = format!(
                "over {MOST_UNDERWAY} copies are under way at once; raise `gossip.cache` or \
                 `gossip.interval`, or lower `gossip.ttl`"
            );
            check.stalled("gossip-finishes", text);
        }
    }
}

impl Monitor for Traffic {
    fn on_fact(&mut self, check: &mut Check, _peer: PeerId, fact: &Fact) {
        if fact.get::<Received>().is_some() {
            self.receipts += 1;
            if self.receipts.is_multiple_of(RECEIPTS_PER_LOOK) {
                Self::stop_any_storm(check);
            }
        } else {
            self.stimuli += u64::from(fact.get::<Stimulated>().is_some());
            self.greetings += u64::from(fact.get::<Greeted>().is_some());
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        Self::stop_any_storm(check);
        Status::Watching
    }
}

pub(super) fn measure(sim: &mut Sim<Wire>, delivered: u64, graph: &Graph) -> Option<Metrics> {
    let tally = sim.monitor_mut::<GossipDelivery>()?.final_tally();
    let &mut Traffic { stimuli, greetings, .. } = sim.monitor_mut()?;
    let copies = delivered.saturating_sub(stimuli + greetings);
    let overhead = |delivered: u64| ratio(delivered as f64, tally.lower_bound as f64);
    let of_messages = |mean: f64| (tally.messages > 0).then_some(mean);
    let of_copies = |mean: f64| (tally.first_copies > 0).then_some(mean);
    Some(metrics! {
        coverage: of_messages(tally.coverage),
        live_coverage: of_messages(tally.live_coverage),
        complete_peers: of_messages(tally.complete_peers),
        delay_hops: of_copies(tally.delay_hops),
        delay_s: of_copies(tally.delay.as_secs_f64()),
        overhead_ratio: overhead(copies),
        overhead_with_stimuli: overhead(copies + stimuli),
        created: tally.messages,
        copies: copies,
        first_copies: tally.first_copies,
        repeats: tally.repeats,
        stimuli: stimuli,
        edges: graph.edge_count(),
        components: graph.components().len(),
    })
}
