//! A solution to each exercise, for the tests.

pub mod barrier;
pub mod failover;
pub mod handover;
pub mod inputs;
pub mod order;
pub mod partitions;
pub mod retries;
pub mod ring;
pub mod stragglers;
pub mod trees;
