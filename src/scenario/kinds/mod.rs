//! The kinds of scenario. Each folder has one kind's keys, wiring, metrics and records.

mod battle;
mod lookup;
mod multicast;
mod workload;

use std::sync::Arc;

use super::Metrics;
use super::keys::Common;
use super::stage::Stage;
use crate::input::{Document, InputError};
use crate::sim::Report;

/// A kind's own keys, read and checked.
pub(super) trait Kind: Send + Sync {
    fn run(&self, stage: Stage) -> Result<(Report, Metrics), InputError>;
}

type Reader = fn(&Document, &Common) -> Result<Arc<dyn Kind>, InputError>;

/// A kind's name is also that of its table.
pub(super) const KINDS: &[(&str, Reader)] =
    &[("battle", battle::read), ("lookup", lookup::read), ("multicast", multicast::read)];
