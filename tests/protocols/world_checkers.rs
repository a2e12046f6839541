//! Each invariant of the world fires, and says what is wrong. `budget` and `recovery` have the rest.

use std::rc::Rc;

use sandtable::actor::Shared;
use sandtable::overlay::check::REPAIR_LIMIT;
use sandtable::world::check::{
    CamerasFollow, Census, Custody, MatchesReference, OneMaster, StepBarrier, Survival,
};
use sandtable::world::facts::{Began, Computed, Held, Looking, Mastery, Published, Released, Saw};
use sandtable::world::{Plan, State, World};

use crate::protocols::liar::Liars;
use crate::protocols::strip::{Strip, Walker, region, walkers};

const LEFT_END: Looking = Looking { view: [[0.0, 0.0], [5.0, 1.0]] };

/// One step, with two replicas. With two regions, walkers 1 and 2 are in the first.
fn plan(regions: u16) -> Rc<Plan<Strip>> {
    Rc::new(Plan::new(Strip, [regions, 1], 1, 2).unwrap())
}

fn after_one_step() -> Vec<Walker> {
    Strip.step(1, &walkers(), &[]).entities
}

fn computed(x: u16, walkers: &[Walker]) -> Computed<Walker> {
    let entities = Shared::new(walkers.to_vec());
    Computed { region: region(x), step: 1, cost: Default::default(), entities }
}

fn saw(x: u16, step: u32, walkers: &[Walker]) -> Saw<Walker> {
    Saw { state: State::new(region(x), step, Shared::new(walkers.to_vec())) }
}

fn held(x: u16, step: u32) -> Held {
    Held { region: region(x), step, durable: true }
}

#[test]
fn a_wrong_step_is_named_with_its_region_and_entity() {
    let truth = after_one_step();
    let lies: [(&[Walker], _); 3] = [
        (&[truth[2], Walker { met: 99, ..truth[3] }], "entity 4 is Walker"),
        (&truth[3..], "entity 3 is missing"),
        (&truth[1..], "entity 2 should not be there"),
    ];
    for (lie, difference) in lies {
        let mut liars = Liars::before(MatchesReference::new(plan(2), walkers()));
        liars.claim(0, computed(0, &truth[..2])).claim(1, computed(1, lie));
        let objection = liars.objection("world-matches-reference");
        let expected = format!("the worlds part at step 1 in region 1,0, on peer 1: {difference}");
        assert!(objection.starts_with(&expected), "{objection}");
    }
}

#[test]
fn rules_may_not_move_an_entity_further_than_they_declare() {
    let sprinter = Walker { id: 9, x: 0.0, pace: 5.0, met: 0 };
    let mut liars = Liars::before(MatchesReference::new(plan(1), vec![sprinter]));
    let objection = liars.claim(0, computed(0, &[sprinter])).objection("rules-keep-their-contract");
    assert!(objection.starts_with("at step 1, entity 9 moved from [0.0, 0.0] to [5.0, 0.0]"));
}

#[test]
fn a_double_cannot_stand_in_for_the_missing_whatever_the_ids() {
    for ids in [[5, 6, 7], [5, 60, u64::MAX]] {
        let [one, two, three] = ids.map(|id| Walker { id, ..walkers()[0] });
        let claim = |found: &[Walker]| {
            let mut liars = Liars::before(Census::new(plan(1), &[one, two, three]));
            liars.claim(0, computed(0, found));
            liars
        };
        claim(&[one, two, three]).0.run().assert_pass();
        let objection = claim(&[one, one, three]).objection("entity-exists-once");
        assert!(objection.contains("entity 5 exists 2 times"), "{objection}");
    }
}

#[test]
fn an_entity_may_neither_vanish_nor_double_nor_appear() {
    let all = walkers();
    let lies: [(&[Walker], _); 3] = [
        (&all[3..], "entity 3 is in no region"),
        (&all[1..], "entity 2 exists 2 times: in region 0,0 and region 1,0"),
        (
            &[all[2], all[3], Walker { id: 5, ..all[3] }],
            "entity 5 has appeared from nowhere in region 1,0",
        ),
    ];
    for (lie, miscount) in lies {
        let mut liars = Liars::before(Census::new(plan(2), &all));
        liars.claim(0, computed(0, &all[..2])).claim(1, computed(1, lie));
        assert_eq!(liars.objection("entity-exists-once"), format!("at step 1, {miscount}"));
    }
}

#[test]
fn a_step_needs_its_inputs_on_the_same_peer() {
    let mut liars = Liars::before(StepBarrier::new(&plan(2)));
    liars.claim(0, held(0, 0)).claim(1, held(1, 0)).claim(0, Began { region: region(0), step: 1 });
    let expected = "at 0s, peer 0 began step 1 of region 0,0 without step 0 of region 1,0";
    assert_eq!(liars.objection("inputs-before-step"), expected);
}

#[test]
fn one_peer_is_one_copy_however_often_it_says_so_and_memory_is_none() {
    let mut liars = Liars::before(Custody::new(&plan(1)));
    liars.claim(0, held(0, 0)).claim(0, held(0, 0)).claim(1, Held { durable: false, ..held(0, 0) });
    liars.claim(0, Published { region: region(0), step: 0 });
    let expected = "peer 0 published step 0 of region 0,0, which only peer 0 had stored, not 2";
    assert_eq!(liars.objection("replicated-before-use"), expected);
}

#[test]
fn a_state_may_go_only_once_the_second_after_it_exists() {
    let released = |step| Released { region: region(0), step };
    let mut liars = Liars::before(Custody::new(&plan(1)));
    liars.claim(0, held(0, 0)).claim(0, held(0, 1)).claim(1, held(0, 2));
    liars.claim(0, released(0)).claim(0, released(1));
    let expected = "peer 0 deleted step 1 of region 0,0 before step 3 existed";
    assert_eq!(liars.objection("kept-until-superseded"), expected);
}

fn mastered_by(masters: &[u32]) -> Liars {
    let checker = OneMaster::new(&plan(1), REPAIR_LIMIT);
    let mut liars = Liars::before(checker).joined_near(region(0).key());
    for &peer in masters {
        liars.claim(peer, Mastery { region: region(0), taken: true });
    }
    liars
}

#[test]
fn a_region_must_end_up_with_the_closest_peer_alone() {
    for (masters, named) in [(&[][..], "nobody"), (&[1], "peer 1"), (&[0, 2], "peers [0, 2]")] {
        let objection = mastered_by(masters).objection("one-master");
        let expected = format!("region 0,0 is mastered by {named}, but the closest is peer 0");
        assert!(objection.ends_with(&expected), "{objection}");
    }
}

#[test]
fn a_master_may_not_resign_while_nothing_fails() {
    let mut liars = mastered_by(&[0]);
    liars.wait("181s").claim(0, Mastery { region: region(0), taken: false });
    let expected = "peer 0 gave up region 0,0, though no closer peer had come or gone";
    assert_eq!(liars.objection("master-keeps-region"), expected);
}

#[test]
fn a_camera_may_not_show_a_false_state() {
    let mut liars = Liars::before(MatchesReference::new(plan(1), walkers()));
    liars.claim(2, saw(0, 1, &after_one_step())).claim(2, saw(0, 1, &walkers()));
    let objection = liars.objection("cameras-see-true-states");
    assert!(objection.starts_with("peer 2's camera shows step 1 of region 0,0, where entity 1"));
}

#[test]
fn a_camera_may_not_show_what_is_out_of_view() {
    let mut liars = Liars::before(CamerasFollow::new(&plan(2), REPAIR_LIMIT));
    liars.claim(2, LEFT_END).claim(2, saw(0, 0, &[])).claim(2, saw(1, 0, &[]));
    let expected = "peer 2's camera shows region 1,0, which is not in its view";
    assert_eq!(liars.objection("cameras-see-their-view"), expected);
}

#[test]
fn a_camera_must_come_to_show_the_last_step() {
    let mut liars = Liars::before(CamerasFollow::new(&plan(1), REPAIR_LIMIT));
    liars.0.monitor(Survival::new(&plan(1), REPAIR_LIMIT));
    liars.claim(0, held(0, 0)).claim(2, LEFT_END).claim(2, saw(0, 0, &[])).wait("1s");
    liars.claim(0, Published { region: region(0), step: 1 });
    let objection = liars.objection("cameras-catch-up");
    assert!(objection.ends_with("peer 2's camera does not show the last step of region 0,0"));
}
