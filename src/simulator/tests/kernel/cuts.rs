//! Partitions and holds.

use sandtable_sim::{Fault, Target};

use crate::probe::*;

/// The links among three peers that carry a message sent at a time, as in "01 20".
fn open_links(faults: &[Fault], at: u64) -> String {
    let mut sim = probes(3);
    faults.iter().for_each(|fault| _ = sim.fault(fault.clone()));
    let links = [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)];
    links.into_iter().for_each(|(from, to)| sim.send(at, from, to, Message::Note(from)));
    let open = links.into_iter().filter(|(from, to)| sim.heard(*to).contains(from));
    Vec::from_iter(open.map(|(from, to)| format!("{from}{to}"))).join(" ")
}

#[test]
fn a_partition_parts_its_peers_from_the_rest() {
    assert_eq!(open_links(&[Fault::partition([0, 1])], 1), "01 10");
    assert_eq!(open_links(&[Fault::partition(0).towards([1])], 1), "02 12 20 21");
    assert_eq!(open_links(&[Fault::partition(Target::everyone())], 1), "");
}

#[test]
fn a_partition_drops_a_message_in_flight_even_if_it_heals_in_time() {
    let mut sim = probes(2);
    sim.fault(Fault::partition(1).at("4ms").lasting("1ms")).notes(0, 1, [0, 6]);
    assert_eq!(sim.heard(1), [6]);
    assert!(sim.finish().faults[0].hit);
}

#[test]
fn a_one_way_cut_lets_the_reverse_direction_flow() {
    assert_eq!(open_links(&[Fault::partition(0).outbound()], 1), "10 12 20 21");
    assert_eq!(open_links(&[Fault::partition(0).inbound()], 1), "01 02 12 21");
}

#[test]
fn when_one_of_two_overlapping_partitions_heals_the_other_holds() {
    let faults = [Fault::partition(0).lasting("1s"), Fault::partition(1).lasting("2s")];
    let open = [500, 1500, 2500].map(|at| open_links(&faults, at));
    assert_eq!(open, ["", "02 20", "01 02 10 12 20 21"]);
}

#[test]
fn a_repair_ends_only_the_partitions_of_its_peers() {
    let faults = [Fault::partition(0), Fault::partition(1), Fault::repair(1).at("1s")];
    assert_eq!(open_links(&faults, 1500), "12 21");
}

#[test]
fn a_flapping_partition_opens_and_closes_as_often_as_told() {
    let mut sim = probes(2);
    sim.fault(Fault::partition(1).at("100ms").lasting("100ms").every("200ms").times(3));
    sim.notes(0, 1, (50..900).step_by(100));
    assert_eq!(sim.heard(1), [50, 250, 450, 650, 750, 850]);
}

#[test]
fn a_partition_also_parts_its_peers_from_later_joiners() {
    let mut sim = probes(2);
    sim.fault(Fault::partition(0)).fault(Fault::join(1).at("10ms"));
    sim.notes(0, 2, [20]);
    sim.notes(1, 2, [30]);
    assert_eq!(sim.heard(2), [30]);
}

#[test]
fn a_held_link_loses_nothing_and_releases_in_the_order_sent() {
    let hold = Fault::hold(1).at("50ms");
    for faults in [vec![hold.clone().lasting("250ms")], vec![hold, Fault::release(1).at("300ms")]] {
        let mut sim = probes(2);
        sim.network().latency("60ms..200ms");
        faults.into_iter().for_each(|fault| _ = sim.fault(fault));
        sim.notes(0, 1, 0..300);
        assert_eq!(sim.heard(1), Vec::from_iter(0..300));
        assert_eq!(sim.arrivals(1)[0], (0, 300));
    }
}

#[test]
fn overlapping_holds_release_when_the_last_ends() {
    let mut sim = probes(2);
    sim.fault(Fault::hold(0).lasting("1s")).fault(Fault::hold(1).lasting("2s")).notes(0, 1, [1]);
    assert_eq!(sim.arrivals(1), [(1, 2000)]);
}

#[test]
fn a_partition_drops_held_messages() {
    let mut sim = probes(2);
    sim.fault(Fault::hold(1).lasting("1s")).fault(Fault::partition(1).at("100ms").lasting("1ms"));
    sim.notes(0, 1, [1, 200]);
    assert_eq!(sim.heard(1), [200]);
}
