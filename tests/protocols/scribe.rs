//! Trees grow, shrink and mend on Pastry.

use std::time::Duration;

use sandtable::overlay::{Key, Pastry, PastryConfig};
use sandtable::{Fault, PeerId};

use crate::protocols::chat::{Chat, GROUP, Payload};
use crate::support::{assert_survived, metric, passing};

const PEERS: u32 = 128;
/// Of evenly spaced peers, the closest to the group's key.
const ROOT: u32 = 43;
const MEMBERS: [u32; 6] = [2, 20, 44, 70, 99, 120];

/// A ring large enough for routes of two hops. A peer that joins later sits on the group's key.
fn chat() -> Chat<Pastry<Payload>> {
    let id_of = |PeerId(peer)| if peer < PEERS { Key(u128::from(peer) << 121) } else { GROUP };
    let founders = (0..PEERS).map(PeerId);
    let ring = PastryConfig::default().ids(id_of);
    let ring = ring.settled(1, founders, |_, _| Duration::from_millis(10));
    let mut chat = Chat::new(PEERS, move |birth| Pastry::with_config(birth, &ring));
    chat.subscribe(&MEMBERS);
    chat
}

fn forwarders(chat: &Chat<Pastry<Payload>>) -> Vec<u32> {
    let peers = chat.tree().into_iter().map(|(peer, _)| peer);
    peers.filter(|peer| *peer != ROOT && !MEMBERS.contains(peer)).collect()
}

#[test]
fn each_member_and_nobody_else_hears_a_message_once() {
    let mut chat = chat();
    assert!(!forwarders(&chat).is_empty());
    for publisher in [0, MEMBERS[0], ROOT] {
        assert_eq!(chat.audience_of(publisher), MEMBERS);
    }
    chat.sim.run().assert_pass();
}

#[test]
fn a_member_that_unsubscribes_hears_no_more_until_it_subscribes_again() {
    let mut chat = chat();
    chat.unsubscribe(&MEMBERS[..2]);
    assert_eq!(chat.audience_of(0), MEMBERS[2..]);
    chat.subscribe(&MEMBERS);
    assert_eq!(chat.audience_of(0), MEMBERS);
}

#[test]
fn a_forwarder_that_unsubscribes_still_forwards() {
    let mut chat = chat();
    let forwarders = forwarders(&chat);
    chat.subscribe(&forwarders);
    assert_eq!(chat.audience_of(0).len(), MEMBERS.len() + forwarders.len());
    chat.unsubscribe(&forwarders);
    assert_eq!(chat.audience_of(0), MEMBERS);
}

#[test]
fn branches_without_members_are_pruned() {
    let mut chat = chat();
    chat.unsubscribe(&[2, 20, 70, 99, 120]);
    assert_eq!(chat.tree(), [(ROOT, 1), (44, 0)]);
    chat.unsubscribe(&[44]);
    assert_eq!(chat.tree(), []);
}

#[test]
fn the_branches_of_crashed_members_wither() {
    let mut chat = chat();
    chat.sim.fault(Fault::crash(MEMBERS).at("2s"));
    chat.wait("1m");
    assert_eq!(chat.tree(), []);
}

#[test]
fn the_tree_mends_when_its_root_or_its_forwarders_crash() {
    for victims in [vec![ROOT], forwarders(&chat())] {
        let mut chat = chat();
        chat.sim.fault(Fault::crash(victims).at("2s"));
        chat.wait("1m");
        assert_eq!(chat.audience_of(0), MEMBERS);
        assert_survived(&chat.sim.run());
    }
}

#[test]
fn the_root_moves_to_a_closer_peer_that_joins() {
    let mut chat = chat();
    chat.sim.fault(Fault::join(1).at("2s"));
    chat.wait("10s");
    assert_eq!(chat.tree().last(), Some(&(PEERS, 1)), "the old root is its one child");
    assert_eq!(chat.audience_of(0), MEMBERS);
    assert_survived(&chat.sim.run());
}

#[test]
fn loss_duplication_and_reordering_change_no_delivery() {
    let network = "network={latency=\"10ms..100ms\",loss=0.1,duplicate=0.1,reorder=0.2}";
    let keys = ["peers=60", "multicast={groups=3,members=20,messages=10}", network];
    let result = passing("multicast", &keys);
    let counts = ["expected", "delivered", "duplicates"].map(|name| metric(&result, name));
    assert_eq!(counts, [600.0, 600.0, 0.0]);
}
