//! Logins, the count of users, modes, downloads, and life without the centre.

use sandtable_sim::net::Nat;
use sandtable_sim::{Fault, PeerId};

use super::table::{FORGETFUL, Puppet, Table};
use crate::{Event, Mode, Player};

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

/// Player 3 has played, and has just restarted. It logs in only when it is told to.
fn back_at_the_login_screen() -> Table {
    let mut table = Table::set(&[Nat::Open; 2], |_| {});
    let settings = table.settings.clone();
    table.sim.spawn(move |birth| Player::new(birth, &settings, Puppet::default()));
    table.sim.fault(Fault::crash([PeerId(3)]).at("10s").lasting("1s"));
    table.with(3, |world| world.log_in("somebody", "right"));
    table.wait("12s");
    table
}

#[test]
fn a_packet_from_the_centre_before_a_login_does_not_spoil_it() {
    for account in ["somebody", "somebody else"] {
        let mut table = back_at_the_login_screen();
        table.switch_to(Mode::Hybrid);
        table.wait("2s");
        table.with(3, |world| world.log_in(account, "right"));
        table.wait("1m");
        table.whisper(3, 1, "hello");
        table.wait("2s");
        assert_eq!((table.centre().users(), table.lines(1)), (3, vec!["hello"]), "{account}");
    }
}

#[test]
fn a_denied_login_does_not_spoil_the_certificate_on_the_disk() {
    let mut table = back_at_the_login_screen();
    table.with(3, |world| world.log_in("somebdy", "wrong"));
    table.wait("2s");
    table.with(3, |world| world.log_in("somebody", "right"));
    table.wait("1m");
    assert_eq!((table.centre().users(), table.heard(3)), (3, &[Event::Denied, Event::Online][..]));
}
