//! The course of the generated battle.

use std::collections::BTreeSet;
use std::time::Duration;

use super::*;
use crate::standing_per_army;

fn crossings(battle: &Battle, side: usize, before: &[Soldier], after: &[Soldier]) -> usize {
    let moves = before.iter().zip(after);
    moves.filter(|(from, to)| region(battle, side, from) != region(battle, side, to)).count()
}

#[test]
fn the_default_battle_covers_the_map_unevenly_and_leaves_both_armies_marching() {
    for seed in 1..=3 {
        let battle = Battle::new(&Settings::default(), seed).unwrap();
        let states: Vec<_> = history(&battle).take(501).collect();

        let mut work = [Duration::ZERO; 64];
        for (soldiers, step) in states.iter().zip(1..).step_by(10) {
            let regions: Vec<_> = soldiers.iter().map(|one| region(&battle, 8, one)).collect();
            for &at in regions.iter().collect::<BTreeSet<_>>() {
                let is_own = |one: &&Soldier| regions[one.id as usize] == at;
                let (own, nearby): (Vec<_>, Vec<_>) = soldiers.iter().partition(is_own);
                work[at] += battle.step(step, &own, &nearby).cost;
            }
        }
        work.sort_unstable();
        assert!(!work[0].is_zero(), "a region is never occupied");
        let (quiet, busiest_quarter) = work.split_at(48);
        assert!(busiest_quarter.iter().sum::<Duration>() > quiet.iter().sum(), "{work:?}");

        let is_hurt = |soldier: &Soldier| soldier.health < 100;
        let contact = states.iter().position(|state| state.iter().any(is_hurt)).unwrap();
        for soldier in &states[contact - 10] {
            let eastward = if soldier.army == 0 { 1.0 } else { -1.0 };
            assert!(soldier.vx * eastward > 1.5, "not charging: {soldier:?}");
            assert!((0.0..100.0).contains(&((512.0 - soldier.x) * eastward)), "{soldier:?}");
        }
        let hurt = states[contact + 20].iter().filter(|soldier| is_hurt(soldier));
        assert_eq!(hurt.map(|soldier| soldier.platoon).collect::<BTreeSet<_>>().len(), 16);

        let standing = standing_per_army(&states[500]);
        let marching = states[500].iter().filter(|one| one.vx * one.vx + one.vy * one.vy > 1.0);
        assert!(standing.iter().all(|&count| count < 600), "{standing:?}");
        assert!(standing_per_army(marching).iter().all(|&count| count > 800 / 3));
    }
}

#[test]
fn the_default_battle_costs_what_the_paper_measured_and_goes_on_for_5000_steps() {
    let battle = battle("");
    let mut soldiers = battle.muster();
    let (mut seconds, mut crossed) = (0.0, 0);
    for step in 1..=5000 {
        let next = battle.step(step, &soldiers, &[]);
        seconds += next.cost.as_secs_f64();
        if (901..=1000).contains(&step) || step > 4900 {
            crossed += crossings(&battle, 8, &soldiers, &next.entities);
        }
        soldiers = next.entities;
        if step == 1000 {
            assert!((seconds / 2820.0 - 1.0).abs() < 0.05, "{seconds} s");
        }
        if step == 1000 || step == 5000 {
            assert!(std::mem::take(&mut crossed) > 200, "little movement by step {step}");
            assert!(standing_per_army(&soldiers).iter().all(|&count| count > 50));
        }
    }
}

#[test]
fn a_small_battle_crosses_regions_and_fights_within_30_steps() {
    let mut battles_with_a_fall = 0;
    for seed in 1..=200 {
        let rules = settings("platoons = 4\nsoldiers = 6\nmap = [64, 64]");
        let battle = Battle::new(&rules, seed).unwrap();
        let states: Vec<_> = history(&battle).take(31).collect();
        assert!(crossings(&battle, 4, &states[0], &states[30]) >= 12);
        assert!(states[30].iter().any(|one| one.health < 100));
        battles_with_a_fall += usize::from(standing_per_army(&states[30]) != [12, 12]);
    }
    assert!(battles_with_a_fall > 50, "somebody falls in over a quarter of the battles");
}

#[test]
fn any_number_of_platoons_musters_on_any_map_each_army_in_its_own_half() {
    for map in [[1024.0, 1024.0], [1.0, 1.0], [5000.0, 30.0], [30.0, 5000.0]] {
        for (platoons, soldiers) in [(1, 1), (1, 5000), (3, 7), (17, 100), (2500, 10)] {
            let rules = Settings { platoons, soldiers, map, ..Settings::default() };
            let battle = Battle::new(&rules, 1).unwrap();
            let army = battle.muster();
            assert!(army.iter().map(|one| one.id).eq(0..platoons * soldiers));
            for one in &army {
                assert_eq!((one.platoon, one.army), (one.id / soldiers, one.platoon as u8 % 2));
                assert_eq!(region(&battle, 2, one) % 2, usize::from(one.army), "{rules:?}");
            }
            let spots: BTreeSet<_> =
                army.iter().map(|one| [one.x, one.y].map(f32::to_bits)).collect();
            assert_eq!(spots.len(), army.len());
        }
    }
}

#[test]
fn the_seed_jitters_the_muster() {
    let muster = |seed| Battle::new(&Settings::default(), seed).unwrap().muster();
    assert_eq!(muster(1), muster(1));
    assert_ne!(muster(1), muster(2));
}

#[test]
fn listed_platoons_replace_the_generated_ones_and_loop_through_their_checkpoints() {
    let battle = battle(
        "soldiers = 2\nmap = [200, 200]\nplatoon = [
            { army = 1, soldiers = 9, start = [20, 20], route = [[90, 20], [90, 90], [0, 0]] },
            { army = 0, start = [200, 200], route = [[150, 180]] },
        ]",
    );
    let states: Vec<_> = history(&battle).take(400).collect();
    assert_eq!(standing_per_army(&states[0]), [2, 9]);
    let is_near = |one: &Soldier, point: [f64; 2]| {
        (one.place() - point.into()).length_squared() < 25.0 * 25.0
    };
    assert!(states[0][..9].iter().all(|one| is_near(one, [20.0, 20.0])));
    for id in 0..9 {
        let turns =
            states.windows(2).filter(|pair| pair[0][id].checkpoint != pair[1][id].checkpoint);
        let turns: Vec<_> = turns.map(|pair| pair[0][id]).collect();
        let route = [[90.0, 20.0], [90.0, 90.0], [0.0, 0.0]].into_iter().cycle();
        assert!(turns.len() > 6 && turns.iter().zip(route).all(|(one, at)| is_near(one, at)));
    }
    assert!(states[399][9..].iter().all(|one| is_near(one, [150.0, 180.0])));
}
