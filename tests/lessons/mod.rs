//! The lessons: their pages, their exercises, and the commands that hand those out.

#[path = "../../src/lessons/exercises/actors/mod.rs"]
mod actors;
mod answers;
#[path = "../../src/lessons/exercises/checkers/lib.rs"]
#[allow(dead_code, unused_imports, reason = "`.ci/lessons` runs the checkers' `main`")]
mod checkers;
mod commands;
mod kinds;
mod mistakes;
mod pages;
#[path = "../../src/lessons/exercises/solutions/mod.rs"]
mod solutions;

pub use checkers::{
    barrier, failover, handover, inputs, order, partitions, retries, ring, stragglers, trees,
};
