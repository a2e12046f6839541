//! Loss, bursts and duplication.

use crate::probe::*;

#[test]
fn loss_drops_its_share_independently() {
    let mut sim = probes(2);
    sim.network().loss(0.25);
    sim.notes(0, 1, 0..8000);
    let heard = sim.heard(1);
    assert_near(heard.len() as f64, 6000.0, 120.0);
    let successive = heard.windows(2).filter(|pair| pair[1] == pair[0] + 1).count();
    assert_near(successive as f64 / heard.len() as f64, 0.75, 0.02);
    assert_eq!(sim.finish().network.dropped, 8000 - heard.len() as u64);
}

#[test]
fn a_links_loss_replaces_the_networks() {
    let mut sim = probes(3);
    sim.network().loss(1.0).link(0, 1).loss(0.0);
    [(0, 1), (1, 0), (0, 2)].into_iter().for_each(|(from, to)| sim.notes(from, to, 0..50));
    assert_eq!([0, 1, 2].map(|peer| sim.heard(peer).len()), [0, 50, 0]);
}

#[test]
fn each_link_has_one_unbroken_burst_in_each_period() {
    let mut sim = probes(3);
    sim.network().bursts("1s", "100ms");
    sim.notes(0, 1, 0..5000);
    sim.notes(0, 2, 0..5000);
    let heard = sim.heard(1);
    let lost = Vec::from_iter((0..5000).filter(|sent| heard.binary_search(sent).is_err()));
    assert_eq!(lost.len(), 500);
    for (period, burst) in (0..).zip(lost.chunks(100)) {
        assert_eq!((burst[0] / 1000, burst[99] - burst[0]), (period, 99));
    }
    assert_ne!(sim.heard(2), heard);
}

#[test]
fn duplication_delivers_its_share_twice() {
    let mut sim = probes(2);
    sim.network().duplicate(0.1);
    sim.notes(0, 1, 0..8000);
    let traffic = sim.finish().network;
    assert_near(traffic.duplicated as f64, 800.0, 80.0);
    assert_eq!(traffic.delivered, 8000 + traffic.duplicated);
    let mut heard = sim.heard(1);
    assert_eq!(heard.len() as u64, traffic.delivered);
    heard.dedup();
    assert_eq!(heard.len(), 8000);
}

#[test]
fn loss_leaves_the_latencies_of_other_messages_alone() {
    let arrivals = |loss| {
        let mut sim = probes(2);
        sim.network().latency("1ms..90ms").loss(loss);
        sim.notes(0, 1, 0..200);
        sim.arrivals(1)
    };
    let (all, some) = (arrivals(0.0), arrivals(0.5));
    assert!(some.len() > 50 && some.iter().all(|arrival| all.contains(arrival)));
}
