//! Birds that separate from, align with and close on their 7 nearest neighbours within 10 units, at
//! 0.1 birds to a unit of area. The unit is one bird's step.
//!
//! A flock bunches up as it flies, so each slice is the same flight from the same start. Otherwise
//! the faster engine would be timed on a denser flock.

mod on_krabmaga;
mod on_sandtable;
mod plain_rules;

use std::error::Error;

use sandtable::actor::Rng;
use sandtable::apps::battle::{Battle, Settings};

use crate::harness::Suite;

pub const SUITE: Suite = Suite {
    name: "flocking",
    sizes: &[16_000, 128_000],
    time_cap: None,
    engines: &[
        ("sandtable", |birds| flights(birds, on_sandtable::fly)),
        ("krabmaga", |birds| flights(birds, on_krabmaga::fly)),
    ],
};

const SEED: u64 = 1;
const DENSITY: f64 = 0.1;
const STEPS: u32 = 20;
/// How far apart the engines may put a bird after a flight, in map units.
const TOLERANCE: f32 = 1e-3;

#[derive(Clone, Copy)]
struct Motion {
    place: [f32; 2],
    velocity: [f32; 2],
}

/// Gives the birds after [`STEPS`] steps, in the order given.
type Flight = fn(&Settings, &[Motion]) -> Vec<Motion>;

/// The battle's rules with one army and no checkpoint to seek, which leaves flocking.
fn rules(birds: u32) -> Settings {
    let mut rules = Settings::default();
    (rules.platoons, rules.soldiers, rules.weights.seeking) = (1, birds, 0.0);
    (rules.perception, rules.neighbours) = (10.0, 7);
    rules.map = [(f64::from(birds) / DENSITY).sqrt().round(); 2];
    rules
}

fn scatter(rules: &Settings) -> Vec<Motion> {
    let mut luck = Rng::keyed(SEED, "scatter", []);
    let bird = |_| Motion {
        place: rules.map.map(|side| (luck.unit() as f32 * side as f32).next_down().max(0.0)),
        velocity: [(); 2].map(|()| ((luck.unit() - 0.5) * rules.speed) as f32),
    };
    (0..rules.soldiers).map(bird).collect()
}

fn flights(birds: u32, fly: Flight) -> Box<dyn FnMut() -> u64> {
    let rules = rules(birds);
    let start = scatter(&rules);
    Box::new(move || std::hint::black_box(fly(&rules, &start)).len() as u64 * u64::from(STEPS))
}

/// Times the engines, and checks that they compute the same flock.
pub fn compare(sizes: &[u32], seconds: f64, rounds: usize) -> Result<(), Box<dyn Error>> {
    sizes.iter().try_for_each(|&birds| Battle::new(&rules(birds), SEED).map(drop))?;
    SUITE.compare(sizes, seconds, rounds)?;
    // Last, because a child process starts with its parent's peak memory.
    Ok(sizes.iter().copied().try_for_each(check_agreement)?)
}

/// Fails unless both engines end a flight with every bird in the same place.
fn check_agreement(birds: u32) -> Result<(), String> {
    let rules = rules(birds);
    let start = scatter(&rules);
    let (ours, theirs) = (on_sandtable::fly(&rules, &start), on_krabmaga::fly(&rules, &start));
    let gaps = ours.iter().zip(&theirs).flat_map(|(ours, theirs)| {
        [0, 1].map(|axis| (ours.place[axis] - theirs.place[axis]).abs())
    });
    let widest = gaps.max_by(f32::total_cmp).unwrap_or(f32::NAN);
    let finding = format!("at {birds}, the engines are at most {widest} apart after {STEPS} steps");
    if ours.len() == theirs.len() && widest <= TOLERANCE {
        eprintln!("{finding}");
        return Ok(());
    }
    Err(format!("{finding}, so they do not compute the same flock"))
}
