//! Private, proximity and group chat.

use sandtable_sim::net::Nat;
use sandtable_sim::{Fault, PeerId};

use super::fixture::Fixture;
use crate::check::Checks;
use crate::{Channel, Event, MOST_BYTES, Mode, Refusal, Scene};

#[test]
fn each_channel_reaches_its_own_audience() {
    let mut fixture = Fixture::of(4);
    fixture.with(4, |world| world.join_scene(Scene(7)));
    let speaker = fixture.stand(1, 0.0);
    for (peer, x) in [(2, 90.0), (3, 120.0), (4, 0.0)] {
        fixture.stand(peer, x);
    }
    for peer in [1, 4] {
        fixture.with(peer, |world| world.join_group("guild").unwrap());
    }
    fixture.wait("5s");
    fixture.with(1, |world| world.say(speaker, "near").unwrap());
    fixture.with(1, |world| world.tell_group("guild", "across scenes").unwrap());
    fixture.whisper(1, 3, "for you");
    fixture.wait("5s");
    let heard = [1, 2, 3, 4].map(|peer| fixture.lines(peer));
    assert_eq!(heard, [&[][..], &["near"], &["for you"], &["across scenes"]]);
    let (from, text) = (speaker.owner, "near".to_owned());
    assert!(fixture.heard(2).contains(&Event::Chat {
        from,
        channel: Channel::Proximity(speaker),
        text
    }));
}

#[test]
fn lines_keep_their_order_across_a_long_partition_and_two_switches_of_mode() {
    let mut fixture = Fixture::of(3);
    fixture.sim.network().loss(0.2).duplicate(0.2);
    fixture.sim.fault(Fault::partition([PeerId(2)]).at("15s").lasting("2m"));
    (1..=3).for_each(|peer| fixture.with(peer, |world| world.join_group("all").unwrap()));
    let lines = |prefix: &str| Vec::from_iter((0..40).map(|number| format!("{prefix}{number}")));
    for (number, (private, public)) in lines("p").iter().zip(lines("g")).enumerate() {
        fixture.whisper(1, 2, private);
        fixture.with(1, |world| world.tell_group("all", &public).unwrap());
        match number {
            3 => fixture.switch_to(Mode::Server),
            30 => fixture.switch_to(Mode::Hybrid),
            _ => fixture.wait("500ms"),
        }
    }
    fixture.wait("5m");
    for prefix in ["p", "g"] {
        let heard = fixture.lines(2).into_iter().filter(|line| line.starts_with(prefix));
        assert_eq!(Vec::from_iter(heard), lines(prefix));
    }
}

#[test]
fn a_speaker_serves_its_lines_for_ten_minutes_after_it_has_left() {
    let mut fixture = Fixture::new(&[Nat::Open; 3], |_| {});
    Checks::new(&fixture.settings).within("40s").attach(fixture.sim.check_every("1s"));
    fixture.wait("10s");
    let join =
        |fixture: &mut Fixture, peer| fixture.with(peer, |it| it.join_group("guild").unwrap());
    join(&mut fixture, 1);
    fixture.with(1, |world| world.tell_group("guild", "farewell").unwrap());
    fixture.with(1, |world| world.leave_group("guild").unwrap());
    fixture.wait("9m");
    join(&mut fixture, 2);
    fixture.wait("61s");
    join(&mut fixture, 3);
    fixture.wait("1m");
    assert_eq!([2, 3].map(|peer| fixture.lines(peer)), [&["farewell"][..], &[]]);

    join(&mut fixture, 1);
    fixture.with(1, |world| world.tell_group("guild", "I am back").unwrap());
    fixture.wait("5s");
    let heard = [2, 3].map(|peer| fixture.lines(peer));
    assert_eq!(heard, [&["farewell", "I am back"][..], &["I am back"]]);
}

#[test]
fn a_sender_hears_when_its_line_will_never_arrive() {
    let mut fixture = Fixture::of(2);
    let first_life = fixture.engine(2).me();
    fixture.sim.fault(Fault::crash([PeerId(2)]).at("10s").lasting("5s"));
    fixture.wait("1s");
    fixture.with(1, |world| world.whisper(first_life, "anybody there?").unwrap());
    fixture.wait("30s");
    assert!(fixture.heard(1).contains(&Event::Undelivered(first_life)));
    assert_eq!(fixture.lines(2), [""; 0]);
}

#[test]
fn what_cannot_be_sent_is_refused() {
    let mut fixture = Fixture::of(2);
    let (other, longest) = (fixture.engine(2).me(), "x".repeat(MOST_BYTES));
    fixture.with(1, |world| {
        assert_eq!(world.whisper(other, &format!("{longest}x")), Err(Refusal::TooLarge(901)));
        assert_eq!(world.tell_group("not joined", "hello"), Err(Refusal::NotInGroup));
        assert_eq!(world.leave_group("not joined"), Err(Refusal::NotInGroup));
        world.whisper(other, &longest).unwrap();
        let refusal = (0..2000).find_map(|_| world.whisper(other, "").err());
        assert_eq!(refusal, Some(Refusal::Backlog(other)));
    });
    fixture.wait("10s");
    assert_eq!((fixture.lines(2).len(), fixture.lines(2)[0]), (1024, longest.as_str()));
}
