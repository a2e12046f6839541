//! Logins, the count of users, modes, downloads, and life without the centre.

use sandtable::apps::mmo::{Event, Mode};
use sandtable::net::Nat;
use sandtable::{Fault, PeerId};

use super::table::{FORGETFUL, Table};

#[test]
fn the_centre_counts_those_who_logged_in_and_still_beat() {
    let mut table = Table::set(&[Nat::Open; FORGETFUL as usize], |_| {});
    table.sim.fault(Fault::crash([1, 2]).at("20s"));
    table.wait("20s");
    assert_eq!((table.centre().users(), table.heard(FORGETFUL)), (8, &[Event::Denied][..]));
    table.wait("50s");
    assert_eq!(table.centre().users(), 6);
}

#[test]
fn only_the_server_stops_an_illegal_action() {
    for (mode, passed_on) in [(Mode::P2p, &[3, 99][..]), (Mode::Hybrid, &[3]), (Mode::Server, &[3])]
    {
        let mut table = Table::of(2);
        table.switch_to(mode);
        let (_, entity) = (table.stand(1, 0.0), table.stand(2, 10.0));
        table.wait("5s");
        table.with(2, |world| [3, 99].iter().for_each(|action| world.act(entity, action).unwrap()));
        table.wait("2s");
        let actions = table.heard(1).iter().filter_map(|event| match event {
            Event::Acted { action, .. } => Some(*action),
            _ => None,
        });
        assert_eq!(Vec::from_iter(actions), passed_on, "{mode:?}");
        assert_eq!(table.centre().removed().len(), 2 - passed_on.len());
    }
}

#[test]
fn content_arrives_whole_under_loss() {
    let mut table = Table::of(1);
    table.sim.network().loss(0.2);
    table.with(1, |world| world.download());
    table.wait("30s");
    let content = (0..100_000).map(|number| (number % 251) as u8).collect();
    assert!(table.heard(1).last() == Some(&Event::Downloaded(content)));
}

#[test]
fn players_meet_and_come_back_while_the_centre_is_down_and_it_keeps_its_mode() {
    let mut table = Table::of(3);
    table.switch_to(Mode::Hybrid);
    table.sim.fault(Fault::crash([PeerId(0)]).at("20s").lasting("60s"));
    table.sim.fault(Fault::crash([PeerId(2)]).at("25s").lasting("5s"));
    table.wait("35s");
    let (_, entity) = (table.stand(1, 0.0), table.stand(2, 10.0));
    table.wait("10s");
    assert!(table.heard(1).contains(&Event::Appeared(entity)));
    table.wait("50s");
    assert_eq!((table.centre().users(), table.centre().mode()), (3, Mode::Hybrid));
}

#[test]
fn a_certificate_is_renewed_before_it_expires() {
    let mut table = Table::of(2);
    for day in 1..=4 {
        let at = format!("{}s", 20 * day);
        let half_a_day = Fault::clock([0, 1, 2], 13 * 3600 * 1_000_000_000, 0.0);
        table.sim.fault(half_a_day.at(at.as_str()));
    }
    table.sim.fault(Fault::crash([PeerId(2)]).at("100s").lasting("1s"));
    table.wait("120s");
    table.whisper(1, 2, "two days on");
    table.wait("5s");
    assert_eq!(table.lines(2), ["two days on"]);
}

#[test]
fn a_player_whose_certificate_has_expired_gets_a_new_one() {
    let mut table = Table::of(3);
    table.sim.fault(Fault::crash([PeerId(2)]).at("11s").lasting("10s"));
    table.sim.fault(Fault::clock([0, 1, 2, 3], 30 * 3600 * 1_000_000_000, 0.0).at("15s"));
    table.wait("60s");
    table.whisper(1, 2, "welcome back");
    table.wait("5s");
    assert_eq!((table.lines(2), table.centre().users()), (vec!["welcome back"], 3));
}
