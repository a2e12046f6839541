//! Joining: find a member, route to one's own id, greet the neighbours, and only then own keys.
//!
//! The closest member helps one joiner at a time. So between two members there are at most two
//! joiners, which are sure to meet when both greet both.

use std::time::Duration;

use sandtable_sim::actor::{Address, Message, Rng};

use super::config::Bootstrap;
use super::directory::Directory;
use super::table::Table;
use super::{Body, Ctx, Pastry, Routes, Timer};
use crate::overlay::facts::Founded;
use crate::overlay::safeguards::GREET_BEFORE_SERVING;
use crate::overlay::{Endpoint, Node, RingEvent};

const SEEK_INTERVAL: Duration = Duration::from_secs(1);
const MOST_SOUGHT_AT_ONCE: usize = 16;
/// After this many silent rounds, and up to as many again, a newcomer founds a ring of its own.
const ROUNDS_TO_FOUND: u32 = 12;
/// A join may queue behind many others, so it gets this many timeouts before it is tried again.
const TIMEOUTS_PER_JOIN: u32 = 8;
const JOINER_CHECK_INTERVAL: Duration = Duration::from_secs(2);
const MOST_JOINER_CHECKS: u32 = 30;

pub(super) struct Joining {
    bootstrap: Option<Bootstrap>,
    first_contacts: Vec<Address>,
    silent_rounds: u32,
    /// Whether a `Join` has gone out since the last round of seeking.
    asked: bool,
    /// The members that have welcomed this peer, and wait for its `Ready`.
    helpers: Vec<Endpoint>,
    helping: Option<Joiner>,
}

/// The joiner that this peer helps.
#[derive(Clone, Copy)]
struct Joiner {
    endpoint: Endpoint,
    /// How often it has been checked on.
    checks: u32,
}

impl Joining {
    pub fn new(bootstrap: Bootstrap) -> Self {
        Self {
            bootstrap: Some(bootstrap),
            first_contacts: Vec::new(),
            silent_rounds: 0,
            asked: false,
            helpers: Vec::new(),
            helping: None,
        }
    }

    pub fn is_helping(&self, peer: Endpoint) -> bool {
        self.helping.is_some_and(|joiner| joiner.endpoint == peer)
    }
}

/// The addresses to ask after so many silent rounds, in order.
fn whom_to_seek(
    first: &[Address],
    directory: &Directory,
    rounds: u32,
    rng: &mut Rng,
) -> Vec<Address> {
    let mut sought = first.to_vec();
    let wanted = (3 << rounds.min(8)).min(MOST_SOUGHT_AT_ONCE);
    if directory.len() <= MOST_SOUGHT_AT_ONCE && sought.len() < wanted {
        sought = directory.iter().collect();
    }
    sought.extend((sought.len()..wanted).filter_map(|_| directory.pick(rng)));
    sought.sort_unstable();
    sought.dedup();
    sought
}

/// Adds a peer for each slot of the joiner's table that earlier hops, being nearer, left empty.
fn add_useful_nodes(routes: &Routes, joiner: Node, known: &mut Vec<Node>) {
    let mut table = Table::new(joiner.id, routes.table.digit_bits());
    let mine = routes.table().chain([routes.me]);
    known.iter().copied().chain(mine).for_each(|node| table.offer(node, None));
    *known = table.nodes().collect();
}

impl<P: Message> Pastry<P> {
    pub(super) fn enter(&mut self, ctx: &mut Ctx<P>) {
        match self.joining.bootstrap.take() {
            Some(Bootstrap::Join(wait, contacts)) => {
                self.joining.first_contacts = contacts;
                ctx.set_timer(Timer::Seek, wait);
            }
            Some(Bootstrap::Found) => self.found(ctx),
            Some(Bootstrap::Settled) | None => self.serve(ctx),
        }
    }

    fn found(&mut self, ctx: &mut Ctx<P>) {
        ctx.observe(Founded);
        self.serve(ctx);
    }

    /// Asks ever more addresses whether they are on a ring. The first to answer is likely near.
    pub(super) fn seek(&mut self, ctx: &mut Ctx<P>) {
        let rounds = self.joining.silent_rounds;
        // The chance keeps newcomers that started together from all founding rings at once.
        if rounds >= 2 * ROUNDS_TO_FOUND || rounds >= ROUNDS_TO_FOUND && ctx.rng().chance(0.1) {
            ctx.reach("pastry: an unanswered newcomer founds a ring");
            return self.found(ctx);
        }
        (self.joining.silent_rounds, self.joining.asked) = (rounds + 1, false);
        for address in
            whom_to_seek(&self.joining.first_contacts, &self.directory, rounds, ctx.rng())
        {
            if address != ctx.me() {
                self.link.send_once(ctx, address, Body::Seek);
            }
        }
        ctx.set_timer(Timer::Seek, SEEK_INTERVAL);
    }

    pub(super) fn on_seek(&mut self, ctx: &mut Ctx<P>, from: Endpoint) {
        if self.routes.joined {
            self.link.send_once(ctx, from.address, Body::Here { id: self.routes.me.id });
        }
    }

    pub(super) fn on_here(&mut self, ctx: &mut Ctx<P>, member: Node) {
        if self.routes.joined || self.joining.asked || !self.joining.helpers.is_empty() {
            return;
        }
        (self.joining.silent_rounds, self.joining.asked) = (0, true);
        self.link.send_urgently(
            ctx,
            member.endpoint,
            Body::Join { joiner: self.routes.me, known: Vec::new() },
        );
        ctx.set_timer(Timer::Seek, self.link.any_timeout() * TIMEOUTS_PER_JOIN);
    }

    pub(super) fn on_join(&mut self, ctx: &mut Ctx<P>, joiner: Node, mut known: Vec<Node>) {
        // The joiner's last life may still be in the tables, under the same id.
        let hop = self.best_hop(joiner.id, |node| node.id != joiner.id);
        let busy = self.joining.helping.is_some() && !self.joining.is_helping(joiner.endpoint);
        if !self.routes.joined || hop.is_none() && busy {
            self.parked
                .retain(|body| !matches!(body, Body::Join { joiner: old, .. } if *old == joiner));
            return self.park(Body::Join { joiner, known });
        }
        add_useful_nodes(&self.routes, joiner, &mut known);
        if let Some(hop) = hop {
            return self.link.send_urgently(ctx, hop.endpoint, Body::Join { joiner, known });
        }
        self.joining.helping = Some(Joiner { endpoint: joiner.endpoint, checks: 0 });
        ctx.set_timer(Timer::CheckJoiner, JOINER_CHECK_INTERVAL);
        let (id, leaves) = (self.routes.me.id, self.routes.leaves().to_vec());
        self.link.send_urgently(ctx, joiner.endpoint, Body::Welcome { id, leaves, known });
    }

    pub(super) fn on_welcome(
        &mut self,
        ctx: &mut Ctx<P>,
        helper: Node,
        mut leaves: Vec<Node>,
        known: Vec<Node>,
    ) {
        if self.routes.joined {
            return self.link.send_urgently(ctx, helper.endpoint, Body::Ready);
        }
        ctx.cancel_timer(Timer::Seek);
        self.joining.helpers.push(helper.endpoint);
        leaves.push(helper);
        self.greet_those_that_fit(ctx, &leaves);
        for node in known.into_iter().filter(|node| !leaves.contains(node)) {
            self.measure(ctx, node);
        }
        self.finish_joining_if_greeted(ctx);
    }

    /// A seeker that members already count as a neighbour must not wait for a welcome, since the
    /// joins that it parks meanwhile may be the ones that its own is parked behind.
    pub(super) fn take_as_helper_if_seeking(&mut self, ctx: &mut Ctx<P>, neighbour: Node) {
        if !self.routes.joined && self.joining.helpers.is_empty() {
            ctx.cancel_timer(Timer::Seek);
            self.joining.helpers.push(neighbour.endpoint);
            self.greet(ctx, neighbour);
        }
    }

    pub(super) fn finish_joining_if_greeted(&mut self, ctx: &mut Ctx<P>) {
        let greeted = self.neighbours.all_have_answered() || !ctx.keeps(GREET_BEFORE_SERVING);
        if self.routes.joined || self.joining.helpers.is_empty() || !greeted {
            return;
        }
        let helpers = std::mem::take(&mut self.joining.helpers);
        if self.routes.leaves().is_empty() && self.neighbours.all_have_answered() {
            return self.seek(ctx);
        }
        helpers.into_iter().for_each(|helper| self.link.send_urgently(ctx, helper, Body::Ready));
        self.serve(ctx);
        self.introduce_myself(ctx);
    }

    fn serve(&mut self, ctx: &mut Ctx<P>) {
        self.routes.joined = true;
        tracing::debug!(target: "sandtable::overlay::pastry", leaves = self.routes.leaves().len(), "joined the ring");
        self.events.push_back(RingEvent::Joined);
        self.begin_maintenance(ctx);
        self.may_unpark = true;
    }

    pub(super) fn check_joiner(&mut self, ctx: &mut Ctx<P>) {
        let Some(Joiner { endpoint: joiner, checks }) = self.joining.helping else { return };
        if checks >= MOST_JOINER_CHECKS {
            return self.stop_helping(ctx, joiner);
        }
        self.joining.helping = Some(Joiner { endpoint: joiner, checks: checks + 1 });
        self.link.probe(ctx, joiner);
        ctx.set_timer(Timer::CheckJoiner, JOINER_CHECK_INTERVAL);
    }

    pub(super) fn stop_helping(&mut self, ctx: &mut Ctx<P>, joiner: Endpoint) {
        if self.joining.is_helping(joiner) {
            self.joining.helping = None;
            ctx.cancel_timer(Timer::CheckJoiner);
            self.may_unpark = true;
        }
    }
}
