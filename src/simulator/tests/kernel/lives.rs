//! Crashes, restarts, leaves and joins.

use sandtable_sim::{Fault, PeerId, Target};

use crate::probe::*;

#[test]
fn a_crashed_peer_hears_nothing_and_restarts_with_no_memory() {
    let mut sim = probes(2);
    sim.fault(Fault::crash(1).at("50ms").lasting("100ms")).notes(0, 1, [0, 100, 200]);
    assert_eq!(sim.heard(1), [0, 200]);
    assert_eq!(sim.times_of(1, Event::Started), [0, 150]);
    assert!(sim.times_of(1, Event::Leaving).is_empty());
    let probe = sim.view().actor::<Probe>(1).unwrap();
    assert_eq!((probe.incarnation, probe.founding, probe.received), (1, false, 1));
}

#[test]
fn a_message_in_flight_goes_to_whichever_incarnation_is_up_when_it_arrives() {
    let heard = |downtime| {
        let mut sim = probes(2);
        sim.fault(Fault::crash(1).at("2ms").lasting(ms(downtime))).notes(0, 1, [0]);
        sim.heard(1).len()
    };
    assert_eq!([heard(5), heard(20)], [1, 0]);
}

#[test]
fn a_message_in_flight_outlives_its_sender() {
    let mut sim = probes(2);
    sim.fault(Fault::crash(0).at("2ms")).notes(0, 1, [0]);
    assert_eq!(sim.heard(1), [0]);
}

#[test]
fn a_restart_brings_back_a_peer_that_was_down_for_good() {
    let mut sim = probes(2);
    sim.fault(Fault::crash([0, 1]).at("1s")).fault(Fault::restart(1).at("3s"));
    assert_eq!([0, 1].map(|peer| sim.times_of(peer, Event::Started)), [vec![0], vec![0, 3000]]);
    let peers = sim.finish().peers;
    assert_eq!((peers.live, peers.fewest_live, peers.largest_departure), (1, 0, 2));
    assert_eq!((peers.arrivals, peers.departures), (1, 2));
}

#[test]
fn overlapping_crashes_keep_a_peer_down_until_the_last_ends() {
    let mut sim = probes(1);
    sim.fault(Fault::crash(0).at("1s").lasting("2s")).fault(Fault::crash(0).at("2s").lasting("3s"));
    assert_eq!(sim.times_of(0, Event::Started), [0, 5000]);
}

#[test]
fn a_leaving_peer_says_farewell_and_then_hears_nothing() {
    let mut sim = probes(2);
    sim.fault(Fault::leave(1).at("50ms")).notes(0, 1, [45]);
    assert_eq!(sim.arrivals(0), [(FAREWELL, 60)]);
    assert!(sim.heard(1).is_empty());
}

#[test]
fn joiners_take_the_next_numbers_and_can_be_aimed_at() {
    let mut sim = probes(2);
    sim.fault(Fault::join(2).at("1s").every("1s").times(2)).fault(Fault::crash(5).at("3s"));
    sim.notes(0, 2, [500, 1500]);
    let starts = [2, 3, 4, 5].map(|peer| sim.times_of(peer, Event::Started)[0]);
    assert_eq!(starts, [1000, 1000, 2000, 2000]);
    assert_eq!(sim.heard(2), [1500]);
    assert!(!sim.view().actor::<Probe>(2).unwrap().founding && !sim.view().is_up(PeerId(5)));
}

#[test]
fn a_role_is_filled_when_the_fault_fires() {
    let mut sim = probes(3);
    let informed = Target::role(|view| {
        let probes = view.actors_by_peer::<Probe>();
        probes.filter(|(_, probe)| probe.received > 0).map(|(peer, _)| peer).collect()
    });
    sim.fault(Fault::crash(informed).at("50ms")).notes(0, 2, [0]);
    sim.notes(0, 1, [100]);
    assert_eq!(sim.finish().faults[0].peers, [PeerId(2)]);
}

#[test]
fn a_random_target_is_drawn_from_the_seed_among_running_peers() {
    let victims = |seed| {
        let mut sim = seeded_probes(seed, 20);
        sim.fault(Fault::crash(0..5)).fault(Fault::pause(5..10));
        sim.fault(Fault::crash(Target::random(3)).at("1s")).finish().faults.remove(2).peers
    };
    assert!((0..10).map(victims).all(|peers| peers.len() == 3 && peers[0] >= PeerId(10)));
    assert_ne!(victims(1), victims(2));
}
