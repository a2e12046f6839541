//! The lessons: their pages, their exercises, and the commands that hand those out.

#[path = "../../src/lessons/exercises/actors/mod.rs"]
mod actors;
mod answers;
mod challenges;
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
    barrier, causes, clocks, commit, consensus, election, failover, fencing, handover, inputs,
    order, partitions, retries, ring, rollback, snapshots, stragglers, trees,
};
