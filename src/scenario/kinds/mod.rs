//! The kinds of scenario. Each folder has one kind's keys, wiring, metrics and records, and its
//! built-in scenarios and experiments.

mod battle;
mod gossip;
mod interest;
mod lookup;
#[cfg(feature = "mmo")]
mod mmo;
mod multicast;
mod networld;
mod playtime;
mod workload;

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::keys::{Common, Files};
use super::schema::Tables;
use super::{Catalogue, ScenarioReport, Stage};
use crate::actor::Message;
use crate::check::Chaos;
use crate::host::Portable;
use crate::input::{Document, InputError};
pub use battle::BattleKind;
pub use lookup::{LookupKind, LookupWire};
#[cfg(feature = "cli")]
pub(crate) use networld::{Console, Deed};

/// Each adds a kind with its scenarios, experiments and safeguards. `list` keeps this order.
pub(super) const ALL: &[fn(Catalogue) -> Catalogue] = &[
    battle::add_to,
    lookup::add_to,
    multicast::add_to,
    gossip::add_to,
    interest::add_to,
    networld::add_to,
    #[cfg(feature = "mmo")]
    mmo::add_to,
];

/// A kind of scenario, as the value of its own keys. A [`Catalogue`](super::Catalogue) names it.
/// `docs/extending.md` has a fuller example.
///
/// ```
/// use sandtable::scenario::{Catalogue, Keys, Kind, Play, ScenarioReport, Stage};
/// use sandtable::{InputError, Sim};
/// # use sandtable::{Actor, Address, Ctx};
/// # struct Quiet;
/// # impl Actor for Quiet {
/// #     type Message = ();
/// #     type Timer = ();
/// #     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: ()) {}
/// # }
///
/// struct Crowd;
///
/// impl Kind for Crowd {
///     fn read(_keys: &Keys) -> Result<Self, InputError> {
///         Ok(Self)
///     }
///
///     fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
///         let mut sim = Sim::new(stage.seed());
///         sim.spawn_many(stage.peers(), |_| Quiet);
///         stage.perform(Play::new(sim))
///     }
/// }
///
/// let catalogue = Catalogue::default().kind::<Crowd>("crowd").scenario("crowd", "kind = 'crowd'");
/// let result = catalogue.load("crowd", &["peers=5", "fault=[{do=crash,peers=[0]}]"])?.run()?;
/// assert_eq!(result.metrics["live_peers"], 4);
/// # Ok::<(), sandtable::InputError>(())
/// ```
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
///
/// ```
/// # use sandtable::scenario::{Catalogue, Keys, Kind, Play, ScenarioReport, Stage};
/// # use sandtable::{InputError, Sim};
/// #[derive(serde::Deserialize)]
/// #[serde(deny_unknown_fields)]
/// struct Vote {
///     quorum: u32,
/// }
///
/// impl Kind for Vote {
///     fn read(keys: &Keys) -> Result<Self, InputError> {
///         let majority = Self { quorum: keys.peers() / 2 + 1 };
///         let vote: Self = if keys.has("vote") { keys.table("vote")? } else { majority };
///         if vote.quorum > keys.peers() {
///             return Err(InputError::at_key("vote.quorum", "is more than `peers`"));
///         }
///         Ok(vote)
///     }
/// #   fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> { stage.perform(Play::new(Sim::<()>::new(1))) }
/// }
/// # let catalogue = Catalogue::default().kind::<Vote>("vote").scenario("vote", "kind = 'vote'");
///
/// let error = catalogue.load("vote", &["peers=3", "vote.quorum=4"]).unwrap_err();
/// assert!(error.to_string().ends_with("vote.quorum: is more than `peers`"));
/// ```
pub struct Keys<'a> {
    pub(super) document: &'a Document,
    pub(super) common: &'a Common,
    pub(super) files: &'a Files,
    pub(super) tables: &'a Tables,
}

impl Keys<'_> {
    /// Reads a table, which is empty if it is missing. An error names the file, line and key, and
    /// with `#[serde(deny_unknown_fields)]` suggests a spelling.
    pub fn table<T: DeserializeOwned>(&self, name: &str) -> Result<T, InputError> {
        self.part(name, &[], |_| true)
    }

    /// Reads the keys of a table that `wanted` picks. `others` serve as suggestions for typos.
    fn part<T: DeserializeOwned>(
        &self,
        name: &str,
        others: &[&str],
        wanted: impl Fn(&str) -> bool,
    ) -> Result<T, InputError> {
        self.tables.note::<T>(name);
        self.document.parse_part(name, others, wanted)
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
