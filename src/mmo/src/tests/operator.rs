//! Logins, the count of users, modes, downloads, and life without the centre.

use sandtable_sim::net::Nat;
use sandtable_sim::{Fault, PeerId};

use super::fixture::{FORGETFUL, Fixture, ScriptedGame};
use crate::{Event, Mode, Player};

#[test]
fn the_centre_counts_those_who_logged_in_and_still_beat() {
    let mut fixture = Fixture::new(&[Nat::Open; FORGETFUL as usize], |_| {});
    fixture.sim.fault(Fault::crash([1, 2]).at("20s"));
    fixture.wait("20s");
    assert_eq!((fixture.centre().users(), fixture.heard(FORGETFUL)), (8, &[Event::Denied][..]));
    fixture.wait("50s");
    assert_eq!(fixture.centre().users(), 6);
}

#[test]
fn only_the_server_stops_an_illegal_action() {
    for (mode, passed_on) in [(Mode::P2p, &[3, 99][..]), (Mode::Hybrid, &[3]), (Mode::Server, &[3])]
    {
        let mut fixture = Fixture::of(2);
        fixture.switch_to(mode);
        let (_, entity) = (fixture.stand(1, 0.0), fixture.stand(2, 10.0));
        fixture.wait("5s");
        fixture
            .with(2, |world| [3, 99].iter().for_each(|action| world.act(entity, action).unwrap()));
        fixture.wait("2s");
        let actions = fixture.heard(1).iter().filter_map(|event| match event {
            Event::Acted { action, .. } => Some(*action),
            _ => None,
        });
        assert_eq!(Vec::from_iter(actions), passed_on, "{mode:?}");
        assert_eq!(fixture.centre().removed().len(), 2 - passed_on.len());
    }
}

#[test]
fn content_arrives_whole_under_loss() {
    let mut fixture = Fixture::of(1);
    fixture.sim.network().loss(0.2);
    fixture.with(1, |world| world.download());
    fixture.wait("30s");
    let content = (0..100_000).map(|number| (number % 251) as u8).collect();
    assert!(fixture.heard(1).last() == Some(&Event::Downloaded(content)));
}

#[test]
fn players_meet_and_come_back_while_the_centre_is_down_and_it_keeps_its_mode() {
    let mut fixture = Fixture::of(3);
    fixture.switch_to(Mode::Hybrid);
    fixture.sim.fault(Fault::crash([PeerId(0)]).at("20s").lasting("60s"));
    fixture.sim.fault(Fault::crash([PeerId(2)]).at("25s").lasting("5s"));
    fixture.wait("35s");
    let (_, entity) = (fixture.stand(1, 0.0), fixture.stand(2, 10.0));
    fixture.wait("10s");
    assert!(fixture.heard(1).contains(&Event::Appeared(entity)));
    fixture.wait("50s");
    assert_eq!((fixture.centre().users(), fixture.centre().mode()), (3, Mode::Hybrid));
}

#[test]
fn a_certificate_is_renewed_before_it_expires() {
    let mut fixture = Fixture::of(2);
    for day in 1..=4 {
        let at = format!("{}s", 20 * day);
        let half_a_day = Fault::clock([0, 1, 2], 13 * 3600 * 1_000_000_000, 0.0);
        fixture.sim.fault(half_a_day.at(at.as_str()));
    }
    fixture.sim.fault(Fault::crash([PeerId(2)]).at("100s").lasting("1s"));
    fixture.wait("120s");
    fixture.whisper(1, 2, "two days on");
    fixture.wait("5s");
    assert_eq!(fixture.lines(2), ["two days on"]);
}

#[test]
fn a_player_whose_certificate_has_expired_gets_a_new_one() {
    let mut fixture = Fixture::of(3);
    fixture.sim.fault(Fault::crash([PeerId(2)]).at("11s").lasting("10s"));
    fixture.sim.fault(Fault::clock([0, 1, 2, 3], 30 * 3600 * 1_000_000_000, 0.0).at("15s"));
    fixture.wait("60s");
    fixture.whisper(1, 2, "welcome back");
    fixture.wait("5s");
    assert_eq!((fixture.lines(2), fixture.centre().users()), (vec!["welcome back"], 3));
}

/// Player 3 has played, and has just restarted. It logs in only when it is told to.
fn back_at_the_login_screen() -> Fixture {
    let mut fixture = Fixture::new(&[Nat::Open; 2], |_| {});
    let settings = fixture.settings.clone();
    fixture.sim.spawn(move |birth| Player::new(birth, &settings, ScriptedGame::default()));
    fixture.sim.fault(Fault::crash([PeerId(3)]).at("10s").lasting("1s"));
    fixture.with(3, |world| world.log_in("somebody", "right"));
    fixture.wait("12s");
    fixture
}

#[test]
fn a_packet_from_the_centre_before_a_login_does_not_spoil_it() {
    for account in ["somebody", "somebody else"] {
        let mut fixture = back_at_the_login_screen();
        fixture.switch_to(Mode::Hybrid);
        fixture.wait("2s");
        fixture.with(3, |world| world.log_in(account, "right"));
        fixture.wait("1m");
        fixture.whisper(3, 1, "hello");
        fixture.wait("2s");
        assert_eq!((fixture.centre().users(), fixture.lines(1)), (3, vec!["hello"]), "{account}");
    }
}

#[test]
fn a_denied_login_does_not_spoil_the_certificate_on_the_disk() {
    let mut fixture = back_at_the_login_screen();
    fixture.with(3, |world| world.log_in("somebdy", "wrong"));
    fixture.wait("2s");
    fixture.with(3, |world| world.log_in("somebody", "right"));
    fixture.wait("1m");
    assert_eq!(
        (fixture.centre().users(), fixture.heard(3)),
        (3, &[Event::Denied, Event::Online][..])
    );
}
