//! The kinds, scenarios, experiments and safeguards that a program knows by name.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::kinds::{
    BattleKind, GossipKind, InterestKind, Keys, Kind, LookupKind, MulticastKind, NetWorldKind,
};
use super::{Replay, Scenario};
use crate::actor::Safeguard;
use crate::input::{Document, InputError, suggest};
use crate::{interest, overlay, world};

/// What can be named in a scenario or on the command line. The default has all that is built in,
/// and your own crate can add to it; see `docs/extending.md`.
#[derive(Clone)]
#[must_use]
pub struct Catalogue(Arc<Contents>);

#[derive(Clone, Default)]
struct Contents {
    kinds: Vec<Registered>,
    scenarios: Vec<BuiltIn>,
    experiments: Vec<BuiltIn>,
    safeguards: Vec<Safeguard>,
}

#[derive(Clone, Copy)]
pub(super) struct Registered {
    pub name: &'static str,
    pub other_tables: &'static [&'static str],
    pub read: fn(&Keys) -> Result<Arc<dyn Kind>, InputError>,
}

/// A scenario or an experiment that can be run by name.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BuiltIn {
    /// Its name.
    pub name: &'static str,
    /// Its file, in TOML.
    pub text: &'static str,
}

impl BuiltIn {
    /// The comment on its first line, which says what it does.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().and_then(|line| line.strip_prefix("# ")).unwrap_or_default()
    }
}

/// An experiment on the built-in battle: its summary, the battle's keys, and its own.
macro_rules! on_battle {
    ($name:literal, $summary:literal) => {
        concat!(
            "# ",
            $summary,
            "\n",
            include_str!("builtin/battle.toml"),
            "\n",
            include_str!(concat!("builtin/experiments/", $name, ".toml"))
        )
    };
}

static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(|| {
    let catalogue = Catalogue(Arc::default())
        .kind::<BattleKind>("battle")
        .kind::<LookupKind>("lookup")
        .kind::<MulticastKind>("multicast")
        .kind::<GossipKind>("gossip")
        .kind::<InterestKind>("interest")
        .kind::<NetWorldKind>("networld")
        .scenario("battle", include_str!("builtin/battle.toml"))
        .scenario("skirmish", include_str!("builtin/skirmish.toml"))
        .scenario("waterloo", include_str!("builtin/waterloo.toml"))
        .scenario("lookup", include_str!("builtin/lookup.toml"))
        .scenario("multicast", include_str!("builtin/multicast.toml"))
        .scenario("gossip", include_str!("builtin/gossip.toml"))
        .scenario("interest", include_str!("builtin/interest.toml"))
        .scenario("networld", include_str!("builtin/networld.toml"))
        .experiment("scalability", on_battle!("scalability", "Speed-up on 1 to 16 peers"))
        .experiment(
            "time-distribution",
            on_battle!("time-distribution", "How 16 peers spend their time"),
        )
        .experiment(
            "granularity",
            on_battle!("granularity", "Whether regions should grow with peers"),
        )
        .experiment(
            "balancing",
            on_battle!("balancing", "The battle with and without the balancer"),
        )
        .experiment("pastry", include_str!("builtin/experiments/pastry.toml"))
        .experiment("scribe", include_str!("builtin/experiments/scribe.toml"))
        .experiment("gossip", include_str!("builtin/experiments/gossip.toml"))
        .experiment("interest", include_str!("builtin/experiments/interest.toml"))
        .experiment("networld", include_str!("builtin/experiments/networld.toml"))
        .with_safeguards(overlay::safeguards::ALL)
        .with_safeguards(world::safeguards::ALL)
        .with_safeguards(interest::safeguards::ALL)
        .with_safeguards(crate::apps::networld::safeguards::ALL);
    #[cfg(feature = "mmo")]
    let catalogue = super::kinds::mmo::add_to(catalogue);
    catalogue
});

impl Default for Catalogue {
    fn default() -> Self {
        BUILT_IN.clone()
    }
}

impl Catalogue {
    /// Adds a kind, or replaces the one of this name. The name is also that of its table of keys.
    pub fn kind<K: Kind>(mut self, name: &'static str) -> Self {
        let read = |keys: &Keys| Ok(Arc::new(K::read(keys)?) as _);
        let kinds = &mut Arc::make_mut(&mut self.0).kinds;
        kinds.retain(|kind| kind.name != name);
        kinds.push(Registered { name, other_tables: K::other_tables(), read });
        self
    }

    /// Adds or replaces a scenario, as TOML whose first line is a comment on what it does.
    pub fn scenario(mut self, name: &'static str, text: &'static str) -> Self {
        put(&mut Arc::make_mut(&mut self.0).scenarios, BuiltIn { name, text });
        self
    }

    /// As [`scenario`](Self::scenario), for an experiment.
    pub fn experiment(mut self, name: &'static str, text: &'static str) -> Self {
        put(&mut Arc::make_mut(&mut self.0).experiments, BuiltIn { name, text });
        self
    }

    /// Lets scenarios `disable` these too.
    pub fn with_safeguards(mut self, safeguards: &[Safeguard]) -> Self {
        Arc::make_mut(&mut self.0).safeguards.extend(safeguards);
        self
    }

    /// The scenarios that have names.
    pub fn scenarios(&self) -> &[BuiltIn] {
        &self.0.scenarios
    }

    /// The experiments that have names.
    pub fn experiments(&self) -> &[BuiltIn] {
        &self.0.experiments
    }

    /// Every safeguard that a scenario can turn off.
    pub fn safeguards(&self) -> &[Safeguard] {
        &self.0.safeguards
    }

    /// As [`Scenario::load`], with this catalogue's names and kinds.
    pub fn load(
        &self,
        source: impl AsRef<Path>,
        overrides: &[&str],
    ) -> Result<Scenario, InputError> {
        Scenario::from_document(
            self,
            find(source.as_ref(), self.scenarios(), "scenario")?,
            overrides,
        )
    }

    /// As [`Replay::load`], with this catalogue's kinds.
    pub fn load_replay(&self, path: impl AsRef<Path>) -> Result<Replay, InputError> {
        Replay::read(self, &Document::load(path)?)
    }

    /// As [`Replay::from_json`], with this catalogue's kinds.
    pub fn replay_from_json(&self, text: &str) -> Result<Replay, InputError> {
        Replay::read(self, &Document::from_json("replay", text)?)
    }

    pub(super) fn kinds(&self) -> &[Registered] {
        &self.0.kinds
    }
}

fn put(list: &mut Vec<BuiltIn>, new: BuiltIn) {
    list.retain(|old| old.name != new.name);
    list.push(new);
}

/// Reads what has this name, or else the file at this path.
pub(super) fn find(source: &Path, named: &[BuiltIn], what: &str) -> Result<Document, InputError> {
    let name = source.to_string_lossy();
    match named.iter().find(|built_in| built_in.name == name) {
        Some(built_in) => Document::from_toml(built_in.name, built_in.text),
        None if source.extension().is_none() && !source.exists() => {
            let hint = suggest(&name, named.iter().map(|built_in| built_in.name));
            Err(InputError::new(format!("no such file or built-in {what}; {hint}")).in_file(source))
        }
        None => Document::load(source),
    }
}
