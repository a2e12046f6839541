//! The kinds of scenario. Each folder has one kind's keys, wiring, metrics and records.

mod battle;
mod lookup;
mod multicast;
mod workload;

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::Metrics;
use super::keys::Common;
use super::stage::Stage;
use crate::actor::Message;
use crate::check::Chaos;
use crate::host::Portable;
use crate::input::{Document, InputError};
use crate::sim::Report;

/// A kind's own keys, read and checked.
pub(super) trait Kind: Send + Sync {
    fn run(&self, stage: &mut Stage) -> Result<(Report, Metrics), InputError>;

    /// The keys that the shrinker may lower, each with its value. All can go down to 1.
    fn sizes(&self, peers: u32) -> Vec<(&'static str, u32)>;

    /// Chaos that strikes while this kind's work is under way.
    fn chaos(&self, peers: u32) -> Chaos;
}

/// Long enough for a peer to be found dead and forgotten, and for rings to drift apart.
const LONGEST_FAULT: Duration = Duration::from_secs(90);
/// About how long a small ring takes to form and to start work.
const OPENING: Duration = Duration::from_secs(20);

/// The messages of a kind on the ring, and what the overlay's checkers hear.
fn portable_overlay<M: Message + DeserializeOwned>() -> Portable<M> {
    use crate::overlay::facts::*;
    let ring = Portable::new().fact::<Joined>().fact::<Founded>().fact::<Arrived>();
    let trees = ring.fact::<Suspected>().fact::<Parent>().fact::<Member>().fact::<Attached>();
    trees.fact::<Multicast>().fact::<Heard>()
}

type Reader = fn(&Document, &Common) -> Result<Arc<dyn Kind>, InputError>;

/// A kind's name is also that of its table.
pub(super) const KINDS: &[(&str, Reader)] =
    &[("battle", battle::read), ("lookup", lookup::read), ("multicast", multicast::read)];
