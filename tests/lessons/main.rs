//! The lessons: their pages, their exercises, and the commands that hand those out.

// The actors name the checkers' crate, which here is this one.
extern crate self as exercises;

#[path = "../../exercises/actors/mod.rs"]
mod actors;
mod answers;
#[path = "../../exercises/checkers/lib.rs"]
#[allow(dead_code, unused_imports, reason = "`.ci/lessons` runs the checkers' `main`")]
mod checkers;
mod commands;
#[path = "../cli/folder.rs"]
#[expect(dead_code, reason = "the command line's own tests use the rest")]
mod folder;
mod kinds;
mod mistakes;
mod pages;
#[path = "../../exercises/solutions/mod.rs"]
mod solutions;

use checkers::{
    barrier, failover, handover, inputs, order, partitions, retries, ring, stragglers, trees,
};
