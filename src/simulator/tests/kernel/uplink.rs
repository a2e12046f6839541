//! Sizes, bandwidth and the uplink's queue.

use sandtable_sim::actor::{Digest, Padding, Shared};
use sandtable_sim::{Fault, Sim};

use crate::probe::*;

/// 125 kB with its tag: one second at 1 Mbit/s.
const BULK: Message = Message::Bulk(Padding(124_999));

fn flood(sim: &mut Sim<Message>, from: u32, to: u32, count: usize) {
    (0..count).for_each(|_| sim.send(0, from, to, BULK));
}

fn slow_uplinks(peers: u32) -> Sim<Message> {
    let mut sim = probes(peers);
    sim.network().latency("0s").bandwidth(1_000_000);
    sim
}

#[test]
fn ten_messages_of_125_kb_take_ten_seconds_at_one_megabit() {
    let mut sim = slow_uplinks(2);
    flood(&mut sim, 0, 1, 10);
    assert_eq!(sim.times_of(1, Event::Got(BULK)), Vec::from_iter((1..=10).map(|s| s * 1000)));
    assert_eq!(sim.finish().network.bytes, 1_250_000);
}

#[test]
fn an_uplink_is_shared_by_receivers_and_not_by_senders() {
    let mut sim = slow_uplinks(3);
    [(0, 1), (0, 2), (1, 2)].into_iter().for_each(|(from, to)| flood(&mut sim, from, to, 1));
    assert_eq!(sim.times_of(2, Event::Got(BULK)), [1000, 2000]);
}

#[test]
fn a_peers_own_uplink_replaces_the_networks() {
    let mut sim = slow_uplinks(2);
    sim.network().uplink(0, 4_000_000);
    flood(&mut sim, 0, 1, 1);
    flood(&mut sim, 1, 0, 1);
    assert_eq!([0, 1].map(|peer| sim.times_of(peer, Event::Got(BULK))), [[1000], [250]]);
}

#[test]
fn a_full_queue_drops_messages_until_it_drains() {
    let mut sim = slow_uplinks(2);
    sim.network().queue("2500ms");
    flood(&mut sim, 0, 1, 10);
    sim.send(1000, 0, 1, BULK);
    assert_eq!(sim.times_of(1, Event::Got(BULK)), [1000, 2000, 3000, 4000]);
    assert_eq!(sim.finish().network.dropped, 7);
}

#[test]
fn a_crash_empties_the_uplink_and_a_leave_does_not() {
    let arrivals = |fault: Fault| {
        let mut sim = slow_uplinks(2);
        sim.fault(fault.at("1500ms").lasting("100ms"));
        flood(&mut sim, 1, 0, 3);
        sim.send(1700, 1, 0, BULK);
        sim.times_of(0, Event::Got(BULK))
    };
    assert_eq!(arrivals(Fault::crash(1)), [1000, 2700]);
    assert_eq!(arrivals(Fault::leave(1)), [1000, 2000, 3000, 4000]);
}

#[test]
fn a_shared_payload_weighs_what_its_content_weighs() {
    let content = vec![7_u64; 100];
    assert_eq!(Digest::of(&content).bytes(), 804);
    assert_eq!(Digest::of(&Shared::new(content)).bytes(), 804);
}
