//! Scribe and the world run on a DHT that is not Pastry: a static full mesh.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use sandtable::actor::Message;
use sandtable::overlay::check::REPAIR_LIMIT;
use sandtable::overlay::{
    Endpoint, Key, KeyRouting, Node, OnRing, OnScribe, Order, Ownership, RingEvent, RingView,
};
use sandtable::world::check::{Census, Custody, MatchesReference, Survival};
use sandtable::world::{Handout, Lockstep, Plan};
use sandtable::{Address, Birth, Context, PeerId, Sim};

use crate::protocols::chat::Chat;
use crate::protocols::strip::{Strip, walkers};

struct Mesh<P> {
    me: Node,
    nodes: Vec<Node>,
    events: VecDeque<RingEvent<P>>,
}

/// A payload, with its key if it is routed.
type Parcel<P> = (Option<Key>, P);

impl<P> Mesh<P> {
    fn new(birth: &Birth) -> Self {
        let node = |address| Node {
            id: Key::of_peer(birth.seed(), PeerId::at(address)),
            endpoint: Endpoint { address, life: 0 },
        };
        let nodes = birth.group().iter().map(node).collect();
        Self { me: node(birth.address()), nodes, events: VecDeque::new() }
    }
}

impl<P> RingView for Mesh<P> {
    fn me(&self) -> Node {
        self.me
    }

    fn owns(&self, key: Key) -> bool {
        self.next_hop(key).is_none()
    }

    fn next_hop(&self, key: Key) -> Option<Node> {
        self.replica_set(key, 1).pop().filter(|&owner| owner != self.me)
    }

    fn replica_set(&self, key: Key, count: usize) -> Vec<Node> {
        let mut nodes = self.nodes.clone();
        nodes.sort_by_key(|node| key.remoteness(node.id));
        nodes.truncate(count);
        nodes
    }
}

impl<P: Message> KeyRouting for Mesh<P> {
    type Payload = P;
    type Message = Parcel<P>;
    type Timer = ();

    fn on_start(&mut self, _: &mut Context<Parcel<P>, ()>) {
        self.events.push_back(RingEvent::Joined);
    }

    fn on_message(&mut self, _: &mut Context<Parcel<P>, ()>, from: Address, parcel: Parcel<P>) {
        let from = self.nodes[PeerId::at(from).index()];
        self.events.push_back(match parcel {
            (Some(key), payload) => RingEvent::Routed { key, origin: from, hops: 1, payload },
            (None, payload) => RingEvent::Direct { from, payload },
        });
    }

    fn on_timer(&mut self, _: &mut Context<Parcel<P>, ()>, (): ()) {}

    fn on_order(&mut self, ctx: &mut Context<Parcel<P>, ()>, order: Order<P>) {
        let (to, parcel) = match order {
            Order::Route(key, payload) => (self.replica_set(key, 1)[0], (Some(key), payload)),
            Order::Send(to, payload) => (to, (None, payload)),
        };
        ctx.send(to.endpoint.address, parcel);
    }

    fn poll_event(&mut self) -> Option<RingEvent<P>> {
        self.events.pop_front()
    }
}

#[test]
fn scribe_runs_on_a_mesh() {
    let mut chat = Chat::new(6, Mesh::new);
    chat.subscribe(&[1, 3, 4]);
    assert_eq!(chat.audience_of(0), [1, 3, 4]);
    chat.unsubscribe(&[3]);
    assert_eq!(chat.audience_of(4), [1, 4]);
    chat.sim.run().assert_pass();
}

#[test]
fn the_world_runs_on_a_mesh() {
    let plan = Rc::new(Plan::new(Strip, [4, 1], 30, 2).unwrap());
    let founders = [0, 1, 2, 3].map(|peer| (PeerId(peer), Key::of_peer(1, PeerId(peer))));
    let handout =
        Handout::new(&plan, &walkers(), &founders, Ownership::CLOSEST, Duration::ZERO).unwrap();
    let mut sim = Sim::new(1);
    sim.monitor(MatchesReference::new(Rc::clone(&plan), walkers())).monitor(Custody::new(&plan));
    sim.monitor(Census::new(Rc::clone(&plan), &walkers()));
    sim.monitor(Survival::new(&plan, REPAIR_LIMIT));
    sim.spawn_many(4, move |birth| {
        let lockstep = Lockstep::new(Rc::clone(&plan), handout.take(birth));
        OnRing::new(Mesh::new(birth), OnScribe::new(lockstep))
    });
    sim.run().assert_pass();
    assert_eq!(sim.monitor_mut::<Census<Strip>>().unwrap().tally().steps, 30);
}
