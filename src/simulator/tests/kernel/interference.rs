//! What a checker is told of the faults that hit.

use std::time::Duration;

use sandtable_sim::{Fault, Instant, PeerId, Sim};

use crate::probe::*;

/// Peer 0 sends peer 1 a note every 100 ms for 10 s. Peer 2 is idle.
fn after(fault: Fault) -> Sim<Message> {
    let mut sim = probes(3);
    sim.fault(fault).notes(0, 1, (0..100).map(|tenth| 100 * tenth + 50));
    assert!(sim.run_for("20s"));
    sim
}

fn between(sim: &Sim<Message>, other: u32, since: u64) -> (u32, Duration) {
    let it = sim.view().interference(PeerId(0), PeerId(other), Instant::ZERO + ms(since));
    (it.lost, it.delay)
}

#[test]
fn a_fault_that_hits_nothing_leaves_the_run_calm() {
    for fault in
        [Fault::restart(0), Fault::partition(2), Fault::hold(2).lasting("1s"), Fault::slow(0, 9.0)]
    {
        let sim = after(fault.at("1s"));
        let view = sim.view();
        assert_eq!((view.last_fault(), view.last_deception()), (None, None));
        assert_eq!(view.calm_since(), Some(Instant::ZERO));
    }
}

#[test]
fn losses_are_counted_for_their_own_link_and_time() {
    for fault in [Fault::partition(1), Fault::hold(1), Fault::loss(1, 1.0)] {
        let sim = after(fault.at("1s").lasting("300ms"));
        assert_eq!(between(&sim, 1, 0), (3, Duration::ZERO));
        assert_eq!(
            [between(&sim, 1, 1100).0, between(&sim, 1, 1300).0, between(&sim, 2, 0).0],
            [2, 0, 0]
        );
    }
}

#[test]
fn delays_pauses_and_clocks_count_for_as_much_as_they_hold_up() {
    let delay = |fault: Fault, since| between(&after(fault.at("1s").lasting("2s")), 1, since).1;
    assert_eq!(delay(Fault::delay(1, "70ms", "70ms"), 0), ms(140));
    assert_eq!(delay(Fault::pause(1), 0), ms(1940));
    assert_eq!(delay(Fault::clock(1, 1_000_000, 0.0), 0), ms(2));
    assert_eq!(delay(Fault::clock(1, 0, 0.25), 2000), ms(250));
    assert_eq!(delay(Fault::pause(1), 4000), Duration::ZERO);
}

#[test]
fn a_brief_fault_can_be_passed_over() {
    let sim = after(Fault::partition(1).at("1s").lasting("300ms"));
    let calm = |harmless| sim.view().calm_since_ignoring(ms(harmless)).unwrap().as_secs_f64();
    assert_eq!([calm(299), calm(300)], [1.3, 0.0]);
}

#[test]
fn faults_that_follow_closely_hinder_as_one() {
    let sim = after(Fault::partition(1).at("1s").lasting("1s").every("3s").times(3));
    let until = |gap| sim.view().hindered_until(Instant::ZERO + ms(1500), ms(gap)).as_secs_f64();
    assert_eq!([until(1999), until(2000)], [2.0, 8.0]);
}
