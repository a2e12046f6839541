//! Entities, their replicas and their updates.

use super::table::Table;
use crate::{Event, Mode, Motion, Point, Refusal};

#[test]
fn a_walker_appears_is_followed_and_vanishes_in_every_mode() {
    for mode in [Mode::P2p, Mode::Hybrid, Mode::Server] {
        let mut table = Table::of(2);
        table.switch_to(mode);
        table.stand(1, 0.0);
        let motion = Motion { at: Point::new(-300.0, 20.0), velocity: Point::new(5.0, 0.0) };
        let walker = table.with(2, |world| world.publish(motion, &"walker".to_owned()).unwrap());
        let seen = |table: &mut Table| table.with(1, |world| Vec::from_iter(world.others()));
        table.wait("39s");
        assert_eq!(seen(&mut table), [], "{mode:?}");
        table.wait("3s");
        table.with(2, |world| world.update(walker, &"waving".to_owned()).unwrap());
        table.wait("1s");
        let truth = table.with(2, |world| world.motion(walker).unwrap().at);
        let [other] = &seen(&mut table)[..] else { panic!("{mode:?}") };
        assert!(other.motion.at.distance(truth) < 2.0, "{mode:?}: {other:?}");
        assert_eq!((other.id, other.properties.as_deref()), (walker, Some("waving")));
        table.wait("45s");
        assert!(table.heard(1).ends_with(&[Event::Appeared(walker), Event::Vanished(walker)]));
    }
}

#[test]
fn every_reliable_update_is_heard_and_a_withdrawal_at_once() {
    let mut table = Table::of(2);
    let (_, entity) = (table.stand(1, 0.0), table.stand(2, 10.0));
    table.wait("5s");
    let values = ["a", "b", "c"].map(str::to_owned);
    table.with(2, |world| values.iter().for_each(|it| world.update_reliably(entity, it).unwrap()));
    table.wait("1s");
    assert!(
        table.heard(1).ends_with(&values.map(|properties| Event::Updated { entity, properties }))
    );
    table.with(2, |world| world.withdraw(entity).unwrap());
    table.wait("500ms");
    assert_eq!(table.heard(1).last(), Some(&Event::Vanished(entity)));
}

#[test]
fn only_sound_motions_of_ones_own_entities_are_taken() {
    let mut table = Table::of(2);
    let (mine, theirs) = (table.stand(1, 0.0), table.stand(2, 0.0));
    table.with(1, |world| {
        assert_eq!(world.steer(theirs, Motion::default()), Err(Refusal::NotOwned(theirs)));
        for x in [f32::NAN, f32::INFINITY, 2e6] {
            assert_eq!(
                world.steer(mine, Motion::still(Point::new(x, 0.0))),
                Err(Refusal::OutOfBounds)
            );
        }
    });
}
