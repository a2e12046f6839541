//! Keeps the neighbour lists and the fingers right.
//!
//! A peer becomes the nearest neighbour by speaking for itself, or when all nearer ones fail.

use std::time::Duration;

use sandtable::actor::Message;
use sandtable::overlay::facts::Suspected;
use sandtable::overlay::{Endpoint, Key, Node, RingEvent};

use super::table::is_on_arc;
use super::{Body, Chord, Ctx, Errand, Timer};

impl<P: Message> Chord<P> {
    pub(super) fn begin_upkeep(&mut self, ctx: &mut Ctx<P>) {
        self.find_missing_fingers(ctx);
        let first = ctx.rng().duration(Duration::ZERO..self.period);
        ctx.set_timer(Timer::Upkeep, first);
    }

    pub(super) fn keep_up(&mut self, ctx: &mut Ctx<P>) {
        self.table.successor().into_iter().for_each(|successor| self.notify(ctx, successor));
        self.find_missing_fingers(ctx);
        // The fingers are renewed in turn, and the last turn goes to looking for another ring.
        let levels = self.table.levels();
        self.turn =
            if self.turn < levels.end { levels.start.max(self.turn + 1) } else { levels.start };
        if levels.contains(&self.turn) {
            self.find_finger(ctx, self.turn);
        } else if let Some(stranger) = self.roster.pick(ctx.rng()) {
            let just_ahead = Key(self.table.me.id.0.wrapping_add(1));
            self.link.send_once(ctx, stranger, Body::Routed(self.parcel(just_ahead, Errand::Find)));
        }
        ctx.set_timer(Timer::Upkeep, self.period);
    }

    fn find_missing_fingers(&mut self, ctx: &mut Ctx<P>) {
        for level in self.table.levels() {
            if !self.table.has_finger(level) {
                self.find_finger(ctx, level);
            }
        }
    }

    fn find_finger(&mut self, ctx: &mut Ctx<P>, level: u32) {
        let start = Key(self.table.me.id.0.wrapping_add(1 << level));
        self.forward(ctx, self.parcel(start, Errand::Find));
    }

    pub(super) fn on_found(&mut self, ctx: &mut Ctx<P>, owner: Node) {
        self.table.set_finger(owner);
        self.notify_if_nearer(ctx, owner);
    }

    fn notify(&mut self, ctx: &mut Ctx<P>, to: Node) {
        let (id, predecessors) = (self.table.me.id, self.table.predecessors.clone());
        self.link.send(ctx, to.endpoint, Body::Notify { id, predecessors });
    }

    fn notify_if_nearer(&mut self, ctx: &mut Ctx<P>, node: Node) {
        if self.could_succeed(node) && self.table.successor() != Some(node) {
            self.notify(ctx, node);
        }
    }

    /// Whether a peer is the successor, or lies before it.
    fn could_succeed(&self, node: Node) -> bool {
        let me = self.table.me.id;
        node.id != me && self.table.successor().is_none_or(|next| is_on_arc(me, node.id, next.id))
    }

    fn tell_neighbours(&mut self, ctx: &mut Ctx<P>, to: Node) {
        let (id, predecessor) = (self.table.me.id, self.table.predecessor());
        let successors = self.table.successors.clone();
        self.link.send(ctx, to.endpoint, Body::Neighbours { id, predecessor, successors });
    }

    pub(super) fn on_notify(&mut self, ctx: &mut Ctx<P>, from: Node, predecessors: &[Node]) {
        match self.table.predecessor() {
            // The sender would not be here if it knew that predecessor to be alive.
            Some(last) if last.id != from.id && !is_on_arc(last.id, from.id, self.table.me.id) => {
                self.link.probe(ctx, last.endpoint);
                self.table.insert(from);
            }
            _ => self.table.predecessors = self.table.list_from(from, predecessors),
        }
        if self.table.successors.is_empty() {
            self.table.successors.push(from);
        }
        self.tell_neighbours(ctx, from);
    }

    pub(super) fn on_neighbours(
        &mut self,
        ctx: &mut Ctx<P>,
        from: Node,
        predecessor: Option<Node>,
        successors: &[Node],
    ) {
        if self.could_succeed(from) {
            self.table.successors = self.table.list_from(from, successors);
        } else if let Some(next) = self.table.successor() {
            self.link.probe(ctx, next.endpoint);
        }
        if self.table.predecessors.is_empty() {
            self.table.predecessors.push(from);
        }
        predecessor.into_iter().for_each(|node| self.notify_if_nearer(ctx, node));
    }

    pub(super) fn on_failure(&mut self, ctx: &mut Ctx<P>, peer: Endpoint) {
        ctx.observe(Suspected { endpoint: peer });
        self.table.forget(|node| node.endpoint == peer);
        self.events.push_back(RingEvent::Failed(peer));
        self.stop_awaiting(ctx, peer);
    }

    /// Passes a changed list on at once. Who owns a dead peer's keys depends on how fresh they are.
    pub(super) fn spread_changes(&mut self, ctx: &mut Ctx<P>) {
        let (table, (behind, ahead)) = (&self.table, &self.last_spread);
        if !table.joined || (&table.predecessors, &table.successors) == (behind, ahead) {
            return;
        }
        let for_successor =
            table.predecessors != *behind || table.successors.first() != ahead.first();
        let for_predecessor =
            table.successors != *ahead || table.predecessors.first() != behind.first();
        self.last_spread = (table.predecessors.clone(), table.successors.clone());
        self.events.push_back(RingEvent::NeighboursChanged);
        if let Some(successor) = self.table.successor().filter(|_| for_successor) {
            self.notify(ctx, successor);
        }
        if let Some(predecessor) = self.table.predecessor().filter(|_| for_predecessor) {
            self.tell_neighbours(ctx, predecessor);
        }
    }
}
