//! Reads and checks a scenario.

use std::path::Path;
use std::sync::Arc;

use super::keys::{Common, Files};
use super::kinds::{KINDS, Kind};
use super::stage::Stage;
use super::venue::Venue;
use super::{BUILT_IN, BuiltIn, Outputs, ScenarioReport};
use crate::host::Host;
use crate::input::{Document, InputError, suggest};

/// A scenario that has been read, with the data files that it names.
///
/// `overrides` are `key=value` pairs with dotted keys, as `--set` takes them.
#[derive(Clone)]
pub struct Scenario {
    pub(super) document: Document,
    pub(super) common: Common,
    pub(super) files: Files,
    pub(super) kind: Arc<dyn Kind>,
    pub(super) host: Host,
}

impl Scenario {
    /// Reads a built-in scenario by name, or a `.toml` or `.json` file.
    pub fn load(source: impl AsRef<Path>, overrides: &[&str]) -> Result<Self, InputError> {
        let source = source.as_ref();
        let name = source.to_string_lossy();
        let document = match BuiltIn::named(&name) {
            Some(built_in) => Document::from_toml(built_in.name, built_in.text)?,
            None if source.extension().is_none() && !source.exists() => {
                let hint = suggest(&name, BUILT_IN.iter().map(|scenario| scenario.name));
                return Err(InputError::new(format!("no such file or built-in scenario; {hint}"))
                    .in_file(source));
            }
            None => Document::load(source)?,
        };
        Self::from_document(document, overrides)
    }

    /// Reads a scenario from TOML text. Paths in it are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self, InputError> {
        Self::from_document(Document::from_toml("scenario", text)?, &[])
    }

    /// The same scenario with some keys set.
    pub fn with(&self, overrides: &[&str]) -> Result<Self, InputError> {
        Ok(Self::from_document(self.document.clone(), overrides)?.with_host(self.host))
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
        mut document: Document,
        overrides: &[&str],
    ) -> Result<Self, InputError> {
        overrides.iter().try_for_each(|assignment| document.set(assignment))?;
        Self::read(&document, None).map_err(|error| document.locate(error))
    }

    /// `files` are those that the document names, if they have been read already.
    pub(super) fn read(document: &Document, files: Option<&Files>) -> Result<Self, InputError> {
        let names = Vec::from_iter(KINDS.iter().map(|&(name, _)| name));
        let common: Common = document.parse_except(&names)?;
        let Some((_, read_kind)) = KINDS.iter().find(|(name, _)| *name == common.kind) else {
            let cause = format!("unknown kind {:?}; {}", common.kind, suggest(&common.kind, names));
            return Err(InputError::at_key("kind", cause));
        };
        if let Some(other) =
            names.iter().find(|&&name| name != common.kind && document.value().get(name).is_some())
        {
            return Err(InputError::at_key(
                *other,
                format!("a {} scenario has no use for this table", common.kind),
            ));
        }
        common.validate()?;
        let kind = read_kind(document, &common)?;
        Ok(Self {
            files: files
                .map_or_else(|| Files::read(document, &common), |files| Ok(files.clone()))?,
            document: document.clone(),
            common,
            kind,
            host: Host::default(),
        })
    }

    /// What is odd about the scenario or its files, but no error.
    pub fn warnings(&self) -> &[String] {
        &self.files.warnings
    }

    /// Finds the errors that only setting up a run can, and names their places in the file.
    pub fn validate(&self) -> Result<(), InputError> {
        let mut stillborn = self.clone();
        stillborn.common.stops_at_once = true;
        stillborn.run().map(drop)
    }

    /// Runs it. An error is bad input; a run that fails gives a report.
    pub fn run(&self) -> Result<ScenarioReport, InputError> {
        self.run_with(Outputs::default())
    }

    /// Runs it, and writes the given outputs.
    pub fn run_with(&self, outputs: Outputs) -> Result<ScenarioReport, InputError> {
        self.run_at(Venue::Simulation(self.host), outputs)
    }

    pub(super) fn run_at(
        &self,
        venue: Venue,
        outputs: Outputs,
    ) -> Result<ScenarioReport, InputError> {
        let run = Stage::new(self, venue, outputs).and_then(|mut stage| {
            let (report, mut metrics) = self.kind.run(&mut stage)?;
            metrics.append(&mut stage.metrics);
            Ok(ScenarioReport::new(&self.common.kind, report, metrics))
        });
        run.map_err(|error| self.document.locate(error))
    }
}
