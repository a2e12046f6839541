//! The kinds of scenario. Each folder has one kind's keys, wiring, metrics and records.

mod battle;
mod gossip;
mod interest;
mod lookup;
#[cfg(feature = "mmo")]
pub(super) mod mmo;
mod multicast;
mod networld;
mod workload;

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::keys::{Common, Files};
use super::{ScenarioReport, Stage};
use crate::actor::Message;
use crate::check::Chaos;
use crate::host::Portable;
use crate::input::{Document, InputError};
pub use battle::BattleKind;
pub(super) use gossip::GossipKind;
pub(super) use interest::InterestKind;
pub use lookup::{LookupKind, LookupWire};
pub(super) use multicast::MulticastKind;
pub(super) use networld::NetWorldKind;
#[cfg(feature = "cli")]
pub(crate) use networld::{Console, Deed};

/// A kind of scenario, as the value of its own keys. A [`Catalogue`](super::Catalogue) names it.
pub trait Kind: Send + Sync + 'static {
    /// Reads and checks its keys.
    fn read(keys: &Keys) -> Result<Self, InputError>
    where
        Self: Sized;

    /// The tables that it reads besides the one with its own name.
    fn other_tables() -> &'static [&'static str]
    where
        Self: Sized,
    {
        &[]
    }

    /// What is odd about its keys, but no error.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// Builds a [`Play`](super::Play), and has the stage perform it.
    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError>;

    /// The dotted keys that the shrinker may lower, each with its value. All can go down to 1.
    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        Vec::new()
    }

    /// What `--chaos` draws from; by default, the usual faults for the first 30 s.
    fn chaos(&self, _peers: u32) -> Chaos {
        Chaos::until("30s")
    }
}

/// A scenario that is being read.
pub struct Keys<'a> {
    pub(super) document: &'a Document,
    pub(super) common: &'a Common,
    pub(super) files: &'a Files,
}

impl Keys<'_> {
    /// Reads a table, which is empty if it is missing. An error names the file, line and key, and
    /// with `#[serde(deny_unknown_fields)]` suggests a spelling.
    pub fn table<T: DeserializeOwned>(&self, name: &str) -> Result<T, InputError> {
        self.document.parse(name)
    }

    /// Whether the scenario has this table.
    pub fn has(&self, table: &str) -> bool {
        self.document.value().get(table).is_some()
    }

    /// The scenario's `peers`.
    pub fn peers(&self) -> u32 {
        self.common.peers
    }
}

/// Long enough for a peer to be found dead and forgotten, and for rings to drift apart.
const LONGEST_FAULT: Duration = Duration::from_secs(90);
/// About how long a small ring takes to form and to start work.
const OPENING: Duration = Duration::from_secs(20);

/// The messages of a kind on the ring, and what the overlay's checkers hear.
fn portable_overlay<M: Message + DeserializeOwned>() -> Portable<M> {
    use crate::overlay::facts::*;
    let ring = Portable::new().fact::<Joined>().fact::<Founded>().fact::<Arrived>();
    let trees = ring
        .fact::<Suspected>()
        .fact::<Parent>()
        .fact::<Child>()
        .fact::<Member>()
        .fact::<Attached>();
    trees.fact::<Multicast>().fact::<Heard>()
}
