//! NATs, firewalls, tunnels and the ways of finding the ring.

use sandtable::apps::mmo::check::TunnelsAreOpaque;
use sandtable::apps::mmo::{Discovery, Level, Path};
use sandtable::net::Nat;
use sandtable::overlay::check::RingConverges;
use sandtable::{Fault, PeerId};

use super::table::Table;

#[test]
fn every_pair_of_nats_connects_and_directly_wherever_it_can() {
    let pairs = Nat::ALL.into_iter().flat_map(|one| Nat::ALL.map(|other| (one, other)));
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
                let path = table.engine(here).path_to(PeerId(there).address()).unwrap();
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
    let Some(Path::Tunnel(relay)) = table.engine(3).path_to(PeerId(4).address()) else { panic!() };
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
fn a_broadcast_finds_nobody_beyond_the_lan() {
    let mut table =
        Table::set(&[Nat::Open; 4], |settings| settings.discovery = vec![Discovery::Lan]);
    table.sim.network().lan(1..=2).lan(3..=4);
    table.wait("60s");
    assert!(table.engine(1).path_to(PeerId(2).address()).is_some());
    assert!(table.engine(1).path_to(PeerId(3).address()).is_none());
}
