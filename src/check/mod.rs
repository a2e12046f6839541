//! Invariants, chaos, sweeps, shrinking and replay.

pub(crate) mod chaos;
mod convergence;
mod failure;
mod fuzz;
mod harness;
mod linearizable;
pub(crate) mod pool;
mod properties;
pub(crate) mod saved;
pub(crate) mod search;
mod shrink;
#[cfg(feature = "proptest")]
pub mod strategies;
pub(crate) mod subject;
mod summary;
mod sweep;
mod twice;

pub use crate::sim::{Budget, Case, Check, FaultKind, Life, Monitor, Status, Strike, View};
pub use chaos::Chaos;
pub use convergence::Convergence;
pub use failure::Failure;
pub use fuzz::fuzz;
pub use harness::{check, parse_seeds, replay};
pub use linearizable::{Call, Linearizable, Model, Return};
pub use summary::{FailedSeed, FaultCount, Summary};
pub use sweep::{Findings, Sweep};
