//! Keeps the leaf set right.
//!
//! A peer enters the leaf set only by speaking for itself; hearsay only gets it greeted. It leaves
//! only by its own goodbye or by failing this peer's own probes.

use std::time::Duration;

use sandtable_sim::actor::{Instant, Message};

use super::{Body, Ctx, Pastry, Timer};
use crate::overlay::facts::Suspected;
use crate::overlay::recent::Latest;
use crate::overlay::safeguards::MERGE_RINGS;
use crate::overlay::{Endpoint, Key, Node, RingEvent};

const MOST_TOMBSTONES: usize = 64;
const TOMBSTONE_PING_INTERVAL: Duration = Duration::from_secs(5);
const ANNOUNCEMENT_LIFE: Duration = Duration::from_secs(20);
const TIMEOUTS_PER_GREETING: u32 = 4;

#[derive(Default)]
pub(super) struct Neighbours {
    /// Greeted peers that have yet to answer.
    awaited: Vec<Node>,
    /// Peers whose deaths have lately been announced, and so need no further obituary.
    announced: Vec<Announcement>,
    pub tombstones: Latest<Tombstone, MOST_TOMBSTONES>,
}

struct Announcement {
    dead: Endpoint,
    by: Endpoint,
    at: Instant,
}

/// A former neighbour that seems dead.
pub(super) struct Tombstone {
    pub node: Node,
    last_pinged: Instant,
}

impl Neighbours {
    pub fn all_have_answered(&self) -> bool {
        self.awaited.is_empty()
    }

    fn note_announcement(&mut self, dead: Endpoint, by: Endpoint, now: Instant) {
        self.announced.retain(|it| it.dead != dead && now - it.at < ANNOUNCEMENT_LIFE);
        self.announced.push(Announcement { dead, by, at: now });
    }

    fn was_announced(&self, dead: Endpoint, now: Instant) -> bool {
        self.announced.iter().any(|it| it.dead == dead && now - it.at < ANNOUNCEMENT_LIFE)
    }
}

impl<P: Message> Pastry<P> {
    pub(super) fn awaits_closer_to(&self, key: Key) -> bool {
        self.neighbours.awaited.iter().any(|&node| self.routes.is_closer(node, key))
    }

    /// Greets the nodes that would make it into the leaf set, if all turned out to be alive.
    pub(super) fn greet_those_that_fit(&mut self, ctx: &mut Ctx<P>, nodes: &[Node]) {
        let mut best = self.routes.leaves.clone();
        self.neighbours.awaited.iter().for_each(|&node| _ = best.insert(node));
        let mut new = Vec::new();
        for &node in nodes {
            if !self.has_tombstone(ctx, node) && best.insert(node) {
                new.push(node);
            }
        }
        new.into_iter().filter(|&node| best.contains(node)).for_each(|node| self.greet(ctx, node));
    }

    /// Hearsay about a peer that seemed dead is usually stale, so it earns only an occasional ping.
    fn has_tombstone(&mut self, ctx: &mut Ctx<P>, node: Node) -> bool {
        let tombstone = self.neighbours.tombstones.iter_mut().find(|dead| dead.node == node);
        let Some(tombstone) = tombstone else { return false };
        if ctx.now() - tombstone.last_pinged >= TOMBSTONE_PING_INTERVAL {
            tombstone.last_pinged = ctx.now();
            self.link.ping(ctx, node.endpoint.address);
        }
        true
    }

    pub(super) fn on_sign_of_life(&mut self, ctx: &mut Ctx<P>, peer: Endpoint) {
        for Announcement { by, .. } in
            self.neighbours.announced.extract_if(.., |it| it.dead == peer)
        {
            // Left to hearsay, one mistake may last until the next is made, and the ring never be right.
            if by != peer && ctx.keeps(MERGE_RINGS) {
                self.link.send_once(ctx, peer.address, Body::Mourned { by });
            }
        }
        let is_back = |dead: &Tombstone| dead.node.endpoint == peer && ctx.keeps(MERGE_RINGS);
        if let Some(Tombstone { node, .. }) = self.neighbours.tombstones.take(is_back) {
            tracing::debug!(target: "sandtable::overlay::pastry", ?node, "a peer that seemed dead has answered");
            ctx.reach("pastry: a suspected peer is taken back");
            self.greet_those_that_fit(ctx, &[node]);
        }
    }

    pub(super) fn greet(&mut self, ctx: &mut Ctx<P>, node: Node) {
        if self.neighbours.awaited.contains(&node) {
            return;
        }
        if self.neighbours.awaited.is_empty() {
            ctx.set_timer(Timer::GreetAgain, self.link.any_timeout() * TIMEOUTS_PER_GREETING);
        }
        self.neighbours.awaited.push(node);
        let (id, leaves) = (self.routes.me.id, self.routes.leaves().to_vec());
        self.link.send_urgently(ctx, node.endpoint, Body::Hello { id, leaves });
    }

    /// A peer may acknowledge a greeting and then crash, or give up on its answer.
    pub(super) fn greet_again(&mut self, ctx: &mut Ctx<P>) {
        for node in std::mem::take(&mut self.neighbours.awaited) {
            let is_hello = |body: &Body<P>| matches!(body, Body::Hello { .. });
            self.link.recall(ctx, node.endpoint, is_hello);
            self.greet(ctx, node);
            // Each greeting may be recalled before it times out, so none need ever show a death.
            self.link.probe(ctx, node.endpoint);
        }
    }

    pub(super) fn on_hello(&mut self, ctx: &mut Ctx<P>, from: Node, leaves: &[Node]) {
        // The answer is the set as it was, with the member that the greeter may be pushing out.
        self.tell_leaves(ctx, from);
        self.learn_from(ctx, from, leaves);
    }

    fn tell_leaves(&mut self, ctx: &mut Ctx<P>, to: Node) {
        let (id, leaves) = (self.routes.me.id, self.routes.leaves().to_vec());
        self.link.send_unless_waiting(ctx, to.endpoint, Body::Leaves { id, leaves }, |one, other| {
            matches!((one, other), (Body::Leaves { leaves, .. }, Body::Leaves { leaves: same, .. }) if leaves == same)
        });
    }

    pub(super) fn on_leaves(&mut self, ctx: &mut Ctx<P>, from: Node, leaves: &[Node]) {
        let was_awaited = self.stop_awaiting(ctx, from.endpoint).is_some();
        self.learn_from(ctx, from, leaves);
        if !was_awaited {
            self.check_on_those_missing(ctx, from, leaves);
        }
        self.finish_joining_if_greeted(ctx);
        self.may_unpark = true;
    }

    pub(super) fn on_heartbeat(&mut self, ctx: &mut Ctx<P>, from: Node, leaves: &[Node]) {
        let mine = &self.routes.leaves;
        let theirs = mine.like(from.id, leaves);
        let they_lack =
            mine.nodes().iter().chain([&self.routes.me]).any(|&node| theirs.lacks(node));
        if they_lack || leaves.iter().any(|&node| mine.lacks(node)) {
            self.tell_leaves(ctx, from);
        }
        self.learn_from(ctx, from, leaves);
        self.check_on_those_missing(ctx, from, leaves);
    }

    fn learn_from(&mut self, ctx: &mut Ctx<P>, from: Node, leaves: &[Node]) {
        self.neighbours.tombstones.retain(|dead| dead.node.id != from.id);
        let is_earlier_life =
            |leaf: &&Node| leaf.id == from.id && leaf.endpoint.life < from.endpoint.life;
        let earlier_life = self.routes.leaves().iter().find(is_earlier_life).copied();
        self.events.extend(earlier_life.map(|node| RingEvent::Failed(node.endpoint)));
        self.routes.table.offer(from, self.link.round_trip(from.endpoint));
        if self.routes.leaves.insert(from) {
            self.note_change();
        }
        self.take_as_helper_if_seeking(ctx, from);
        self.greet_those_that_fit(ctx, leaves);
    }

    fn note_change(&mut self) {
        if self.routes.joined && !matches!(self.events.back(), Some(RingEvent::NeighboursChanged)) {
            self.events.push_back(RingEvent::NeighboursChanged);
        }
    }

    /// Probes the leaves that a neighbour should know too, and does not.
    fn check_on_those_missing(&mut self, ctx: &mut Ctx<P>, from: Node, leaves: &[Node]) {
        let theirs = self.routes.leaves.like(from.id, leaves);
        for leaf in self.routes.leaves().to_vec() {
            if theirs.lacks(leaf) {
                self.link.probe(ctx, leaf.endpoint);
            }
        }
    }

    pub(super) fn on_obituary(&mut self, ctx: &mut Ctx<P>, from: Endpoint, dead: Endpoint) {
        if self.routes.leaves().iter().any(|leaf| leaf.endpoint == dead) {
            self.neighbours.note_announcement(dead, from, ctx.now());
            self.link.probe(ctx, dead);
        }
    }

    /// Speaks for itself to a neighbour that has it no longer, or not yet.
    pub(super) fn on_mourned(&mut self, ctx: &mut Ctx<P>, by: Endpoint) {
        let buried = self.neighbours.tombstones.iter().map(|dead| dead.node);
        let leaves = self.routes.leaves().iter().copied();
        if let Some(node) = leaves.chain(buried).find(|node| node.endpoint == by) {
            self.greet(ctx, node);
        }
    }

    pub(super) fn on_goodbye(&mut self, ctx: &mut Ctx<P>, peer: Endpoint) {
        self.neighbours.note_announcement(peer, peer, ctx.now());
        self.link.give_up_on(ctx, peer);
    }

    fn stop_awaiting(&mut self, ctx: &mut Ctx<P>, peer: Endpoint) -> Option<Node> {
        let awaited = &mut self.neighbours.awaited;
        let node = awaited.remove(awaited.iter().position(|node| node.endpoint == peer)?);
        if awaited.is_empty() {
            ctx.cancel_timer(Timer::GreetAgain);
        }
        Some(node)
    }

    pub(super) fn on_failure(&mut self, ctx: &mut Ctx<P>, peer: Endpoint) {
        ctx.observe(Suspected { endpoint: peer });
        self.routes.table.remove(peer);
        self.events.push_back(RingEvent::Failed(peer));
        let (leaf, awaited) = (self.routes.leaves.remove(peer), self.stop_awaiting(ctx, peer));
        if let Some(dead) = leaf.or(awaited) {
            tracing::debug!(target: "sandtable::overlay::pastry", node = ?dead, "a neighbour seems dead");
            self.neighbours.tombstones.push(Tombstone { node: dead, last_pinged: ctx.now() });
            self.refill_side_of(ctx, dead);
        }
        if leaf.is_some() {
            self.note_change();
            self.tell_of_adjacent(ctx);
            if !self.neighbours.was_announced(peer, ctx.now()) {
                // Obituaries must be acknowledged, so they also find any others that have died.
                for leaf in self.routes.leaves().to_vec() {
                    self.link.send_urgently(ctx, leaf.endpoint, Body::Obituary { dead: peer });
                }
            }
        }
        self.stop_helping(ctx, peer);
        self.finish_joining_if_greeted(ctx);
        self.may_unpark = true;
    }

    fn refill_side_of(&mut self, ctx: &mut Ctx<P>, dead: Node) {
        if self.routes.leaves.is_full() {
            return;
        }
        if let Some(furthest) = self.routes.leaves.furthest_towards(dead.id) {
            self.greet(ctx, furthest);
        }
        // With most of a side gone, the leaves that are left may not know who lies beyond.
        let (clockwise, anticlockwise) = self.routes.leaves.sides();
        if clockwise.len().min(anticlockwise.len()) < self.routes.leaves.per_side() / 2 {
            self.greet_those_that_fit(ctx, &Vec::from_iter(self.routes.table()));
        }
    }
}
