use super::awkward::Awkward;
use crate::interest::{
    Changes, Movement, Pair, Region, Role, Source, ThreadedMatcher, pairs_among,
};

fn sorted<const D: usize>(matcher: &ThreadedMatcher<D>) -> Vec<Pair> {
    let mut pairs = Vec::from_iter(matcher.pairs());
    pairs.sort_unstable();
    pairs
}

fn equals_brute_force<const D: usize>(seeds: u64) {
    for seed in 0..seeds {
        let (mut world, mut before) = (Awkward::<D>::new(seed, 120), Vec::new());
        let mut matchers = [1, 3].map(ThreadedMatcher::new);
        for step in 0..12 {
            let (edits, now) = (world.edits(), world.pairs());
            for matcher in &mut matchers {
                for &(role, id, region) in &edits {
                    match region {
                        Some(region) => matcher.set(role, id, region).unwrap(),
                        None => assert!(matcher.remove(role, id).is_some()),
                    }
                }
                assert_eq!(*matcher.step(), Changes::between(&before, &now), "seed {seed}, {step}");
                assert_eq!(sorted(matcher), now, "seed {seed}, step {step}");
            }
            assert!(matchers[0].pairs().eq(matchers[1].pairs()), "threads changed the order");
            before = now;
        }
    }
}

#[test]
fn it_equals_brute_force_on_any_number_of_threads() {
    equals_brute_force::<1>(20);
    equals_brute_force::<2>(60);
    equals_brute_force::<3>(20);
}

#[test]
fn it_follows_regions_that_gather_and_cross_many_units() {
    let mut movement = Movement::uniform(3, 1500, 30);
    (movement.crowd, movement.patch, movement.speed) = (0.9, 0.1, 4.0);
    let mut matcher = ThreadedMatcher::new(2);
    movement.all(0).into_iter().for_each(|(role, id, it)| matcher.set(role, id, it).unwrap());
    for regions in (0..movement.steps).map(|step| movement.all(step)) {
        matcher.step_with(|_, id| regions[id as usize].2).unwrap();
        assert_eq!(sorted(&matcher), pairs_among(&regions));
    }
}

#[test]
fn a_bad_region_is_named_and_stays_where_it_was() {
    let (mut matcher, start) = (ThreadedMatcher::new(2), Region::around([0.0], 1.0));
    (0..9).for_each(|id| matcher.set(Role::BOTH[id as usize % 2], id, start).unwrap());
    let place = |_, id| Region::around([0.5], if id < 4 { 1.0 } else { f64::NAN });
    let error = matcher.step_with(place).unwrap_err();
    assert_eq!((error.role, error.id), (Role::Update, 4));
    assert_eq!((matcher.get(Role::Update, 4), matcher.changes().began.len()), (Some(start), 20));
}
