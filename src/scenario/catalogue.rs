//! The kinds, scenarios, experiments and safeguards that a program knows by name.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::kinds::{self, Keys, Kind};
use super::{Replay, Scenario};
use crate::actor::Safeguard;
use crate::input::{Document, InputError, suggest};

/// What can be named in a scenario or on the command line. The default has all that is built in,
/// and your own crate can add to it; see `docs/extending.md`.
///
/// ```
/// use sandtable::scenario::{Catalogue, LookupKind};
///
/// let catalogue = Catalogue::default()
///     .kind::<LookupKind>("lookup")
///     .scenario("tiny", "# Three peers\nkind = 'lookup'\npeers = 3\nlookup.count = 5")
///     .experiment("sizes", "# Two rings\nkind = 'lookup'\nexperiment.vary.peers = [3, 6]")
///     .with_safeguards(sandtable::overlay::safeguards::ALL);
///
/// assert_eq!(catalogue.scenarios().last().unwrap().summary(), "Three peers");
/// assert_eq!(catalogue.experiments().last().unwrap().name, "sizes");
/// assert!(catalogue.safeguards().iter().any(|it| it.name() == "heartbeats"));
/// assert_eq!(catalogue.load("tiny", &[])?.run()?.metrics["lookups"], 5);
/// # Ok::<(), sandtable::InputError>(())
/// ```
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
///
/// ```
/// let catalogue = sandtable::scenario::Catalogue::default();
/// let lookup = catalogue.scenarios().iter().find(|it| it.name == "lookup").unwrap();
/// assert!(lookup.summary().starts_with("Lookups") && lookup.text.contains("[lookup]"));
/// ```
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

static BUILT_IN: LazyLock<Catalogue> =
    LazyLock::new(|| kinds::ALL.iter().fold(Catalogue(Arc::default()), |it, add_to| add_to(it)));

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
        let known = &mut Arc::make_mut(&mut self.0).safeguards;
        for &new in safeguards {
            if known.iter().all(|old| old.name() != new.name()) {
                known.push(new);
            }
        }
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
    ///
    /// ```
    /// use sandtable::scenario::{Catalogue, Replay};
    ///
    /// let catalogue = Catalogue::default();
    /// let scenario = catalogue.load("lookup", &["peers=3", "lookup.count=5"])?;
    /// let first = scenario.run()?;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("run.json");
    /// Replay::new(scenario, &first.report).save(&path)?;
    /// assert_eq!(catalogue.load_replay(&path)?.scenario().run()?, first);
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn load_replay(&self, path: impl AsRef<Path>) -> Result<Replay, InputError> {
        Replay::read(self, &Document::load(path)?)
    }

    /// As [`Replay::from_json`], with this catalogue's kinds.
    ///
    /// ```
    /// let text = r#"{"format": 1, "scenario": {"kind": "lookup", "peers": 3}}"#;
    /// let replay = sandtable::scenario::Catalogue::default().replay_from_json(text)?;
    /// assert_eq!(replay.scenario().to_json()["peers"], 3);
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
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
