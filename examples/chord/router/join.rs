//! Joining. The owner of the newcomer's id gives up the keys before the newcomer takes them, so
//! that no key has two owners meanwhile.

use std::time::Duration;

use sandtable::actor::Message;
use sandtable::overlay::facts::Founded;
use sandtable::overlay::{Endpoint, Node, RingEvent};
use sandtable::{Address, Birth};

use super::greet::GREETING_INTERVAL;
use super::{Body, Chord, ChordConfig, Ctx, Errand, Timer};

const SEEK_INTERVAL: Duration = Duration::from_secs(1);
const SOUGHT_AT_ONCE: usize = 4;
/// After this many silent rounds, a newcomer may found a ring of its own.
const ROUNDS_TO_FOUND: u32 = 12;
const TIMEOUTS_PER_JOIN: u32 = 8;

pub(super) struct Joining {
    /// How long to wait before seeking; `None` for the peer that founds the ring.
    wait: Option<Duration>,
    founder: Address,
    silent_rounds: u32,
}

impl Joining {
    pub fn new(birth: &Birth, config: &ChordConfig) -> Self {
        let wait = match config.place_of(birth.peer()).filter(|_| birth.is_founding()) {
            Some(0) => None,
            place => Some(config.join_gap.saturating_mul(place.unwrap_or(0))),
        };
        Self { wait, founder: config.first_founder().address(), silent_rounds: 0 }
    }
}

impl<P: Message> Chord<P> {
    pub(super) fn enter(&mut self, ctx: &mut Ctx<P>) {
        match self.joining.wait {
            Some(wait) => ctx.set_timer(Timer::Seek, wait),
            None => self.found(ctx),
        }
    }

    fn found(&mut self, ctx: &mut Ctx<P>) {
        ctx.observe(Founded);
        self.serve(ctx);
    }

    pub(super) fn seek(&mut self, ctx: &mut Ctx<P>) {
        // The chance keeps newcomers that started together from all founding rings at once.
        if self.joining.silent_rounds >= ROUNDS_TO_FOUND && ctx.rng().chance(0.1) {
            return self.found(ctx);
        }
        self.joining.silent_rounds += 1;
        let strangers =
            Vec::from_iter((1..SOUGHT_AT_ONCE).flat_map(|_| self.roster.pick(ctx.rng())));
        for address in strangers.into_iter().chain([self.joining.founder]) {
            self.link.send_once(ctx, address, Body::Seek);
        }
        ctx.set_timer(Timer::Seek, SEEK_INTERVAL);
    }

    /// Joins through the first member to answer a round of seeking.
    pub(super) fn on_here(&mut self, ctx: &mut Ctx<P>, member: Endpoint) {
        if self.is_seeking() && std::mem::take(&mut self.joining.silent_rounds) > 0 {
            self.link.send(ctx, member, Body::Routed(self.parcel(self.table.me.id, Errand::Join)));
            ctx.set_timer(Timer::Seek, self.link.any_timeout() * TIMEOUTS_PER_JOIN);
        }
    }

    pub(super) fn welcome(&mut self, ctx: &mut Ctx<P>, joiner: Node) {
        let table = &mut self.table;
        let (id, successors) = (table.me.id, table.successors.clone());
        let predecessors = table.predecessors.clone();
        table.predecessors = table.list_from(joiner, &predecessors);
        if successors.is_empty() {
            table.successors.push(joiner);
        }
        self.link.send(ctx, joiner.endpoint, Body::Welcome { id, predecessors, successors });
    }

    pub(super) fn on_welcome(
        &mut self,
        ctx: &mut Ctx<P>,
        from: Node,
        predecessors: &[Node],
        successors: &[Node],
    ) {
        if self.is_seeking() {
            ctx.set_timer(Timer::Seek, GREETING_INTERVAL);
            let neighbours = [&[from][..], predecessors, successors].concat();
            let me = self.table.me.id;
            neighbours
                .iter()
                .filter(|node| node.id != me)
                .for_each(|&node| self.table.insert(node));
            self.greet(ctx, &self.table.neighbours());
        }
    }

    fn is_seeking(&self) -> bool {
        !self.table.joined && !self.greetings.under_way()
    }

    pub(super) fn serve(&mut self, ctx: &mut Ctx<P>) {
        self.table.joined = true;
        ctx.cancel_timer(Timer::Seek);
        self.events.push_back(RingEvent::Joined);
        self.begin_upkeep(ctx);
        for parcel in std::mem::take(&mut self.parked) {
            self.forward(ctx, parcel);
        }
    }
}
