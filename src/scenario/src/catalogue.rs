//! The kinds, scenarios, experiments and safeguards that a program knows by name.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use sandtable_kind::registry::{Registered, Registry};
use sandtable_sim::actor::Safeguard;
use sandtable_sim::input::{Document, InputError, suggest};

use super::{BuiltIn, Kind, Replay, Scenario, kinds};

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
pub struct Catalogue(Arc<Registry>);

static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(|| Catalogue(Arc::new(kinds::built_in())));

impl Default for Catalogue {
    fn default() -> Self {
        BUILT_IN.clone()
    }
}

impl Catalogue {
    /// Adds a kind, or replaces the one of this name. The name is also that of its table of keys.
    pub fn kind<K: Kind>(self, name: &'static str) -> Self {
        Self(Arc::new(Registry {
            expression: None,
            ..Arc::unwrap_or_clone(self.0).kind::<K>(name)
        }))
    }

    /// Adds or replaces a scenario, as TOML whose first line is a comment on what it does.
    pub fn scenario(self, name: &'static str, text: &'static str) -> Self {
        Self(Arc::new(Arc::unwrap_or_clone(self.0).scenario(name, text)))
    }

    /// As [`scenario`](Self::scenario), for an experiment.
    pub fn experiment(self, name: &'static str, text: &'static str) -> Self {
        Self(Arc::new(Arc::unwrap_or_clone(self.0).experiment(name, text)))
    }

    /// Says how a pasted test gets a catalogue with the kinds that this one has so far.
    #[doc(hidden)]
    pub fn made_by(self, expression: &'static str) -> Self {
        Self(Arc::new(Registry { expression: Some(expression), ..Arc::unwrap_or_clone(self.0) }))
    }

    pub(super) fn expression(&self) -> &'static str {
        self.0.expression.unwrap_or("your_catalogue()")
    }

    /// Lets scenarios `disable` these too.
    pub fn with_safeguards(self, safeguards: &[Safeguard]) -> Self {
        Self(Arc::new(Arc::unwrap_or_clone(self.0).with_safeguards(safeguards)))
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
        let source = source.as_ref();
        self.scenario_in(source, find(source, self.scenarios(), "scenario")?, overrides)
    }

    fn scenario_in(
        &self,
        source: &Path,
        document: Document,
        overrides: &[&str],
    ) -> Result<Scenario, InputError> {
        let is_built_in = self.scenarios().iter().any(|it| Path::new(it.name) == source);
        let presets = if is_built_in { &["network.latency", "network.bandwidth"][..] } else { &[] };
        let mut scenario = Scenario::from_document(self, document, overrides)?;
        scenario.name = source.file_stem().map(|stem| stem.to_string_lossy().into_owned());
        scenario.with_presets(presets, overrides)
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

    /// A scenario, or the one in a replay file.
    #[doc(hidden)]
    pub fn load_scenario_or_replay(
        &self,
        source: &Path,
        overrides: &[&str],
    ) -> Result<Scenario, InputError> {
        let document = find(source, self.scenarios(), "scenario")?;
        match ["scenario", "case"].iter().any(|key| document.value().get(key).is_some()) {
            true => Replay::read(self, &document)?.scenario().with(overrides),
            false => self.scenario_in(source, document, overrides),
        }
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
