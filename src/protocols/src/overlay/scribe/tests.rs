use sandtable_sim::actor::{PeerId, Recorder};

use super::*;
use crate::overlay::{Endpoint, Order, RingView};

const GROUP: Key = Key(7);

fn node(peer: u32) -> Node {
    Node { id: Key(peer.into()), endpoint: Endpoint { address: PeerId(peer).address(), life: 0 } }
}

/// A ring on which every key lies through one peer, or belongs to this one.
struct Through(Option<Node>);

impl RingView for Through {
    fn me(&self) -> Node {
        node(0)
    }
    fn owns(&self, _: Key) -> bool {
        self.0.is_none()
    }
    fn next_hop(&self, _: Key) -> Option<Node> {
        self.0
    }
    fn replica_set(&self, _: Key, _: usize) -> Vec<Node> {
        Vec::new()
    }
}

struct Peer {
    scribe: Scribe<u8>,
    view: Through,
    host: Recorder<Order<ScribeMessage<u8>>, ScribeTimer>,
}

impl Peer {
    fn routing_through(hop: Option<u32>) -> Self {
        Self { scribe: Scribe::default(), view: Through(hop.map(node)), host: Recorder::new() }
    }

    /// Gives each message that the call caused, as its receiver and its variant.
    fn act(&mut self, call: impl FnOnce(&mut Scribe<u8>, &mut Ctx<u8>)) -> Vec<String> {
        call(&mut self.scribe, &mut Ring::new(self.host.context(), &self.view));
        let describe = |(_, order)| match order {
            Order::Send(to, message) => {
                format!("{} {}", to.id.0, sandtable_sim::actor::type_path(&message))
            }
            Order::Route(..) => "route".to_owned(),
        };
        self.host.take_sent().into_iter().map(describe).collect()
    }

    fn hear(&mut self, from: u32, payload: ScribeMessage<u8>) -> Vec<String> {
        self.act(|scribe, ring| {
            scribe.on_event(ring, RingEvent::Direct { from: node(from), payload })
        })
    }
}

fn graft(serial: u32) -> ScribeMessage<u8> {
    ScribeMessage(Body::Graft { group: GROUP, serial })
}

fn grafted(serial: u32, is_root: bool) -> ScribeMessage<u8> {
    ScribeMessage(Body::Grafted { group: GROUP, serial, is_root })
}

fn prune(serial: u32) -> ScribeMessage<u8> {
    ScribeMessage(Body::Prune { group: GROUP, serial })
}

#[test]
fn a_forwarder_grafts_once_and_prunes_with_its_last_child() {
    let mut peer = Peer::routing_through(Some(9));
    assert_eq!(peer.hear(1, graft(1)), ["9 Graft"]);
    assert_eq!(peer.hear(2, graft(1)), [""; 0]);
    assert_eq!(peer.hear(9, grafted(1, true)), ["1 Grafted", "2 Grafted"]);
    assert_eq!(peer.hear(1, prune(2)), [""; 0]);
    assert_eq!(peer.hear(2, prune(2)), ["9 Prune"]);
}

#[test]
fn an_overtaken_graft_or_prune_changes_nothing() {
    let mut root = Peer::routing_through(None);
    root.hear(1, prune(2));
    root.hear(1, graft(1));
    assert_eq!(root.scribe.children(GROUP), 0);
    root.hear(1, graft(4));
    root.hear(1, prune(3));
    assert_eq!(root.scribe.children(GROUP), 1);
}

#[test]
fn a_member_finds_a_new_parent_when_the_old_one_fails() {
    let mut peer = Peer::routing_through(Some(9));
    assert_eq!(peer.act(|scribe, ring| scribe.subscribe(ring, GROUP)), ["9 Graft"]);
    peer.view = Through(Some(node(8)));
    let failure = RingEvent::Failed(node(9).endpoint);
    assert_eq!(peer.act(|scribe, ring| scribe.on_event(ring, failure)), ["8 Graft"]);
}

#[test]
fn a_member_at_the_root_moves_up_to_it_and_follows_it_when_it_moves() {
    let root = || ScribeMessage(Body::Root { group: GROUP, has_room: true });
    let mut peer = Peer::routing_through(Some(9));
    assert_eq!(peer.act(|scribe, ring| scribe.subscribe_at_root(ring, GROUP)), ["9 Graft"]);
    assert_eq!(peer.hear(9, grafted(1, false)), ["route"]);
    assert_eq!(peer.hear(8, root()), ["8 Graft"]);
    assert_eq!(peer.hear(8, grafted(2, true)), [""; 0]);
    assert_eq!(peer.act(|scribe, ring| scribe.refresh(ring)), ["8 Keep"]);
    assert_eq!(peer.act(|scribe, ring| scribe.refresh(ring)), ["9 Prune", "8 Keep"]);
    assert_eq!(peer.hear(8, grafted(4, false)), ["route"]);
    assert_eq!(peer.act(|scribe, ring| scribe.refresh(ring)), ["route", "8 Keep"]);
    assert_eq!(peer.hear(7, root()), ["7 Graft"]);
}

#[test]
fn a_member_that_moves_up_keeps_its_old_parent_until_a_message_has_come_both_ways() {
    let forward = |serial| {
        let id = MulticastId { origin: node(8).endpoint, serial };
        ScribeMessage(Body::Forward { group: GROUP, id, body: 0 })
    };
    let mut peer = Peer::routing_through(Some(9));
    peer.act(|scribe, ring| scribe.subscribe_at_root(ring, GROUP));
    peer.hear(9, grafted(1, false));
    peer.hear(8, ScribeMessage(Body::Root { group: GROUP, has_room: true }));
    peer.hear(8, grafted(2, true));
    assert_eq!(peer.hear(8, forward(2)), [""; 0]);
    assert_eq!(peer.hear(9, forward(1)), [""; 0]);
    assert_eq!(peer.hear(9, forward(2)), ["9 Prune"]);
}

#[test]
fn a_root_turns_a_crowd_away_and_those_stay_where_they_are() {
    let mut root = Peer::routing_through(None);
    let mut ring = Ring::new(root.host.context(), &root.view);
    (1..=100).for_each(|member| root.scribe.on_find_root(&mut ring, GROUP, node(member)));
    let is_invitation = |(_, order): &_| {
        matches!(order, Order::Send(_, ScribeMessage(Body::Root { has_room: true, .. })))
    };
    assert_eq!(root.host.take_sent().into_iter().filter(is_invitation).count(), 24);

    let mut peer = Peer::routing_through(Some(9));
    peer.act(|scribe, ring| scribe.subscribe_at_root(ring, GROUP));
    peer.hear(9, grafted(1, false));
    assert_eq!(peer.hear(8, ScribeMessage(Body::Root { group: GROUP, has_room: false })), [""; 0]);
    assert_eq!(peer.act(|scribe, ring| scribe.refresh(ring)), ["9 Keep"]);
}

#[test]
fn a_root_that_has_moved_tells_its_children() {
    let mut peer = Peer::routing_through(None);
    assert_eq!(peer.hear(1, graft(1)), ["1 Grafted"]);
    peer.view = Through(Some(node(9)));
    assert_eq!(peer.act(|it, ring| it.on_event(ring, RingEvent::NeighboursChanged)), ["9 Graft"]);
    assert_eq!(peer.hear(9, grafted(1, true)), ["1 Grafted"]);
}

#[test]
fn a_silent_child_expires() {
    let mut root = Peer::routing_through(None);
    root.hear(1, graft(1));
    let mut refreshes = 0;
    while let Some(timer) = root.host.fire_next_timer() {
        root.act(|scribe, ring| scribe.on_timer(ring, timer));
        refreshes += 1;
    }
    assert_eq!((refreshes, root.scribe.groups().count()), (5, 0));
}
