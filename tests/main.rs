//! The tests that span the crates. They are one program, so that what they share is built once.

// The lessons' actors name the checkers' crate, which here is this one.
#[cfg(feature = "cli")]
extern crate self as exercises;

mod architecture;
#[cfg(feature = "cli")]
mod cli;
mod first_test;
#[cfg(feature = "cli")]
mod hosts;
#[cfg(feature = "cli")]
mod lab;
#[cfg(feature = "cli")]
mod lessons;
#[cfg(feature = "proptest")]
mod properties;
mod protocols;
mod regressions;
mod support;
mod testing;

#[cfg(feature = "cli")]
use lessons::{
    barrier, causes, clocks, commit, consensus, election, failover, fencing, handover, inputs,
    order, partitions, retries, ring, rollback, snapshots, stragglers, trees,
};
