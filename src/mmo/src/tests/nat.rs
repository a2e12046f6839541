//! NATs, firewalls, tunnels and the ways of finding the ring.

use sandtable_protocols::overlay::check::RingConverges;
use sandtable_sim::net::Nat;
use sandtable_sim::{Fault, PeerId};

use super::fixture::Fixture;
use crate::check::{Checks, TunnelsAreOpaque};
use crate::message::{Control, Message};
use crate::{Discovery, Level, Path};

#[test]
fn every_pair_of_nats_connects_and_directly_wherever_it_can() {
    let pairs = Nat::ALL.iter().flat_map(|&one| Nat::ALL.iter().map(move |&other| (one, other)));
    for (one, other) in pairs {
        let mut fixture = Fixture::new(&[Nat::Open, one, other], |_| {});
        fixture.wait("15s");
        // The second line comes after the mappings between the two have had time to expire.
        for line in ["hello", "still there?"] {
            fixture.whisper(2, 3, line);
            fixture.whisper(3, 2, line);
            fixture.wait("8s");
            for (here, there) in [(2, 3), (3, 2)] {
                assert_eq!(fixture.lines(here).last(), Some(&line), "{one:?} and {other:?}");
                let path = fixture.path(here, there).unwrap();
                let expected = match one.can_meet(other) {
                    true => path == Path::Direct,
                    false if [one, other].contains(&Nat::Open) => path == Path::Stream,
                    false => matches!(path, Path::Tunnel(_)),
                };
                assert!(expected, "{one:?} and {other:?} use {path:?}");
            }
            fixture.wait("35s");
        }
    }
}

#[test]
fn a_relay_cannot_read_even_what_others_send_in_the_clear() {
    let nats = [Nat::Open, Nat::Symmetric, Nat::Firewall];
    let mut fixture =
        Fixture::new(&nats, |settings| settings.levels.reliable = Level::Authenticated);
    fixture.sim.monitor(TunnelsAreOpaque::to("meet me at dawn"));
    fixture.wait("15s");
    fixture.whisper(2, 3, "meet me at dawn");
    fixture.wait("8s");
    assert_eq!(fixture.lines(3), ["meet me at dawn"]);
    assert!(fixture.sim.monitor_mut::<TunnelsAreOpaque>().unwrap().carried() > 0);
}

#[test]
fn a_tunnel_moves_when_its_relay_crashes() {
    let mut fixture = Fixture::new(&[Nat::Open, Nat::Open, Nat::Symmetric, Nat::Symmetric], |_| {});
    fixture.wait("20s");
    fixture.whisper(3, 4, "before");
    fixture.wait("5s");
    let Some(Path::Tunnel(relay)) = fixture.path(3, 4) else { panic!() };
    assert_ne!(PeerId::at(relay), PeerId(0), "a player should relay, and not the server");
    fixture.sim.fault(Fault::crash(PeerId::at(relay)).at("25s"));
    fixture.wait("1s");
    fixture.whisper(3, 4, "after");
    fixture.wait("40s");
    assert_eq!(fixture.lines(4), ["before", "after"]);
}

#[test]
fn a_tunnel_that_is_shed_moves_with_no_new_handshake() {
    let mut fixture = Fixture::new(&[Nat::Open, Nat::Open, Nat::Symmetric, Nat::Symmetric], |_| {});
    fixture.wait("20s");
    fixture.whisper(3, 4, "before");
    fixture.wait("5s");
    let Some(Path::Tunnel(relay)) = fixture.path(3, 4) else { panic!() };
    let [from, to] = [3, 4].map(|peer| PeerId(peer).address());
    fixture.send_raw(PeerId::at(relay).0, 0, Message::Plumbing(Control::Overloaded { from, to }));
    for _ in 0..100 {
        fixture.wait("20ms");
        assert!(!fixture.engine(3).net.is_calling(to) && !fixture.engine(4).net.is_calling(from));
    }
    fixture.whisper(4, 3, "after");
    fixture.wait("2s");
    assert_eq!(fixture.lines(3), ["after"]);
    for path in [fixture.path(3, 4), fixture.path(4, 3)] {
        assert!(matches!(path, Some(Path::Tunnel(new)) if new != relay), "{path:?}");
    }
}

#[test]
fn each_way_of_discovery_alone_makes_one_ring() {
    for way in [Discovery::Recent, Discovery::Lan, Discovery::Operators] {
        let mut fixture = Fixture::new(&[Nat::Open; 5], |settings| {
            settings.discovery = vec![way];
            settings.operators = vec![PeerId(3).address()];
        });
        fixture.sim.network().lan(1..=5);
        fixture.wait("40s");
        assert!((1..=5).all(|peer| fixture.engine(peer).is_online()), "{way:?}");
        assert_eq!(RingConverges::flaw(&fixture.sim.view()), None, "{way:?}");
    }
}

#[test]
fn separate_lans_need_not_share_a_ring_though_the_operator_has_a_peer_that_nobody_asks() {
    let mut fixture = Fixture::new(&[Nat::Open; 4], |settings| {
        (settings.discovery, settings.operators) =
            (vec![Discovery::Lan], vec![PeerId(1).address()]);
    });
    fixture.sim.network().lan(1..=2).lan(3..=4);
    Checks::new(&fixture.settings).within("40s").attach(&mut fixture.sim);
    fixture.wait("60s");
    assert!(RingConverges::flaw(&fixture.sim.view()).is_some());
}

#[test]
fn a_broadcast_finds_nobody_beyond_the_lan() {
    let mut fixture =
        Fixture::new(&[Nat::Open; 4], |settings| settings.discovery = vec![Discovery::Lan]);
    fixture.sim.network().lan(1..=2).lan(3..=4);
    fixture.wait("60s");
    assert!(fixture.path(1, 2).is_some());
    assert!(fixture.path(1, 3).is_none());
}
