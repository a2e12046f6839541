//! What a kind of scenario implements, and how it reads its keys.

use sandtable_sim::check::Chaos;
use sandtable_sim::input::{Document, InputError};
use serde::de::DeserializeOwned;

use crate::keys::{Common, Files};
use crate::schema::Tables;
use crate::{Draws, ScenarioReport, Stage};

/// A kind of scenario, as the value of its own keys. A `Catalogue` names it.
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

    /// Whether its table's `inputs` names a file of records.
    #[doc(hidden)]
    fn is_world() -> bool
    where
        Self: Sized,
    {
        false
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

    /// Draws the keys that `--chaos` varies if they are unset; by default, the network's.
    fn draw(&self, draws: &mut Draws, _peers: u32) {
        draws.network(0);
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
    #[doc(hidden)]
    pub document: &'a Document,
    #[doc(hidden)]
    pub common: &'a Common,
    #[doc(hidden)]
    pub files: &'a Files,
    #[doc(hidden)]
    pub tables: &'a Tables,
}

impl Keys<'_> {
    /// Reads a table, which is empty if it is missing. An error names the file, line and key, and
    /// with `#[serde(deny_unknown_fields)]` suggests a spelling.
    pub fn table<T: DeserializeOwned>(&self, name: &str) -> Result<T, InputError> {
        self.part(name, &[], |_| true)
    }

    /// Reads the keys of a table that `wanted` picks. `others` serve as suggestions for typos.
    #[doc(hidden)]
    pub fn part<T: DeserializeOwned>(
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

    /// Refuses more than so many peers, with those that faults add later.
    pub fn allow_peers(&self, most: u32, why: &str) -> Result<(), InputError> {
        let (key, what) = match (self.common.peers, self.common.peers_with_joiners()) {
            (peers, _) if peers > most => ("peers", format!("there are {peers} peers")),
            (_, all) if all > most.into() => ("fault", format!("joins make {all} peers")),
            _ => return Ok(()),
        };
        Err(InputError::at_key(key, format!("{what}, but {why} takes at most {most}")))
    }

    /// The scenario's `peers`.
    pub fn peers(&self) -> u32 {
        self.common.peers
    }
}
