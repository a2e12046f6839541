//! Chord (Stoica and others, 2001): a key belongs to the first peer at or after it on the ring.
//!
//! Beyond the paper, hops are acknowledged, a joiner is handed its keys by their owner, and peers
//! keep a list of predecessors too. So a key has one owner through joins and crashes.

mod check;
mod config;
mod forward;
mod greet;
mod join;
mod message;
mod stabilise;
mod table;

use std::any::Any;
use std::collections::VecDeque;
use std::time::Duration;

pub use check::ChordConverges;
pub use config::ChordConfig;
use greet::Greetings;
use join::Joining;
pub use message::{Body, Errand, Parcel, Timer};
use sandtable::actor::Message;
use sandtable::overlay::{
    Dht, Endpoint, Frame, Key, KeyRouting, Link, LinkEvent, Node, Order, Ownership, RingEvent,
    RingView,
};
use sandtable::{Address, Birth, Context, Roster};
pub use table::Table;

/// The message type of a simulation whose Chord peers carry payloads `P`.
pub type ChordMessage<P> = Frame<Body<P>>;

type Ctx<'a, P> = Context<'a, ChordMessage<P>, Timer>;

/// One peer's Chord.
pub struct Chord<P> {
    table: Table,
    link: Link<Body<P>>,
    roster: Roster,
    period: Duration,
    joining: Joining,
    greetings: Greetings,
    /// The finger that was last renewed.
    turn: u32,
    /// The predecessors and successors as the neighbours last heard them.
    last_spread: (Vec<Node>, Vec<Node>),
    /// What waits until this peer has joined.
    parked: Vec<Parcel<P>>,
    serial: u64,
    delivered: VecDeque<(Endpoint, u64)>,
    events: VecDeque<RingEvent<P>>,
}

impl<P: Message> Chord<P> {
    fn new(birth: &Birth, config: &ChordConfig) -> Self {
        let id = config.id_of(birth.seed(), birth.peer());
        let me = Node { id, endpoint: Endpoint::of(birth) };
        Self {
            table: Table::new(me),
            link: Link::new(me.endpoint, config.patience),
            roster: birth.group(),
            period: config.period.max(Duration::from_millis(10)),
            joining: Joining::new(birth, config),
            greetings: Greetings::default(),
            turn: 0,
            last_spread: Default::default(),
            parked: Vec::new(),
            serial: 0,
            delivered: VecDeque::new(),
            events: VecDeque::new(),
        }
    }

    /// Acts on all that the link has to tell, and on what follows from that.
    fn hear_link(&mut self, ctx: &mut Ctx<P>) {
        while let Some(event) = self.link.poll_event() {
            match event {
                LinkEvent::Received(from, body) => self.on_body(ctx, from, body),
                LinkEvent::Doubted(peer) if self.table.joined => self.route_round(ctx, peer),
                LinkEvent::Failed(peer, unacknowledged) => {
                    self.on_failure(ctx, peer);
                    self.forward_again(ctx, unacknowledged);
                }
                _ => {}
            }
            self.spread_changes(ctx);
        }
    }

    fn on_body(&mut self, ctx: &mut Ctx<P>, endpoint: Endpoint, body: Body<P>) {
        let from = |id| Node { id, endpoint };
        match body {
            Body::Routed(parcel) => self.forward(ctx, parcel),
            Body::Direct { id, body } => {
                self.events.push_back(RingEvent::Direct { from: from(id), payload: body });
            }
            Body::Here => self.on_here(ctx, endpoint),
            Body::Welcome { id, predecessors, successors } => {
                self.on_welcome(ctx, from(id), &predecessors, &successors);
            }
            Body::Hello { id } => self.on_hello(ctx, from(id)),
            Body::Met { id, neighbours } => self.on_met(ctx, from(id), &neighbours),
            Body::Goodbye => self.link.give_up_on(ctx, endpoint),
            _ if !self.table.joined => {}
            Body::Seek => self.link.send_once(ctx, endpoint.address, Body::Here),
            Body::Notify { id, predecessors } => self.on_notify(ctx, from(id), &predecessors),
            Body::Neighbours { id, predecessor, successors } => {
                self.on_neighbours(ctx, from(id), predecessor, &successors);
            }
            Body::Found { id } => self.on_found(ctx, from(id)),
        }
    }
}

impl<P: Message> RingView for Chord<P> {
    fn me(&self) -> Node {
        self.table.me
    }

    fn owns(&self, key: Key) -> bool {
        self.table.owns(key)
    }

    /// Scribe's trees follow fingers backwards. A route's last hop passes the key, and an edge like
    /// that could close a cycle once a joiner has taken the key over.
    fn next_hop(&self, key: Key) -> Option<Node> {
        self.table.hop_back(key).filter(|_| self.table.joined && !self.owns(key))
    }

    fn replica_set(&self, key: Key, count: usize) -> Vec<Node> {
        let Table { me, successors, predecessors, .. } = &self.table;
        let mut nodes = [&[*me][..], successors, predecessors].concat();
        nodes.sort_by_key(|node| (Ownership::SUCCESSOR.rank(key, node.id), !node.endpoint.life));
        nodes.dedup_by_key(|node| node.id);
        nodes.truncate(count);
        nodes
    }
}

impl<P: Message> KeyRouting for Chord<P> {
    type Payload = P;
    type Message = ChordMessage<P>;
    type Timer = Timer;

    fn on_start(&mut self, ctx: &mut Ctx<P>) {
        self.enter(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<P>, from: Address, frame: ChordMessage<P>) {
        self.link.on_frame(ctx, from, frame);
        self.hear_link(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<P>, timer: Timer) {
        match timer {
            Timer::Link(timer) => self.link.on_timer(ctx, timer),
            Timer::Seek if self.greetings.under_way() => self.greet_again(ctx),
            Timer::Seek => self.seek(ctx),
            Timer::Upkeep => self.keep_up(ctx),
        }
        self.hear_link(ctx);
    }

    fn on_order(&mut self, ctx: &mut Ctx<P>, order: Order<P>) {
        let me = self.table.me;
        match order {
            Order::Route(key, body) => {
                self.serial += 1;
                self.forward(ctx, self.parcel(key, Errand::Deliver { serial: self.serial, body }));
            }
            Order::Send(to, payload) if to == me => {
                self.events.push_back(RingEvent::Direct { from: me, payload });
            }
            Order::Send(to, body) => {
                self.link.send(ctx, to.endpoint, Body::Direct { id: me.id, body })
            }
        }
        self.hear_link(ctx);
    }

    fn on_leave(&mut self, ctx: &mut Ctx<P>) {
        for neighbour in self.table.successor().into_iter().chain(self.table.predecessor()) {
            self.link.send_once(ctx, neighbour.endpoint.address, Body::Goodbye);
        }
    }

    fn poll_event(&mut self) -> Option<RingEvent<P>> {
        self.events.pop_front()
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.table);
    }
}
