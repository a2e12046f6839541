//! Each setting does what its name says.

use super::*;
use crate::standing_per_army;

/// The next state of a soldier at [100, 100], whose one checkpoint is due east.
fn reaction(keys: &str, health: u16, others: &[Soldier]) -> Soldier {
    let route = "platoon = [{ army = 0, soldiers = 1, start = [0, 0], route = [[900, 100]] }]";
    let one = Soldier { health, ..soldier(0, 100.0, 100.0) };
    battle(&format!("{keys}\n{route}")).step(1, &[one], others).entities[0]
}

fn friend(y: f32) -> Soldier {
    soldier(1, 100.0, y)
}

fn enemy(y: f32) -> Soldier {
    Soldier { army: 1, ..soldier(2, 100.0, y) }
}

#[track_caller]
fn assert_rises(key: &str, values: &[f64], measure: impl Fn(&str) -> f32) {
    let results: Vec<_> = values.iter().map(|value| measure(&format!("{key} = {value}"))).collect();
    assert!(results.is_sorted_by(|a, b| a < b), "{key} at {values:?} gives {results:?}");
}

#[test]
fn each_weight_pulls_its_own_way() {
    let weights = [0.0, 1.0, 2.0];
    let southward = Soldier { vy: 1.0, ..friend(94.0) };
    assert_rises("weights.separation", &weights, |keys| reaction(keys, 100, &[friend(99.0)]).y);
    assert_rises("weights.alignment", &weights, |keys| reaction(keys, 100, &[southward]).y);
    assert_rises("weights.cohesion", &weights, |keys| reaction(keys, 100, &[friend(108.0)]).y);
    assert_rises("weights.seeking", &weights, |keys| reaction(keys, 100, &[]).x);
    assert_rises("weights.pursuit", &weights, |keys| reaction(keys, 100, &[enemy(108.0)]).y);
    assert_rises("weights.fleeing", &weights, |keys| reaction(keys, 10, &[enemy(92.0)]).y);
}

#[test]
fn pursuit_leads_its_target() {
    let crossing = Soldier { vx: -2.0, ..enemy(108.0) };
    assert!(reaction("weights.seeking = 0", 100, &[crossing]).x < 100.0);
}

#[test]
fn each_setting_of_movement_pulls_its_own_way() {
    assert_rises("speed", &[1.0, 2.0, 4.0], |keys| reaction(keys, 100, &[]).x);
    assert_rises("spacing", &[2.0, 4.0, 8.0], |keys| reaction(keys, 100, &[friend(97.0)]).y);
    assert_rises("perception", &[7.0, 9.0], |keys| reaction(keys, 100, &[enemy(108.0)]).y);
    let beyond_a_friend = [friend(105.0), enemy(108.0)];
    assert_rises("neighbours", &[1.0, 2.0], |keys| reaction(keys, 100, &beyond_a_friend).y);
    assert_rises("flee_below", &[0.5, 0.51], |keys| reaction(keys, 50, &[enemy(92.0)]).y);
}

#[test]
fn each_setting_of_combat_changes_the_toll() {
    let standing = |keys: &str| {
        let battle = battle(&format!("{keys}\nplatoons = 2\nmap = [120, 120]"));
        standing_per_army(&history(&battle).nth(50).unwrap()).iter().sum::<usize>() as f32
    };
    assert_rises("reach", &[8.0, 3.0, 0.0], standing);
    assert_rises("hit_chance", &[0.8, 0.2, 0.0], standing);
    assert_rises("damage", &[100.0, 30.0, 0.0], standing);
    assert_rises("health", &[20.0, 80.0, 5000.0], standing);
}

#[test]
fn only_standing_enemies_in_reach_strike() {
    let health = |others: &[Soldier]| reaction("hit_chance = 1\ndamage = 20", 100, others).health;
    assert_eq!(health(&[enemy(102.0)]), 80);
    assert_eq!(health(&[enemy(102.0), Soldier { id: 3, ..enemy(98.0) }]), 60);
    assert_eq!(health(&[enemy(104.0)]), 100);
    assert_eq!(health(&[friend(102.0)]), 100);
    assert_eq!(health(&[Soldier { health: 0, ..enemy(102.0) }]), 100);
}
