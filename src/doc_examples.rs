//! Runs the Rust blocks of the manual as doctests.

#[doc = include_str!("../docs/actors.md")]
struct Actors;

#[doc = include_str!("../docs/network.md")]
struct Network;

#[doc = include_str!("../docs/faults.md")]
struct Faults;

#[doc = include_str!("../docs/scenarios.md")]
struct Scenarios;

#[doc = include_str!("../docs/outputs.md")]
struct Outputs;
