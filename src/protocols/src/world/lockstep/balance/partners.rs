//! What a master has heard of the peers to which it may lend, and its choice among them.

use std::time::Duration;

use sandtable_sim::actor::Instant;

use super::min_filter::MinFilter;
use crate::overlay::Node;
use crate::world::{Load, Pace};

pub(super) const MOST_PARTNERS: usize = 16;
/// No loan is thought to cost less, however fast the network seems.
const LEAST_DELAY: Duration = Duration::from_millis(1);
const MOST_REFUSALS_COUNTED: u32 = 8;
/// Long enough for the ring to find out a borrower that has died.
const BACKOFF_AFTER_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Partners {
    known: Vec<Partner>,
    /// Stands in for a partner that has not been tried lately.
    any_delay: MinFilter<Duration>,
}

struct Partner {
    node: Node,
    pace: MinFilter<Pace>,
    /// What a loan takes beyond the computation: both ways, with the states' time on the wire.
    delay: MinFilter<Duration>,
    free_at: Instant,
    /// In a row. A peer with much work of its own is likely to refuse again.
    refusals: u32,
}

/// What lending a step to one partner is expected to come to.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub node: Node,
    pub pace: Pace,
    pub free_in: Duration,
    pub delay: Duration,
    pub compute: Duration,
}

impl Estimate {
    /// The delay counts twice, so that a step stays local unless the gain is clear.
    pub fn total(&self) -> Duration {
        self.free_in.saturating_add(self.delay.saturating_mul(2)).saturating_add(self.compute)
    }
}

impl Partners {
    /// Keeps what is known of those that stay.
    pub fn replace(&mut self, nodes: impl Iterator<Item = Node>) {
        let mut before = std::mem::take(&mut self.known);
        for node in nodes.take(MOST_PARTNERS) {
            self.known.push(match before.iter().position(|partner| partner.node == node) {
                Some(place) => before.swap_remove(place),
                None => Partner {
                    node,
                    pace: MinFilter::default(),
                    delay: MinFilter::default(),
                    free_at: Instant::ZERO,
                    refusals: 0,
                },
            });
        }
    }

    pub fn usual_delay(&self, now: Instant) -> Duration {
        self.any_delay.read(now).unwrap_or_default().max(LEAST_DELAY)
    }

    /// The partner that should return a step of this cost first. No news counts as good news.
    pub fn best(&self, cost: Duration, now: Instant) -> Option<Estimate> {
        let usual_delay = self.usual_delay(now);
        let estimates = self.known.iter().map(|partner| {
            let pace = partner.pace.read(now).unwrap_or_default();
            let delay = partner.delay.read(now).unwrap_or(usual_delay).max(LEAST_DELAY);
            let (node, free_in) = (partner.node, partner.free_at - now);
            let estimate = Estimate { node, pace, free_in, delay, compute: pace.time_for(cost) };
            (estimate.total().saturating_add(delay.saturating_mul(partner.refusals)), estimate)
        });
        estimates.min_by_key(|&(rank, _)| rank).map(|(_, estimate)| estimate)
    }

    pub fn note_loan(&mut self, node: Node, due: Instant) {
        self.find(node).into_iter().for_each(|partner| partner.free_at = due);
    }

    pub fn note_timeout(&mut self, node: Node, now: Instant) {
        self.note_loan(node, now + BACKOFF_AFTER_TIMEOUT);
    }

    pub fn note_answer(&mut self, node: Node, answer: Answer, now: Instant) {
        self.any_delay.measure(answer.delay, now);
        let Some(partner) = self.find(node) else { return };
        partner.delay.measure(answer.delay, now);
        partner.pace.set(answer.load.pace, now);
        // Time must pass before a refuser is asked again, even on a network that takes none.
        let least = if answer.refused { LEAST_DELAY } else { Duration::ZERO };
        partner.free_at = now + answer.load.busy_for.clamp(least, BACKOFF_AFTER_TIMEOUT);
        partner.refusals =
            if answer.refused { MOST_REFUSALS_COUNTED.min(partner.refusals + 1) } else { 0 };
    }

    fn find(&mut self, node: Node) -> Option<&mut Partner> {
        self.known.iter_mut().find(|partner| partner.node == node)
    }
}

/// What an answer to a loan shows of the partner that gave it.
pub(super) struct Answer {
    pub load: Load,
    pub delay: Duration,
    pub refused: bool,
}

#[cfg(test)]
mod tests {
    use sandtable_sim::actor::PeerId;

    use super::*;
    use crate::overlay::{Endpoint, Key};

    fn node(peer: u32) -> Node {
        Node {
            id: Key(peer.into()),
            endpoint: Endpoint { address: PeerId(peer).address(), life: 0 },
        }
    }

    #[test]
    fn a_short_step_goes_to_a_slow_free_peer_and_a_long_one_waits_for_a_fast_one() {
        let (millis, now) = (Duration::from_millis, Instant::ZERO);
        let mut partners = Partners::default();
        partners.replace([0, 1, 2].map(node).into_iter());
        partners.note_timeout(node(0), now);
        for (peer, slowness, busy_for) in [(1, 4, 0), (2, 1, 100)] {
            let load =
                Load { pace: Pace::of(millis(slowness), millis(1)), busy_for: millis(busy_for) };
            partners.note_answer(
                node(peer),
                Answer { load, delay: millis(2), refused: false },
                now,
            );
        }
        partners.replace([2, 1, 0].map(node).into_iter());
        assert_eq!(partners.best(millis(20), now).unwrap().node, node(1));
        assert_eq!(partners.best(millis(200), now).unwrap().node, node(2));
    }
}
