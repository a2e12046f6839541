//! Invariants, and the pieces from which checkers are built.

mod convergence;
mod properties;

pub use crate::sim::{Check, Life, Monitor, Status, View};
pub use convergence::Convergence;
