//! A step gives the same bits and the same cost however the soldiers are split.

use std::time::Duration;

use sandtable_sim::actor::Rng;

use super::*;

const MELEE: &str = "platoons = 6\nsoldiers = 30\nmap = [90, 90]\nhit_chance = 0.3\ndamage = 20";

/// Steps each group with the others that `is_given` picks, shuffled, and compares with the whole.
fn assert_split_agrees(
    battle: &Battle,
    step: u32,
    soldiers: &[Soldier],
    group_of: impl Fn(&Soldier) -> usize,
    is_given: impl Fn(&[Soldier], &Soldier) -> bool,
) {
    let whole = battle.step(step, soldiers, &[]);
    let mut cost = Duration::ZERO;
    for group in 0..=soldiers.iter().map(&group_of).max().unwrap() {
        let (own, mut nearby): (Vec<_>, Vec<_>) =
            soldiers.iter().partition(|soldier| group_of(soldier) == group);
        nearby.retain(|other| is_given(&own, other));
        Rng::keyed(1, "order", [step.into()]).shuffle(&mut nearby);
        let part = battle.step(step, &own, &nearby);
        let expected = own.iter().map(|soldier| bits(&whole.entities[soldier.id as usize]));
        assert!(part.entities.iter().map(bits).eq(expected), "group {group} at step {step}");
        cost += part.cost;
    }
    assert_eq!(cost, whole.cost);
}

#[test]
fn regions_that_are_given_everyone_agree_with_the_whole() {
    let battle = battle(MELEE);
    for (soldiers, step) in history(&battle).zip(1..60) {
        assert_split_agrees(&battle, step, &soldiers, |one| region(&battle, 5, one), |_, _| true);
    }
}

#[test]
fn scattered_groups_that_are_given_only_whom_they_see_agree_with_the_whole() {
    let battle = battle(MELEE);
    let sees = |one: &Soldier, other: &Soldier| {
        let (here, there) = (Battle::position(one), Battle::position(other));
        (0..2).all(|axis| (here[axis] - there[axis]).abs() <= battle.perception())
    };
    let is_seen = |own: &[Soldier], other: &Soldier| own.iter().any(|one| sees(one, other));
    for (soldiers, step) in history(&battle).zip(1..60) {
        assert_split_agrees(&battle, step, &soldiers, |one| one.id as usize % 40, is_seen);
    }
}

#[test]
fn ties_and_shared_spots_do_not_depend_on_the_split() {
    let mut rng = Rng::keyed(1, "lattice", []);
    let on_lattice = |id| Soldier {
        army: rng.below(2) as u8,
        vx: rng.unit() as f32,
        ..soldier(id, 2.0 * rng.below(12) as f32, 2.0 * rng.below(12) as f32)
    };
    let soldiers: Vec<_> = (0..300).map(on_lattice).collect();
    for neighbours in [1, 7, 20] {
        let battle = battle(&format!("soldiers = 300\nneighbours = {neighbours}"));
        assert_split_agrees(&battle, 1, &soldiers, |one| one.id as usize % 7, |_, _| true);
    }
}

#[test]
fn luck_depends_on_the_seed_the_step_and_the_soldier() {
    let rules = settings("hit_chance = 0.5");
    let duellist = |id| Soldier { army: id as u8 % 2, ..soldier(id, (id / 2 * 20) as f32, 5.0) };
    let duels: Vec<_> = (0..80).map(duellist).collect();
    let wounds = |seed, step| -> Vec<_> {
        let next = Battle::new(&rules, seed).unwrap().step(step, &duels, &[]).entities;
        next.iter().map(|soldier| soldier.health).collect()
    };
    assert_eq!(wounds(1, 1), wounds(1, 1));
    assert_ne!(wounds(1, 1), wounds(2, 1));
    assert_ne!(wounds(1, 1), wounds(1, 2));
    assert!(wounds(1, 1).contains(&100) && wounds(1, 1).contains(&50));
}

#[test]
fn cost_counts_the_standing_and_the_standing_whom_they_see() {
    let battle =
        battle("neighbours = 1").with_cost(Duration::from_secs(100), Duration::from_secs(1));
    let own = [soldier(0, 5.0, 5.0), Soldier { health: 0, ..soldier(1, 6.0, 5.0) }];
    let nearby = [soldier(2, 7.0, 5.0), soldier(3, 5.0, 14.0), soldier(4, 14.0, 14.0)];
    assert_eq!(battle.step(1, &own, &nearby).cost, Duration::from_secs(102));
    assert_eq!(battle.step(1, &[], &nearby).cost, Duration::ZERO);

    let absurd = battle.with_cost(Duration::MAX, Duration::MAX);
    assert_eq!(absurd.step(1, &own, &nearby).cost, Duration::from_nanos(u64::MAX));
}
