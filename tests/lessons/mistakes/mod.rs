//! A typical wrong answer to each exercise, for the tests.

pub mod barrier;
pub mod causes;
pub mod clocks;
pub mod commit;
pub mod consensus;
pub mod election;
pub mod failover;
pub mod fencing;
pub mod handover;
pub mod hasty_voter;
pub mod inputs;
pub mod order;
pub mod partitions;
pub mod retries;
pub mod ring;
pub mod rollback;
pub mod snapshots;
pub mod stragglers;
pub mod trees;
