//! What a peer does unasked: heartbeats, and the search for other rings.

use std::time::Duration;

use sandtable_sim::actor::Message;

use super::{Body, Ctx, Pastry, Timer};
use crate::overlay::safeguards::{HEARTBEATS, MERGE_RINGS};
use crate::overlay::{Endpoint, Node};

/// Each peer scouts less often on a larger ring, so that the ring as a whole scouts about twice a
/// second, within these limits.
const SCOUT_INTERVAL_PER_PEER: Duration = Duration::from_millis(500);
const SHORTEST_SCOUT_INTERVAL: Duration = Duration::from_secs(4);
const LONGEST_SCOUT_INTERVAL: Duration = Duration::from_secs(600);

/// Sets a timer for about this long, so that peers that started together drift apart.
pub(super) fn set_jittered<P>(ctx: &mut Ctx<P>, timer: Timer, interval: Duration) {
    let after = ctx.rng().duration(interval / 2..interval * 3 / 2);
    ctx.set_timer(timer, after);
}

impl<P: Message> Pastry<P> {
    pub(super) fn begin_maintenance(&mut self, ctx: &mut Ctx<P>) {
        let first_beat = ctx.rng().duration(Duration::ZERO..self.heartbeat);
        ctx.set_timer(Timer::Heartbeat, first_beat);
        let first_scout = ctx.rng().duration(Duration::ZERO..self.scout_interval());
        ctx.set_timer(Timer::Scout, first_scout);
        self.begin_tuning(ctx);
    }

    pub(super) fn send_heartbeat(&mut self, ctx: &mut Ctx<P>) {
        let (id, leaves) = (self.routes.me.id, self.routes.leaves().to_vec());
        if let Some(&neighbour) = leaves.first().filter(|_| ctx.keeps(HEARTBEATS)) {
            let beat = Body::Heartbeat { id, leaves };
            self.link.send_unless_waiting(ctx, neighbour.endpoint, beat, |waiting, _| {
                matches!(waiting, Body::Heartbeat { .. })
            });
            if ctx.rarely_under_chaos("pastry: a neighbour is greeted again") {
                self.greet(ctx, neighbour);
            }
        }
        ctx.set_timer(Timer::Heartbeat, self.heartbeat);
    }

    fn scout_interval(&self) -> Duration {
        let interval = SCOUT_INTERVAL_PER_PEER * self.routes.leaves.estimate_ring_size();
        interval.clamp(SHORTEST_SCOUT_INTERVAL, LONGEST_SCOUT_INTERVAL)
    }

    /// Asks a stranger and a neighbour that seemed dead to route to this peer's id.
    pub(super) fn scout(&mut self, ctx: &mut Ctx<P>) {
        let (scout, leaves) = (self.routes.me, self.routes.leaves());
        let is_stranger = |address: &_| {
            *address != scout.endpoint.address
                && leaves.iter().all(|leaf| leaf.endpoint.address != *address)
        };
        let stranger = (0..8).filter_map(|_| self.directory.pick(ctx.rng())).find(is_stranger);
        let tombstones = &self.neighbours.tombstones;
        let tombstone = tombstones.get(ctx.rng().below(tombstones.len() as u64) as usize);
        let addresses =
            stranger.into_iter().chain(tombstone.map(|dead| dead.node.endpoint.address));
        for address in addresses {
            if ctx.keeps(MERGE_RINGS) {
                self.link.send_once(ctx, address, Body::Scout { scout });
            }
        }
        set_jittered(ctx, Timer::Scout, self.scout_interval());
    }

    pub(super) fn on_scout(&mut self, ctx: &mut Ctx<P>, from: Endpoint, scout: Node) {
        // Nobody scouts through its own leaves.
        if from == scout.endpoint && self.routes.leaves.contains(scout) {
            return self.on_mourned(ctx, from);
        }
        if !self.routes.joined
            || scout.id == self.routes.me.id
            || self.routes.leaves.contains(scout)
        {
            return;
        }
        // A scout that would fit here need go no further, and the next hop might be dead.
        let hop = self.best_hop(scout.id, |node| node.id != scout.id);
        match hop.filter(|_| self.routes.leaves.is_full() && !self.routes.leaves.spans(scout.id)) {
            Some(hop) => self.link.send_once(ctx, hop.endpoint.address, Body::Scout { scout }),
            None => self.greet_those_that_fit(ctx, &[scout]),
        }
    }
}
