//! Fills the table with near peers: asks those in it for their rows, and measures what they name.
//!
//! What is near a near peer is likely near too, so each answer leads to better ones to ask.

use std::time::Duration;

use sandtable_sim::actor::{Instant, Message};

use super::maintenance::set_jittered;
use super::{Body, Ctx, Pastry, Timer};
use crate::overlay::recent::Latest;
use crate::overlay::{Endpoint, Key, Node};

/// A peer that joins too small a ring to survey tunes its table soon, and then ever less often.
const FIRST_TUNE_INTERVAL: Duration = Duration::from_secs(10);
const LONGEST_TUNE_INTERVAL: Duration = Duration::from_secs(1200);
/// A newcomer asks for its rows this many times, each once the last answers have been measured.
const SURVEY_ROUNDS: u32 = 3;
const GAP_QUESTION_INTERVAL: Duration = Duration::from_secs(60);
const MOST_MEASURED: usize = 128;
/// The same peer would mostly give the same answer, so this many others are asked first.
const MOST_ASKED: usize = 16;

pub(super) struct Locality {
    tune_interval: Duration,
    surveys_left: u32,
    next_gap_question: Instant,
    /// Pinged candidates for the table.
    measured: Latest<Node, MOST_MEASURED>,
    /// Who was lately asked, and for which row.
    asked: Latest<(Endpoint, u32), MOST_ASKED>,
}

impl Locality {
    pub fn new(settled: bool) -> Self {
        Self {
            tune_interval: if settled { LONGEST_TUNE_INTERVAL } else { FIRST_TUNE_INTERVAL },
            surveys_left: if settled { 0 } else { SURVEY_ROUNDS },
            next_gap_question: Instant::ZERO,
            measured: Latest::default(),
            asked: Latest::default(),
        }
    }
}

impl<P: Message> Pastry<P> {
    pub(super) fn begin_tuning(&mut self, ctx: &mut Ctx<P>) {
        self.survey(ctx);
        set_jittered(ctx, Timer::Tune, self.locality.tune_interval);
    }

    pub(super) fn survey(&mut self, ctx: &mut Ctx<P>) {
        if self.locality.surveys_left > 0 && self.routes.leaves.is_full() {
            self.locality.surveys_left -= 1;
            self.locality.tune_interval = LONGEST_TUNE_INTERVAL;
            self.ask_for_rows(ctx);
            ctx.set_timer(Timer::Survey, self.link.any_timeout());
        }
    }

    pub(super) fn tune(&mut self, ctx: &mut Ctx<P>) {
        // On a ring that the leaf set covers, the table is never used.
        if self.routes.leaves.is_full() {
            self.ask_for_rows(ctx);
        }
        self.locality.tune_interval = (self.locality.tune_interval * 6).min(LONGEST_TUNE_INTERVAL);
        set_jittered(ctx, Timer::Tune, self.locality.tune_interval);
    }

    /// For each row, asks the nearest peer whose own such row fits the same slots.
    fn ask_for_rows(&mut self, ctx: &mut Ctx<P>) {
        for row in 0..self.routes.table.rows() {
            let asked = &mut self.locality.asked;
            let is_new = |node: Node| !asked.contains(&(node.endpoint, row));
            if let Some(node) = self.routes.table.nearest_from_row(row, is_new) {
                asked.push((node.endpoint, row));
                self.link.send_once(ctx, node.endpoint.address, Body::AskRow { row });
            } else {
                asked.retain(|&(_, earlier)| earlier != row);
            }
        }
    }

    /// When a route met an empty slot, the hop that was taken instead may know who fits it.
    pub(super) fn ask_to_fill_gap(&mut self, ctx: &mut Ctx<P>, key: Key, hop: Node) {
        let routes = &self.routes;
        if ctx.now() >= self.locality.next_gap_question
            && routes.leaves.is_full()
            && !routes.leaves.spans(key)
            && routes.table.towards(key).is_none()
        {
            self.locality.next_gap_question = ctx.now() + GAP_QUESTION_INTERVAL;
            let row = routes.table.row_for(key);
            self.link.send_once(ctx, hop.endpoint.address, Body::AskRow { row });
        }
    }

    /// Fills an empty slot with a peer that has just been heard of as alive.
    pub(super) fn fill_gap(&mut self, node: Node) {
        self.routes.table.offer(node, None);
    }

    pub(super) fn on_ask_row(&mut self, ctx: &mut Ctx<P>, from: Endpoint, row: u32) {
        let entries = self.routes.table.row(row).collect();
        self.link.send_once(ctx, from.address, Body::Row { entries });
    }

    /// Pings are most of the cost, so only a candidate that would beat its slot's holder even by
    /// way of the sender gets one.
    pub(super) fn on_row(&mut self, ctx: &mut Ctx<P>, from: Endpoint, entries: Vec<(Node, u32)>) {
        let to_sender = self.routes.table.micros_to(from).unwrap_or(0);
        for (node, from_sender) in entries {
            if self.routes.table.would_take(node, to_sender.saturating_add(from_sender))
                && !self.locality.measured.contains(&node)
            {
                self.measure(ctx, node);
            }
        }
    }

    /// Pings a candidate for the table, which shows both that it is alive and how near it is.
    pub(super) fn measure(&mut self, ctx: &mut Ctx<P>, node: Node) {
        if node.id != self.routes.me.id {
            self.locality.measured.push(node);
            self.link.ping(ctx, node.endpoint.address);
        }
    }

    pub(super) fn on_measured(&mut self, ctx: &mut Ctx<P>, peer: Endpoint, round_trip: Duration) {
        let Some(node) = self.locality.measured.take(|node| node.endpoint == peer) else { return };
        let held = self.routes.table.towards(node.id);
        self.routes.table.offer(node, Some(round_trip));
        // Nearness is mutual, so a peer that wins a slot here may want this one in turn.
        let has_won = self.routes.table.towards(node.id) != held;
        if has_won && self.routes.joined && self.routes.leaves.is_full() {
            self.introduce_myself_to(ctx, node, round_trip);
        }
    }

    /// Offers this newcomer to the peers in its table, whose own slots it may fit.
    pub(super) fn introduce_myself(&mut self, ctx: &mut Ctx<P>) {
        for node in Vec::from_iter(self.routes.table()) {
            if let Some(round_trip) = self.link.round_trip(node.endpoint) {
                self.introduce_myself_to(ctx, node, round_trip);
            }
        }
    }

    fn introduce_myself_to(&mut self, ctx: &mut Ctx<P>, node: Node, round_trip: Duration) {
        if !self.routes.leaves.contains(node) {
            let id = self.routes.me.id;
            self.link.send_once(ctx, node.endpoint.address, Body::Introduce { id, round_trip });
        }
    }
}
