//! Reads and checks a scenario.

use std::path::Path;
use std::sync::Arc;

use sandtable_kind::keys::{Common, Files, check_format};
use sandtable_kind::runner::Runner;
use sandtable_sim::host::Host;
use sandtable_sim::input::wording::as_spelt;
use sandtable_sim::input::{Document, InputError, suggest};

use super::{Catalogue, Keys, Kind, Outputs, ScenarioReport, Stage};

/// A scenario that has been read, with the data files that it names.
///
/// `overrides` are `key=value` pairs with dotted keys, as `--set` takes them.
///
/// ```
/// use sandtable::host::Host;
/// use sandtable::scenario::Scenario;
///
/// let scenario = Scenario::from_toml("kind = 'lookup'\npeers = 5\nlookup.count = 10")?;
/// let lossy = scenario.with(&["network.loss=0.1"])?.with_seed(7).with_host(Host::Sim);
/// lossy.validate()?;
/// assert!(lossy.warnings().is_empty());
/// assert_eq!(lossy.to_json()["seed"], 7);
/// assert_eq!(lossy.run()?.metrics["lookups"], 10);
///
/// let error = scenario.with(&["lookup.cuont=1"]).unwrap_err();
/// assert!(error.to_string().contains("did you mean `count`?"));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone)]
pub struct Scenario {
    pub(super) document: Document,
    pub(super) common: Common,
    pub(super) files: Files,
    pub(super) kind: Arc<dyn Kind>,
    pub(super) host: Host,
    pub(super) catalogue: Catalogue,
    /// The keys of a built-in scenario's network that nothing has set since. Chaos may draw them.
    pub(super) presets: Vec<&'static str>,
    pub(super) drawn: Vec<String>,
    warnings: Vec<String>,
    /// What it was loaded as: a built-in name, or a file's without the folder and the ending.
    pub(super) name: Option<String>,
}

impl Scenario {
    /// Reads a built-in scenario by name, or a `.toml` or `.json` file.
    pub fn load(source: impl AsRef<Path>, overrides: &[&str]) -> Result<Self, InputError> {
        Catalogue::default().load(source, overrides)
    }

    /// Reads a scenario from TOML text. Paths in it are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self, InputError> {
        Self::from_document(&Catalogue::default(), Document::from_toml("scenario", text)?, &[])
    }

    /// The same scenario with some keys set.
    pub fn with(&self, overrides: &[&str]) -> Result<Self, InputError> {
        let scenario = Self::from_document(&self.catalogue, self.document.clone(), overrides)?;
        Self { name: self.name.clone(), host: self.host, ..scenario }
            .with_presets(&self.presets, overrides)
    }

    pub(super) fn with_presets(
        mut self,
        presets: &[&'static str],
        overrides: &[&str],
    ) -> Result<Self, InputError> {
        let mut set = Document::from_toml("overrides", "")?;
        overrides.iter().for_each(|assignment| _ = set.set(assignment));
        self.presets = presets.iter().copied().filter(|key| !has_key(set.value(), key)).collect();
        Ok(self)
    }

    /// Whether its author, or its user, has given a dotted key a value.
    pub(super) fn sets(&self, key: &str) -> bool {
        has_key(self.document.value(), key) && !self.presets.contains(&key)
    }

    /// The same scenario with another seed. Its files are not read again.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.common.seed = seed;
        self.document.insert("seed", seed.into());
        self
    }

    /// The same scenario on another host, which gives the same run.
    #[must_use]
    pub fn with_host(self, host: Host) -> Self {
        Self { host, ..self }
    }

    pub(super) fn from_document(
        catalogue: &Catalogue,
        mut document: Document,
        overrides: &[&str],
    ) -> Result<Self, InputError> {
        overrides.iter().try_for_each(|assignment| document.set(assignment))?;
        Self::read(catalogue, &document, None).map_err(|error| document.locate(error))
    }

    /// `files` are those that the document names, if they have been read already.
    pub(super) fn read(
        catalogue: &Catalogue,
        document: &Document,
        files: Option<&Files>,
    ) -> Result<Self, InputError> {
        check_format(document)?;
        if document.value().get("experiment").is_some() {
            return Err(InputError::at_key("experiment", "this is for the command `experiment`"));
        }
        let kinds = catalogue.kinds();
        let names = || kinds.iter().map(|kind| kind.name);
        let others = kinds.iter().flat_map(|kind| kind.other_tables).copied();
        let tables = Vec::from_iter(names().chain(others));
        let mut common = Common::read(document, &tables)?;
        common.kind = as_spelt(&common.kind, names().map(|name| -> &str { name })).to_owned();
        for name in &mut common.disable {
            *name = as_spelt(name, catalogue.safeguards().iter().map(|it| -> &str { it.name() }))
                .to_owned();
        }
        let Some(kind) = kinds.iter().find(|kind| kind.name == common.kind) else {
            let cause =
                format!("unknown kind {:?}; {}", common.kind, suggest(&common.kind, names()));
            return Err(InputError::at_key("kind", cause));
        };
        let is_foreign = |table: &&str| *table != kind.name && !kind.other_tables.contains(table);
        let mut foreign = tables.into_iter().filter(is_foreign);
        if let Some(table) = foreign.find(|table| document.value().get(table).is_some()) {
            let cause = format!("a {} scenario has no use for this table", common.kind);
            return Err(InputError::at_key(table, cause));
        }
        let files = files.map_or_else(
            || Files::read(document, &common, kind.is_world),
            |files| Ok(files.clone()),
        )?;
        common.peers = files.peers().unwrap_or(common.peers);
        common.validate(catalogue.safeguards())?;
        let absentees = Vec::from_iter(common.absentees(&files));
        let tables = &Default::default();
        let kind = (kind.read)(&Keys { document, common: &common, files: &files, tables })?;
        Ok(Self {
            warnings: [files.warnings.clone(), absentees, kind.warnings()].concat(),
            files,
            document: document.clone(),
            common,
            kind,
            host: Host::default(),
            presets: Vec::new(),
            drawn: Vec::new(),
            name: None,
            catalogue: catalogue.clone(),
        })
    }

    /// What is odd about the scenario or its files, but no error.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Finds the errors that only setting up a run can, and names their places in the file.
    pub fn validate(&self) -> Result<(), InputError> {
        self.dry_run().map(drop)
    }

    /// A run that stops at once, whose report shows what metrics there are.
    pub(super) fn dry_run(&self) -> Result<ScenarioReport, InputError> {
        let mut brief = self.clone();
        brief.common.stops_at_once = true;
        brief.run()
    }

    /// Runs it. An error is bad input; a run that fails gives a report.
    pub fn run(&self) -> Result<ScenarioReport, InputError> {
        self.run_with(Outputs::default())
    }

    /// Runs it, and writes the given outputs. A bad path fails before the run.
    ///
    /// ```
    /// # use sandtable::scenario::{Outputs, Scenario};
    /// let outputs = Outputs::default().trace("no/such/folder/trace.jsonl");
    /// let error = Scenario::load("skirmish", &[])?.run_with(outputs).unwrap_err();
    /// assert_eq!(error.cause(), "cannot write the file: its folder does not exist");
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn run_with(&self, outputs: Outputs) -> Result<ScenarioReport, InputError> {
        if outputs.page("").is_none() {
            return self.run_at(Runner::Simulation(self.host), outputs);
        }
        self.run_and_explain(outputs).map(|(result, _)| result)
    }

    pub(super) fn stage(&self, runner: Runner, outputs: Outputs) -> Result<Stage<'_>, InputError> {
        let outputs = outputs.or_title(self.name.clone());
        Stage::new(&self.common, &self.files, self.catalogue.safeguards(), runner, outputs)
    }

    pub(super) fn run_at(
        &self,
        runner: Runner,
        outputs: Outputs,
    ) -> Result<ScenarioReport, InputError> {
        let run = self.stage(runner, outputs).and_then(|mut stage| self.kind.run(&mut stage));
        run.map_err(|error| self.document.locate(error))
    }
}

fn has_key(keys: &serde_json::Value, key: &str) -> bool {
    key.split('.').try_fold(keys, |table, name| table.get(name)).is_some()
}
