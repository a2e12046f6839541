//! A checker for each exercise. Each module begins with the types that its actor needs.

mod answer;
mod exam;
mod judge;
mod program;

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

pub use answer::Answer;
pub use exam::Exam;
pub use program::main;
