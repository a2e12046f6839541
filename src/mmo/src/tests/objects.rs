//! Entities, their replicas and their updates.

use super::fixture::Fixture;
use crate::{Event, Mode, Motion, Point, Refusal};

#[test]
fn a_walker_appears_is_followed_and_vanishes_in_every_mode() {
    for mode in [Mode::P2p, Mode::Hybrid, Mode::Server] {
        let mut fixture = Fixture::of(2);
        fixture.switch_to(mode);
        fixture.stand(1, 0.0);
        let motion = Motion { at: Point::new(-300.0, 20.0), velocity: Point::new(5.0, 0.0) };
        let walker = fixture.with(2, |world| world.publish(motion, &"walker".to_owned()).unwrap());
        let seen = |fixture: &mut Fixture| fixture.with(1, |world| Vec::from_iter(world.others()));
        fixture.wait("39s");
        assert_eq!(seen(&mut fixture), [], "{mode:?}");
        fixture.wait("3s");
        fixture.with(2, |world| world.update(walker, &"waving".to_owned()).unwrap());
        fixture.wait("1s");
        let truth = fixture.with(2, |world| world.motion(walker).unwrap().at);
        let [other] = &seen(&mut fixture)[..] else { panic!("{mode:?}") };
        assert!(other.motion.at.distance(truth) < 2.0, "{mode:?}: {other:?}");
        assert_eq!((other.id, other.properties.as_deref()), (walker, Some("waving")));
        fixture.wait("45s");
        assert!(fixture.heard(1).ends_with(&[Event::Appeared(walker), Event::Vanished(walker)]));
    }
}

#[test]
fn every_reliable_update_is_heard_and_a_withdrawal_at_once() {
    let mut fixture = Fixture::of(2);
    let (_, entity) = (fixture.stand(1, 0.0), fixture.stand(2, 10.0));
    fixture.wait("5s");
    let values = ["a", "b", "c"].map(str::to_owned);
    fixture
        .with(2, |world| values.iter().for_each(|it| world.update_reliably(entity, it).unwrap()));
    fixture.wait("1s");
    assert!(
        fixture.heard(1).ends_with(&values.map(|properties| Event::Updated { entity, properties }))
    );
    fixture.with(2, |world| world.withdraw(entity).unwrap());
    fixture.wait("500ms");
    assert_eq!(fixture.heard(1).last(), Some(&Event::Vanished(entity)));
}

#[test]
fn only_sound_motions_of_ones_own_entities_are_taken() {
    let mut fixture = Fixture::of(2);
    let (mine, theirs) = (fixture.stand(1, 0.0), fixture.stand(2, 0.0));
    fixture.with(1, |world| {
        assert_eq!(world.steer(theirs, Motion::default()), Err(Refusal::NotOwned(theirs)));
        for x in [f32::NAN, f32::INFINITY, 2e6] {
            assert_eq!(
                world.steer(mine, Motion::still(Point::new(x, 0.0))),
                Err(Refusal::OutOfBounds)
            );
        }
    });
}
