use sandtable_sim::actor::Rng;

use super::awkward::Awkward;
use crate::interest::{Changes, Region, Role, SerialMatcher};

fn equals_brute_force<const D: usize>(seeds: u64) {
    for seed in 0..seeds {
        let (mut world, mut matcher) = (Awkward::<D>::new(seed, 120), SerialMatcher::new());
        let mut before = Vec::new();
        for step in 0..12 {
            for (role, id, region) in world.edits() {
                match region {
                    Some(region) => matcher.set(role, id, region).unwrap(),
                    None => assert!(matcher.remove(role, id).is_some()),
                }
            }
            let now = world.pairs();
            assert_eq!(matcher.step(), Changes::between(&before, &now), "seed {seed}, step {step}");
            assert_eq!(matcher.pairs(), now, "seed {seed}, step {step}");
            assert_eq!(matcher.regions().count(), world.regions.len());
            before = now;
        }
    }
}

#[test]
fn it_equals_brute_force_in_any_number_of_dimensions() {
    equals_brute_force::<1>(20);
    equals_brute_force::<2>(60);
    equals_brute_force::<3>(20);
    equals_brute_force::<5>(10);
}

#[test]
fn ranges_that_only_touch_do_not_match_and_a_dimension_left_out_is_whole() {
    let mut matcher = SerialMatcher::new();
    matcher.set(Role::Update, 1, Region::new([-1.0..0.0, 1e300..2e300])).unwrap();
    matcher.set(Role::Subscription, 1, Region::EVERYWHERE.with(0, -0.0..1.0)).unwrap();
    assert!(matcher.step().is_empty());
    matcher.set(Role::Subscription, 1, Region::EVERYWHERE.with(0, -1e-300..1.0)).unwrap();
    assert_eq!(matcher.step().began.len(), 1);
    matcher.retain(|role, _| role == Role::Update);
    assert_eq!((matcher.step().ended.len(), matcher.get(Role::Subscription, 1)), (1, None));
}

#[test]
fn a_bad_range_is_an_error_that_names_the_region_and_changes_nothing() {
    let (mut matcher, good) = (SerialMatcher::new(), Region::new([0.0..1.0, 0.0..1.0]));
    matcher.set(Role::Subscription, 42, good).unwrap();
    let cases = [
        (2.0..2.0, "2.0..2.0 of dimension 1 is empty"),
        (3.0..2.0, "3.0..2.0 of dimension 1 is reversed"),
        (f64::NAN..2.0, "NaN..2.0 of dimension 1 holds a NaN"),
    ];
    for (range, cause) in cases {
        let error = matcher.set(Role::Subscription, 42, good.with(1, range)).unwrap_err();
        assert_eq!(error.to_string(), format!("subscription region 42: the range {cause}"));
        assert_eq!(matcher.get(Role::Subscription, 42), Some(good));
    }
}

/// The work of a step in which every region is drawn anew.
fn work_of_jumping(count: u64, draw: fn(&mut Rng, u64, u64) -> Region<2>) -> u64 {
    let (mut matcher, mut rng) = (SerialMatcher::new(), Rng::keyed(1, "jump", []));
    for _ in 0..2 {
        for id in 0..count {
            matcher.set(Role::BOTH[id as usize % 2], id, draw(&mut rng, id, count)).unwrap();
        }
        matcher.step();
    }
    matcher.work()
}

#[test]
fn a_step_in_which_everything_jumps_is_not_quadratic() {
    let squares = |rng: &mut Rng, _, count| {
        Region::around([(); 2].map(|()| rng.unit() * (count as f64).sqrt()), 0.5)
    };
    // Half of these overlap in one dimension and half in the other, so no single sweep is fast.
    let strips = |rng: &mut Rng, id: u64, count| {
        let at = 2.0 + rng.unit() * count as f64;
        Region::new([0.0..1.0, 0.0..1.0]).with(id as usize / 2 % 2, at..at + 1.0)
    };
    for draw in [squares, strips] as [fn(&mut Rng, u64, u64) -> Region<2>; 2] {
        let (small, large) = (work_of_jumping(1000, draw), work_of_jumping(16_000, draw));
        assert!(large < 32 * small, "16 times the regions took {large} against {small}");
    }
}
