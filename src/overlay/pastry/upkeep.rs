//! What a peer does unasked: heartbeats, the search for other rings, and tuning its table.

use std::collections::VecDeque;
use std::time::Duration;

use super::{Body, Ctx, Pastry, Timer};
use crate::actor::{Instant, Message};
use crate::overlay::safeguards::{HEARTBEATS, MERGE_RINGS};
use crate::overlay::{Endpoint, Key, Node};

/// Each peer scouts less often on a larger ring, so that the ring as a whole scouts about twice a
/// second, within these limits.
const SCOUT_INTERVAL_PER_PEER: Duration = Duration::from_millis(500);
const SCOUT_INTERVALS: (Duration, Duration) = (Duration::from_secs(4), Duration::from_secs(600));
/// A newcomer's table is rough, so it is tuned soon, and then ever less often.
const TUNE_INTERVALS: (Duration, Duration) = (Duration::from_secs(10), Duration::from_secs(1200));
const GAP_QUESTION_INTERVAL: Duration = Duration::from_secs(60);
/// How many rivals for filled slots are measured from each row that is received.
const RIVALS_PER_ROW: usize = 2;
const MOST_MEASURED: usize = 128;

pub(super) struct Upkeep {
    tune_interval: Duration,
    next_gap_question: Instant,
    /// Pinged candidates for the table.
    measured: VecDeque<Node>,
}

impl Upkeep {
    pub fn new(settled: bool) -> Self {
        let tune_interval = if settled { TUNE_INTERVALS.1 } else { TUNE_INTERVALS.0 };
        Self { tune_interval, next_gap_question: Instant::ZERO, measured: VecDeque::new() }
    }
}

/// Sets a timer for about this long, so that peers that started together drift apart.
fn set_roughly<P>(ctx: &mut Ctx<P>, timer: Timer, interval: Duration) {
    let after = ctx.rng().duration(interval / 2..interval * 3 / 2);
    ctx.set_timer(timer, after);
}

impl<P: Message> Pastry<P> {
    pub(super) fn begin_upkeep(&mut self, ctx: &mut Ctx<P>) {
        let first_beat = ctx.rng().duration(Duration::ZERO..self.heartbeat);
        ctx.set_timer(Timer::Heartbeat, first_beat);
        let first_scout = ctx.rng().duration(Duration::ZERO..self.scout_interval());
        ctx.set_timer(Timer::Scout, first_scout);
        set_roughly(ctx, Timer::Tune, self.upkeep.tune_interval);
    }

    pub(super) fn beat(&mut self, ctx: &mut Ctx<P>) {
        let (id, leaves) = (self.routes.me.id, self.routes.leaves().to_vec());
        if let Some(&neighbour) = leaves.first().filter(|_| ctx.keeps(HEARTBEATS)) {
            self.send(ctx, neighbour.endpoint, Body::Heartbeat { id, leaves });
        }
        ctx.set_timer(Timer::Heartbeat, self.heartbeat);
    }

    fn scout_interval(&self) -> Duration {
        let interval = SCOUT_INTERVAL_PER_PEER * self.routes.leaves.estimate_ring_size();
        interval.clamp(SCOUT_INTERVALS.0, SCOUT_INTERVALS.1)
    }

    /// Asks a stranger and a buried neighbour to route to this peer's id.
    pub(super) fn scout(&mut self, ctx: &mut Ctx<P>) {
        let (scout, leaves) = (self.routes.me, self.routes.leaves());
        let is_stranger = |address: &_| {
            *address != scout.endpoint.address
                && leaves.iter().all(|leaf| leaf.endpoint.address != *address)
        };
        let stranger = (0..8).filter_map(|_| self.roster.pick(ctx.rng())).find(is_stranger);
        let graves = &self.neighbours.graves;
        let grave = graves.get(ctx.rng().below(graves.len() as u64) as usize);
        let addresses = stranger.into_iter().chain(grave.map(|(node, _)| node.endpoint.address));
        for address in addresses {
            if ctx.keeps(MERGE_RINGS) {
                self.send_once(ctx, address, Body::Scout { scout });
            }
        }
        set_roughly(ctx, Timer::Scout, self.scout_interval());
    }

    pub(super) fn on_scout(&mut self, ctx: &mut Ctx<P>, scout: Node) {
        if !self.routes.joined
            || scout.id == self.routes.me.id
            || self.routes.leaves.contains(scout)
        {
            return;
        }
        // A scout that would fit here need go no further, and the next hop might be dead.
        let hop = self.best_hop(scout.id, |node| node.id != scout.id);
        match hop.filter(|_| self.routes.leaves.is_full() && !self.routes.leaves.spans(scout.id)) {
            Some(hop) => self.send_once(ctx, hop.endpoint.address, Body::Scout { scout }),
            None => self.greet_those_that_fit(ctx, &[scout]),
        }
    }

    /// Asks one entry of each row for its own such row, whose peers fit the same slots.
    pub(super) fn tune(&mut self, ctx: &mut Ctx<P>) {
        if self.routes.leaves.is_full() {
            for row in 0..self.routes.table.rows() {
                if let Some(entry) = ctx.rng().pick(&Vec::from_iter(self.routes.table.row(row))) {
                    self.send_once(ctx, entry.endpoint.address, Body::AskRow { row });
                }
            }
        }
        self.upkeep.tune_interval = (self.upkeep.tune_interval * 6).min(TUNE_INTERVALS.1);
        set_roughly(ctx, Timer::Tune, self.upkeep.tune_interval);
    }

    /// When a route met an empty slot, the hop that was taken instead may know who fits it.
    pub(super) fn ask_to_fill_gap(&mut self, ctx: &mut Ctx<P>, key: Key, hop: Node) {
        let routes = &self.routes;
        if ctx.now() >= self.upkeep.next_gap_question
            && routes.leaves.is_full()
            && !routes.leaves.spans(key)
            && routes.table.towards(key).is_none()
        {
            self.upkeep.next_gap_question = ctx.now() + GAP_QUESTION_INTERVAL;
            let row = routes.me.id.shared_digits(key);
            self.send_once(ctx, hop.endpoint.address, Body::AskRow { row });
        }
    }

    /// Fills an empty slot with a peer that has just been heard of as alive.
    pub(super) fn fill_gap(&mut self, node: Node) {
        self.routes.table.offer(node, None);
    }

    pub(super) fn on_ask_row(&mut self, ctx: &mut Ctx<P>, from: Endpoint, row: u32) {
        let nodes = self.routes.table.row(row).collect();
        self.send_once(ctx, from.address, Body::Row { nodes });
    }

    pub(super) fn on_row(&mut self, ctx: &mut Ctx<P>, mut nodes: Vec<Node>) {
        ctx.rng().shuffle(&mut nodes);
        let mut rivals = 0;
        for node in nodes {
            let held = self.routes.table.towards(node.id);
            let is_rival = held.is_some_and(|held| held != node) && rivals < RIVALS_PER_ROW;
            rivals += usize::from(is_rival);
            if is_rival || held.is_none() {
                self.measure(ctx, node);
            }
        }
    }

    /// Pings a candidate for the table, which shows both that it is alive and how near it is.
    pub(super) fn measure(&mut self, ctx: &mut Ctx<P>, node: Node) {
        if node.id != self.routes.me.id {
            if self.upkeep.measured.len() == MOST_MEASURED {
                self.upkeep.measured.pop_front();
            }
            self.upkeep.measured.push_back(node);
            self.with_link(ctx, |link, ctx| link.ping(ctx, node.endpoint.address));
        }
    }

    pub(super) fn on_measured(&mut self, peer: Endpoint, round_trip: Duration) {
        let measured = &mut self.upkeep.measured;
        let place = measured.iter().position(|node| node.endpoint == peer);
        if let Some(node) = place.and_then(|place| measured.remove(place)) {
            self.routes.table.offer(node, Some(round_trip));
        }
    }

    /// Offers this newcomer to the peers in its table, whose own slots it may fit.
    pub(super) fn introduce_myself(&mut self, ctx: &mut Ctx<P>) {
        let id = self.routes.me.id;
        for node in Vec::from_iter(self.routes.table()) {
            if let Some(round_trip) = self.link.round_trip(node.endpoint)
                && !self.routes.leaves.contains(node)
            {
                self.send_once(ctx, node.endpoint.address, Body::Introduce { id, round_trip });
            }
        }
    }
}
