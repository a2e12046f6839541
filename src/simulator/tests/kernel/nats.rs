//! NATs, firewalls, streams and LANs.

use sandtable_sim::net::{DropCause, Nat, Network};
use sandtable_sim::sim::{Happening, Tap};
use sandtable_sim::{Address, Fault, Instant, Sim};

use crate::probe::*;

fn behind<const N: usize>(kinds: [Nat; N]) -> Sim<Message> {
    let mut sim = probes(N as u32);
    (0..).zip(kinds).for_each(|(peer, kind)| _ = sim.network().nat(peer, kind));
    sim
}

fn stream(sim: &mut Sim<Message>, from: u32, to: u32, at: u32) {
    sim.act(at.into(), from, move |ctx| ctx.send(address(to).by_stream(), Message::Note(at)));
}

#[test]
fn datagrams_flow_both_ways_between_exactly_the_kinds_that_can_meet() {
    let mut meetings = 0;
    for (one, other) in
        Nat::ALL.iter().flat_map(|&one| Nat::ALL.iter().map(move |&other| (one, other)))
    {
        let mut sim = behind([one, other]);
        sim.notes(0, 1, [0, 100, 200]);
        sim.notes(1, 0, [0, 100, 200]);
        let heard = [0, 1].map(|peer| !sim.heard(peer).is_empty());
        assert_eq!(heard, [one.can_meet(other); 2], "{one:?} and {other:?}");
        meetings += u32::from(one.can_meet(other));
    }
    assert_eq!(meetings, 5 * 5 - 3);
}

#[test]
fn a_mapping_admits_strangers_only_to_a_full_cone_and_lasts_from_the_last_send() {
    let heard = |kind| {
        let mut sim = behind([kind, Nat::Open, Nat::Open]);
        sim.notes(0, 1, [1_000, 11_000]);
        sim.notes(1, 0, [0, 2_000, 40_000, 41_000]);
        sim.notes(2, 0, [3_000]);
        sim.heard(0)
    };
    assert_eq!(heard(Nat::Open), [0, 2_000, 3_000, 40_000, 41_000]);
    assert_eq!(heard(Nat::FullCone), [2_000, 3_000, 40_000]);
    for kind in [Nat::Restricted, Nat::PortRestricted, Nat::Symmetric] {
        assert_eq!(heard(kind), [2_000, 40_000]);
    }
    assert_eq!(heard(Nat::Firewall), [0; 0]);
}

#[test]
fn a_lost_datagram_opens_a_mapping_but_does_not_tell_a_symmetric_port() {
    let heard = |kind| {
        let mut sim = behind([kind, Nat::Open]);
        sim.network().mapping_lifetime("1s").lose(0, 1, 2);
        sim.notes(0, 1, [0, 2_000, 2_200]);
        sim.notes(1, 0, [100, 1_500, 2_100, 2_205, 2_300]);
        sim.heard(0)
    };
    assert_eq!(heard(Nat::PortRestricted), [100, 2_100, 2_205, 2_300]);
    assert_eq!(heard(Nat::Symmetric), [100, 2_300]);
}

#[test]
fn a_datagram_from_an_expired_mapping_tells_nothing_of_the_present_one() {
    let mut sim = behind([Nat::Symmetric, Nat::Open]);
    sim.network().mapping_lifetime("1s").lose(0, 1, 2).link(0, 1).latency("2200ms");
    sim.notes(0, 1, [0, 2_000]);
    sim.notes(1, 0, [2_500]);
    assert_eq!([0, 1].map(|peer| sim.heard(peer)), [vec![], vec![0]]);
}

#[test]
fn a_stream_reaches_an_open_peer_which_can_answer_for_a_while() {
    for kind in &Nat::ALL[1..] {
        let mut sim = behind([*kind, Nat::Open, Nat::FullCone]);
        sim.network().duplicate(1.0);
        for (from, to, at) in [(1, 0, 0), (0, 1, 100), (1, 0, 200), (1, 0, 31_000)] {
            stream(&mut sim, from, to, at);
        }
        // A stream opens no way for datagrams, nor for another peer behind a NAT.
        sim.notes(1, 0, [300]);
        stream(&mut sim, 0, 2, 400);
        stream(&mut sim, 2, 0, 500);
        assert_eq!([0, 1, 2].map(|peer| sim.heard(peer)), [vec![200; 2], vec![100; 2], vec![]]);
        assert_eq!(sim.view().actor::<Probe>(1).unwrap().last_sender, Some(address(0)));
    }
}

#[test]
fn a_stream_is_held_and_cut_like_any_message() {
    let arrivals = |fault: Fault| {
        let mut sim = behind([Nat::Firewall, Nat::Open]);
        sim.fault(fault.at("5ms").lasting("1s"));
        stream(&mut sim, 0, 1, 0);
        sim.arrivals(1)
    };
    assert_eq!(arrivals(Fault::hold(0)), [(0, 1005)]);
    assert_eq!(arrivals(Fault::partition(0)), []);
}

#[test]
fn with_no_nats_a_stream_is_an_ordinary_send() {
    let (mut plain, mut streamed) = (probes(2), probes(2));
    plain.notes(0, 1, [7]);
    stream(&mut streamed, 0, 1, 7);
    assert_eq!(plain.finish().fingerprint, streamed.finish().fingerprint);
}

#[test]
fn peers_on_a_lan_reach_each_other_and_alone_hear_its_broadcasts() {
    let mut sim = behind([Nat::Firewall, Nat::Symmetric, Nat::Firewall, Nat::Open, Nat::Open]);
    let network = sim.network().lan([0, 1, 2]).lan([3]);
    assert!(network.share_a_lan(0, 2) && !network.share_a_lan(0, 3) && !network.share_a_lan(4, 4));
    for peer in [0, 3, 4] {
        sim.act(0, peer, move |ctx| ctx.send(Address::LAN, Message::Note(peer)));
    }
    sim.notes(1, 2, [50]);
    let heard = [0, 1, 2, 3, 4].map(|peer| sim.heard(peer));
    assert_eq!(heard, [vec![], vec![0], vec![0, 50], vec![], vec![]]);
}

#[test]
fn no_nat_stops_the_test_or_a_message_to_oneself() {
    let mut sim = behind([Nat::Firewall]);
    sim.notes(0, 0, [5]);
    sim.inject(0, Message::Note(1));
    assert_eq!(sim.heard(0), [1, 5]);
}

#[test]
fn a_drop_names_the_nat_or_the_firewall() {
    struct Causes(Vec<DropCause>);
    impl Tap for Causes {
        fn on_happening(&mut self, _: Instant, happening: &Happening) {
            if let Happening::Drop { cause, .. } = happening {
                self.0.push(*cause);
            }
        }
    }
    let mut sim = behind([Nat::Open, Nat::Restricted, Nat::Firewall]);
    sim.tap(Causes(Vec::new()));
    sim.notes(0, 1, [0]);
    sim.notes(2, 0, [1]);
    sim.run().assert_pass();
    assert_eq!(sim.tap_mut::<Causes>().unwrap().0, [DropCause::Nat, DropCause::Firewall]);
}

#[test]
fn a_mix_is_drawn_by_its_shares_in_whatever_order_they_come() {
    let kinds = |seed, shares: [(Nat, f64); 2]| {
        let mut network = Network::default();
        network.nat(0, Nat::Restricted).nat_mix(shares);
        Vec::from_iter((0..10_000).map(|peer| network.nat_of(seed, peer)))
    };
    let [few, many] = [(Nat::Firewall, 0.1), (Nat::FullCone, 0.6)];
    let drawn = kinds(1, [few, many]);
    for (kind, share) in [few, many, (Nat::Open, 0.3)] {
        assert_near(drawn.iter().filter(|&&it| it == kind).count() as f64 / 1e4, share, 0.02);
    }
    assert_eq!(drawn[0], Nat::Restricted);
    assert!(drawn == kinds(1, [many, few]) && drawn != kinds(2, [few, many]));
}

#[test]
fn impossible_settings_are_errors_that_name_their_key() {
    let error = |configure: fn(&mut Network) -> &mut Network| {
        let mut sim = probes(3);
        configure(sim.network());
        sim.validate().unwrap_err().to_string()
    };
    for (error, expected) in [
        (error(|net| net.nat(3, Nat::Symmetric)), "network.nat: there is no peer 3"),
        (error(|net| net.lan([1, 3])), "network.lans: there is no peer 3"),
        (error(|net| net.lan([0, 1]).lan([1, 2])), "network.lans[0]: peer 1 is on a later LAN"),
        (error(|net| net.nat_mix(Nat::ALL.iter().map(|&kind| (kind, 0.2)))), "add up to 1 at most"),
        (error(|net| net.nat_mix([(Nat::Open, f64::NAN)])), "network.nat.mix: must be from 0"),
        (error(|net| net.mapping_lifetime("0s")), "network.nat.mapping: must be above zero"),
    ] {
        assert!(error.contains(expected), "{error}");
    }
}
