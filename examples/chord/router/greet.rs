//! A welcomed peer greets all its neighbours before it serves. Two that join at once greet someone
//! in common, so the later learns of the earlier, and the ring holds even if all between them die.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable::actor::Message;
use sandtable::overlay::{Endpoint, Node};

use super::{Body, Chord, Ctx, Timer};

pub(super) const GREETING_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Greetings {
    sent: BTreeSet<Endpoint>,
    unanswered: BTreeSet<Endpoint>,
}

impl Greetings {
    pub fn under_way(&self) -> bool {
        !self.unanswered.is_empty()
    }
}

impl<P: Message> Chord<P> {
    pub(super) fn greet(&mut self, ctx: &mut Ctx<P>, nodes: &[Node]) {
        for &node in nodes {
            if self.table.has_room_for(node) && self.greetings.sent.insert(node.endpoint) {
                self.greetings.unanswered.insert(node.endpoint);
                self.link.send(ctx, node.endpoint, Body::Hello { id: self.table.me.id });
            }
        }
    }

    /// An answer is dropped if its sender wrongly takes this peer for dead.
    pub(super) fn greet_again(&mut self, ctx: &mut Ctx<P>) {
        for peer in self.greetings.unanswered.clone() {
            self.link.send(ctx, peer, Body::Hello { id: self.table.me.id });
        }
        ctx.set_timer(Timer::Seek, GREETING_INTERVAL);
    }

    pub(super) fn on_hello(&mut self, ctx: &mut Ctx<P>, from: Node) {
        let (id, neighbours) = (self.table.me.id, self.table.neighbours());
        self.table.insert(from);
        self.link.send(ctx, from.endpoint, Body::Met { id, neighbours });
    }

    pub(super) fn on_met(&mut self, ctx: &mut Ctx<P>, from: Node, neighbours: &[Node]) {
        if self.greetings.under_way() {
            self.table.insert(from);
            self.greet(ctx, neighbours);
            self.stop_awaiting(ctx, from.endpoint);
        }
    }

    /// A peer has answered or died.
    pub(super) fn stop_awaiting(&mut self, ctx: &mut Ctx<P>, peer: Endpoint) {
        if self.greetings.unanswered.remove(&peer) && !self.greetings.under_way() {
            self.greetings.sent.clear();
            match self.table.successor() {
                Some(_) => self.serve(ctx),
                None => self.seek(ctx),
            }
        }
    }
}
