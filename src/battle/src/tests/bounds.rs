//! Moves, sight and the map's edges hold exactly, for any valid settings.

use sandtable_sim::actor::Rng;

use super::*;

fn assert_lawful(settings: &Settings, steps: usize) {
    let battle = Battle::new(settings, 1).unwrap();
    let states: Vec<_> = history(&battle).take(steps + 1).collect();
    for pair in states.windows(2) {
        for (before, after) in pair[0].iter().zip(&pair[1]) {
            let (from, to) = (Battle::position(before), Battle::position(after));
            let is_lawful = |axis: usize| {
                [from, to].iter().all(|place| (0.0..battle.size()[axis]).contains(&place[axis]))
                    && (to[axis] - from[axis]).abs() <= battle.longest_move()
            };
            assert!(is_lawful(0) && is_lawful(1), "{before:?} to {after:?} with {settings:?}");
            assert!(after.vx.is_finite() && after.vy.is_finite(), "{after:?} with {settings:?}");
            assert!(after.is_standing() || from == to);
            assert!(before.is_standing() || bits(before) == bits(after));
        }
    }
}

#[test]
fn extreme_settings_keep_soldiers_on_the_map_and_within_their_stride() {
    let mut rng = Rng::keyed(1, "extremes", []);
    let mut any = |values: &[f64]| *rng.pick(values).unwrap();
    for _ in 0..400 {
        let mut rules = Settings {
            platoons: any(&[1.0, 2.0, 5.0]) as u32,
            soldiers: any(&[1.0, 2.0, 11.0]) as u32,
            map: [(); 2].map(|()| any(&[1.0, 1.1, 33.3, 1e5])),
            perception: any(&[0.1, 7.7, 1e5]),
            speed: any(&[0.01, 0.7, 1e5]),
            neighbours: any(&[1.0, 7.0, 1000.0]) as u32,
            spacing: any(&[0.01, 4.0, 1e5]),
            hit_chance: any(&[0.0, 0.1, 1.0]),
            damage: any(&[0.0, 20.0, 65_535.0]) as u32,
            health: any(&[1.0, 100.0, 65_535.0]) as u32,
            flee_below: any(&[0.0, 0.5, 1.0]),
            ..Settings::default()
        };
        rules.reach = rules.perception * any(&[0.0, 1.0]);
        let w = &mut rules.weights;
        [w.separation, w.alignment, w.cohesion, w.seeking, w.pursuit, w.fleeing] =
            [(); 6].map(|()| any(&[0.0, 1e-40, 1.0, 1000.0]));
        assert_lawful(&rules, 25);
    }
}

#[test]
fn rounding_never_lengthens_a_move() {
    for speed in [0.01, 0.1, 0.7, 2.3] {
        assert_lawful(&settings(&format!("soldiers = 1\nmap = [1e5, 1e5]\nspeed = {speed}")), 60);
    }
}

#[test]
fn soldiers_on_one_spot_part() {
    let battle = battle("");
    let next = battle.step(1, &[soldier(0, 50.0, 50.0), soldier(1, 50.0, 50.0)], &[]).entities;
    assert!((next[0].place() - next[1].place()).length_squared() > 0.01, "{next:?}");
}

#[test]
fn nothing_beyond_perception_matters() {
    let mut rng = Rng::keyed(1, "sight", []);
    for _ in 0..2000 {
        let perception = 0.1 + rng.unit() * 20.0;
        let rules = Settings { platoons: 1, perception, reach: perception, ..Settings::default() };
        let battle = Battle::new(&rules, 1).unwrap();
        let one = soldier(0, (rng.unit() * rng.unit() * 30.0) as f32, 5.0);
        let mut beyond = (f64::from(one.x) + perception) as f32;
        while f64::from(beyond) - f64::from(one.x) <= perception {
            beyond = beyond.next_up();
        }
        let with_enemy_at = |x| {
            let both = [one, Soldier { army: 1, ..soldier(1, x, 5.0) }];
            bits(&battle.step(1, &both, &[]).entities[0])
        };
        let alone = bits(&battle.step(1, &[one], &[]).entities[0]);
        assert_eq!(with_enemy_at(beyond), alone);
        assert_ne!(with_enemy_at(beyond - 0.001), alone);
    }
}

#[test]
fn the_default_map_can_be_cut_32_by_32() {
    let battle = battle("");
    let margin = battle.perception() + battle.longest_move();
    assert!(battle.size().iter().all(|side| margin <= side / 32.0));
}
