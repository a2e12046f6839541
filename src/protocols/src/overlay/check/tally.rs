//! Gossip's figures, summed over its messages.

use std::time::Duration;

use sandtable_sim::actor::PeerId;

use super::spread::Spread;

/// What gossip has achieved. The shares count messages that have stopped, as all have once the run
/// is over. With no message or no copy, a mean is 0 here, and null in a scenario's metrics.
///
/// ```
#[doc = crate::overlay::gossip::example::line_of_three!()]
/// # let config = GossipConfig::default();
/// # let (mut sim, _) = on_a_line(config);
/// sim.monitor(GossipDelivery::new(&config)).run().assert_pass();
/// let tally = sim.monitor_mut::<GossipDelivery>().unwrap().tally();
/// assert_eq!((tally.messages, tally.first_copies, tally.delay_hops), (1, 2, 1.5));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GossipTally {
    /// Messages created.
    pub messages: u64,
    /// The fewest copies that could take each message to all other peers.
    pub lower_bound: u64,
    /// Copies that were the first of their message at their peer.
    pub first_copies: u64,
    /// Later copies that a peer took for new, after an eviction or a restart.
    pub repeats: u64,
    /// The mean share of the other peers, up or down, that a message reached.
    pub coverage: f64,
    /// The same, of those that were up when it was created.
    pub live_coverage: f64,
    /// The share of peers that got every message created since they first joined.
    pub complete_peers: f64,
    /// The mean hops of first copies.
    pub delay_hops: f64,
    /// Their mean time since creation.
    pub delay: Duration,
}

#[derive(Clone, Default)]
pub(super) struct Sums {
    /// With no mean or share filled in.
    pub counts: GossipTally,
    /// Over the first copies; the delay is in nanoseconds.
    pub hops: u64,
    pub delay: f64,
    /// How many messages have stopped, and the sums of their shares.
    pub stopped: u64,
    coverage: f64,
    live_coverage: f64,
    /// Those of the first `peers_judged` peers that have missed no message.
    complete: Vec<PeerId>,
    peers_judged: u32,
}

impl Sums {
    pub fn add_stopped(&mut self, spread: &Spread) {
        let share = |reached: u32, peers: u32| match peers {
            0 | 1 => 1.0,
            _ => (f64::from(reached) / f64::from(peers - 1)).min(1.0),
        };
        let peers = spread.population.total;
        self.coverage += share(spread.reached_of_all, peers);
        self.live_coverage += share(spread.reached_of_live, spread.population.live);
        self.complete.extend((self.peers_judged..peers).map(PeerId));
        self.peers_judged = self.peers_judged.max(peers);
        self.complete.retain(|&peer| peer.0 >= peers || spread.reached.contains(peer));
        self.stopped += 1;
    }

    pub fn tally(&self) -> GossipTally {
        let mean = |sum: f64, count: u64| sum / count.max(1) as f64;
        GossipTally {
            coverage: mean(self.coverage, self.stopped),
            live_coverage: mean(self.live_coverage, self.stopped),
            complete_peers: mean(self.complete.len() as f64, self.peers_judged.into()),
            delay_hops: mean(self.hops as f64, self.counts.first_copies),
            delay: Duration::from_secs_f64(mean(self.delay, self.counts.first_copies) / 1e9),
            ..self.counts
        }
    }
}
