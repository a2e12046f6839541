//! Tests of the rules as a whole, and what they share.

mod bounds;
mod campaign;
mod effects;
mod input;
mod instructions;
mod neighbours;
mod split;

use sandtable_protocols::world::World;

use super::{Battle, Settings, Soldier};

fn settings(keys: &str) -> Settings {
    toml::from_str(keys).unwrap()
}

fn battle(keys: &str) -> Battle {
    Battle::new(&settings(keys), 1).unwrap()
}

/// The soldiers at every step from 0, computed with no regions.
fn history(battle: &Battle) -> impl Iterator<Item = Vec<Soldier>> {
    let mut step = 0;
    std::iter::successors(Some(battle.muster()), move |soldiers| {
        step += 1;
        Some(battle.step(step, soldiers, &[]).entities)
    })
}

/// A fit soldier of army 0 and platoon 0, at rest.
fn soldier(id: u32, x: f32, y: f32) -> Soldier {
    Soldier { id, x, y, vx: 0.0, vy: 0.0, army: 0, platoon: 0, checkpoint: 0, health: 100 }
}

/// The soldier's region, row by row, when the map is cut `side` by `side`.
fn region(battle: &Battle, side: usize, soldier: &Soldier) -> usize {
    let (place, size) = (Battle::position(soldier), battle.size());
    let [column, row] = [0, 1].map(|axis| (place[axis] / size[axis] * side as f64) as usize);
    row * side + column
}

/// Every bit of a soldier: `==` would take -0 for 0.
fn bits(soldier: &Soldier) -> impl PartialEq + std::fmt::Debug + use<> {
    let Soldier { id, x, y, vx, vy, army, platoon, checkpoint, health } = *soldier;
    (id, [x, y, vx, vy].map(f32::to_bits), army, platoon, checkpoint, health)
}
