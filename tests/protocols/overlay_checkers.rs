//! Each invariant of the overlay fires, and says what is wrong. `safeguards` has the rest.

use sandtable::overlay::Key;
use sandtable::overlay::check::{ClosestOwns, MulticastDelivery, RingConverges, TreesConverge};
use sandtable::overlay::facts::{
    Arrived, Attached, Child, Heard, Member, Multicast, MulticastId, Parent,
};
use sandtable::{Fault, Outcome, Trigger};

use crate::protocols::liar::{Liar, Liars, endpoint};
use crate::support::{assert_survived, failure, run};

const GROUP: Key = Key(7);

fn parent(peer: u32) -> Parent {
    Parent { group: GROUP, parent: Some(endpoint(peer)) }
}

#[test]
fn only_the_closest_peer_may_take_a_message() {
    let mut liars = Liars::before(ClosestOwns::default()).joined_near(GROUP);
    liars.claim(0, Arrived { key: GROUP }).claim(2, Arrived { key: GROUP });
    let expected = format!("peer 2 took a message for key {GROUP}, but peer 0 is closer");
    assert_eq!(liars.objection("closest-peer-owns"), expected);
}

#[test]
fn the_closest_peer_is_not_blamed_for_crashing_as_it_takes_a_message() {
    let mut liars = Liars::before(ClosestOwns::default()).joined_near(GROUP);
    liars.0.fault(Fault::crash(0).on(Trigger::observation(|_: &Arrived| true)));
    liars.claim(0, Arrived { key: GROUP }).claim(1, Arrived { key: GROUP });
    assert_survived(&liars.0.run());
}

#[test]
fn a_partition_excuses_a_wrong_delivery_only_for_the_repair_limit() {
    let mut liars = Liars::before(ClosestOwns::default()).joined_near(GROUP);
    liars.0.fault(Fault::partition(0).at("1s").lasting("1s")).at("1500ms", |sim| {
        sim.call(0, |_: &mut Liar, ctx| ctx.send(endpoint(1).address, ()));
    });
    liars.wait("181s").claim(1, Arrived { key: GROUP });
    liars.wait("2s").claim(2, Arrived { key: GROUP });
    assert!(liars.objection("closest-peer-owns").starts_with("peer 2 took"));
}

#[test]
fn a_partition_that_touched_no_message_excuses_nothing() {
    let mut liars = Liars::before(ClosestOwns::default()).joined_near(GROUP);
    liars.0.fault(Fault::partition(0).at("1s").lasting("1s"));
    liars.wait("1500ms").claim(1, Arrived { key: GROUP });
    assert!(liars.objection("closest-peer-owns").starts_with("peer 1 took"));
}

#[test]
fn nothing_is_asked_of_the_ring_before_any_peer_has_one() {
    Liars::before(RingConverges::default()).wait("5m").0.run().assert_pass();
}

#[test]
#[should_panic(expected = "no peer has ever run a")]
fn a_ring_that_is_not_pastrys_cannot_pass_for_a_whole_one() {
    Liars::before(RingConverges::default()).joined_near(GROUP).wait("5m").0.run().assert_pass();
}

#[test]
fn parents_may_not_form_a_cycle() {
    let mut liars = Liars::before(TreesConverge::default()).joined_near(GROUP);
    liars.claim(0, parent(1)).claim(1, parent(2)).claim(2, parent(0));
    assert!(liars.objection("trees-have-no-cycle").ends_with("peers [2, 0, 1] form a cycle"));
}

#[test]
fn a_member_needs_a_parent() {
    let mut liars = Liars::before(TreesConverge::default()).joined_near(GROUP);
    liars.claim(1, Member { group: GROUP, subscribed: true });
    let objection = liars.objection("trees-reach-members");
    assert!(objection.ends_with("peer 1 has no parent, and is not the root"), "{objection}");
}

#[test]
fn a_parent_must_forward_to_its_child() {
    let mut liars = Liars::before(TreesConverge::default()).joined_near(GROUP);
    liars.claim(1, parent(0)).claim(2, parent(0));
    liars.claim(0, Child { group: GROUP, child: endpoint(1), linked: true });
    let objection = liars.objection("trees-reach-members");
    assert!(objection.ends_with("peer 2 has peer 0 as its parent, which does not forward to it"));
}

/// Peers 1 and 2 are members, and only peer 1 has had the message.
fn half_delivered() -> (Liars, Heard) {
    let id = MulticastId { origin: endpoint(0), serial: 1 };
    let mut liars = Liars::before(MulticastDelivery::default()).joined_near(GROUP);
    liars.claim(1, Attached { group: GROUP }).claim(2, Attached { group: GROUP });
    liars.claim(0, Multicast { group: GROUP, id }).claim(1, Heard { group: GROUP, id });
    (liars, Heard { group: GROUP, id })
}

#[test]
fn every_member_must_get_a_message() {
    let objection = half_delivered().0.objection("multicast-reaches-all");
    assert!(objection.starts_with("peer 2 never got message 1 of peer 0"), "{objection}");
}

#[test]
fn no_member_may_get_a_message_twice() {
    let (mut liars, heard) = half_delivered();
    let objection = liars.claim(2, heard).claim(1, heard).objection("multicast-at-most-once");
    assert!(objection.starts_with("peer 1 got message 1 of peer 0"), "{objection}");
}

#[test]
fn lookups_that_the_deadline_cuts_short_are_a_stall() {
    let result =
        run("lookup", &["peers=4", "lookup={count=10,start=5s,over=10s}", "deadline=8.9s"]);
    let message = failure(&result.report, Outcome::Stalled, "lookups-finish");
    assert_eq!(message, "6 lookups had yet to begin, and 0 were under way");
}

#[test]
fn publishing_that_the_deadline_cuts_short_is_a_stall() {
    let result = run("multicast", &["peers=4", "multicast.members=2", "deadline=40s"]);
    let message = failure(&result.report, Outcome::Stalled, "multicast-finishes");
    assert!(message.ends_with("messages had yet to be published"), "{message}");
}
