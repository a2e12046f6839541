//! NATs, firewalls, tunnels and the ways of finding the ring.

use sandtable_protocols::overlay::check::RingConverges;
use sandtable_sim::net::Nat;
use sandtable_sim::{Fault, PeerId};

use super::table::Table;
use crate::check::{Checks, TunnelsAreOpaque};
use crate::{Discovery, Level, Path};

#[test]
fn every_pair_of_nats_connects_and_directly_wherever_it_can() {
    let pairs = Nat::ALL.iter().flat_map(|&one| Nat::ALL.iter().map(move |&other| (one, other)));
    for (one, other) in pairs {
        let mut table = Table::set(&[Nat::Open, one, other], |_| {});
        table.wait("15s");
        // The second line comes after the mappings between the two have had time to expire.
        for line in ["hello", "still there?"] {
            table.whisper(2, 3, line);
            table.whisper(3, 2, line);
            table.wait("8s");
            for (here, there) in [(2, 3), (3, 2)] {
                assert_eq!(table.lines(here).last(), Some(&line), "{one:?} and {other:?}");
                let path = table.path(here, there).unwrap();
                let expected = match one.can_meet(other) {
                    true => path == Path::Direct,
                    false if [one, other].contains(&Nat::Open) => path == Path::Stream,
                    false => matches!(path, Path::Tunnel(_)),
                };
                assert!(expected, "{one:?} and {other:?} use {path:?}");
            }
            table.wait("35s");
        }
    }
}

#[test]
fn a_relay_cannot_read_even_what_others_send_in_the_clear() {
    let nats = [Nat::Open, Nat::Symmetric, Nat::Firewall];
    let mut table = Table::set(&nats, |settings| settings.levels.reliable = Level::Authenticated);
    table.sim.monitor(TunnelsAreOpaque::to("meet me at dawn"));
    table.wait("15s");
    table.whisper(2, 3, "meet me at dawn");
    table.wait("8s");
    assert_eq!(table.lines(3), ["meet me at dawn"]);
    assert!(table.sim.monitor_mut::<TunnelsAreOpaque>().unwrap().carried() > 0);
}

#[test]
fn a_tunnel_moves_when_its_relay_crashes() {
    let mut table = Table::set(&[Nat::Open, Nat::Open, Nat::Symmetric, Nat::Symmetric], |_| {});
    table.wait("20s");
    table.whisper(3, 4, "before");
    table.wait("5s");
    let Some(Path::Tunnel(relay)) = table.path(3, 4) else { panic!() };
    assert_ne!(PeerId::at(relay), PeerId(0), "a player should relay, and not the server");
    table.sim.fault(Fault::crash(PeerId::at(relay)).at("25s"));
    table.wait("1s");
    table.whisper(3, 4, "after");
    table.wait("40s");
    assert_eq!(table.lines(4), ["before", "after"]);
}

#[test]
fn each_way_of_discovery_alone_makes_one_ring() {
    for way in [Discovery::Recent, Discovery::Lan, Discovery::Operators] {
        let mut table = Table::set(&[Nat::Open; 5], |settings| {
            settings.discovery = vec![way];
            settings.operators = vec![PeerId(3).address()];
        });
        table.sim.network().lan(1..=5);
        table.wait("40s");
        assert!((1..=5).all(|peer| table.engine(peer).is_online()), "{way:?}");
        assert_eq!(RingConverges::flaw(&table.sim.view()), None, "{way:?}");
    }
}

#[test]
fn separate_lans_need_not_share_a_ring_though_the_operator_has_a_peer_that_nobody_asks() {
    let mut table = Table::set(&[Nat::Open; 4], |settings| {
        (settings.discovery, settings.operators) =
            (vec![Discovery::Lan], vec![PeerId(1).address()]);
    });
    table.sim.network().lan(1..=2).lan(3..=4);
    Checks::new(&table.settings).within("40s").attach(&mut table.sim);
    table.wait("60s");
    assert!(RingConverges::flaw(&table.sim.view()).is_some());
}

#[test]
fn a_broadcast_finds_nobody_beyond_the_lan() {
    let mut table =
        Table::set(&[Nat::Open; 4], |settings| settings.discovery = vec![Discovery::Lan]);
    table.sim.network().lan(1..=2).lan(3..=4);
    table.wait("60s");
    assert!(table.path(1, 2).is_some());
    assert!(table.path(1, 3).is_none());
}
