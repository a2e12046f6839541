//! The battle's own step, as the reference world takes it.

use sandtable::apps::battle::{Battle, Settings};
use sandtable::world::World;

use super::{Motion, SEED, STEPS};

pub fn fly(rules: &Settings, start: &[Motion]) -> Vec<Motion> {
    let battle = Battle::new(rules, SEED).expect("the rules are valid");
    let mut birds = battle.muster();
    for (bird, motion) in birds.iter_mut().zip(start) {
        ([bird.x, bird.y], [bird.vx, bird.vy]) = (motion.place, motion.velocity);
    }
    for step in 1..=STEPS {
        birds = battle.step(step, &birds, &[]).entities;
    }
    let motions = birds.iter().map(|it| Motion { place: [it.x, it.y], velocity: [it.vx, it.vy] });
    motions.collect()
}
